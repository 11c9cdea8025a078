//! `rollout` drift: a version is failing, or its rollout is stuck. Each workload is judged on its own.

use goliash_shared::api::{DriftDetail, RolloutStatus};
use goliash_shared::protocol::kind;
use goliash_shared::time::{Span, Timestamp};

use super::cell::{CellInput, Finding};
use crate::estate::{Revision, Run, Version, WorkloadAt};
use crate::state::EstateAt;

const NONE_READY_FOR: Span = Span::minutes(5);
const TWO_VERSIONS_FOR: Span = Span::minutes(30);
/// These run two versions by design, and the collector cannot see whether an Argo rollout is paused.
const MIXED_BY_DESIGN: [&str; 3] = [kind::CRONJOB, kind::LAMBDA_FUNCTION, "rollout"];

/// What is wrong with a workload from `since` on, which may still lie ahead.
pub struct Trouble<'a> {
    status: RolloutStatus,
    version: Version<'a>,
    reason: Option<&'a str>,
    pub since: Timestamp,
    target: &'a str,
}

pub fn find<'a>(view: &EstateAt<'a>, cell: &CellInput<'a>) -> Option<Finding> {
    let found: Vec<Trouble<'a>> = workloads(cell).filter_map(|seen| of_workload(view, seen)).collect();
    let worst = found.iter().min_by_key(|one| (one.status, one.reason.is_none(), one.since))?;
    let alike = found.iter().filter(|one| (one.status, one.version) == (worst.status, worst.version));
    let detail =
        DriftDetail { targets: alike.flat_map(|one| one.detail().targets).collect(), ..worst.detail() };
    Some(Finding { detail, not_before: Some(worst.since) })
}

/// When the cell will have drift that it lacks now, unless something changes.
pub fn next_due<'a>(view: &EstateAt<'a>, cell: &CellInput<'a>) -> Option<Timestamp> {
    let times = workloads(cell).flat_map(|seen| troubles(view, seen)).map(|trouble| trouble.since);
    times.filter(|since| *since > view.now).min()
}

pub fn of_workload<'a>(view: &EstateAt<'a>, seen: &WorkloadAt<'a>) -> Option<Trouble<'a>> {
    troubles(view, seen)
        .find(|trouble| trouble.since <= view.observed_until(seen) || trouble.is_reported(view, seen))
}

/// Why a cell is no good news, when most of a workload's replicas fail although some are ready.
pub(super) fn doubt(view: &EstateAt<'_>, cell: &CellInput<'_>) -> Option<String> {
    workloads(cell).find_map(|seen| {
        let revision = view.revision(seen);
        let reason = seen.main_runs().find_map(|run| revision.trouble(run)?.reason.as_deref())?;
        let ready: u64 = seen.main_runs().map(|run| u64::from(revision.ready(run))).sum();
        let unready: u64 = seen.main_runs().map(|run| u64::from(revision.unready(run))).sum();
        (unready > ready).then(|| {
            format!(
                "{unready} of {} replicas on {} are not ready: {reason}.",
                ready + unready,
                seen.target.name
            )
        })
    })
}

fn workloads<'a, 'b>(cell: &'b CellInput<'a>) -> impl Iterator<Item = &'b WorkloadAt<'a>> {
    // A workload is among the items once for each of its runs.
    let is_first = |(seen, run): &&(WorkloadAt<'a>, &Run)| {
        seen.main_runs().next().is_some_and(|first| std::ptr::eq(first, *run))
    };
    cell.running.iter().flat_map(|count| &count.items).filter(is_first).map(|(seen, _)| seen)
}

