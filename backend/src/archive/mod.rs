//! Proving, exporting and copying what is stored.
//!
//! All of it works on the database itself, since a log that is damaged cannot be folded.

mod backup;
mod lines;
mod proof;

pub use backup::{backup, restore};
pub use lines::{export, import};
pub use proof::verify;

use crate::log::SealedRecord;
use crate::store::{Database, StoreError};

const PAGE: i64 = 1000;

/// The rows after `position`, as they are stored and whether or not they follow each other.
async fn page_after(database: &Database, position: u64) -> Result<Vec<SealedRecord>, StoreError> {
    let query = sqlx::query_as("SELECT * FROM events WHERE position > $1 ORDER BY position LIMIT $2");
    Ok(query.bind(position.cast_signed()).bind(PAGE).fetch_all(&database.pool).await?)
}

async fn head_position(database: &Database) -> Result<u64, StoreError> {
    Ok(sqlx::query_scalar::<_, i64>("SELECT position FROM log_head")
        .fetch_one(&database.pool)
        .await?
        .cast_unsigned())
}
