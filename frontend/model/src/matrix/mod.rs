//! The matrix: which rows it has, where each lies, and which element draws it.

mod family;
mod layout;
mod place;
mod row_pool;
mod rows;

pub use family::{Family, Folding};
pub use layout::{has_upstream, in_view, offsets, repeats_latest, shows_reason};
pub use place::Place;
pub use row_pool::{PooledRow, RowPool, ViewKey};
pub use rows::{Heading, Row, RowGroup, group_rows, services_in, visible_rows};
