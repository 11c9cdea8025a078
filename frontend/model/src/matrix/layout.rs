//! Where each row of the matrix lies. Heights follow from the data, so rows out of view need no drawing.
//!
//! The sizes here, in pixels, are those of `matrix.css`.

use std::ops::Range;

use goliash_shared::api::{Cell, CellDrift, DriftKind, Line, State};

use super::rows::Row;

const TEXT_ROW: usize = 22;
const HEADING: usize = 36;
const LINE_PADDING: usize = 15;
const PHONE_HEADING: usize = 56;
/// A card's title, borders and the gap below it.
const CARD_FRAME: usize = 50;
const CARD_ROW_PADDING: usize = 13;

impl Row {
    /// The past has no states, and so no reasons.
    pub fn height(&self, phone: bool, past: bool) -> usize {
        match self {
            Self::Heading(_) if phone => PHONE_HEADING,
            Self::Heading(_) => HEADING,
            Self::Family { folded: false, .. } => line_height(phone, false, [].into_iter()),
            Self::Family { family, folded: true } => {
                if let Some(line) = &family.merged {
                    return whole_height(line, phone, past);
                }
                let cells = family.lines().flat_map(|line| &line.cells);
                let is_shown = |cell: &&Cell| {
                    family
                        .worst_cell(&cell.environment)
                        .is_some_and(|(_, worst, _)| std::ptr::eq(worst, *cell))
                };
                line_height(
                    phone,
                    shows_reason(family.worst_line(), past),
                    cells.filter(is_shown).map(|cell| cell_rows(cell, None)),
                )
            }
            Self::Program { entry, .. } | Self::Line(entry) => whole_height(&entry.line, phone, past),
        }
    }
}

fn whole_height(line: &Line, phone: bool, past: bool) -> usize {
    let cells = line.cells.iter().map(|cell| cell_rows(cell, line.latest.as_deref()));
    line_height(phone, shows_reason(line, past), cells.chain(has_upstream(line).then_some(1)))
}

fn line_height(phone: bool, reason: bool, cells: impl Iterator<Item = usize>) -> usize {
    let reason = usize::from(reason);
    if phone {
        CARD_FRAME + reason * TEXT_ROW + cells.map(|rows| rows * TEXT_ROW + CARD_ROW_PADDING).sum::<usize>()
    } else {
        cells.fold(1 + reason, usize::max) * TEXT_ROW + LINE_PADDING
    }
}

/// A row of text for each version and each badge.
fn cell_rows(cell: &Cell, latest: Option<&str>) -> usize {
    let badges = cell.drifts.iter().filter(|drift| !repeats_latest(drift, latest)).count()
        + cell.exploited.len().min(1)
        + usize::from(cell.stale)
        + usize::from(cell.from_declared);
    (cell.versions.len() + badges).max(1)
}

/// Such a drift needs no badge, only a mark beside the version, since the last column names the release.
pub fn repeats_latest(drift: &CellDrift, latest: Option<&str>) -> bool {
    drift.kind == DriftKind::Upstream && latest.is_some() && drift.detail.other.as_deref() == latest
}

/// Badges say why a line is behind. An unknown one has none, so its reason stands under its name.
pub fn shows_reason(line: &Line, past: bool) -> bool {
    !past && line.state == State::Unknown && !line.state_reason.is_empty()
}

/// Whether the last column has something to say.
pub fn has_upstream(line: &Line) -> bool {
    line.latest.is_some() || line.upstream_error.is_some()
}

/// The top of each row, and last the bottom of all.
pub fn offsets(rows: &[Row], phone: bool, past: bool) -> Vec<usize> {
    let bottoms = rows.iter().scan(0, |bottom, row| {
        *bottom += row.height(phone, past);
        Some(*bottom)
    });
    [0].into_iter().chain(bottoms).collect()
}

/// The rows to draw when the part from `top` to `bottom` is in view.
pub fn in_view(offsets: &[usize], top: f64, bottom: f64) -> Range<usize> {
    let count = offsets.len() - 1;
    let starting_before = |edge: f64| offsets[..count].partition_point(|offset| (*offset as f64) < edge);
    starting_before(top).saturating_sub(1)..starting_before(bottom)
}

#[cfg(test)]
mod tests {
    use goliash_shared::api::State::{Behind, Current, Unknown};
    use goliash_shared::matrix::Grouping;

    use super::*;
    use crate::fixtures::{estate, line};
    use crate::matrix::{Folding, group_rows, visible_rows};

    #[test]
    fn a_row_is_as_high_as_its_badges_and_its_reason_need() {
        let estate = estate([
            line("a", &[Current, Current]),
            line("b", &[Current, Unknown]),
            line("c/one", &[Current, Current]),
            line("c/two", &[Current, Behind]),
            Line { latest: Some("2.0.0".to_owned()), ..line("d", &[Current, Behind]) },
        ]);
        let groups = group_rows(&estate.entries, Grouping::None, true);
        let heights = |folded, phone, past| -> Vec<usize> {
            let rows = visible_rows(&groups, false, &Folding::of_all(folded), |_| true);
            offsets(&rows, phone, past).windows(2).map(|edges| edges[1] - edges[0]).collect()
        };
        assert_eq!(heights(false, false, false), [37, 59, 37, 37, 59, 37]);
        assert_eq!(heights(true, false, true), [37, 37, 59, 37]);
        assert_eq!(heights(true, true, false), [120, 142, 142, 155]);
    }

    #[test]
    fn the_rows_that_touch_the_viewport_are_drawn() {
        let offsets = [0, 40, 80, 120];
        assert_eq!(in_view(&offsets, -100.0, 40.0), 0..1);
        assert_eq!(in_view(&offsets, 50.0, 81.0), 1..3);
        assert_eq!(in_view(&offsets, 500.0, 900.0), 2..3);
        assert_eq!(in_view(&[0], 0.0, 900.0), 0..0);
    }
}
