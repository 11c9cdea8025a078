//! Folds the whole log again beside the live projections, which go on answering meanwhile.

use std::sync::Arc;

use goliash_core::estate::Estate;
use xxhash_rust::xxh3::xxh3_128;

use super::fold::Forget;
use super::head::Head;
use super::{Store, StoreError, checkpoint, compute};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rebuilt {
    pub events: u64,
    /// Whether the live projections were what the log gives.
    pub identical: bool,
}

impl Store {
    /// Unless `verify_only`, switches to the result, here and in every other server.
    /// `progress` is called with the events folded so far, and their total.
    pub async fn rebuild(
        self: &Arc<Self>,
        verify_only: bool,
        progress: impl Fn(u64, u64),
    ) -> Result<Rebuilt, StoreError> {
        self.catch_up().await?;
        let (events, (live, forgettings)) = self
            .read_estate(|estate| (xxh3_128(&estate.to_bytes()), estate.retention.forgettings.clone()))
            .await;
        let forget =
            if self.needs_recall() && !verify_only { self.forgetting() } else { Forget::Again(forgettings) };
        let estate =
            self.fold_until(Estate::default(), events, forget, |done| progress(done, events)).await?;
        // Written before the switch, when no writer has to wait for it.
        let (bytes, estate) = compute(move || (estate.to_bytes(), estate)).await;
        let identical = xxh3_128(&bytes) == live;
        if !verify_only {
            self.switch_to(estate).await?;
            // Saved first, because the other servers load it when they see the new generation.
            self.save(events, bytes).await?;
            let mut write = self.write().await?;
            let next =
                sqlx::query_scalar("UPDATE log_head SET generation = generation + 1 RETURNING generation");
            let generation: i64 = next.fetch_one(write.connection()).await?;
            write.commit().await?;
            self.update(|state| state.generation = generation);
        }
        Ok(Rebuilt { events, identical })
    }

    /// Switches to the result of a rebuild that another process ran, if there has been one.
    pub async fn follow_rebuild(&self) -> Result<(), StoreError> {
        let generation = Head::read(&self.database, &mut *self.database.pool.acquire().await?, &self.clock)
            .await?
            .generation;
        if generation > self.state().generation {
            self.switch_to(checkpoint::load(&self.database).await?.unwrap_or_default()).await?;
            self.update(|state| state.generation = generation);
            tracing::info!("switched to rebuilt projections");
        }
        Ok(())
    }
}
