//! The event log: the record of the estate, from which every projection is folded.

pub mod event;
mod record;
pub mod upstream;

pub use record::{Hash, Link, LogError, Record, SealedRecord};

/// The actor of events that the server itself decides on.
pub const SYSTEM: &str = "system";
