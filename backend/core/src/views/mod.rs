//! Turns the projections into the API's answers. What depends on the clock or on settings is applied here.

mod board;
pub mod changes;
pub mod charts;
pub mod configuration;
pub mod delivery;
mod deploys;
pub mod exceptions;
pub mod exposure;
mod failures;
pub mod feed;
pub mod gaps;
pub mod history;
pub mod hygiene;
mod image_filter;
pub mod inbox;
pub mod inventory;
pub mod lanes;
mod matrix;
pub mod metrics;
pub mod namespaces;
pub mod past;
pub mod period;
pub mod platforms;
pub mod releases;
pub mod rules;
pub mod services;
mod stints;
pub mod time_to_fix;
pub mod updates;
pub mod verify;
pub mod vulnerabilities;
pub mod warnings;
pub mod workloads;

pub use board::Board;
