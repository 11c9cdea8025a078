//! Forgets what ended before the retention. The log keeps it.
//!
//! Of older revisions, the few that answers within the retention rest on stay: when a run began, and when a version
//! that still runs first came. The time between those is no longer known, so nothing before the horizon may be shown.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use goliash_shared::time::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    EnvironmentId, Estate, Name, Placement, Revision, Revisions, Run, ServiceId, Version, Workload,
    WorkloadId,
};
use crate::collections::push_tightly;
use crate::scans::uses::is_in_use;

/// Forgetting copies the estate, so it waits until one revision in so many has expired.
const EXPIRED_SHARE: usize = 8;
/// Later events can still refer to what ended this shortly before the last one.
const UNSETTLED: Span = Span::days(1);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Retention {
    /// A fold that forgets at the same points gives the same bytes.
    pub forgettings: Vec<Forgetting>,
    /// How many expired revisions the last of them had to keep.
    kept: usize,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Forgetting {
    /// The last event folded before it.
    pub position: u64,
    pub horizon: Timestamp,
}

/// A service's version in one environment and application.
type Arrival<'a> = (ServiceId, EnvironmentId, Option<Name>, Version<'a>);

impl Retention {
    /// The moment from which on nothing has been forgotten.
    pub fn whole_from(&self) -> Timestamp {
        self.forgettings.last().map_or(Timestamp::MIN, |last| last.horizon)
    }
}

impl Estate {
    /// The moment before which to forget, if enough has ended before `horizon` to be worth it.
    pub fn due_to_forget(&self, horizon: Timestamp) -> Option<Timestamp> {
        let horizon = horizon.min(self.clock.reached? - UNSETTLED).max(self.retention.whole_from());
        self.targets.values().filter_map(|target| target.began_at).find(|began| *began < horizon)?;
        let (expired, all) = self.count_revisions(horizon);
        (expired > self.retention.kept + all / EXPIRED_SHARE).then_some(horizon)
    }

    pub fn forget_before(&mut self, horizon: Timestamp) {
        let kept = self.revisions_to_keep(horizon);
        let expired = self.history.partition_point(|entry| entry.at < horizon);
        self.history = self.history_since(horizon).copied().collect();
        self.history_floors.iter_mut().for_each(|floor| *floor = floor.saturating_sub(expired));
        // The next drift's id follows from the last one's.
        let last = self.drifts.keys().next_back().copied();
        self.drifts.retain(|id, drift| drift.closed_at.is_none_or(|end| end >= horizon) || Some(*id) == last);
        self.renumber(
            kept.into_iter().map(|(id, old)| (id, move |whole: &Workload| thinned(whole, &old, horizon))),
        );
        self.retention.kept = self.count_revisions(horizon).0;
        self.retention.forgettings.push(Forgetting { position: self.link.position, horizon });
    }

    /// Those that ended before `horizon`, and all.
    fn count_revisions(&self, horizon: Timestamp) -> (usize, usize) {
        self.workloads.iter().fold((0, 0), |(expired, all), workload| {
            let count = workload.revisions.iter().len();
            let own = if self.has_expired(workload, horizon) { count } else { first_kept(workload, horizon) };
            (expired + own, all + count)
        })
    }

    fn has_expired(&self, workload: &Workload, horizon: Timestamp) -> bool {
        let removed_at = workload.revisions.last().filter(|last| last.profile.is_none()).map(|last| last.at);
        removed_at.into_iter().chain(self.targets[workload.target].deleted_at).any(|end| end < horizon)
    }

    /// The workloads that stay, each with the indexes of its expired revisions that do.
    fn revisions_to_keep(&self, horizon: Timestamp) -> BTreeMap<WorkloadId, BTreeSet<usize>> {
        let departed =
            self.targets.values().flat_map(|target| target.departed.values().map(|one| one.workload));
        let told_of = self.history_since(horizon).filter_map(|entry| Some(entry.workload()?.0));
        let lasting = self.workload_ids().filter(|id| !self.has_expired(self.workload(*id), horizon));
        let staying: BTreeSet<WorkloadId> = lasting.chain(departed).chain(told_of).collect();

        let (mut versions, mut apps) = (HashSet::new(), HashSet::new());
        for workload in staying.iter().map(|id| self.workload(*id)) {
            let services: BTreeSet<ServiceId> =
                workload.placements.iter().filter_map(Placement::shown_service).collect();
            let recent = workload.revisions.iter().skip(first_kept(workload, horizon));
            for run in recent.flat_map(|revision| revision.runs) {
                versions.extend(
                    services.iter().map(|service| (*service, self.catalog.image(run.image).version())),
                );
            }
            apps.extend(
                workload.placements.iter().filter_map(|one| Some((one.shown_service()?, app_of(one)))),
            );
        }

        let mut kept: BTreeMap<WorkloadId, BTreeSet<usize>> = BTreeMap::new();
        let mut firsts: HashMap<Arrival<'_>, (Timestamp, WorkloadId, usize)> = HashMap::new();
        for id in self.workload_ids() {
            let workload = self.workload(id);
            let arrivals =
                self.arrivals(workload, horizon, |service, version| versions.contains(&(service, version)));
            for (arrival, index) in
                arrivals.iter().filter(|((service, _, app, _), _)| apps.contains(&(*service, *app)))
            {
                let own = (workload.revisions.get(*index).at, id, *index);
                firsts.entry(*arrival).and_modify(|first| *first = own.min(*first)).or_insert(own);
            }
            if staying.contains(&id) {
                kept.insert(id, arrivals.into_values().chain(self.beginnings(workload, horizon)).collect());
            }
        }
        for (_, id, index) in firsts.into_values() {
            kept.entry(id).or_default().insert(index);
        }
        kept
    }

