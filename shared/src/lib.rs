//! Types and pure logic that the server, the agent and the browser all need.
//!
//! Nothing here does I/O or reads a clock, and everything compiles to WebAssembly.

#[macro_use]
mod vocabulary;

pub mod api;
pub mod application;
pub mod chart;
pub mod git;
pub mod github;
pub mod image;
pub mod matrix;
pub mod names;
pub mod pins;
pub mod platform;
pub mod protocol;
pub mod redact;
pub mod scan;
pub mod settings;
pub mod stage;
pub mod time;
pub mod updates;
pub mod version;

pub use vocabulary::UnknownWord;
