//! Exporting and copying what is stored.
//!
//! All of it works on the database itself, since a log that is damaged cannot be folded.

mod backup;
mod lines;
mod repair;

pub use backup::{backup, restore};
pub use lines::{export, import};
pub use repair::{Repair, repair};

use goliash_core::log::SealedRecord;

use crate::{Database, StoreError, sealed_record};

const PAGE: i64 = 1000;

/// The rows after `position`, as they are stored and whether or not they follow each other.
pub async fn page_after(database: &Database, position: u64) -> Result<Vec<SealedRecord>, StoreError> {
    let query = sqlx::query("SELECT * FROM events WHERE position > $1 ORDER BY position LIMIT $2");
    Ok(query.bind(position.cast_signed()).bind(PAGE).try_map(sealed_record).fetch_all(&database.pool).await?)
}

pub async fn head_position(database: &Database) -> Result<u64, StoreError> {
    Ok(sqlx::query_scalar::<_, i64>("SELECT position FROM log_head")
        .fetch_one(&database.pool)
        .await?
        .cast_unsigned())
}
