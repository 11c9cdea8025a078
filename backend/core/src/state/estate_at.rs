//! The estate at one moment, seen from an explicit "now".

use std::collections::BTreeMap;

use goliash_shared::time::Timestamp;
use uuid::Uuid;

use super::{Latest, Silences, WorkspaceState};
use crate::estate::{Estate, Gap, PRESENT, Revision, Target, WorkloadAt, WorkloadId};
use crate::log::status::Health;

pub struct EstateAt<'a> {
    pub estate: &'a Estate,
    pub latest: &'a Latest,
    /// A past moment, or [`PRESENT`].
    pub moment: Timestamp,
    pub now: Timestamp,
    /// How often the estate was replaced, which ends whatever was cached from it.
    pub switches: u64,
    pub silences: Silences,
    /// The health that the log does not hold. It is empty for the past.
    pub unlogged: BTreeMap<WorkloadId, &'a Health>,
    /// By target index.
    stale_targets: Vec<bool>,
}

#[derive(PartialEq)]
pub struct TargetStaleness {
    is_stale: bool,
    /// A rollout is judged up to then, so one silence differs from the next.
    overdue_since: Option<Timestamp>,
    stale_workloads: usize,
}

/// How far a repository's last answer can be relied on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LastAnswer {
    pub is_fresh: bool,
    /// The pull-through cache that gave it.
    pub cache: Option<String>,
    /// Why the last check failed.
    pub error: Option<String>,
    /// The position of the last event about the repository.
    pub touched: Option<u64>,
}

impl<'a> EstateAt<'a> {
    pub fn new(state: &'a WorkspaceState, moment: Timestamp, now: Timestamp) -> Self {
        Self::with_silences(state, moment, now, Silences::at(state, now))
    }

    pub fn with_silences(
        state: &'a WorkspaceState,
        moment: Timestamp,
        now: Timestamp,
        silences: Silences,
    ) -> Self {
        let is_stale = |(id, target): (&Uuid, &Target)| {
            silences.overdue.get(id).is_some_and(|from| moment > *from)
                || Gap::any_holds(&target.gaps, moment)
                || (moment == PRESENT && target.agent.is_some_and(|agent| silences.agents.contains(&agent)))
        };
        let stale_targets = state.estate.targets.iter().map(is_stale).collect();
        let reports = state.latest.reports.iter().filter(|_| moment == PRESENT);
        let unlogged = reports.flat_map(|(target, report)| {
            report.unlogged.iter().filter_map(move |(key, health)| {
                Some((*state.estate.targets.get(target)?.present.get(key)?, health))
            })
        });
        Self {
            unlogged: unlogged.collect(),
            estate: &state.estate,
            latest: &state.latest,
            moment,
            now,
            switches: state.switches,
            silences,
            stale_targets,
        }
    }

    pub fn answer_from(&self, repository: &str) -> LastAnswer {
        let check = self.latest.checks.get(repository);
        LastAnswer {
            is_fresh: check
                .and_then(|check| check.fresh_until(self.now))
                .is_some_and(|until| self.now <= until),
            cache: check.and_then(|check| check.cache.clone()),
            error: check.and_then(|check| check.error.clone()),
            touched: self.estate.upstreams.repositories.get(repository).map(|known| known.touched),
        }
    }

    /// Differs between two views whenever an answer has become fresh, or too old.
    pub fn freshness(&self) -> (usize, i64) {
        let ends = self.latest.checks.values().filter_map(|check| check.fresh_until(self.now));
        ends.fold((0, 0), |(fresh, expired), end| match self.now <= end {
            true => (fresh + 1, expired),
            false => (fresh, expired.wrapping_add(end.micros())),
        })
    }

    pub fn is_present(&self) -> bool {
        self.moment == PRESENT
    }

    pub fn workloads(&self) -> impl Iterator<Item = WorkloadAt<'a>> + use<'a> {
        self.estate.workloads_at(self.moment)
    }

    /// A workload's revision, with the latest word on its health.
    pub fn revision<'b>(&self, seen: &WorkloadAt<'b>) -> Revision<'b>
    where
        'a: 'b,
    {
        Revision {
            health: self.unlogged.get(&seen.id).copied().unwrap_or(seen.revision.health),
            ..seen.revision
        }
    }

    /// The last moment up to the view's at which a workload's target was reporting.
    pub fn observed_until(&self, seen: &WorkloadAt<'_>) -> Timestamp {
        let overdue = self
            .estate
            .targets
            .get_index(seen.workload.target)
            .and_then(|(id, _)| self.silences.overdue.get(id));
        self.moment.min(self.now).min(overdue.copied().unwrap_or(PRESENT))
    }

    pub fn agent_is_stale(&self, agent: Uuid) -> bool {
        self.silences.agents.contains(&agent)
    }

    pub fn target_is_stale(&self, target: Uuid) -> bool {
        self.estate.targets.get_index_of(&target).is_some_and(|index| self.stale_targets[index])
    }

    pub fn is_stale(&self, seen: &WorkloadAt<'_>) -> bool {
        self.stale_targets[seen.workload.target]
            || seen
                .target
                .missed
                .get(&seen.id)
                .is_some_and(|from| self.moment > *from && self.has_expired(*from))
            || Gap::any_holds(&seen.workload.gaps, self.moment)
    }

    /// Differs between two views on one estate whenever any workload's staleness does.
    pub fn staleness(&self) -> Vec<TargetStaleness> {
        let of_target = |((id, target), is_stale): ((&Uuid, &Target), &bool)| TargetStaleness {
            is_stale: *is_stale,
            overdue_since: self.silences.overdue.get(id).copied(),
            stale_workloads: target.missed.values().filter(|from| self.has_expired(**from)).count(),
        };
        self.estate.targets.iter().zip(&self.stale_targets).map(of_target).collect()
    }

    fn has_expired(&self, stale_from: Timestamp) -> bool {
        self.silences.missed_until.is_some_and(|until| stale_from <= until)
    }
}
