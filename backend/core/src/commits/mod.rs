//! Which repository and commit each image was built from. The server asks the Git hosts for the rest.

mod build;
mod project;
pub mod select;

pub use build::{Build, counts_as_hub_pull, origin_of};
pub use project::{Located, Project};
