//! Workloads that have only just gone, and may be restarting.

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::fold::Fault;
use super::{Estate, HistoryKind, ImageId, TargetIndex, WorkloadAt, WorkloadId};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Departure {
    pub at: Timestamp,
    pub(super) workload: WorkloadId,
    pub(super) image: ImageId,
}

impl Estate {
    /// The workloads that have departed and may yet return, as they last were.
    pub fn departed(&self) -> impl Iterator<Item = WorkloadAt<'_>> {
        let departures = self.targets.values().flat_map(|target| target.departed.values());
        departures
            .filter_map(|departure| self.reported_workload_at(departure.workload, departure.at.just_before()))
    }

    /// Makes a removal provisional.
    pub(super) fn depart(&mut self, key: &str, at: Timestamp, kind: HistoryKind) -> HistoryKind {
        let HistoryKind::Removed { workload, from } = kind else { return kind };
        let target = self.workload(workload).target;
        self.targets[target].departed.insert(key.to_owned(), Departure { at, workload, image: from });
        HistoryKind::Departed { workload, from }
    }

    /// What the history makes of a change to a workload that may have departed: a return is no deploy.
    pub(super) fn arrive(
        &mut self,
        target: TargetIndex,
        key: &str,
        kind: Option<HistoryKind>,
    ) -> Option<HistoryKind> {
        let Some(Departure { at, workload, image: from }) = self.targets[target].departed.remove(key) else {
            return kind;
        };
        let waiting = self.targets[target].unstarted.get_mut(&workload).map(|last| *last = Some(from));
        let to = match (kind, waiting) {
            (Some(HistoryKind::Deployed { to, .. }), _) => to,
            (None, Some(())) => from,
            _ => return kind,
        };
        let first = self.history.partition_point(|entry| entry.at < at);
        let is_own = |kind: HistoryKind| matches!(kind, HistoryKind::Departed { workload: own, .. } if own == workload);
        if let Some(index) = (first..self.history.len()).find(|index| is_own(self.history[*index].kind)) {
            self.history[index].kind = HistoryKind::Returned;
        }
        let [before, after] = [from, to].map(|image| self.catalog.image(image));
        let is_retagged = before.digest.zip(after.digest).is_some_and(|(before, after)| before != after);
        (is_retagged || before.version() != after.version()).then_some(HistoryKind::VersionChanged {
            workload,
            from,
            to,
        })
    }

    pub(super) fn confirm_departure(
        &mut self,
        target: TargetIndex,
        key: &str,
        subject: u32,
    ) -> Result<(), Fault> {
        let departure =
            self.targets[target].departed.remove(key).ok_or_else(|| Fault::unknown("workload", key))?;
        self.remember_gone(departure, subject);
        Ok(())
    }

    /// Nothing returns to a deleted target.
    pub(super) fn confirm_departures(&mut self, target: TargetIndex) {
        for (subject, departure) in
            (1..).zip(std::mem::take(&mut self.targets[target].departed).into_values())
        {
            self.remember_gone(departure, subject);
        }
    }

    fn remember_gone(&mut self, Departure { at, workload, image }: Departure, subject: u32) {
        self.remember(at, subject, HistoryKind::Gone { workload, from: image });
    }
}
