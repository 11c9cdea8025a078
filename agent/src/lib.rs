//! Goliash's read-only collectors, and the agent that runs them next to a platform.
//!
//! The server uses the same [`Supervisor`] for targets that have no agent.

pub mod agent;
mod atomic_file;
mod collectors;
mod discovery;
#[cfg(test)]
mod fuzz;
pub mod scans;
mod standing;
mod supervisor;

pub use discovery::discover_local;
pub use supervisor::Supervisor;

const VERSION: &str = env!("CARGO_PKG_VERSION");
