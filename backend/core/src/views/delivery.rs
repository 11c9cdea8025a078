//! How versions move through the environments.

use std::rc::Rc;

use goliash_shared::api::{
    DELIVERY_PERIOD, DELIVERY_WEEKS, Delivery, DeliveryWeek, DriftKind, LeadTime, Line, Promotion,
    ServiceDelivery, Stability,
};
use goliash_shared::time::{Span, Timestamp};

use super::Board;
use super::deploys::{self, Deploy};
use super::failures::{Failures, Outcomes};
use super::stints;
use crate::collections::FastMap;
use crate::estate::{ServiceId, Version};
use crate::lines::{LineFinder, LineName};
use crate::log::event::Digest;
use crate::state::EstateAt;

const WEEK: Span = Span::days(7);
/// How far back a promoted version's arrival in the earlier environment is looked for.
const LOOKBACK: Span = Span::days(180);

pub fn promotions(view: &EstateAt<'_>, board: &Board) -> Vec<Promotion> {
    let (mut promotions, mut finder) = (Vec::new(), LineFinder::new(view.estate));
    for (id, line, name) in lines(view, board) {
        for cell in &line.cells {
            let Some(drift) = cell.drifts.iter().find(|drift| drift.kind == DriftKind::Env) else { continue };
            let (Some(version), Some(from)) = (&drift.detail.other, &drift.detail.other_in) else { continue };
            let earlier = line.cells.iter().find(|earlier| earlier.environment == *from);
            let waiting = earlier.and_then(|earlier| earlier.versions.first()).map(|primary| primary.label());
            let key = (id, Rc::new(name.clone()));
            let arrival = waiting.and_then(|label| stints::of(&mut finder, (&key, from), label).pop());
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
                since: arrival.map_or(drift.since, |stint| stint.from),
                stale: cell.stale || earlier.is_some_and(|earlier| earlier.stale),
            });
        }
    }
    promotions.sort_by_key(|promotion| promotion.since);
    promotions
}

/// Deploys before `horizon` are past the retention.
pub fn delivery<'a>(view: &EstateAt<'a>, board: &'a Board, horizon: Timestamp) -> Delivery {
    let deploys = deploys::since(view.estate, horizon.max(view.now - LOOKBACK));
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
    let mut failures = Failures::since(view.estate, start.max(horizon));
    let mut totals: Vec<Outcomes> = board.environments.iter().map(|_| Outcomes::default()).collect();
    let service = |(id, line, name): (ServiceId, &'a Line, &LineName)| {
        let key = (id, Rc::new(name.clone()));
        let running =
            line.cells.iter().filter(|cell| !cell.from_declared).map(|cell| cell.environment.as_str());
        let stages: Vec<(&'a str, &[Deploy<'_>])> = running
            .map(|name| (name, deploys.get(&(key.clone(), name)).map_or(&[][..], Vec::as_slice)))
            .collect();
        let count = |name: &String| {
            let (_, deploys) = stages.iter().find(|(own, _)| own == name)?;
            Some(deploys.iter().filter(|deploy| deploy.at >= start).count() as u32)
        };
        let judge = |(name, total): (&String, &mut Outcomes)| {
            let (name, deploys) = stages.iter().find(|(own, _)| own == name)?;
            let outcomes = failures.outcomes(&key, name, deploys);
            total.changes += outcomes.changes;
            total.failures.extend(&outcomes.failures);
            Some(stability(&outcomes))
        };
        let stability = board.environments.iter().zip(&mut totals).map(judge).collect();
        (!stages.is_empty()).then(|| ServiceDelivery {
            service: line.service.clone(),
            component: line.component.clone(),
            app: line.app.clone(),
            split: line.split,
            owner: line.owner.clone(),
            deploys: board.environments.iter().map(count).collect(),
            stability,
            lead_times: stages.windows(2).filter_map(|pair| lead_time(pair[0], pair[1], start)).collect(),
        })
    };
    let mut services: Vec<ServiceDelivery> = lines(view, board).filter_map(service).collect();
    services.sort_by_cached_key(|one| {
        (std::cmp::Reverse(one.deploys.iter().flatten().sum::<u32>()), one.service.to_lowercase())
    });
    Delivery {
        environments: board.environments.clone(),
        weeks,
        stability: totals.iter().map(stability).collect(),
        services,
    }
}

fn stability(Outcomes { changes, failures }: &Outcomes) -> Stability {
    let recoveries: Vec<i64> = failures.iter().flatten().map(|span| span.as_seconds()).collect();
    Stability {
        changes: *changes,
        failed: failures.len() as u32,
        unrecovered: (failures.len() - recoveries.len()) as u32,
        median_recovery_seconds: median(recoveries),
    }
}

fn median(mut values: Vec<i64>) -> Option<i64> {
    values.sort_unstable();
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2)
}

fn lines<'a>(
    view: &EstateAt<'_>,
    board: &'a Board,
) -> impl Iterator<Item = (ServiceId, &'a Line, &'a LineName)> + use<'a> {
    view.estate
        .service_ids()
        .flat_map(|id| board.named_lines_of(id).map(move |(line, name)| (id, line, name)))
}

/// Over the versions that first reached the later environment since `start`. A rollback is no promotion.
fn lead_time(
    (from, earlier): (&str, &[Deploy<'_>]),
    (to, later): (&str, &[Deploy<'_>]),
    start: Timestamp,
) -> Option<LeadTime> {
    fn first_arrivals<'a>(deploys: &[Deploy<'a>]) -> FastMap<(Version<'a>, Option<&'a Digest>), Timestamp> {
        let known =
            deploys.iter().rev().filter(|deploy| deploy.version != Version::Unknown && !deploy.is_return);
        known.map(|deploy| (deploy.release(), deploy.at)).collect()
    }
    let left = first_arrivals(earlier);
    let promoted = first_arrivals(later).into_iter().filter(|(_, at)| *at >= start);
    let waits = promoted.filter_map(|(release, at)| {
        left.get(&release).filter(|left| **left <= at).map(|left| (at - *left).as_seconds())
    });
    let waits: Vec<i64> = waits.collect();
    Some(LeadTime {
        from: from.to_owned(),
        to: to.to_owned(),
        promotions: waits.len(),
        median_seconds: median(waits)?,
    })
}
