//! What an inventory export rested on beside the log, so that its position can reproduce it.
//!
//! Which data was stale at that moment depends on the clock and on last-seen rows, and neither is in the log.

use goliash_core::state::Silences;
use goliash_shared::time::Timestamp;

use super::{Store, StoreError};

impl Store {
    /// Adds a row only when `silences` differ from those of the last export at `position`.
    pub async fn note_export(
        &self,
        position: u64,
        at: Timestamp,
        silences: &Silences,
    ) -> Result<(), StoreError> {
        if self.silences_of_export(position, None).await? == *silences {
            return Ok(());
        }
        sqlx::query(
            "INSERT INTO exports (position, exported_at, silences) VALUES ($1, $2, $3)
             ON CONFLICT (position, exported_at) DO UPDATE SET silences = excluded.silences",
        )
        .bind(position.cast_signed())
        .bind(at.micros())
        .bind(serde_json::to_string(silences)?)
        .execute(&self.database.pool)
        .await?;
        Ok(())
    }

    /// Those of the export made at `at`, or else of the last one at `position`.
    pub async fn silences_of_export(
        &self,
        position: u64,
        at: Option<Timestamp>,
    ) -> Result<Silences, StoreError> {
        let query = "SELECT silences FROM exports WHERE position = $1 AND exported_at <= $2 ORDER BY exported_at DESC LIMIT 1";
        let query = sqlx::query_scalar(query)
            .bind(position.cast_signed())
            .bind(at.unwrap_or(Timestamp::MAX).micros());
        let stored: Option<String> = query.fetch_optional(&self.database.pool).await?;
        Ok(stored.map(|stored| serde_json::from_str(&stored)).transpose()?.unwrap_or_default())
    }
}
