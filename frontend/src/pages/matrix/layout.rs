//! Where each row of the matrix lies. Heights follow from the data, so rows out of view need no drawing.
//!
//! The sizes here, in pixels, are those of `matrix.css`.

use std::ops::Range;
use std::sync::Arc;

use goliash_shared::api::{Line, State};
use goliash_shared::matrix::Group;

use crate::components::cell_rows;
use crate::server::Entry;

const TEXT_ROW: usize = 22;
const HEADING: usize = 36;
const LINE_PADDING: usize = 15;
const PHONE_HEADING: usize = 56;
/// A card's title, borders and the gap below it.
const CARD_FRAME: usize = 50;
const CARD_ROW_PADDING: usize = 13;

#[derive(Clone, PartialEq)]
pub enum Item {
    Heading(Arc<Heading>),
    Line(Arc<Entry>),
}

#[derive(PartialEq)]
pub struct Heading {
    pub group: Group,
    /// How many of its lines are in each state, best first.
    pub tally: [(State, usize); 4],
}

impl Heading {
    pub fn of(group: Group, lines: &[&Line]) -> Self {
        let tally = [State::Current, State::Behind, State::Attention, State::Unknown]
            .map(|state| (state, group.lines.iter().filter(|index| lines[**index].state == state).count()));
        Self { group, tally }
    }
}

impl Item {
    /// The same for as long as the row stands for the same thing, so that it keeps its focus through changes.
    pub fn key(&self) -> (Option<&str>, Option<&str>) {
        match self {
            Self::Heading(heading) => (None, heading.group.name.as_deref()),
            Self::Line(entry) => {
                (Some(&entry.line.service), entry.line.app.as_deref().filter(|_| entry.line.split))
            }
        }
    }

    pub fn height(&self, phone: bool) -> usize {
        let Self::Line(entry) = self else { return if phone { PHONE_HEADING } else { HEADING } };
        let rows = entry.line.cells.iter().map(|cell| cell_rows(cell).max(1));
        if phone {
            let latest = has_upstream(&entry.line).then_some(1);
            CARD_FRAME + rows.chain(latest).map(|rows| rows * TEXT_ROW + CARD_ROW_PADDING).sum::<usize>()
        } else {
            rows.max().unwrap_or(1) * TEXT_ROW + LINE_PADDING
        }
    }
}

/// Whether the last column has something to say.
pub fn has_upstream(line: &Line) -> bool {
    line.latest.is_some() || line.upstream_error.is_some()
}

/// The top of each item, and last the bottom of all.
pub fn offsets(items: &[Item], phone: bool) -> Vec<usize> {
    let bottoms = items.iter().scan(0, |bottom, item| {
        *bottom += item.height(phone);
        Some(*bottom)
    });
    [0].into_iter().chain(bottoms).collect()
}

/// The items to draw when the part from `top` to `bottom` is in view.
pub fn in_view(offsets: &[usize], top: f64, bottom: f64) -> Range<usize> {
    let count = offsets.len() - 1;
    let starting_before = |edge: f64| offsets[..count].partition_point(|offset| (*offset as f64) < edge);
    starting_before(top).saturating_sub(1)..starting_before(bottom)
}