    /// For each wanted version, the first of the workload's revisions up to `horizon` that has it.
    fn arrivals<'a>(
        &'a self,
        workload: &Workload,
        horizon: Timestamp,
        is_wanted: impl Fn(ServiceId, Version<'a>) -> bool,
    ) -> BTreeMap<Arrival<'a>, usize> {
        let mut found = BTreeMap::new();
        for (index, revision) in
            workload.revisions.iter().enumerate().take(workload.revisions.begun_by(horizon))
        {
            let Some(placement) = workload.placement_at(revision.at) else { continue };
            // A first mapping reaches back.
            let service =
                placement.service.map(|(id, _)| id).or_else(|| Some(workload.first_mapping(true)?.1));
            let Some((service, environment)) = service.zip(placement.environment) else { continue };
            let versions = revision.runs.iter().map(|run| self.catalog.image(run.image).version());
            for version in versions.filter(|version| is_wanted(service, *version)) {
                found.entry((service, environment, app_of(placement), version)).or_insert(index);
            }
        }
        found
    }

    /// The revisions in which the runs at `horizon` began, and in which they last came into use.
    fn beginnings(&self, workload: &Workload, horizon: Timestamp) -> Vec<usize> {
        let (revisions, first) = (&workload.revisions, first_kept(workload, horizon));
        let tagged = |run: &Run| {
            (run.container, self.catalog.repository(run.image), self.catalog.image(run.image).tag)
        };
        let last_start = |run: &Run| {
            let is_used = |index: &usize| {
                let revision = revisions.get(*index);
                revision
                    .runs
                    .iter()
                    .any(|own| tagged(own) == tagged(run) && is_in_use(self, workload, revision, own))
            };
            (0..=first).rev().take_while(is_used).last()
        };
        let runs = revisions.get(first).runs.iter();
        runs.flat_map(|run| [Some(run.first_revision as usize), last_start(run)]).flatten().collect()
    }
}

fn app_of(placement: &Placement) -> Option<Name> {
    placement.app.map(|app| app.name)
}

/// The index of the revision in force just before `horizon`, or else of the first.
fn first_kept(workload: &Workload, horizon: Timestamp) -> usize {
    workload.revisions.begun_by(horizon.just_before()).saturating_sub(1)
}

/// The workload with its revisions from `horizon` on, and those at `old` with the one before each, which shows that
/// something began there.
fn thinned(whole: &Workload, old: &BTreeSet<usize>, horizon: Timestamp) -> Workload {
    let recent = first_kept(whole, horizon)..whole.revisions.iter().len();
    let kept: BTreeSet<usize> =
        old.iter().flat_map(|index| [index.saturating_sub(1), *index]).chain(recent).collect();
    let kept = Vec::from_iter(kept);
    let (mut revisions, mut profiles, mut last_profile) = (Revisions::default(), Vec::new(), None);
    for revision in kept.iter().map(|index| whole.revisions.get(*index)) {
        let moved = |run: &Run| Run {
            first_revision: kept.partition_point(|index| *index < run.first_revision as usize) as u32,
            ..*run
        };
        if let Some(own) = revision.profile.filter(|own| last_profile.replace(*own) != Some(*own)) {
            push_tightly(&mut profiles, [whole.profiles[own as usize].clone()].into_iter());
        }
        let runs: Vec<Run> = revision.runs.iter().map(moved).collect();
        revisions.push(Revision {
            profile: revision.profile.map(|_| profiles.len() as u32 - 1),
            runs: &runs,
            ..revision
        });
    }
    Workload {
        target: whole.target,
        profiles,
        revisions,
        repositories: whole.repositories.clone(),
        placements: whole.placements.clone(),
        gaps: whole.gaps.iter().copied().filter(|gap| gap.until >= horizon).collect(),
        template: whole.template.clone(),
        lost_digests: whole.lost_digests.clone(),
    }
}
