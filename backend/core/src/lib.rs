//! What Goliash knows and decides, with no I/O and no clock: events, the fold, mapping, drift and the views.

pub mod charts;
pub mod checks;
pub mod collections;
pub mod commits;
pub mod decide;
pub mod drift;
pub mod estate;
pub mod etag;
pub mod lines;
pub mod log;
pub mod mapping;
pub mod privacy;
pub mod refusal;
pub mod scans;
pub mod state;
pub mod views;
pub mod watch;
