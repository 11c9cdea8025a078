//! What happened between two moments.

use goliash_shared::api::{DriftKind, EventType, HistoryEvent, JobRun, LateTarget, MAX_EVENT_LIMIT, Period};
use goliash_shared::protocol::kind;
use goliash_shared::time::Timestamp;

use super::history;
use crate::estate::{Entry, Estate, HistoryKind, Target, WorkloadId};

/// After `from`, and up to `to`. `environment` is spelt as it is stored.
pub fn between(estate: &Estate, from: Timestamp, to: Timestamp, environment: Option<&str>) -> Period {
    let (from, to) = (from.min(to), from.max(to));
    let (changes, change_count) = changes(estate, from, to, environment, MAX_EVENT_LIMIT);

    let mut jobs: Vec<JobRun> = estate.workload_ids().flat_map(|id| runs_of(estate, id, from, to)).collect();
    jobs.retain(|job| environment.is_none_or(|wanted| job.environment == wanted));
    jobs.sort_by_key(|job| std::cmp::Reverse(job.from));
    let job_count = jobs.len();
    jobs.truncate(MAX_EVENT_LIMIT);

    let late = |target: &Target| {
        let since =
            target.began_at.filter(|since| from < *since && *since <= to && !target.only_declares())?;
        let mut places =
            target.workloads.values().filter_map(|id| estate.workload_at(*id, to)?.environment());
        environment
            .is_none_or(|wanted| places.any(|own| own == wanted))
            .then(|| LateTarget { name: target.name.clone(), since })
    };
    Period {
        changes,
        change_count,
        jobs,
        job_count,
        late_targets: estate.targets.values().filter_map(late).collect(),
    }
}

/// The newest changes to what runs, and how many there are.
pub fn changes(
    estate: &Estate,
    from: Timestamp,
    to: Timestamp,
    environment: Option<&str>,
    limit: usize,
) -> (Vec<HistoryEvent>, usize) {
    let [start, end] = [from, to].map(|moment| estate.history.partition_point(|entry| entry.at <= moment));
    let is_a_change = |entry: &&Entry| match entry.kind {
        HistoryKind::DriftDetected { drift } | HistoryKind::DriftResolved { drift } => {
            estate.drifts[&drift].kind == DriftKind::Rollout
        }
        kind => entry.workload().is_some() || history::event_type(kind) == EventType::TargetRemoved,
    };
    history::newest(estate, estate.history.range(start..end).filter(is_a_change), environment, limit)
}

/// The unbroken runs of a one-off workload that overlap the period.
fn runs_of(estate: &Estate, id: WorkloadId, from: Timestamp, to: Timestamp) -> Vec<JobRun> {
    let workload = estate.workload(id);
    if !workload.profiles.last().is_some_and(|profile| kind::is_one_off(estate.catalog.text(profile.kind))) {
        return Vec::new();
    }
    let mut turns: Vec<(Timestamp, bool)> =
        workload.revisions.iter().map(|revision| (revision.at, revision.profile.is_some())).collect();
    turns.dedup_by_key(|(_, exists)| *exists);
    let run = |turns: &[(Timestamp, bool)]| {
        let seen = estate.workload_at(id, turns[0].0)?;
        let end = turns.get(1).map(|(at, _)| *at).or(seen.target.deleted_at);
        let (image, environment) = (seen.primary_image()?, seen.environment()?);
        (turns[0].0 <= to && end.is_none_or(|end| end > from)).then(|| JobRun {
            name: seen
                .namespace()
                .map_or_else(|| seen.name().to_owned(), |namespace| format!("{namespace}/{}", seen.name())),
            environment: environment.to_owned(),
            target: seen.target.name.clone(),
            image: format!("{}:{}", image.repository, image.version()),
            from: turns[0].0,
            to: end,
        })
    };
    turns.chunks(2).filter_map(run).collect()
}
