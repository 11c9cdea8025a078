//! Goliash's read-only collectors, and the agent that runs them next to a platform.
//!
//! The server uses the same [`Supervisor`] for targets that have no agent.

pub mod agent;
mod collectors;
mod credentials;
mod discovery;
mod failure;
mod fetch;
#[cfg(test)]
mod fuzz;
mod host;
pub mod process;
mod supervisor;
pub mod upstream;

pub use discovery::discover_local;
pub use host::Host;
pub use supervisor::Supervisor;

const VERSION: &str = env!("CARGO_PKG_VERSION");
