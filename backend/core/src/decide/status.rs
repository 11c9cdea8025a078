//! Decides what the log keeps of a workload's health. Readiness can flap every few seconds, so past a few changes
//! an hour a new state stays in the target's report until it has lasted.

use goliash_shared::time::{Span, Timestamp};

use super::normalise::Observed;
use crate::estate::{Estate, ImageView, PRESENT, Revision, Workload};
use crate::log::event::{ContainerChange, WorkloadChange};
use crate::log::status::{ContainerHealth, Health, Status};

const FLAP_WINDOW: Span = Span::hours(1);
const CHANGES_PER_WINDOW: usize = 6;
const SETTLES_AFTER: Span = Span::minutes(5);

/// A workload that the target has, with the health that the log does not hold yet.
pub(super) struct Known<'a> {
    pub workload: &'a Workload,
    pub unlogged: Option<&'a Health>,
}

/// Adds what goes into the log, given the `change` to everything but the status. Gives the health that stays out.
pub(super) fn record(
    estate: &Estate,
    observed: &Observed,
    known: Option<Known<'_>>,
    change: Option<WorkloadChange>,
    at: Timestamp,
    changes: &mut Vec<WorkloadChange>,
) -> Option<Health> {
    let logged = known.as_ref().and_then(|known| known.workload.revisions.last());
    let unlogged = known.as_ref().and_then(|known| known.unlogged);
    let mut health = observed.health.clone();
    if let Some(logged) = logged {
        keep_reasons(
            estate,
            observed,
            &mut health,
            Revision { health: unlogged.unwrap_or(logged.health), ..logged },
        );
    }
    let known_template = known.as_ref().and_then(|known| known.workload.template.as_deref());
    let template = observed.template.clone().filter(|template| Some(template.as_str()) != known_template);

    let change = match (change, known.zip(logged)) {
        (None, Some((known, logged))) if template.is_none() => {
            if health.is_same_as(logged.health) {
                return None;
            }
            let since =
                unlogged.filter(|earlier| earlier.is_same_as(&health)).and_then(|earlier| earlier.since);
            if is_flapping(known.workload, at) && since.is_none_or(|since| at < since + SETTLES_AFTER) {
                return Some(Health { since: since.or(Some(at)), ..health });
            }
            health.since = since;
            repeated(observed)
        }
        (change, _) => change.unwrap_or_else(|| repeated(observed)),
    };
    let init = if matches!(change, WorkloadChange::Described { .. }) {
        observed.init().cloned().collect()
    } else {
        Vec::new()
    };
    let status = Some(Status { health, template, init }).filter(|status| *status != Status::default());
    changes.extend(status.map(WorkloadChange::WithStatus).into_iter().chain([change]));
    None
}

/// A crashing container has no reason while it is tried again. It keeps the last until a replica is ready.
fn keep_reasons(estate: &Estate, observed: &Observed, health: &mut Health, before: Revision<'_>) {
    for one in health.containers.iter_mut().filter(|one| one.ready == 0 && one.reason.is_none()) {
        let container = &observed.workload.containers[one.index as usize];
        let is_same = |earlier: &&ContainerHealth| {
            before.runs.get(earlier.index as usize).is_some_and(|run| {
                estate.catalog.text(run.container) == container.name
                    && estate.catalog.image(run.image).version()
                        == ImageView::from(&container.image).version()
            })
        };
        let failing = before.health.containers.iter().filter(|earlier| earlier.ready == 0).find(is_same);
        one.reason = failing.and_then(|earlier| earlier.reason.clone());
    }
}

/// Whether its last revisions are recent, and differ only in their health.
fn is_flapping(workload: &Workload, at: Timestamp) -> bool {
    let counts = |revision: &Revision<'_>| {
        revision.runs.iter().map(|run| (run.image, run.running)).collect::<Vec<_>>()
    };
    let recent = workload
        .revisions
        .back_from(PRESENT)
        .take(CHANGES_PER_WINDOW)
        .filter(|revision| revision.at + FLAP_WINDOW > at);
    let recent: Vec<_> = recent.map(|revision| counts(&revision)).collect();
    recent.len() == CHANGES_PER_WINDOW && recent.windows(2).all(|pair| pair[0] == pair[1])
}

fn repeated(Observed { workload, .. }: &Observed) -> WorkloadChange {
    let kept = (0..)
        .zip(&workload.containers)
        .map(|(index, one)| ContainerChange::Kept { index, running: one.running });
    WorkloadChange::Revised {
        id: workload.id.clone(),
        desired_replicas: workload.desired_replicas,
        containers: kept.collect(),
    }
}
