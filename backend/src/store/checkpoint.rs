//! A saved copy of the projections, so that a start folds only the log's tail. Losing it costs only time.

use sha2::{Digest, Sha256};

use super::{Database, Store, StoreError};
use crate::estate::{Estate, FOLD_VERSION};

impl Store {
    /// Saves the projections, and returns the position that they reach.
    pub async fn save_checkpoint(&self) -> Result<u64, StoreError> {
        let (position, body) = {
            let state = self.state();
            (state.estate.link.position, state.estate.to_bytes())
        };
        let mut transaction = self.database.begin().await?;
        sqlx::query("DELETE FROM checkpoints WHERE fold_version < $1")
            .bind(FOLD_VERSION)
            .execute(&mut *transaction)
            .await?;
        sqlx::query(
            "INSERT INTO checkpoints (fold_version, checksum, body) VALUES ($1, $2, $3)
             ON CONFLICT (fold_version) DO UPDATE SET checksum = excluded.checksum, body = excluded.body",
        )
        .bind(FOLD_VERSION)
        .bind(Sha256::digest(&body).to_vec())
        .bind(body)
        .execute(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok(position)
    }
}

/// The checkpoint of this fold version, if it is whole and comes from this log.
pub(super) async fn load(database: &Database) -> Result<Option<Estate>, StoreError> {
    let query =
        sqlx::query_as("SELECT checksum, body FROM checkpoints WHERE fold_version = $1").bind(FOLD_VERSION);
    let Some((checksum, body)): Option<(Vec<u8>, Vec<u8>)> = query.fetch_optional(&database.pool).await?
    else {
        return Ok(None);
    };
    let whole = Sha256::digest(&body)[..] == checksum;
    let Some((estate, [])) = whole.then(|| postcard::take_from_bytes::<Estate>(&body).ok()).flatten() else {
        tracing::warn!("the checkpoint is damaged; folding the whole log instead");
        return Ok(None);
    };
    let query = sqlx::query_scalar("SELECT hash FROM events WHERE position = $1")
        .bind(estate.link.position.cast_signed());
    let hash: Option<Vec<u8>> = query.fetch_optional(&database.pool).await?;
    Ok(hash.is_some_and(|hash| hash == estate.link.hash).then_some(estate))
}
