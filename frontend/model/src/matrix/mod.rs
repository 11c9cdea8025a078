//! The matrix: which rows it has, where each lies, and which element draws it.

mod layout;
mod row_pool;
mod rows;

pub use layout::{has_upstream, in_view, offsets, shows_reason};
pub use row_pool::{PooledRow, RowPool, ViewKey};
pub use rows::{Family, Folding, Heading, Row, RowGroup, group_rows, services_in, visible_rows};
