//! What is published elsewhere: a repository's tags, a chart's versions, a product's release cycles, a project's
//! release notes and commits, and an image's vulnerabilities.
//!
//! The server and the agent check registries with the same [`Registries`], and run the same [`scanners`]. Only the server reads the rest.

mod chart_index;
mod chart_tags;
mod credential;
mod credentials;
mod distribution;
mod ecr;
mod endpoint;
mod exploited;
#[cfg(test)]
mod fuzz;
pub mod git;
mod github;
mod http;
mod labels;
mod lifecycles;
mod manifests;
mod rate_limit;
mod registries;
mod resolve;
mod round_cache;
pub mod scanners;
mod session;
mod tag_details;

pub use exploited::ExploitedCatalogue;
pub use github::{GitHub, GitHubRelease, ReleasePage};
pub use lifecycles::{Cycle, Lifecycles, ProductIndex};
pub use registries::{Access, CheckError, Registries};
