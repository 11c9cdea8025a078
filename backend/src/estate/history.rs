//! The entries of the history. They hold ids; names are looked up when read, so a first mapping reaches back.

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Estate, ImageId, TargetIndex, WorkloadId};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    /// The event that it comes from and, for a snapshot, the index of the change. Together they are its id.
    pub position: u64,
    pub subject: u32,
    pub happening: Happening,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Happening {
    NewRelease {
        release: usize,
    },
    Deployed {
        workload: WorkloadId,
        to: ImageId,
    },
    /// The same version on both sides is a retag.
    VersionChanged {
        workload: WorkloadId,
        from: ImageId,
        to: ImageId,
    },
    Removed {
        workload: WorkloadId,
        from: ImageId,
    },
    DriftDetected {
        drift: u32,
    },
    DriftResolved {
        drift: u32,
    },
    AgentStale {
        agent: usize,
    },
    TargetStale {
        target: TargetIndex,
    },
    TargetRecovered {
        target: TargetIndex,
    },
}

impl Estate {
    /// Adds an entry for the event being folded, in time order: a replayed buffer is older than the last entry.
    pub(super) fn remember(&mut self, at: Timestamp, subject: u32, happening: Happening) {
        let index = self.history.partition_point(|entry| entry.at <= at);
        self.history.insert(index, Entry { at, position: self.link.position + 1, subject, happening });
    }
}
