//! What is published elsewhere: a repository's tags, a product's release cycles and a project's release notes.
//!
//! The server and the agent check registries with the same [`Registries`]. Only the server reads the other two.

mod credentials;
mod distribution;
mod ecr;
mod endpoint;
mod github;
mod lifecycles;
mod pace;
mod registries;
mod resolve;
mod session;
mod watch;

pub use github::{GitHub, GitHubRelease, ReleasePage, github_repository};
pub use lifecycles::{Cycle, LAMBDA_PRODUCT, Lifecycles, ProductIndex};
pub use registries::{Access, CheckError, Registries};
pub(crate) use watch::Watch;
