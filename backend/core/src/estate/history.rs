//! The entries of the history. They hold ids; names are looked up when read, so a first mapping reaches back.

use std::cmp::Ordering;

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::{DriftId, Estate, ImageId, Name, TargetIndex, WorkloadAt, WorkloadId};

const EVENTS_PER_FLOOR: u64 = 1024;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    /// The event that it comes from and, for a snapshot, the index of the change. Together they are its id.
    pub position: u64,
    pub subject: u32,
    pub kind: HistoryKind,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum HistoryKind {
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
    /// A removal that is listed at once, but that nobody is told of until it is [`Self::Gone`].
    Departed {
        workload: WorkloadId,
        from: ImageId,
    },
    Gone {
        workload: WorkloadId,
        from: ImageId,
    },
    /// What is left of a departure when the workload was only restarting.
    Returned,
    /// `to` came and went, and `kept` is the primary version.
    RolloutAbandoned {
        workload: WorkloadId,
        kept: ImageId,
        to: ImageId,
    },
    ContainerChanged {
        workload: WorkloadId,
        container: Name,
        from: Option<ImageId>,
        to: Option<ImageId>,
    },
    ConfigChanged {
        workload: WorkloadId,
    },
    DriftDetected {
        drift: DriftId,
    },
    DriftResolved {
        drift: DriftId,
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
    TargetRemoved {
        target: TargetIndex,
    },
    VulnerabilityFound {
        announcement: usize,
        /// It has only reached more services in the same environments. That is news for their owners alone.
        is_repeat: bool,
    },
}

impl Entry {
    /// The workload that it is about, and a moment at which that existed.
    pub fn workload(&self) -> Option<(WorkloadId, Timestamp)> {
        match self.kind {
            HistoryKind::Deployed { workload, .. }
            | HistoryKind::VersionChanged { workload, .. }
            | HistoryKind::RolloutAbandoned { workload, .. }
            | HistoryKind::ContainerChanged { workload, .. }
            | HistoryKind::ConfigChanged { workload } => Some((workload, self.at)),
            HistoryKind::Removed { workload, .. }
            | HistoryKind::Departed { workload, .. }
            | HistoryKind::Gone { workload, .. } => Some((workload, self.at.just_before())),
            _ => None,
        }
    }
}

impl HistoryKind {
    pub fn is_listed(self) -> bool {
        !matches!(self, Self::Gone { .. } | Self::Returned | Self::VulnerabilityFound { is_repeat: true, .. })
    }

    pub fn is_news(self) -> bool {
        !matches!(self, Self::Departed { .. } | Self::Returned)
    }
}

impl Estate {
    /// Adds an entry for the event being folded, in time order: a replayed buffer is older than the last entry.
    pub(super) fn remember(&mut self, at: Timestamp, subject: u32, kind: HistoryKind) {
        let index = self.history.partition_point(|entry| entry.at <= at);
        let position = self.link.position + 1;
        self.history.insert(index, Entry { at, position, subject, kind });
        let stretch = (position / EVENTS_PER_FLOOR) as usize;
        self.history_floors.resize(stretch + 1, usize::MAX);
        self.history_floors[stretch] = index.min(self.history_floors[stretch]);
    }

    /// Whether a workload went back: to an older version or, where tags have no order, to one that it ran earlier.
    pub fn is_rollback(&self, entry: &Entry) -> bool {
        self.is_rollback_by(entry, |from, to| self.direction(from, to))
    }

    /// How `to` stands to `from`, by their tags or else by their commits.
    pub fn direction(&self, from: ImageId, to: ImageId) -> Option<Ordering> {
        let repository = self.catalog.image(to).repository;
        let [from, to] = [from, to].map(|id| self.catalog.image(id).version());
        to.compare(from).or_else(|| self.upstreams.ancestry(repository, to.tag()?, from.tag()?)?.order())
    }

    /// The same as [`Self::is_rollback`], for a caller that caches [`Self::direction`].
    pub fn is_rollback_by(
        &self,
        entry: &Entry,
        direction: impl FnOnce(ImageId, ImageId) -> Option<Ordering>,
    ) -> bool {
        let HistoryKind::VersionChanged { workload, from, to } = entry.kind else { return false };
        let direction = direction(from, to);
        let [from, to] = [from, to].map(|id| self.catalog.image(id).version());
        let came_first = || {
            let [is_from, is_to] = [from, to].map(|version| self.catalog.is_version(version));
            let mut images = self.workload(workload).revisions.runs().iter().map(|run| run.image);
            images.find(|image| is_from(*image) || is_to(*image)).is_some_and(is_to)
        };
        from != to && direction.map_or_else(came_first, Ordering::is_lt) && !self.is_wavering(entry)
    }

    /// Whether a version only lost the majority of a rollout for a while, and went on to win it back.
    pub fn is_wavering(&self, entry: &Entry) -> bool {
        let HistoryKind::VersionChanged { workload, from, to } = entry.kind else { return false };
        let then =
            self.reported_workload_at(workload, entry.at).filter(|then| then.main_runs().nth(1).is_some());
        let [from, to] = [from, to].map(|id| self.catalog.image(id).version());
        let Some(then) = then.filter(|_| from != to) else { return false };
        let arrival = |version| {
            then.main_runs()
                .filter(|run| then.image(run).version() == version)
                .map(|run| run.first_revision)
                .min()
        };
        if arrival(from) <= arrival(to) {
            return false;
        }
        let revisions = then.workload.revisions.iter().skip(then.workload.revisions.begun_by(entry.at));
        let later = revisions.map(|revision| WorkloadAt { revision, ..then });
        let mut during = later.take_while(|seen| seen.main_images().any(|image| image.version() == from));
        during.any(|seen| seen.primary_image().is_some_and(|image| image.version() == from))
    }

    /// Whether a retag has turned out to be one image. CRI-O reports now an index's digest, now its platform's.
    pub fn changed_no_image(&self, kind: HistoryKind) -> bool {
        let HistoryKind::VersionChanged { from, to, .. } = kind else { return false };
        let [from, to] = [from, to].map(|id| self.catalog.image(id));
        let [before, after] =
            [from, to].map(|image| Some(self.upstreams.whole_image(image.repository, image.digest?)));
        from.version() == to.version() && before.is_some() && before == after
    }

    /// The entries of the events after `position`, oldest first. Entries only ever move up, so none is below its floor.
    pub fn history_after(&self, position: u64) -> impl Iterator<Item = &Entry> {
        let floor = self.history_floors.iter().skip((position / EVENTS_PER_FLOOR) as usize).min();
        let recent = self.history.range(floor.copied().unwrap_or(usize::MAX)..self.history.len());
        recent.filter(move |entry| entry.position > position)
    }

    /// The entries from `moment` on, oldest first.
    pub fn history_since(&self, moment: Timestamp) -> impl Iterator<Item = &Entry> + Clone {
        self.history.range(self.history.partition_point(|entry| entry.at < moment)..self.history.len())
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn entries_after_a_position_are_found_however_late_they_came() {
        let (mut estate, mut random) = (Estate::default(), SmallRng::seed_from_u64(1));
        for _ in 0..200 {
            estate.link.position += random.random_range(0..3).max(random.random_range(-9000..3000)) as u64;
            let at = estate.link.position as i64 - random.random_range(0..5000);
            estate.remember(Timestamp::from_seconds(at), 0, HistoryKind::AgentStale { agent: 0 });
        }
        for position in estate.history.iter().flat_map(|entry| [entry.position - 1, entry.position]) {
            let expected = estate.history.iter().filter(|entry| entry.position > position).count();
            assert_eq!(estate.history_after(position).count(), expected);
        }
    }
}
