//! Folds the whole log again beside the live projections, which go on answering meanwhile.

use std::sync::Arc;

use goliash_core::estate::Estate;
use goliash_core::state::WorkspaceState;
use xxhash_rust::xxh3::xxh3_128;

use super::head::Head;
use super::{Store, StoreError, checkpoint, compute, read_page, verify_and_decode};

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
        let (events, live) = self.read_estate(|estate| xxh3_128(&estate.to_bytes())).await;
        let estate = self.fold_until(Estate::default(), events, |done| progress(done, events)).await?;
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
            self.state.write().generation = generation;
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
            self.state.write().generation = generation;
            tracing::info!("switched to rebuilt projections");
        }
        Ok(())
    }

    /// The projections as they were when `position` was the last event, with no last-seen rows.
    pub async fn state_at(&self, position: u64, empty: Estate) -> Result<WorkspaceState, StoreError> {
        Ok(WorkspaceState {
            estate: self.fold_until(empty, position, |_| ()).await?,
            ..WorkspaceState::default()
        })
    }

    /// Reads each page while the one before is being folded.
    pub(super) async fn fold_until(
        &self,
        mut estate: Estate,
        until: u64,
        progress: impl Fn(u64),
    ) -> Result<Estate, StoreError> {
        let read =
            async |after: u64| read_page(&mut *self.database.pool.acquire().await?, after, until).await;
        let mut page = read(estate.link.position).await?;
        while let Some(end) = page.last().map(|last| last.position.cast_unsigned()) {
            let fold = compute(move || {
                verify_and_decode(estate.link, &page)?
                    .iter()
                    .try_for_each(|record| estate.apply(record))
                    .map(|()| estate)
            });
            let (folded, next) = tokio::join!(fold, read(end));
            (estate, page) = (folded?, next?);
            progress(end);
        }
        Ok(estate)
    }

    /// Switches only once `estate` has caught up, so that no read goes back in time.
    async fn switch_to(&self, mut estate: Estate) -> Result<(), StoreError> {
        let mut writing = None;
        loop {
            let position = self.state().estate.link.position;
            estate = self.fold_until(estate, position, |_| ()).await?;
            {
                let mut state = self.state.write();
                if estate.link.position >= state.estate.link.position {
                    std::mem::swap(&mut state.estate, &mut estate);
                    state.switches += 1;
                    break;
                }
            }
            // Under steady ingest it would never catch up, so this process's writers wait for the last few events.
            if writing.is_none() {
                writing = Some(self.writing.lock().await);
            }
        }
        drop(writing);
        self.changes.send_replace(());
        compute(move || drop(estate)).await;
        Ok(())
    }
}
