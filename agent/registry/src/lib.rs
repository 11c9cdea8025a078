//! What is published elsewhere: a repository's tags, a product's release cycles and a project's release notes.
//!
//! The server and the agent check registries with the same [`Registries`]. Only the server reads the other two.

mod credential;
mod credentials;
mod distribution;
mod ecr;
mod endpoint;
#[cfg(test)]
mod fuzz;
mod github;
mod http;
mod lifecycles;
mod manifests;
mod rate_limit;
mod registries;
mod resolve;
mod round_cache;
mod session;
mod tag_details;

pub use github::{GitHub, GitHubRelease, ReleasePage};
pub use lifecycles::{Cycle, Lifecycles, ProductIndex};
pub use registries::{Access, CheckError, Registries};
