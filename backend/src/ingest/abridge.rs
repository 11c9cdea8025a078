//! Leaves out of a snapshot the workloads whose JSON is, byte for byte, what its target sent last.
//!
//! That holds only between two complete snapshots with the same workloads and labels in the same order. Anything
//! else gives `None`, and the snapshot is read whole, which is also where a fault gets its message.

use std::collections::HashSet;
use std::hash::Hash;

use goliash_shared::protocol::{MAX_SNAPSHOT_WORKLOADS, Snapshot, Workload};
use goliash_shared::time::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use uuid::Uuid;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use crate::decide::normalise::{Observation, normalise, target_named};
use crate::decide::snapshot::Basis;

/// A snapshot whose workloads are still text.
#[derive(Deserialize)]
pub struct Outline<'a> {
    snapshot_id: String,
    target_id: String,
    collected_at: Timestamp,
    complete: bool,
    #[serde(borrow)]
    workloads: Vec<&'a RawValue>,
    #[serde(default)]
    errors: Vec<String>,
    agent_version: Option<String>,
}

/// What is remembered of a workload: hashes of its text, and of its id with its labels.
#[derive(Clone, Copy)]
pub struct Mark {
    text: u128,
    identity: u128,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a [u8]) -> Option<Self> {
        let outline: Self = serde_json::from_slice(text).ok()?;
        (outline.complete && outline.workloads.len() <= MAX_SNAPSHOT_WORKLOADS).then_some(outline)
    }

    pub fn target(&self) -> Option<Uuid> {
        target_named(&self.target_id)
    }

    /// `parsed` are its own workloads. Where an id is missing or shared, one workload's meaning depends on the others.
    pub fn marks(&self, parsed: &[Workload]) -> Option<Vec<Mark>> {
        let mut ids = HashSet::from([""]);
        let marks = self.workloads.iter().zip(parsed);
        marks.map(|(text, workload)| ids.insert(&workload.id).then(|| Mark::of(text, workload))).collect()
    }

    /// `last` are the marks of the snapshot that `basis` names.
    pub fn abridge(self, basis: Basis, last: &[Mark]) -> Option<(Observation, Vec<Mark>)> {
        let Self { snapshot_id, target_id, collected_at, complete, workloads: texts, errors, agent_version } =
            self;
        let (mut marks, mut workloads) = ((texts.len() == last.len()).then(|| last.to_vec())?, Vec::new());
        for (text, mark) in texts.into_iter().zip(&mut marks) {
            if xxh3_128(text.get().as_bytes()) != mark.text {
                let workload: Workload = serde_json::from_str(text.get()).ok()?;
                *mark = Some(Mark::of(text, &workload)).filter(|new| new.identity == mark.identity)?;
                workloads.push(workload);
            }
        }
        let changed =
            Snapshot { snapshot_id, target_id, collected_at, complete, workloads, errors, agent_version };
        Some((Observation { abridged_from: Some(basis), ..normalise(changed).ok()? }, marks))
    }
}

impl Mark {
    fn of(text: &RawValue, workload: &Workload) -> Self {
        let mut identity = Xxh3Default::new();
        (&workload.id, &workload.labels).hash(&mut identity);
        Self { text: xxh3_128(text.get().as_bytes()), identity: identity.digest128() }
    }
}
