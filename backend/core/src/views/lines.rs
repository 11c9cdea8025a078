//! Builds a service's lines of the matrix.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use goliash_shared::api::{AppSource, Cell, CellVersion, Line, State};

use super::UpstreamComparison;
use super::comparison::{self, CellInput};
use crate::estate::{
    App, EnvironmentId, Run, ServiceId, Tally, Version, VersionCount, WorkloadAt, WorkloadId,
};
use crate::state::EstateAt;

/// Replicas by version, with the workload and the run behind each count.
pub(super) type Counts<'a> = Vec<Count<'a>>;
type Count<'a> = VersionCount<'a, (WorkloadAt<'a>, &'a Run)>;

pub(super) fn unmapped(view: &EstateAt<'_>) -> usize {
    let estate = view.estate;
    // Most workloads are mapped, and their placement alone shows that.
    let unplaced = (0..).map(WorkloadId).zip(&estate.workloads).filter(|(_, workload)| {
        workload.placement_at(view.moment).is_some_and(|placement| placement.service.is_none())
    });
    unplaced
        .filter_map(|(id, _)| estate.workload_at(id, view.moment))
        .filter(WorkloadAt::waits_in_inbox)
        .count()
}

/// Every service, in the order of their names.
pub(super) fn service_order(view: &EstateAt<'_>) -> Vec<ServiceId> {
    let mut ids: Vec<(&String, ServiceId)> =
        view.estate.services.keys().zip(view.estate.service_ids()).collect();
    ids.sort_unstable();
    ids.into_iter().map(|(_, id)| id).collect()
}

pub(super) fn environment_order(view: &EstateAt<'_>) -> Vec<EnvironmentId> {
    view.estate.config.promotion_order().into_iter().map(|(id, _)| id).collect()
}

/// One line, or one per application in the order of their names. None when the service runs nowhere.
pub(super) fn lines<'a>(view: &EstateAt<'a>, service: ServiceId, order: &[EnvironmentId]) -> Vec<Line> {
    let all: Vec<WorkloadAt<'_>> = view.estate.workloads_of(service, view.moment).collect();
    let split = is_shared(&all);
    let mut by_app: BTreeMap<Option<&str>, Vec<WorkloadAt<'_>>> = BTreeMap::new();
    for seen in &all {
        by_app.entry(seen.app().filter(|_| split)).or_default().push(*seen);
    }
    // What is known of upstream describes now, so the past is not measured against it.
    let policy = &view.estate.service(service).policy;
    let yardstick = view.is_present().then(|| UpstreamComparison::new(view.estate, policy, &all, view.now));
    let upstream = yardstick.as_ref().map_or_else(|| repository(&all), |yardstick| yardstick.name);
    let check = upstream.filter(|_| view.is_present()).and_then(|name| view.latest.checks.get(name));
    let line = |own: Vec<WorkloadAt<'a>>| {
        let app = most_common(preferring_running(&own).filter_map(WorkloadAt::app));
        let source = own.iter().filter(|seen| seen.app() == app).filter_map(|seen| seen.placement.app);
        let cells = cells(view, service, split, app, &own, order, yardstick.as_ref());
        let images = || preferring_running(&own).flat_map(|seen| seen.main_runs().map(|run| seen.image(run)));
        Line {
            service: view.estate.service(service).name.clone(),
            app: app.map(str::to_owned),
            app_source: source
                .min_by_key(|app| (app.origin, !app.generated))
                .map(|app| app_source(view, app)),
            split,
            owner: owner(view, service, &own),
            upstream: upstream.map(str::to_owned),
            latest: yardstick.as_ref().and_then(|yardstick| yardstick.latest(images())),
            upstream_error: check.and_then(|check| check.error.clone()),
            state: State::of_group(cells.iter().map(|cell| (cell.state, cell.stale))),
            cells,
        }
    };
    by_app.into_values().map(line).collect()
}

pub(super) fn app_source(view: &EstateAt<'_>, app: App) -> AppSource {
    let label = app.label.map(|key| view.estate.catalog.text(key).to_owned());
    AppSource { origin: app.origin, label, generated: app.generated }
}

/// Set by hand, or else what most of these workloads' labels say.
pub(super) fn owner(view: &EstateAt<'_>, service: ServiceId, workloads: &[WorkloadAt<'_>]) -> Option<String> {
    let labelled = workloads.iter().filter_map(|seen| Some(view.estate.catalog.text(seen.placement.owner?)));
    view.estate.service(service).owner.clone().or_else(|| most_common(labelled).map(str::to_owned))
}

/// The repository that most of the main containers use.
pub(super) fn repository<'a>(workloads: &[WorkloadAt<'a>]) -> Option<&'a str> {
    let images = preferring_running(workloads).filter_map(|seen| Some(seen.image(seen.primary()?.0)));
    most_common(images.filter(|image| image.is_readable()).map(|image| image.repository))
}

pub(super) fn count<'a, 'b>(workloads: impl Iterator<Item = &'b WorkloadAt<'a>>) -> Counts<'a>
where
    'a: 'b,
{
    let mut tally = Tally::default();
    for seen in workloads {
        for run in seen.main_runs() {
            tally.add(seen.image(run).version(), run.running, seen.workload.first_seen(run), (*seen, run));
        }
    }
    tally.ranked()
}

