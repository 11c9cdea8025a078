//! The requests and answers of the JSON API under `/api/v1`. Each type names its route.
//!
//! Lists are bare arrays, and every error is a [`Problem`]. Requests refuse unknown fields, so that a
//! misspelt one is never dropped silently.

mod access;
mod agents;
mod audit;
mod changes;
mod charts;
mod commits;
mod delivery;
mod diff;
mod displays;
mod environments;
mod exposure;
mod feeds;
mod history;
mod hygiene;
mod inventory;
mod live;
mod log;
mod mapping;
mod matrix;
mod namespaces;
mod notifications;
mod people;
mod platforms;
mod problem;
mod projections;
mod releases;
mod services;
mod targets;
mod timeline;
mod updates;

pub use access::*;
pub use agents::*;
pub use audit::*;
pub use changes::*;
pub use charts::*;
pub use commits::*;
pub use delivery::*;
pub use diff::*;
pub use displays::*;
pub use environments::*;
pub use exposure::*;
pub use feeds::*;
pub use history::*;
pub use hygiene::*;
pub use inventory::*;
pub use live::*;
pub use log::*;
pub use mapping::*;
pub use matrix::*;
pub use namespaces::*;
pub use notifications::*;
pub use people::*;
pub use platforms::*;
pub use problem::*;
pub use projections::*;
pub use releases::*;
pub use services::*;
pub use targets::*;
pub use timeline::*;
pub use updates::*;
