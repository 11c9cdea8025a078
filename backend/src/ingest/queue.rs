//! Commits snapshots, as many at a time as are waiting.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use goliash_shared::protocol::SnapshotStatus;
use tokio::sync::{mpsc, oneshot};
use uuid::Uuid;

use crate::decide::normalise::Observation;
use crate::decide::snapshot::{self, Basis, Decision};
use crate::failure::Failure;
use crate::log::SYSTEM;
use crate::refusal::{Refusal, RefusalKind};
use crate::store::{Row, SERVER, Store, StoreError};

/// Past this many waiting snapshots, senders are told to come back later.
const QUEUE_LENGTH: usize = 256;

pub struct Queue(mpsc::Sender<Waiting>);

#[derive(Clone)]
pub enum Outcome {
    /// It is now its target's last.
    Taken(Basis),
    /// It is no newer than its target's last.
    Passed(SnapshotStatus),
    /// It has to come again, whole.
    Outdated,
}

struct Waiting {
    sender: Uuid,
    observation: Observation,
    receipt: oneshot::Sender<Result<Outcome, Failure>>,
}

impl Queue {
    /// Its task ends when this is dropped.
    pub fn start(store: Arc<Store>) -> Self {
        let (queue, waiting) = mpsc::channel(QUEUE_LENGTH);
        tokio::spawn(drain(store, waiting));
        Self(queue)
    }

    pub async fn submit(&self, sender: Uuid, observation: Observation) -> Result<Outcome, Failure> {
        let (receipt, answer) = oneshot::channel();
        let busy =
            || Refusal::new(RefusalKind::Overloaded, "too many snapshots are waiting; send it again shortly");
        self.0.try_send(Waiting { sender, observation, receipt }).map_err(|_| busy())?;
        answer.await.map_err(|_| Failure::Bug("the snapshot's batch was abandoned".to_owned()))?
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
            drop(tokio::spawn(answer(Arc::clone(&store), batch)).await);
        }
    }
}

async fn answer(store: Arc<Store>, batch: VecDeque<Waiting>) {
    let outcomes: Vec<Result<Outcome, Failure>> = match commit(&store, &batch).await {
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
) -> Result<Vec<Result<Outcome, Refusal>>, StoreError> {
    let mut write = store.write().await?;
    let decisions: Vec<Result<Decision, Refusal>> = {
        let state = store.state();
        let keys = state.estate.config.read_label_keys();
        batch
            .iter()
            .map(|one| snapshot::decide(&state, &keys, one.sender, &one.observation, write.now()))
            .collect()
    };
    let mut outcomes = Vec::new();
    for (waiting, decision) in batch.iter().zip(decisions) {
        outcomes.push(match decision {
            Ok(Decision::Accept { target, events, report, labels_changed, basis }) => {
                let actor = if waiting.sender == SERVER {
                    SYSTEM.to_owned()
                } else {
                    format!("agent:{}", waiting.sender)
                };
                write.append(&actor, events);
                write.put(target, Row::Report(*report));
                if labels_changed {
                    write.set_labels(target, &waiting.observation.labels()).await?;
                }
                Ok(Outcome::Taken(basis))
            }
            Ok(Decision::Nothing(status)) => Ok(Outcome::Passed(status)),
            Ok(Decision::Outdated) => Ok(Outcome::Outdated),
            Err(refusal) => Err(refusal),
        });
    }
    write.commit().await?;
    Ok(outcomes)
}
