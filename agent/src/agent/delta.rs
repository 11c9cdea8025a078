//! A snapshot as its difference from the one before, so that a long outage fits into the buffer.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use goliash_shared::protocol::{Snapshot, Workload};
use serde::{Deserialize, Serialize};

/// A hash of each workload, by its id.
pub struct Fingerprints(HashMap<String, u64>);

#[derive(Serialize, Deserialize)]
pub struct Delta {
    /// With only the workloads that are new or changed.
    pub changed: Snapshot,
    removed: Vec<String>,
}

impl Fingerprints {
    pub fn of(snapshot: &Snapshot) -> Self {
        let hash = |workload: &Workload| BuildHasherDefault::<DefaultHasher>::default().hash_one(workload);
        Self(snapshot.workloads.iter().map(|workload| (workload.id.clone(), hash(workload))).collect())
    }
}

impl Delta {
    /// `own` are the snapshot's fingerprints.
    pub fn new(mut snapshot: Snapshot, own: &Fingerprints, before: &Fingerprints) -> Self {
        snapshot.workloads.retain(|workload| before.0.get(&workload.id) != own.0.get(&workload.id));
        Self {
            changed: snapshot,
            removed: before.0.keys().filter(|id| !own.0.contains_key(*id)).cloned().collect(),
        }
    }

    pub fn applied_to(self, before: Snapshot) -> Snapshot {
        let workloads = before.workloads.into_iter().chain(self.changed.workloads);
        let mut by_id: BTreeMap<String, Workload> =
            workloads.map(|workload| (workload.id.clone(), workload)).collect();
        self.removed.iter().for_each(|id| drop(by_id.remove(id)));
        Snapshot { workloads: by_id.into_values().collect(), ..self.changed }
    }
}
