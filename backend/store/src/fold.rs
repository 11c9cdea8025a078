//! Folds the log beside the live projections, and switches to the result.

use goliash_core::estate::{Estate, Forgetting};
use goliash_core::log::{LogError, SealedRecord};
use goliash_core::state::WorkspaceState;
use goliash_shared::time::Timestamp;

use super::{Store, StoreError, compute, read_page, verify_and_decode};

/// Finding out whether enough has expired reads every workload.
const PAGES_PER_LOOK: usize = 16;

/// What a fold forgets on its way.
#[derive(Clone)]
pub(super) enum Forget {
    Nothing,
    /// Whatever ended before this, whenever that is worth it.
    Before(Timestamp),
    /// The same as an earlier fold.
    Again(Vec<Forgetting>),
}

impl Store {
    /// The projections as they were when `position` was the last event, with nothing forgotten and no last-seen rows.
    pub async fn state_at(&self, position: u64, empty: Estate) -> Result<WorkspaceState, StoreError> {
        Ok(WorkspaceState {
            estate: self.fold_until(empty, position, Forget::Nothing, |_| ()).await?,
            ..WorkspaceState::default()
        })
    }

    /// Reads each page while the one before is being folded.
    pub(super) async fn fold_until(
        &self,
        mut estate: Estate,
        until: u64,
        forget: Forget,
        progress: impl Fn(u64),
    ) -> Result<Estate, StoreError> {
        let read =
            async |after: u64| read_page(&mut *self.database.pool.acquire().await?, after, until).await;
        let (mut page, mut count) = (read(estate.link.position).await?, 0);
        while let Some(end) = page.last().map(|last| last.position.cast_unsigned()) {
            count += 1;
            let forget = match forget {
                Forget::Before(_) if count % PAGES_PER_LOOK != 0 => Forget::Nothing,
                _ => forget.clone(),
            };
            let (folded, next) = tokio::join!(compute(move || fold_page(estate, &page, &forget)), read(end));
            (estate, page) = (folded?, next?);
            progress(end);
        }
        Ok(estate)
    }

    /// Switches only once `estate` has caught up, so that no read goes back in time.
    pub(super) async fn switch_to(&self, mut estate: Estate) -> Result<(), StoreError> {
        let mut writing = None;
        let replaced = loop {
            let position = self.state().estate.link.position;
            estate = self.fold_until(estate, position, Forget::Nothing, |_| ()).await?;
            let folding = self.folding.lock().await;
            if estate.link.position >= self.state().estate.link.position {
                break self.update(|state| {
                    state.switches += 1;
                    std::mem::replace(&mut state.estate, estate)
                });
            }
            drop(folding);
            // Under steady ingest it would never catch up, so this process's writers wait for the last few events.
            if writing.is_none() {
                writing = Some(self.writing.lock().await);
            }
        };
        drop(writing);
        self.changes.send_replace(());
        compute(move || drop(replaced)).await;
        Ok(())
    }
}

fn fold_page(mut estate: Estate, page: &[SealedRecord], forget: &Forget) -> Result<Estate, LogError> {
    for record in verify_and_decode(estate.link, page)? {
        estate.apply(&record)?;
        if let Forget::Again(all) = forget {
            let due = all[estate.retention.forgettings.len()..].iter();
            due.take_while(|one| one.position == record.link.position)
                .for_each(|one| estate.forget_before(one.horizon));
        }
    }
    if let Forget::Before(horizon) = forget
        && let Some(horizon) = estate.due_to_forget(*horizon)
    {
        estate.forget_before(horizon);
    }
    Ok(estate)
}
