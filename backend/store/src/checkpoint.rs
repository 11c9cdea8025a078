//! A saved copy of the projections, so that a start folds only the log's tail. Losing it costs only time.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures::TryStreamExt;
use goliash_core::estate::{Estate, FOLD_VERSION};
use goliash_shared::time::Timestamp;
use sha2::{Digest, Sha256};
use sqlx::AnyConnection;

use super::{Database, Store, StoreError, compute, head, with_timeout};

/// A value is copied several times on its way to and from a database, so a large one is cut up.
const PART_BYTES: usize = 1 << 20;
/// A checkpoint's parts are numbered from its position times this, so the last one stays whole while the next is saved.
const MOST_PARTS: i64 = 1 << 16;
/// Folding this many events takes about as long as reading a small checkpoint.
const SHORTEST_TAIL: u64 = 5_000;
/// A checkpoint grows with the log, so the tail does too, and saving costs the same per event at any size.
const LOG_PER_TAIL: u64 = 50;

impl Store {
    pub async fn save_checkpoint(self: &Arc<Self>) -> Result<(), StoreError> {
        self.has_new_horizon.store(false, Ordering::Relaxed);
        let (position, body) = self.read_estate(Estate::to_bytes).await;
        self.save(position, body).await
    }

    /// `body` holds the projections as of `position`.
    pub(super) async fn save(&self, position: u64, body: Vec<u8>) -> Result<(), StoreError> {
        let (checksum, pool) = (Sha256::digest(&body).to_vec(), &self.database.pool);
        // Each part has a commit of its own, so that neither a writer nor the lease waits for them all.
        let first = position.cast_signed() * MOST_PARTS;
        let parts = first..first + body.len().div_ceil(PART_BYTES) as i64;
        for (part, bytes) in parts.clone().zip(body.chunks(PART_BYTES)) {
            let upsert = sqlx::query(
                "INSERT INTO checkpoints (fold_version, part, checksum, body) VALUES ($1, $2, $3, $4)
                 ON CONFLICT (fold_version, part) DO UPDATE SET checksum = excluded.checksum, body = excluded.body",
            );
            with_timeout(upsert.bind(FOLD_VERSION).bind(part).bind(&checksum).bind(bytes).execute(pool))
                .await?;
        }
        let delete = sqlx::query(
            "DELETE FROM checkpoints WHERE fold_version < $1 OR (fold_version = $1 AND (part < $2 OR part >= $3))",
        );
        with_timeout(delete.bind(FOLD_VERSION).bind(parts.start).bind(parts.end).execute(pool)).await?;
        self.checkpointed.store(position, Ordering::Relaxed);
        Ok(())
    }

    /// How many events have come since the last checkpoint that this process read or saved.
    pub fn tail(&self) -> u64 {
        self.state().estate.link.position.saturating_sub(self.checkpointed.load(Ordering::Relaxed))
    }

    /// When the last event in the newest checkpoint was recorded, or with none the log's first.
    pub async fn checkpointed_at(&self) -> Result<Option<Timestamp>, StoreError> {
        let query = sqlx::query_scalar(
            "SELECT recorded_at FROM events
             WHERE position = (SELECT COALESCE(MAX(part) / $1, 1) FROM checkpoints WHERE fold_version = $2)",
        );
        let found =
            with_timeout(query.bind(MOST_PARTS).bind(FOLD_VERSION).fetch_optional(&self.database.pool))
                .await?;
        Ok(found.map(Timestamp::from_micros))
    }

    pub fn needs_checkpoint(&self) -> bool {
        self.has_new_horizon.load(Ordering::Relaxed)
            || self.tail() >= SHORTEST_TAIL.max(self.checkpointed.load(Ordering::Relaxed) / LOG_PER_TAIL)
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

/// The newest checkpoint of this fold version that is whole and comes from this log.
pub(super) async fn load(database: &Database) -> Result<Option<Estate>, StoreError> {
    let connection = &mut *database.pool.acquire().await?;
    let query = "SELECT part FROM checkpoints WHERE fold_version = $1 AND part % $2 = 0 ORDER BY part DESC";
    let query = sqlx::query_scalar(query).bind(FOLD_VERSION).bind(MOST_PARTS);
    let firsts: Vec<i64> = with_timeout(query.fetch_all(&mut *connection)).await?;
    for first in firsts {
        match read(connection, first).await? {
            Some(estate) if head::holds(connection, estate.link).await? => return Ok(Some(estate)),
            Some(_) => {}
            None => tracing::warn!("a checkpoint is damaged or unfinished; folding more of the log instead"),
        }
    }
    Ok(None)
}

async fn read(connection: &mut AnyConnection, first: i64) -> Result<Option<Estate>, StoreError> {
    let query = "SELECT checksum, body FROM checkpoints WHERE fold_version = $1 AND part >= $2 AND part < $3 ORDER BY part";
    let query = sqlx::query_as::<_, (Vec<u8>, Vec<u8>)>(query)
        .bind(FOLD_VERSION)
        .bind(first)
        .bind(first + MOST_PARTS);
    let (mut parts, mut body, mut checksum) = (query.fetch(connection), Vec::new(), Vec::new());
    while let Some((of_all, part)) = with_timeout(parts.try_next()).await? {
        body.extend(part);
        checksum = of_all;
    }
    let decoded = (Sha256::digest(&body)[..] == checksum).then(|| postcard::take_from_bytes(&body).ok());
    Ok(decoded.flatten().filter(|(_, rest)| rest.is_empty()).map(|(estate, _)| estate))
}
