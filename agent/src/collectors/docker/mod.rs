//! Docker and Swarm, which share the Engine API.

mod containers;
mod engine;
mod swarm;
mod transport;

pub use containers::Containers;
pub use engine::{Engine, default_address};
pub use swarm::Swarm;
