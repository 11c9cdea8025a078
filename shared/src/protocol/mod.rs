//! What an agent and the server say to each other under `/agent/v1`.
//!
//! Agents and servers of different releases meet, so unknown fields are ignored and new ones must be optional.

mod control;
mod lenient;
mod names;
mod registries;
mod snapshot;

pub use control::*;
pub use lenient::null_as_empty;
pub use names::*;
pub use registries::*;
pub use snapshot::*;

pub const HEARTBEAT_INTERVAL_SECONDS: u32 = 60;
pub const REGISTRY_CHECK_INTERVAL_SECONDS: u32 = 3600;
pub const MAX_SNAPSHOT_SENT_BYTES: usize = 10 << 20;
pub const MAX_SNAPSHOT_INFLATED_BYTES: usize = 100 << 20;
pub const MAX_SNAPSHOT_WORKLOADS: usize = 50_000;
/// Of any text from an agent but a label's value.
pub const MAX_TEXT_BYTES: usize = 1000;
pub const MAX_LABEL_BYTES: usize = 8 << 10;
/// Of one workload, as is [`MAX_CONTAINERS`].
pub const MAX_LABELS: usize = 1000;
pub const MAX_CONTAINERS: usize = 500;

/// The headers that an agent may add to its calls.
pub mod header {
    /// Tells apart the agents that share a token. It stays the same over restarts on one host and data folder.
    pub const INSTANCE: &str = "x-goliash-instance";
    /// When a snapshot is sent, by the clock that dated it.
    pub const SENT_AT: &str = "x-goliash-sent-at";
}
