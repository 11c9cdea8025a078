//! Which element of the page draws which row of the matrix.

use std::ops::Range;

use super::rows::Row;

/// All that someone has chosen of the filters, the grouping and the order.
pub type ViewKey = String;

#[derive(Clone, PartialEq)]
pub struct PooledRow {
    pub element: usize,
    /// Its place among all rows.
    pub index: usize,
    pub row: Row,
}

#[derive(Default, PartialEq)]
pub struct RowPool {
    pub rows: Vec<PooledRow>,
    view: Option<ViewKey>,
    elements_made: usize,
}

impl RowPool {
    /// Within one view a row keeps its element, and so its focus, through scrolling and live changes.
    /// A new view takes the elements over in their order, as rewriting a row costs far less than making one.
    pub fn assign(&self, view: ViewKey, rows: &[Row], range: Range<usize>) -> Self {
        let (same_view, mut elements_made) = (self.view.as_ref() == Some(&view), self.elements_made);
        let pooled = |(place, index): (usize, usize)| {
            let row = rows[index].clone();
            let before = match same_view {
                true => self.rows.iter().find(|pooled| pooled.row.key() == row.key()),
                false => self.rows.get(place),
            };
            elements_made += usize::from(before.is_none());
            PooledRow { element: before.map_or(elements_made, |pooled| pooled.element), index, row }
        };
        let rows = range.enumerate().map(pooled).collect();
        Self { rows, view: Some(view), elements_made }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{estate, line};

    #[test]
    fn a_row_keeps_its_element_while_scrolling_and_a_new_view_reuses_them() {
        let estate = estate(["db/one", "db/two", "db/three"].map(|title| line(title, &[])));
        let rows: Vec<Row> = estate.entries.into_iter().map(Row::Line).collect();
        let view = |words: &str| words.to_owned();
        let elements = |pool: &RowPool| pool.rows.iter().map(|row| row.element).collect::<Vec<usize>>();
        let scrolled = RowPool::default().assign(view(""), &rows, 0..2).assign(view(""), &rows, 1..3);
        assert_eq!(elements(&scrolled), [2, 3]);
        assert_eq!(elements(&scrolled.assign(view("db"), &rows, 0..3)), [2, 3, 4]);
    }
}
