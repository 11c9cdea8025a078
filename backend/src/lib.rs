//! The Goliash server and command line. `docs/architecture.md` is the map.
//!
//! This library exists for the binary and its tests. The interfaces that stay stable are the command line,
//! the settings, the JSON API and the agent protocol.
#![doc(hidden)]

pub mod access;
pub mod address;
pub mod app;
mod archive;
mod audit;
pub mod bootstrap;
pub mod cli;
pub mod client;
pub mod clock;
mod decide;
pub mod demo;
mod encoded;
pub mod estate;
pub mod failure;
pub mod http;
mod ingest;
pub mod jobs;
mod json;
pub mod log;
mod mapping;
pub mod notify;
mod questions;
mod refusal;
pub mod settings;
pub mod store;
mod threads;
pub mod upstream;
mod views;
mod watch;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
