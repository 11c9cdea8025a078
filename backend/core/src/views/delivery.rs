//! How versions move through the environments.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use goliash_shared::api::{
    DELIVERY_PERIOD, DELIVERY_WEEKS, Delivery, DeliveryWeek, DriftKind, LeadTime, Line, Promotion,
    ServiceDelivery,
};
use goliash_shared::image::is_moving_tag;
use goliash_shared::time::{Span, Timestamp};

use super::Board;
use crate::estate::{HistoryKind, PRESENT, ServiceId, Version};
use crate::lines::{LineFinder, LineName};
use crate::log::event::Digest;
use crate::state::EstateAt;

const WEEK: Span = Span::days(7);
/// How far back a promoted version's arrival in the earlier environment is looked for.
const LOOKBACK: Span = Span::days(180);

type LineKey = (ServiceId, Rc<LineName>);

#[derive(Clone, Copy)]
struct Deploy<'a> {
    at: Timestamp,
    version: Version<'a>,
    digest: Option<&'a Digest>,
}

impl<'a> Deploy<'a> {
    /// A moving tag is one release only while its digest stays.
    fn release(&self) -> (Version<'a>, Option<&'a Digest>) {
        (self.version, self.digest.filter(|_| self.version.tag().is_some_and(is_moving_tag)))
    }
}

pub fn promotions(view: &EstateAt<'_>, board: &Board) -> Vec<Promotion> {
    let (mut promotions, mut finder) = (Vec::new(), LineFinder::new(view.estate));
    for (id, line, name) in lines(view, board) {
        for cell in &line.cells {
            let Some(drift) = cell.drifts.iter().find(|drift| drift.kind == DriftKind::Env) else { continue };
            let (Some(version), Some(from)) = (&drift.detail.other, &drift.detail.other_in) else { continue };
            let earlier = line.cells.iter().find(|earlier| earlier.environment == *from);
            let waiting = earlier.and_then(|earlier| earlier.versions.first()).map(|primary| primary.label());
            let there = view.estate.workloads_of(id, PRESENT).filter(|seen| {
                seen.environment() == Some(from)
                    && !seen.target.only_declares()
                    && finder.line(seen, PRESENT).is_some_and(|own| *own == *name)
            });
            let arrivals = there.flat_map(|seen| {
                let own = seen
                    .main_runs()
                    .filter(move |run| Some(seen.image(run).version().to_string().as_str()) == waiting);
                own.map(move |run| seen.workload.first_seen(run))
            });
            promotions.push(Promotion {
                service: line.service.clone(),
                component: line.component.clone(),
                app: line.app.clone(),
                split: line.split,
                owner: line.owner.clone(),
                version: version.clone(),
                from: from.clone(),
                to: cell.environment.clone(),
                running: drift.detail.running.clone(),
                jump: drift.detail.jump,
                since: arrivals.min().unwrap_or(drift.since),
                stale: cell.stale || earlier.is_some_and(|earlier| earlier.stale),
            });
        }
    }
    promotions.sort_by_key(|promotion| promotion.since);
    promotions
}

