//! A saved copy of the projections, so that a start folds only the log's tail. Losing it costs only time.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures::TryStreamExt;
use goliash_core::estate::{Estate, FOLD_VERSION};
use sha2::{Digest, Sha256};

use super::{Database, Store, StoreError, compute};

/// A value is copied several times on its way to and from a database, so a large one is cut up.
const PART_BYTES: usize = 1 << 20;
/// Folding this many events takes about as long as reading a small checkpoint.
const SHORTEST_TAIL: u64 = 5_000;
/// A checkpoint grows with the log, so the tail does too, and saving costs the same per event at any size.
const LOG_PER_TAIL: u64 = 50;

impl Store {
    pub async fn save_checkpoint(self: &Arc<Self>) -> Result<(), StoreError> {
        let (position, body) = self.read_estate(Estate::to_bytes).await;
        self.save(position, body).await
    }

    /// `body` holds the projections as of `position`.
    pub(super) async fn save(&self, position: u64, body: Vec<u8>) -> Result<(), StoreError> {
        let checksum = Sha256::digest(&body).to_vec();
        let mut transaction = self.database.begin().await?;
        // On PostgreSQL, this row lock serialises concurrent saves without blocking the log's writers.
        sqlx::query("UPDATE leader SET holder = holder").execute(&mut *transaction).await?;
        let delete = sqlx::query("DELETE FROM checkpoints WHERE fold_version <= $1");
        delete.bind(FOLD_VERSION).execute(&mut *transaction).await?;
        for (part, bytes) in (0_i64..).zip(body.chunks(PART_BYTES)) {
            let insert = sqlx::query(
                "INSERT INTO checkpoints (fold_version, part, checksum, body) VALUES ($1, $2, $3, $4)",
            );
            insert
                .bind(FOLD_VERSION)
                .bind(part)
                .bind(&checksum)
                .bind(bytes)
                .execute(&mut *transaction)
                .await?;
        }
        transaction.commit().await?;
        self.checkpointed.store(position, Ordering::Relaxed);
        Ok(())
    }

    /// How many events have come since the last checkpoint that this process read or saved.
    pub fn tail(&self) -> u64 {
        self.state().estate.link.position.saturating_sub(self.checkpointed.load(Ordering::Relaxed))
    }

    pub fn needs_checkpoint(&self) -> bool {
        self.tail() >= SHORTEST_TAIL.max(self.checkpointed.load(Ordering::Relaxed) / LOG_PER_TAIL)
    }

    /// The position of the live projections, and what `read` makes of them.
    pub(super) async fn read_estate<T: Send + 'static>(self: &Arc<Self>, read: fn(&Estate) -> T) -> (u64, T) {
        let store = Arc::clone(self);
        compute(move || {
            let estate = &store.state().estate;
            (estate.link.position, read(estate))
        })
        .await
    }
}

/// The checkpoint of this fold version, if it is whole and comes from this log.
pub(super) async fn load(database: &Database) -> Result<Option<Estate>, StoreError> {
    let query = "SELECT checksum, body FROM checkpoints WHERE fold_version = $1 ORDER BY part";
    let mut parts = sqlx::query_as::<_, (Vec<u8>, Vec<u8>)>(query).bind(FOLD_VERSION).fetch(&database.pool);
    let (mut body, mut hasher, mut checksum) = (Vec::new(), Sha256::new(), None);
    while let Some((of_all, part)) = parts.try_next().await? {
        hasher.update(&part);
        body.extend(part);
        checksum = Some(of_all);
    }
    drop(parts);
    let Some(checksum) = checksum else { return Ok(None) };
    let whole = hasher.finalize()[..] == checksum;
    let Some((estate, [])) = whole.then(|| postcard::take_from_bytes::<Estate>(&body).ok()).flatten() else {
        tracing::warn!("the checkpoint is damaged; folding the whole log instead");
        return Ok(None);
    };
    let query = sqlx::query_scalar("SELECT hash FROM events WHERE position = $1")
        .bind(estate.link.position.cast_signed());
    let hash: Option<Vec<u8>> = query.fetch_optional(&database.pool).await?;
    Ok(hash.is_some_and(|hash| hash == estate.link.hash).then_some(estate))
}
