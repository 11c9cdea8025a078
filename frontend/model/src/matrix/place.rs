//! Where someone is in the matrix, so that changes above the view do not move what they are reading.

use super::layout::in_view;
use super::rows::Row;

/// One row may itself move away, so several vote.
const ANCHORS: usize = 5;

#[derive(Clone, Default)]
pub struct Place {
    /// How far the view's top is below that of the first row, in pixels.
    top: f64,
    /// The first rows in view, with their offsets at the time.
    anchors: Vec<(Row, usize)>,
}

impl Place {
    /// At the very top nothing is held, so that a new first row comes into view.
    pub fn at(top: f64, rows: &[Row], offsets: &[usize]) -> Self {
        let first = in_view(offsets, top, top).start;
        let held = rows.iter().cloned().zip(offsets.iter().copied()).skip(first);
        Self { top, anchors: held.take(if top > 0.0 { ANCHORS } else { 0 }).collect() }
    }

    /// Where it lies among these rows.
    pub fn top(&self, rows: &[Row], offsets: &[usize]) -> f64 {
        let shift = |(anchor, was): &(Row, usize)| {
            let index = rows.iter().position(|row| row.key() == anchor.key())?;
            Some(offsets[index] as isize - *was as isize)
        };
        let shifts: Vec<isize> = self.anchors.iter().filter_map(shift).collect();
        let votes = |shift: &&isize| shifts.iter().filter(|other| other == shift).count();
        self.top + shifts.iter().rev().max_by_key(votes).map_or(0.0, |shift| *shift as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{estate, line};

    fn laid_out(names: &str) -> (Vec<Row>, Vec<usize>) {
        let entries = estate(names.split(' ').map(|name| line(name, &[]))).entries;
        let offsets = (0..=entries.len()).map(|index| 40 * index).collect();
        (entries.into_iter().map(Row::Line).collect(), offsets)
    }

    #[test]
    fn a_place_follows_most_of_the_rows_in_view() {
        let (rows, offsets) = laid_out("a b c d e f");
        let top_among = |top, names| {
            let (now, now_offsets) = laid_out(names);
            Place::at(top, &rows, &offsets).top(&now, &now_offsets)
        };
        assert_eq!(top_among(90.0, "new a b c d e f"), 130.0);
        assert_eq!(top_among(90.0, "b d e f"), 10.0);
        assert_eq!(top_among(90.0, "c a b d e f"), 90.0, "the first row in view has moved to the top");
        assert_eq!(top_among(0.0, "new a b c d e f"), 0.0);
    }
}
