//! Reading the matrix: the words on its badges, its filter, its groupings and its differences.
//!
//! The browser and the command line both use these, so they show the same lines under the same headings.

pub mod diff;
mod filter;
mod grouping;
#[cfg(test)]
mod tests;
mod wording;

pub use filter::{Filter, has_drift, matches, search_text};
pub use grouping::{Group, Grouping, cells_in, group, group_in, state_of, unchecked_services};
pub use wording::{DECLARED_ONLY_BADGE, STALE_BADGE, drift_badge, exploited_badge, state_title};
