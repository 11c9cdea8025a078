//! Drift, and the state of a cell.
//!
//! Each kind has a file that finds it in a [`CellInput`], and [`findings`] lists them. [`verdict`] alone decides a
//! state, and [`records`] keeps the log's record of each drift in step with what is found.

pub mod acknowledgements;
mod cell;
mod comparison;
mod declared;
mod environment;
mod eol;
mod inconsistent;
pub mod platform;
pub mod records;
pub mod rollout;
mod upstream;
pub mod verdict;

use goliash_shared::api::DriftKind;

use crate::estate::ImageView;
use crate::state::EstateAt;

pub use cell::{CellInput, Count, Finding, cells, count, is_older};
pub use comparison::{Source, UpstreamComparison};
pub use environment::{commit_pairs, find as behind, tags_to_date};
pub use eol::{cycle, day, support};

/// All drift in a cell. `earlier` is the nearest earlier environment that runs the line.
pub fn findings<'a>(
    view: &EstateAt<'a>,
    comparison: &UpstreamComparison<'a>,
    cell: &CellInput<'a>,
    earlier: Option<&CellInput<'a>>,
) -> Vec<(DriftKind, Finding)> {
    let find = |kind: DriftKind| match kind {
        DriftKind::Env => environment::find(comparison, cell, earlier?),
        DriftKind::Upstream => upstream::find(comparison, cell),
        DriftKind::Inconsistent => inconsistent::find(comparison, cell),
        DriftKind::Declared => declared::find(cell),
        DriftKind::Eol => eol::find(comparison, cell),
        DriftKind::Rollout => rollout::find(view, cell),
    };
    let kinds = DriftKind::ALL.iter().copied().filter(|_| !cell.only_declares());
    kinds.filter_map(|kind| Some((kind, find(kind)?))).collect()
}

/// What an image would have as a line's only one: `eol` drift, else `upstream` drift.
pub fn of_image<'a>(
    comparison: &UpstreamComparison<'a>,
    image: ImageView<'a>,
) -> Option<(DriftKind, Finding)> {
    let ending = eol::of_image(comparison, image).map(|finding| (DriftKind::Eol, finding));
    ending.or_else(|| Some((DriftKind::Upstream, upstream::of_image(comparison, image)?)))
}
