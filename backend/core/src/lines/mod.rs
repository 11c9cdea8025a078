//! Which of a service's workloads share a line of the matrix: those of one program, in one application.
//!
//! These are heuristics, so they run when a view is read and never in the fold.

pub mod applications;
mod finder;
mod line;
mod programs;
pub mod sidecars;

pub use finder::LineFinder;
pub use line::{LineMembers, LineName, most_common, of_service, preferring_running};
pub use programs::image_name;