/// The gravest first.
fn troubles<'a>(view: &EstateAt<'a>, seen: &WorkloadAt<'a>) -> impl Iterator<Item = Trouble<'a>> + use<'a> {
    let (seen, moment) = (WorkloadAt { revision: view.revision(seen), ..*seen }, view.moment);
    let (revision, target) = (seen.revision, seen.target.name.as_str());
    let version = |run: &Run| seen.image(run).version();
    let of_newest = |status: RolloutStatus, since: Timestamp| {
        let newest = seen.main_runs().max_by_key(|run| run.first_revision)?;
        Some(Trouble { status, version: version(newest), reason: None, since, target })
    };
    let failing = seen.main_runs().find_map(|run| {
        let reason = revision.trouble(run)?.reason.as_deref()?;
        let is_down = seen.main_runs().all(|own| version(own) != version(run) || revision.ready(own) == 0);
        let (status, since) = (RolloutStatus::Failing, revision.health_since());
        is_down.then_some(Trouble { status, version: version(run), reason: Some(reason), since, target })
    });
    let beside = revision
        .runs
        .iter()
        .filter(|run| Some(run.container) != seen.main && !seen.is_ignored(run))
        .find_map(|run| {
            let is_down =
                revision.runs.iter().all(|own| own.container != run.container || revision.ready(own) == 0);
            let reason = revision.trouble(run)?.reason.as_deref().filter(|_| is_down)?;
            Some(Trouble {
                reason: Some(reason),
                ..of_newest(RolloutStatus::Failing, revision.health_since())?
            })
        });
    let down =
        lasted(&seen, moment, NONE_READY_FOR, is_down).and_then(|due| of_newest(RolloutStatus::Failing, due));
    let stuck =
        revision.health.is_stuck.then(|| of_newest(RolloutStatus::Stuck, revision.health_since())).flatten();
    let mixed = lasted(&seen, moment, TWO_VERSIONS_FOR, is_mixed)
        .and_then(|due| of_newest(RolloutStatus::Stuck, due));
    [failing, beside, down, stuck, mixed].into_iter().flatten()
}

/// When a condition that holds at `moment` will have held for `span` without a break.
fn lasted(
    seen: &WorkloadAt<'_>,
    moment: Timestamp,
    span: Span,
    holds: fn(&WorkloadAt<'_>) -> bool,
) -> Option<Timestamp> {
    let mut since = holds(seen).then(|| seen.revision.health_since())?;
    let latest = since;
    let holds_in = |revision: &Revision<'_>| {
        revision.profile.is_some() && holds(&WorkloadAt { revision: *revision, ..*seen })
    };
    for revision in seen.workload.revisions.back_from(moment).take_while(holds_in) {
        since = since.min(revision.health_since());
        if since + span <= latest {
            break;
        }
    }
    Some(since + span)
}

/// Whether anything is amiss that is or may become trouble.
pub(super) fn is_unwell(seen: &WorkloadAt<'_>) -> bool {
    seen.revision.health.is_stuck
        || !seen.revision.health.containers.is_empty()
        || is_down(seen)
        || is_mixed(seen)
}

/// Replicas are wanted, and none is ready.
fn is_down(seen: &WorkloadAt<'_>) -> bool {
    let revision = seen.revision;
    if seen.main_runs().any(|run| revision.ready(run) > 0)
        || seen.kind() == kind::CRONJOB
        || kind::is_one_off(seen.kind())
    {
        return false;
    }
    seen.wants_replicas() || seen.main_runs().any(|run| revision.trouble(run).is_some())
}

fn is_mixed(seen: &WorkloadAt<'_>) -> bool {
    let mut versions = seen.main_runs().filter(|run| run.running > 0).map(|run| seen.image(run).version());
    versions.next().is_some_and(|first| versions.any(|other| other != first))
        && !seen.revision.health.is_paused
        && !MIXED_BY_DESIGN.contains(&seen.kind())
        && !kind::is_one_off(seen.kind())
}

impl Trouble<'_> {
    /// A snapshot's own word holds at once, even if it is dated a little ahead.
    fn is_reported(&self, view: &EstateAt<'_>, seen: &WorkloadAt<'_>) -> bool {
        self.since <= view.revision(seen).health_since()
    }

    pub fn detail(&self) -> DriftDetail {
        let running = self.version.to_string();
        DriftDetail {
            targets: [(self.target.to_owned(), vec![running.clone()])].into(),
            running,
            status: Some(self.status),
            reason: self.reason.map(str::to_owned),
            ..DriftDetail::default()
        }
    }
}