/// Deploys before `horizon` are past the retention.
pub fn delivery(view: &EstateAt<'_>, board: &Board, horizon: Timestamp) -> Delivery {
    let deploys = deploys(view, horizon.max(view.now - LOOKBACK));
    let column = |environment: &str| board.environments.iter().position(|name| name == environment);

    // The epoch fell on a Thursday, four days before a Monday.
    let into_week = (view.now - Span::days(4)).seconds().rem_euclid(WEEK.as_seconds());
    let this_week = Timestamp::from_seconds(view.now.seconds() - into_week);
    let week = |ago: usize| DeliveryWeek {
        start: this_week - Span::days(7 * ago as i64),
        deploys: vec![0; board.environments.len()],
    };
    let mut weeks: Vec<DeliveryWeek> = (0..DELIVERY_WEEKS).rev().map(week).collect();
    for ((_, environment), deploys) in &deploys {
        for deploy in deploys {
            if let (Some(week), Some(column)) =
                (weeks.iter_mut().rfind(|week| week.start <= deploy.at), column(environment))
            {
                week.deploys[column] += 1;
            }
        }
    }

    let start = view.now - DELIVERY_PERIOD;
    let service = |(id, line, name): (ServiceId, &Line, &LineName)| {
        let key = (id, Rc::new(name.clone()));
        let running =
            line.cells.iter().filter(|cell| !cell.from_declared).map(|cell| cell.environment.as_str());
        let stages: Vec<(&str, &[Deploy<'_>])> = running
            .map(|name| (name, deploys.get(&(key.clone(), name)).map_or(&[][..], Vec::as_slice)))
            .collect();
        let count = |name: &String| {
            let (_, deploys) = stages.iter().find(|(own, _)| own == name)?;
            Some(deploys.iter().filter(|deploy| deploy.at >= start).count() as u32)
        };
        (!stages.is_empty()).then(|| ServiceDelivery {
            service: line.service.clone(),
            component: line.component.clone(),
            app: line.app.clone(),
            split: line.split,
            owner: line.owner.clone(),
            deploys: board.environments.iter().map(count).collect(),
            lead_times: stages.windows(2).filter_map(|pair| lead_time(pair[0], pair[1], start)).collect(),
        })
    };
    let mut services: Vec<ServiceDelivery> = lines(view, board).filter_map(service).collect();
    services.sort_by_cached_key(|one| {
        (std::cmp::Reverse(one.deploys.iter().flatten().sum::<u32>()), one.service.to_lowercase())
    });
    Delivery { environments: board.environments.clone(), weeks, services }
}

fn lines<'a>(
    view: &EstateAt<'_>,
    board: &'a Board,
) -> impl Iterator<Item = (ServiceId, &'a Line, &'a LineName)> + use<'a> {
    view.estate
        .service_ids()
        .flat_map(|id| board.named_lines_of(id).map(move |(line, name)| (id, line, name)))
}

/// By line and environment, oldest first.
fn deploys<'a>(view: &EstateAt<'a>, since: Timestamp) -> BTreeMap<(LineKey, &'a str), Vec<Deploy<'a>>> {
    let (estate, mut deploys) = (view.estate, BTreeMap::<_, Vec<Deploy<'a>>>::new());
    let mut finder = LineFinder::new(estate);
    for entry in &estate.history[estate.history.partition_point(|entry| entry.at < since)..] {
        let (HistoryKind::Deployed { workload, to } | HistoryKind::VersionChanged { workload, to, .. }) =
            entry.kind
        else {
            continue;
        };
        let seen = estate
            .reported_workload_at(workload, entry.at)
            .filter(|seen| !seen.target.only_declares() && !estate.changed_no_image(entry.kind));
        let Some((seen, service)) = seen.and_then(|seen| Some((seen, seen.service?))) else { continue };
        let Some((line, environment)) = finder.line(&seen, entry.at).zip(seen.environment()) else {
            continue;
        };
        let image = estate.catalog.image(to);
        let deploy = Deploy { at: entry.at, version: image.version(), digest: image.digest };
        let is_retag = matches!(entry.kind, HistoryKind::VersionChanged { from, .. } if estate.catalog.image(from).version() == deploy.version);
        let own = deploys.entry(((service, line), environment)).or_default();
        // The same version reaching one more target or workload is the same deploy.
        if !own
            .last()
            .is_some_and(|last| last.version == deploy.version && (!is_retag || last.digest == deploy.digest))
        {
            own.push(deploy);
        }
    }
    deploys
}

/// Over the versions that first reached the later environment since `start`. A rollback is no promotion.
fn lead_time(
    (from, earlier): (&str, &[Deploy<'_>]),
    (to, later): (&str, &[Deploy<'_>]),
    start: Timestamp,
) -> Option<LeadTime> {
    fn first_arrivals<'a>(deploys: &[Deploy<'a>]) -> HashMap<(Version<'a>, Option<&'a Digest>), Timestamp> {
        let known = deploys.iter().rev().filter(|deploy| deploy.version != Version::Unknown);
        known.map(|deploy| (deploy.release(), deploy.at)).collect()
    }
    let left = first_arrivals(earlier);
    let promoted = first_arrivals(later).into_iter().filter(|(_, at)| *at >= start);
    let waits = promoted.filter_map(|(release, at)| {
        left.get(&release).filter(|left| **left <= at).map(|left| (at - *left).as_seconds())
    });
    let mut waits: Vec<i64> = waits.collect();
    waits.sort_unstable();
    let median_seconds = (waits.get(waits.len() / 2)? + waits[(waits.len() - 1) / 2]) / 2;
    Some(LeadTime { from: from.to_owned(), to: to.to_owned(), median_seconds, promotions: waits.len() })
}
