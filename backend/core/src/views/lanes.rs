//! What one service has run in each environment over the last thirty days.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::api::{LANE_LENGTH, Lane, Lanes, Stretch};
use goliash_shared::time::Timestamp;

use crate::drift;
use crate::estate::{Gap, ServiceId, WorkloadAt};
use crate::lines::LineFinder;
use crate::state::EstateAt;

/// Nothing before `horizon` is shown.
pub fn of_service(view: &EstateAt<'_>, service: ServiceId, horizon: Timestamp) -> Lanes {
    // Whole hours, so that the answer stays the same between two changes.
    let until = Timestamp::from_seconds((view.now.seconds() / 3600 + 1) * 3600);
    let (estate, from) = (view.estate, (until - LANE_LENGTH).max(horizon));
    let silent_from = |target: usize| {
        let (id, target) = estate.targets.get_index(target)?;
        Some(view.latest.reports.get(id)?.collected_at + target.stale_after())
            .filter(|moment| *moment < view.now)
    };
    let mut moments = BTreeSet::from([from, until]);
    for workload in estate.service(service).members.iter().map(|id| estate.workload(*id)) {
        let target = &estate.targets[workload.target];
        let changes =
            workload.revisions.iter().map(|one| one.at).chain(workload.placements.iter().map(|one| one.at));
        let gaps = target.gaps.iter().chain(&workload.gaps).flat_map(|gap| [gap.from, gap.until]);
        let all = changes.chain(gaps).chain(target.deleted_at).chain(silent_from(workload.target));
        moments.extend(all.filter(|moment| (from..until).contains(moment)));
    }

    let mut finder = LineFinder::new(estate);
    let mut lanes: BTreeMap<_, Vec<Stretch>> = BTreeMap::new();
    for (&start, &end) in moments.iter().zip(moments.iter().skip(1)) {
        let mut places: BTreeMap<_, Vec<WorkloadAt<'_>>> = BTreeMap::new();
        for seen in estate.workloads_of(service, start).filter(|seen| !seen.target.only_declares()) {
            let Some((line, environment)) = finder.line(&seen, start).zip(seen.environment()) else {
                continue;
            };
            let (app, component) =
                (line.app.clone().filter(|_| line.split), line.component().map(str::to_owned));
            let place = (app, component, seen.environment_rank(), environment);
            places.entry(place).or_default().push(seen);
        }
        for (place, workloads) in places {
            let Some(version) = drift::count(workloads.iter()).first().map(|count| count.version.to_string())
            else {
                continue;
            };
            let stale = workloads.iter().any(|seen| {
                let in_gap = |gaps: &[Gap]| gaps.iter().any(|gap| (gap.from..gap.until).contains(&start));
                in_gap(&seen.target.gaps)
                    || in_gap(&seen.workload.gaps)
                    || silent_from(seen.workload.target).is_some_and(|from| from <= start)
            });
            let lane = lanes.entry(place).or_default();
            match lane
                .last_mut()
                .filter(|last| (last.until, &last.version, last.stale) == (start, &version, stale))
            {
                Some(last) => last.until = end,
                None => lane.push(Stretch { from: start, until: end, version, stale }),
            }
        }
    }
    let lanes = lanes.into_iter().map(|((app, component, _, environment), stretches)| Lane {
        app,
        component,
        environment: environment.to_owned(),
        stretches,
    });
    Lanes { from, until, lanes: lanes.collect() }
}
