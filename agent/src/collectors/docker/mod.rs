//! Docker and Swarm, which share the Engine API.

mod containers;
mod digest_cache;
mod digests;
mod engine;
mod platform;
mod swarm;
mod transport;

pub use containers::Containers;
pub use digest_cache::DigestCache;
pub use engine::{Engine, default_address, destination, explain, status_of};
pub use swarm::Swarm;
