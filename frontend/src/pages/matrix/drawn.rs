//! Which element of the page draws which row of the matrix.

use std::ops::Range;

use goliash_shared::matrix::Grouping;

use super::layout::Item;

/// The filter's words, the drift switch and the grouping.
pub type ViewKey = (String, bool, Grouping);

#[derive(Clone, PartialEq)]
pub struct Row {
    pub element: usize,
    /// Its place among all items.
    pub index: usize,
    pub item: Item,
}

#[derive(Default, PartialEq)]
pub struct Drawn {
    pub rows: Vec<Row>,
    view: Option<ViewKey>,
    elements_made: usize,
}

impl Drawn {
    /// Within one view an item keeps its element, and so its focus, through scrolling and live changes.
    /// A new view takes the elements over in their order, as rewriting a row costs far less than making one.
    pub fn followed_by(&self, view: ViewKey, items: &[Item], range: Range<usize>) -> Self {
        let (same_view, mut elements_made) = (self.view.as_ref() == Some(&view), self.elements_made);
        let row = |(place, index): (usize, usize)| {
            let item = items[index].clone();
            let before = match same_view {
                true => self.rows.iter().find(|row| row.item.key() == item.key()),
                false => self.rows.get(place),
            };
            elements_made += usize::from(before.is_none());
            Row { element: before.map_or(elements_made, |row| row.element), index, item }
        };
        let rows = range.enumerate().map(row).collect();
        Self { rows, view: Some(view), elements_made }
    }
}
