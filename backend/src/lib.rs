//! The `goliash` command: the CLI, the demo, the bootstrap file and the embedded UI. `docs/architecture.md` is the map.
//!
//! This library exists for the binary and its tests. The interfaces that stay stable are the command line,
//! the settings, the JSON API and the agent protocol.
#![doc(hidden)]

pub mod bootstrap;
pub mod cli;
pub mod client;
pub mod demo;

use goliash_server::settings::UiFile;

/// The built UI, from `build.rs`.
pub static UI: &[UiFile] = include!(concat!(env!("OUT_DIR"), "/bundle.rs"));
