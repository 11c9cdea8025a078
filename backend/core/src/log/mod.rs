//! The event log: the record of the estate, from which every projection is folded.

pub mod charts;
mod digest;
pub mod event;
pub mod incident;
pub mod mapping;
pub mod platform;
pub mod published;
mod record;
pub mod scans;
pub mod status;

pub use record::{Hash, Link, LogError, Record, SealedRecord};

/// The actor of events that the server itself decides on.
pub const SYSTEM: &str = "system";
/// The actor of incidents. Unlike the system's events, they are on the audit trail.
pub const RECOVERY: &str = "recovery";
