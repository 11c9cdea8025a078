//! What one service has run in each environment over the last thirty days.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use goliash_shared::api::{LANE_LENGTH, Lane, Lanes, Stretch};
use goliash_shared::time::Timestamp;

use crate::estate::{EnvironmentId, Gap, ServiceId, Tally, Version, WorkloadAt, WorkloadId};
use crate::lines::{LineFinder, LineName};
use crate::state::EstateAt;

/// A line and an environment.
type Place<'a> = (Rc<LineName>, (i64, Option<EnvironmentId>), &'a str);

/// A time in which nothing about a workload changed.
struct Period<'a> {
    span: Gap,
    seen: WorkloadAt<'a>,
    is_stale: bool,
}

/// What runs in one place, as periods begin and end.
#[derive(Default)]
struct Running<'a> {
    /// Each version's replicas, and how many of its runs were first seen at each time.
    versions: BTreeMap<Version<'a>, (u64, BTreeMap<Timestamp, u32>)>,
    stale: u32,
}

/// Nothing before `horizon` is shown.
pub fn of_service(view: &EstateAt<'_>, service: ServiceId, horizon: Timestamp) -> Lanes {
    // Whole hours, so that the answer stays the same between two changes.
    let until = Timestamp::from_seconds((view.now.seconds() / 3600 + 1) * 3600);
    let (estate, from) = (view.estate, (until - LANE_LENGTH).max(horizon));
    let (mut finder, mut places) = (LineFinder::new(estate), HashMap::<Place<'_>, Vec<Period<'_>>>::new());
    for id in &estate.service(service).members {
        for period in periods(view, *id, Gap { from, until }).filter(|one| one.seen.service == Some(service))
        {
            let Some((line, environment)) =
                finder.line(&period.seen, period.span.from).zip(period.seen.environment())
            else {
                continue;
            };
            places.entry((line, period.seen.environment_rank(), environment)).or_default().push(period);
        }
    }
    let mut lanes: BTreeMap<_, Vec<Period<'_>>> = BTreeMap::new();
    for ((line, rank, environment), periods) in places {
        let (app, component) = (line.app.clone().filter(|_| line.split), line.component().map(str::to_owned));
        lanes.entry((app, component, rank, environment)).or_default().extend(periods);
    }
    let lanes = lanes.into_iter().map(|((app, component, _, environment), periods)| Lane {
        app,
        component,
        environment: environment.to_owned(),
        stretches: stretches(&periods),
    });
    Lanes { from, until, lanes: lanes.filter(|lane| !lane.stretches.is_empty()).collect() }
}

fn periods<'a>(
    view: &EstateAt<'a>,
    id: WorkloadId,
    within: Gap,
) -> impl Iterator<Item = Period<'a>> + use<'a> {
    let (estate, workload) = (view.estate, view.estate.workload(id));
    let target = &estate.targets[workload.target];
    let report = estate.targets.get_index(workload.target).and_then(|(id, _)| view.latest.reports.get(id));
    let silent_from =
        report.map(|last| last.collected_at + target.stale_after()).filter(|moment| *moment < view.now);
    let gaps = || target.gaps.iter().chain(&workload.gaps).filter(|gap| gap.until > within.from);
    let revisions =
        workload.revisions.back_from(within.until).map(|one| one.at).take_while(|at| *at > within.from);
    let changes = revisions
        .chain(workload.placements.iter().map(|one| one.at))
        .chain(gaps().flat_map(|gap| [gap.from, gap.until]))
        .chain(target.deleted_at)
        .chain(silent_from);
    let moments: BTreeSet<Timestamp> = changes
        .filter(|at| (within.from..within.until).contains(at))
        .chain([within.from, within.until])
        .collect();
    let period = |(&from, &until): (&Timestamp, &Timestamp)| {
        let seen = estate.workload_at(id, from).filter(|_| !target.only_declares())?;
        let is_stale = gaps().any(|gap| (gap.from..gap.until).contains(&from))
            || silent_from.is_some_and(|own| own <= from);
        Some(Period { span: Gap { from, until }, seen, is_stale })
    };
    moments.iter().zip(moments.iter().skip(1)).filter_map(period).collect::<Vec<_>>().into_iter()
}

fn stretches(periods: &[Period<'_>]) -> Vec<Stretch> {
    let mut edges: Vec<(Timestamp, bool, &Period<'_>)> =
        periods.iter().flat_map(|one| [(one.span.from, true, one), (one.span.until, false, one)]).collect();
    edges.sort_unstable_by_key(|(at, ..)| *at);
    let moments: Vec<_> = edges.chunk_by(|one, next| one.0 == next.0).collect();
    let (mut running, mut lane) = (Running::default(), Vec::<Stretch>::new());
    for pair in moments.windows(2) {
        pair[0].iter().for_each(|(_, begins, period)| running.count(period, if *begins { 1 } else { -1 }));
        let Some(version) = running.primary() else { continue };
        let (from, until, stale) = (pair[0][0].0, pair[1][0].0, running.stale > 0);
        match lane
            .last_mut()
            .filter(|last| (last.until, &last.version, last.stale) == (from, &version, stale))
        {
            Some(last) => last.until = until,
            None => lane.push(Stretch { from, until, version, stale }),
        }
    }
    lane
}

impl<'a> Running<'a> {
    /// `sign` is 1 for a period that begins, and -1 for one that ends.
    fn count(&mut self, Period { seen, is_stale, .. }: &Period<'a>, sign: i32) {
        self.stale = self.stale.saturating_add_signed(sign * i32::from(*is_stale));
        for run in seen.main_runs() {
            let (version, first_seen) = (seen.image(run).version(), seen.workload.first_seen(run));
            let (replicas, runs) = self.versions.entry(version).or_default();
            *replicas = replicas.saturating_add_signed(i64::from(sign) * i64::from(run.running));
            let count = runs.entry(first_seen).or_default();
            *count = count.saturating_add_signed(sign);
            if *count == 0 {
                runs.remove(&first_seen);
            }
            if runs.is_empty() {
                self.versions.remove(&version);
            }
        }
    }

    fn primary(&self) -> Option<String> {
        let mut tally = Tally::default();
        for (version, (replicas, runs)) in &self.versions {
            tally.add(*version, u32::try_from(*replicas).unwrap_or(u32::MAX), *runs.keys().next()?, ());
        }
        Some(tally.ranked().first()?.version.to_string())
    }
}
