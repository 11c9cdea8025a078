//! The Goliash server: HTTP, access, the audit trail, ingest, outside checks, scans, notifications and background jobs.

pub mod access;
pub mod address;
pub mod app;
mod audit;
mod board_cache;
pub mod checks;
pub mod clients;
pub mod commits;
mod encoded;
mod error_latch;
pub mod failure;
pub mod http;
mod ingest;
pub mod jobs;
pub mod json;
pub mod mcp;
pub mod notify;
mod plan_cache;
pub mod proof;
mod report;
pub mod scans;
pub mod settings;
mod snapshots;
pub mod target_secrets;
mod threads;
mod vault;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