/// Whether two applications run the service in one environment, or two declare it there.
fn is_shared(workloads: &[WorkloadAt<'_>]) -> bool {
    let mut first_app = BTreeMap::new();
    workloads.iter().any(|seen| {
        let place = (seen.placement.environment, seen.target.only_declares());
        seen.app().is_some_and(|app| *first_app.entry(place).or_insert(app) != app)
    })
}

fn cells<'a>(
    view: &EstateAt<'a>,
    service: ServiceId,
    split: bool,
    app: Option<&str>,
    workloads: &[WorkloadAt<'a>],
    order: &[EnvironmentId],
    yardstick: Option<&UpstreamComparison<'a>>,
) -> Vec<Cell> {
    let mut cells = Vec::new();
    let mut earlier: Option<CellInput<'_>> = None;
    for &environment in order {
        let here = || workloads.iter().filter(move |seen| seen.placement.environment == environment);
        if here().next().is_none() {
            continue;
        }
        let spot = CellInput {
            service,
            split,
            app,
            environment,
            running: count(here().filter(|seen| !seen.target.only_declares())),
            declared: count(here().filter(|seen| seen.target.only_declares())),
            stale: here().any(|seen| view.is_stale(seen)),
        };
        let from_declared = spot.running.is_empty();
        let (drifts, state) = match yardstick {
            Some(yardstick) => comparison::judge(view.estate, yardstick, &spot, earlier.as_ref()),
            None => (Vec::new(), State::Unknown),
        };
        let shown = if from_declared { &spot.declared } else { &spot.running };
        cells.push(Cell {
            environment: view.estate.config.environment_name(environment).to_owned(),
            versions: shown.iter().flat_map(|count| cell_versions(count, from_declared, yardstick)).collect(),
            drifts,
            state,
            stale: spot.stale,
            declared: spot.declared.iter().map(|count| count.version.to_string()).collect(),
            from_declared,
        });
        if !from_declared {
            earlier = Some(spot);
        }
    }
    cells
}

/// One, unless a moving tag stands for several releases at once.
fn cell_versions<'a>(
    count: &Count<'a>,
    only_declared: bool,
    yardstick: Option<&UpstreamComparison<'a>>,
) -> Vec<CellVersion> {
    let parts = yardstick.map(|yardstick| by_release(count, yardstick)).unwrap_or_default();
    if parts.is_empty() {
        return vec![cell_version(count, only_declared)];
    }
    let shown = |(exact, part): &(Option<&str>, Count<'_>)| CellVersion {
        exact: exact.map(str::to_owned),
        ..cell_version(part, only_declared)
    };
    parts.iter().map(shown).collect()
}

/// A tag's replicas by the release behind it, most first. Empty when none is known.
pub(super) fn by_release<'a>(
    count: &Count<'a>,
    yardstick: &UpstreamComparison<'a>,
) -> Vec<(Option<&'a str>, Count<'a>)> {
    let exact = |(seen, run): &(WorkloadAt<'a>, &Run)| yardstick.exact(seen.image(run));
    if count.items.iter().all(|item| exact(item).is_none()) {
        return Vec::new();
    }
    let mut tally = Tally::default();
    for item @ (seen, run) in &count.items {
        tally.add(
            exact(item).map_or(Version::Unknown, Version::Tag),
            run.running,
            seen.workload.first_seen(run),
            *item,
        );
    }
    tally
        .ranked()
        .into_iter()
        .map(|part| (part.version.tag(), Count { version: count.version, ..part }))
        .collect()
}

pub(super) fn cell_version(
    count: &VersionCount<'_, (WorkloadAt<'_>, &Run)>,
    only_declared: bool,
) -> CellVersion {
    let mut digests = count.items.iter().filter_map(|(seen, run)| seen.image(run).digest);
    let digest = digests
        .next()
        .filter(|first| count.version != Version::Unknown && digests.all(|other| other == *first));
    let mut targets: Vec<&str> = count.items.iter().map(|(seen, _)| seen.target.name.as_str()).collect();
    targets.sort_unstable();
    targets.dedup();
    CellVersion {
        tag: count.version.tag().map(str::to_owned),
        exact: None,
        digest: digest.map(ToString::to_string),
        running: if only_declared { 0 } else { count.running },
        targets: targets.into_iter().map(str::to_owned).collect(),
    }
}

/// The workloads that run, or the declared ones when there is nothing else.
pub(super) fn preferring_running<'a, 'b>(
    workloads: &'b [WorkloadAt<'a>],
) -> impl Iterator<Item = &'b WorkloadAt<'a>> {
    let only_declared = workloads.iter().all(|seen| seen.target.only_declares());
    workloads.iter().filter(move |seen| only_declared || !seen.target.only_declares())
}

/// A tie goes to the first in alphabetical order.
fn most_common<'a>(values: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut values: Vec<&str> = values.collect();
    values.sort_unstable();
    values.chunk_by(|one, other| one == other).min_by_key(|same| Reverse(same.len())).map(|same| same[0])
}
