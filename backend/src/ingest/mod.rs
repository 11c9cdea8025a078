//! Takes snapshots into the log.

mod abridge;
mod queue;

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Bytes;
use goliash_shared::protocol::{Snapshot, SnapshotReceipt, SnapshotStatus};
use parking_lot::Mutex;
use uuid::Uuid;

use crate::decide::normalise::{Observation, normalise};
use crate::decide::snapshot::Basis;
use crate::failure::Failure;
use crate::json;
use crate::store::Store;
use crate::threads::blocking_if;
use abridge::{Mark, Outline};
use queue::{Outcome, Queue};

/// Up to these sizes, the work takes less than a millisecond or two.
const QUICK_WORKLOADS: usize = 200;
const QUICK_BYTES: usize = 128 << 10;

pub struct Ingest {
    queue: Queue,
    /// By target, the last JSON that this process took, where the next can be compared with it.
    taken: Arc<Mutex<HashMap<Uuid, Taken>>>,
}

type Taken = Arc<(Basis, Vec<Mark>)>;
/// A snapshot to submit, and the marks of all its workloads if they are worth remembering.
type Prepared = (Observation, Option<Vec<Mark>>);

impl Ingest {
    pub fn start(store: Arc<Store>) -> Self {
        Self { queue: Queue::start(store), taken: Arc::default() }
    }

    pub async fn take(&self, sender: Uuid, snapshot: Snapshot) -> Result<SnapshotStatus, Failure> {
        let observation =
            blocking_if(snapshot.workloads.len() > QUICK_WORKLOADS, || normalise(snapshot)).await??;
        Ok(self.submit(sender, (observation, None)).await?.ok_or_else(whole_was_outdated)?.status)
    }

    /// Gives the same log as [`Self::take`], but mostly reads only the workloads whose text has changed.
    pub async fn take_json(&self, sender: Uuid, text: Bytes) -> Result<SnapshotReceipt, Failure> {
        let (is_long, own, taken) = (text.len() > QUICK_BYTES, text.clone(), Arc::clone(&self.taken));
        let abridged = blocking_if(is_long, move || {
            let outline = Outline::of(&own)?;
            let last = taken.lock().get(&outline.target()?).cloned()?;
            outline.abridge(last.0, &last.1)
        });
        if let Some((observation, marks)) = abridged.await?
            && let Some(receipt) = self.submit(sender, (observation, Some(marks))).await?
        {
            return Ok(receipt);
        }
        let whole = blocking_if(is_long, move || -> Result<Prepared, Failure> {
            let snapshot: Snapshot = json::leniently(&text)?;
            let marks = Outline::of(&text).and_then(|outline| outline.marks(&snapshot.workloads));
            Ok((normalise(snapshot)?, marks))
        });
        self.submit(sender, whole.await??).await?.ok_or_else(whole_was_outdated)
    }

    /// None when the snapshot was abridged against one that is no longer its target's last.
    async fn submit(&self, sender: Uuid, prepared: Prepared) -> Result<Option<SnapshotReceipt>, Failure> {
        let (observation, marks) = prepared;
        let (snapshot_id, target) = (observation.snapshot_id.clone(), observation.target());
        let status = match self.queue.submit(sender, observation).await? {
            Outcome::Outdated => return Ok(None),
            Outcome::Passed(status) => status,
            Outcome::Taken(basis) => {
                self.taken.lock().extend(target.zip(marks.map(|marks| Arc::new((basis, marks)))));
                SnapshotStatus::Accepted
            }
        };
        Ok(Some(SnapshotReceipt { snapshot_id, status }))
    }
}

fn whole_was_outdated() -> Failure {
    Failure::Bug("a whole snapshot was taken for an abridged one".to_owned())
}
