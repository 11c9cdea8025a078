//! Commits snapshots, as many at a time as are waiting.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use goliash_core::decide::dating::Sender;
use goliash_core::decide::normalise::{Observation, normalise};
use goliash_core::decide::snapshot::{self, Decision};
use goliash_core::log::SYSTEM;
use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_core::state::SERVER;
use goliash_shared::protocol::{Snapshot, SnapshotStatus};
use goliash_store::{Store, StoreError};
use tokio::sync::{mpsc, oneshot};

use crate::failure::Failure;
use crate::threads::blocking_if;

/// Past this many waiting snapshots, senders are told to come back later.
const QUEUE_LENGTH: usize = 256;
/// Up to this many, normalising takes less time than handing it to another thread.
const QUICK_WORKLOADS: usize = 200;

/// The same for deciding, which is quicker.
const QUICK_DECISIONS: usize = 2_000;

pub struct Ingest(mpsc::Sender<Waiting>);

struct Waiting {
    sender: Sender,
    observation: Observation,
    receipt: oneshot::Sender<Result<SnapshotStatus, Failure>>,
}

impl Ingest {
    /// Its task ends when this is dropped.
    pub fn start(store: Arc<Store>) -> Self {
        let (queue, waiting) = mpsc::channel(QUEUE_LENGTH);
        tokio::spawn(drain(store, waiting));
        Self(queue)
    }

    pub async fn submit(&self, sender: Sender, snapshot: Snapshot) -> Result<SnapshotStatus, Failure> {
        let observation =
            blocking_if(snapshot.workloads.len() > QUICK_WORKLOADS, || normalise(snapshot)).await??;
        let (receipt, outcome) = oneshot::channel();
        let busy =
            || Refusal::new(RefusalKind::Overloaded, "too many snapshots are waiting; send it again shortly");
        self.0.try_send(Waiting { sender, observation, receipt }).map_err(|_| busy())?;
        outcome.await.map_err(|_| Failure::Bug("the snapshot's batch was abandoned".to_owned()))?
    }
}

async fn drain(store: Arc<Store>, mut queue: mpsc::Receiver<Waiting>) {
    let mut arrived = Vec::new();
    while queue.recv_many(&mut arrived, QUEUE_LENGTH).await > 0 {
        let mut waiting: VecDeque<Waiting> = arrived.drain(..).collect();
        while !waiting.is_empty() {
            // A decision reads only what is committed, so a target's next snapshot waits for the next commit.
            let mut targets = HashSet::new();
            let batch: VecDeque<Waiting>;
            (batch, waiting) = waiting.into_iter().partition(|one| targets.insert(one.observation.target()));
            // In a task of its own, so that a panic costs one batch and not all ingest.
            drop(tokio::spawn(commit_and_reply(Arc::clone(&store), batch)).await);
        }
    }
}

async fn commit_and_reply(store: Arc<Store>, batch: VecDeque<Waiting>) {
    let outcomes: Vec<Result<SnapshotStatus, Failure>> = match commit(&store, &batch).await {
        Ok(outcomes) => outcomes.into_iter().map(|outcome| Ok(outcome?)).collect(),
        Err(error) => vec![Err(error.into()); batch.len()],
    };
    for (waiting, outcome) in batch.into_iter().zip(outcomes) {
        // A sender that has gone will send the snapshot again, and be told that it is a duplicate.
        drop(waiting.receipt.send(outcome));
    }
}

async fn commit(
    store: &Store,
    batch: &VecDeque<Waiting>,
) -> Result<Vec<Result<SnapshotStatus, Refusal>>, StoreError> {
    let mut write = store.write().await?;
    let now = write.now();
    let decide = || -> Vec<Decision> {
        let state = store.state();
        let keys = state.estate.config.read_label_keys();
        batch.iter().map(|one| snapshot::decide(&state, &keys, &one.sender, &one.observation, now)).collect()
    };
    let is_long = batch.iter().map(|one| one.observation.workloads.len()).sum::<usize>() > QUICK_DECISIONS;
    let decisions = if is_long { store.compute(decide) } else { decide() };
    let mut outcomes = Vec::new();
    for (waiting, Decision { receipt, events, rows, relabelled }) in batch.iter().zip(decisions) {
        let sender = waiting.sender.id;
        write.append(&if sender == SERVER { SYSTEM.to_owned() } else { format!("agent:{sender}") }, events);
        rows.into_iter().for_each(|(subject, row)| write.put(subject, row));
        if let Some(target) = relabelled {
            write.set_labels(target, &waiting.observation.labels()).await?;
        }
        outcomes.push(receipt);
    }
    write.commit().await?;
    Ok(outcomes)
}
