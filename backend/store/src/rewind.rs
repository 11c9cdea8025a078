//! Starts over from a database that has gone back in time, as after a restore or a failover to a lagging replica.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use goliash_core::decide::rewind::Loss;
use goliash_core::state::WorkspaceState;

use super::head::Head;
use super::{Store, StoreError, checkpoint, compute, read_rows, with_timeout};

impl Store {
    /// Replaces the state, and leaves what was lost for the next write to record.
    pub(super) async fn reload(&self) -> Result<(), StoreError> {
        let _writing = with_timeout(async { Ok::<_, StoreError>(self.writing.lock().await) }).await?;
        let estate = checkpoint::load(&self.database).await?.unwrap_or_default();
        let checkpointed = estate.link.position;
        let (head, rows) = {
            let connection = &mut *self.database.pool.acquire().await?;
            (Head::read(&self.database, connection, &self.clock).await?, read_rows(connection, -1).await?)
        };
        let mut found = WorkspaceState {
            estate: self.fold_until(estate, head.position.cast_unsigned(), self.forgetting(), |_| ()).await?,
            revision: head.revision,
            commit_id: head.commit_id().to_owned(),
            generation: head.generation,
            ..WorkspaceState::default()
        };
        rows.into_iter().for_each(|stored| found.latest.absorb(stored.subject, stored.revision, stored.row));
        let folding = self.folding.lock().await;
        let known = self.state();
        *self.unrecorded_loss.lock() = Some(Arc::new(self.compute(|| Loss::between(&known, &found))));
        found.switches = known.switches + 1;
        *self.state.lock() = Arc::new(found);
        drop(folding);
        self.checkpointed.store(checkpointed, Ordering::Relaxed);
        tracing::error!(
            "the database has gone back in time, from event {} and commit {}; it has been read afresh",
            known.estate.link.position,
            known.revision
        );
        self.changes.send_replace(());
        compute(move || drop(known)).await;
        Ok(())
    }
}
