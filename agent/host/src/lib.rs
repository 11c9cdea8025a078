//! What the server and the agent need from the machine they run on: settings, the clock, logging, threads,
//! credentials, and clients that honour its proxies and CA certificates.

pub mod arguments;
pub mod aws;
pub mod clock;
pub mod credentials;
pub mod errors;
pub mod fetch;
mod host;
pub mod known_secrets;
pub mod kubernetes;
pub mod namespaces;
pub mod process;
pub mod threads;
mod tls;

pub use host::{CONNECT_TIMEOUT, Host, USER_AGENT};
