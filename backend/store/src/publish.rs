//! Makes committed work visible to reads, which never wait for it.

use std::sync::Arc;
use std::time::Duration;

use goliash_core::estate::Estate;
use goliash_core::log::event::Event;
use goliash_core::log::{LogError, Record};
use goliash_core::state::WorkspaceState;
use goliash_host::threads::in_place;
use tokio::time::timeout;

use super::{Head, Store, StoreError, StoredRow};

/// Up to this many changes to workloads are folded in about a millisecond.
const QUICK_CHANGES: usize = 200;
/// For how long a computation may keep the writers waiting before they count as held up.
const PATIENCE: Duration = Duration::from_millis(50);

impl Store {
    /// Several tasks may publish the same commit, so known events are skipped. `head` is given once all of its commit is in.
    pub(super) async fn publish(
        &self,
        records: &[Record],
        rows: Vec<StoredRow>,
        head: Option<&Head>,
    ) -> Result<(), StoreError> {
        let _folding = self.folding.lock().await;
        // A long fold works on a copy, while reads go on with the last state.
        let fold_a_copy = || {
            let mut estate = self.state().estate.clone();
            fold(&mut estate, records).map(|()| estate)
        };
        let folded = (!is_quick(records)).then(|| self.compute(fold_a_copy)).transpose()?;
        let _replaced = self.update(|state| {
            let replaced = folded.map(|estate| std::mem::replace(&mut state.estate, estate));
            fold(&mut state.estate, records)?;
            for StoredRow { subject, revision, row } in rows {
                state.latest.absorb(subject, revision, row);
            }
            if let Some(head) = head.filter(|head| head.revision > state.revision) {
                (state.revision, state.commit_id) = (head.revision, head.commit_id().to_owned());
            }
            Ok::<_, LogError>(replaced)
        })?;
        self.changes.send_replace(());
        Ok(())
    }

    /// `change` must be quick, since reads wait for it.
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut WorkspaceState) -> T) -> T {
        change(Arc::make_mut(&mut self.state.lock()))
    }

    /// Runs work that may take long and that other writers wait for, without holding up a thread's other connections.
    pub fn compute<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Computing<'a>(&'a Store);

        impl Drop for Computing<'_> {
            fn drop(&mut self) {
                self.0.computing.send_modify(|count| *count -= 1);
            }
        }

        self.computing.send_modify(|count| *count += 1);
        let _computing = Computing(self);
        in_place(work)
    }

    /// Resolves once a computation has kept the writers waiting for a while.
    pub async fn held_up(&self) {
        let mut computing = self.computing.subscribe();
        while computing.wait_for(|count| *count > 0).await.is_ok()
            && timeout(PATIENCE, computing.wait_for(|count| *count == 0)).await.is_ok()
        {}
    }
}

fn fold(estate: &mut Estate, records: &[Record]) -> Result<(), LogError> {
    for record in records {
        if record.link.position == estate.link.position + 1 {
            estate.apply(record)?;
        }
    }
    Ok(())
}

/// Any event but a snapshot's may touch the whole estate.
fn is_quick(records: &[Record]) -> bool {
    let changes = records.iter().map(|record| match &record.event {
        Event::SnapshotChanged { changes, .. } => Some(changes.len()),
        Event::ReportingGap { .. } => Some(1),
        _ => None,
    });
    changes.sum::<Option<usize>>().is_some_and(|count| count <= QUICK_CHANGES)
}
