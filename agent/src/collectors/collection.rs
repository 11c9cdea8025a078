//! The result of reading a platform: its workloads, and what could not be read.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::{Result, ensure};
use goliash_host::errors::describe;
use goliash_shared::protocol::{Installation, MAX_LABEL_BYTES, MAX_SNAPSHOT_WORKLOADS, Source, Workload};

use super::replicas::Labels;

const MAX_PROBLEMS: usize = 50;

#[derive(Debug, Default, Hash)]
pub struct Collection {
    pub workloads: Vec<Workload>,
    /// By namespace, for those that have workloads. `None` when they could not be read.
    pub namespace_labels: Option<BTreeMap<String, Labels>>,
    /// `None` for a platform that has no version.
    pub platform: Option<Installation>,
    /// What Argo CD and Flux deploy. `None` when that could not be read.
    pub sources: Option<Vec<Source>>,
    /// What could not be read. Any gap makes the snapshot incomplete.
    pub gaps: Vec<String>,
    /// Details that are missing from workloads which are all there.
    pub notes: Vec<String>,
}

impl Collection {
    /// The value of a read that worked. One that failed leaves a gap.
    pub fn or_gap<T>(&mut self, read: Result<T>) -> Option<T> {
        read.map_err(|error| self.gaps.push(describe(&error))).ok()
    }

    /// The namespaces that have workloads.
    pub fn namespaces(&self) -> BTreeSet<String> {
        self.workloads.iter().filter_map(|workload| workload.namespace.clone()).collect()
    }

    pub fn absorb(&mut self, part: Self) {
        self.workloads.extend(part.workloads);
        self.gaps.extend(part.gaps);
        self.notes.extend(part.notes);
    }

    /// Puts everything in a fixed order, so that equal platforms give equal collections.
    pub fn finish(mut self) -> Result<Self> {
        self.workloads.sort_by(|left, right| left.id.cmp(&right.id));
        // An item that moves while a list is paged can be on two pages.
        self.workloads.dedup_by(|left, right| left.id == right.id);
        ensure!(
            self.workloads.len() <= MAX_SNAPSHOT_WORKLOADS,
            "the target runs {} workloads and a snapshot holds {MAX_SNAPSHOT_WORKLOADS}; split it into several targets",
            self.workloads.len()
        );
        self.workloads.iter_mut().for_each(shorten);
        for problems in [&mut self.gaps, &mut self.notes] {
            problems.sort();
            problems.dedup();
            problems.truncate(MAX_PROBLEMS);
        }
        Ok(self)
    }

    pub fn fingerprint(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self)
    }
}

/// One huge label must not make the snapshot too large to send. It stays over its limit, so the server says so.
fn shorten(workload: &mut Workload) {
    for value in workload.labels.values_mut() {
        value.truncate(value.ceil_char_boundary(MAX_LABEL_BYTES + 1));
    }
}
