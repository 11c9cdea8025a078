//! Decisions: the state and a request give events or a refusal. Nothing here does I/O or reads a clock.

pub mod acknowledgements;
pub mod admit;
pub mod agents;
pub mod charts;
pub mod dating;
pub mod environments;
pub mod inbox;
pub mod names;
pub mod namespaces;
pub mod normalise;
mod platform;
pub mod policy;
pub mod put_offs;
pub mod rewind;
pub mod rules;
pub mod scans;
pub mod services;
pub mod settings;
pub mod snapshot;
mod sources;
mod status;
pub mod targets;
pub mod text;
