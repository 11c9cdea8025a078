//! Decides what a snapshot adds to the log: its differences from the last, and any gap before it.

use goliash_shared::protocol::SnapshotStatus;
use goliash_shared::time::{Span, Timestamp};
use uuid::Uuid;

use super::normalise::{Observation, shortened};
use crate::estate::{Estate, ImageView, PRESENT, Target};
use crate::log::event::{Container, ContainerChange, Event, Workload, WorkloadChange};
use crate::refusal::{Refusal, RefusalKind};
use crate::state::{Report, SERVER, WorkspaceState};

/// How far ahead a collector's clock may run before the server's own is used.
pub const CLOCK_TOLERANCE: Span = Span::minutes(5);

pub enum Decision {
    /// It is no newer than the target's last.
    Nothing(SnapshotStatus),
    Accept {
        target: Uuid,
        events: Vec<Event>,
        report: Box<Report>,
        labels_changed: bool,
    },
}

/// `sender` is an agent's id, or [`SERVER`]. `label_keys` are those that may enter the log.
pub fn decide(
    state: &WorkspaceState,
    label_keys: &[&str],
    sender: Uuid,
    observation: &Observation,
    now: Timestamp,
) -> Result<Decision, Refusal> {
    let (id, target) = own_target(&state.estate, sender, observation)?;
    let at = Some(observation.collected_at).filter(|at| *at <= now + CLOCK_TOLERANCE).unwrap_or(now);
    let last = state.latest.reports.get(&id);
    if last.is_some_and(|last| last.snapshot_id == observation.snapshot_id) {
        return Ok(Decision::Nothing(SnapshotStatus::Duplicate));
    }
    if last.is_some_and(|last| at <= last.collected_at) {
        return Ok(Decision::Nothing(SnapshotStatus::Accepted));
    }

    let mut events = Vec::new();
    let stale_from = last.map_or(at, |last| last.collected_at + target.stale_after());
    if stale_from < at {
        events.push(Event::ReportingGap { target: id, stale_from, resumed_at: at });
    }
    let changes = differences(&state.estate, target, label_keys, observation, stale_from);
    if !changes.is_empty() || (observation.complete && !target.has_baseline) {
        events.push(Event::SnapshotChanged {
            target: id,
            collected_at: at,
            complete: observation.complete,
            changes,
        });
    }
    let report = Report {
        snapshot_id: observation.snapshot_id.clone(),
        collected_at: at,
        received_at: now,
        delivered_by: sender,
        complete: observation.complete,
        errors: observation.errors.clone(),
        labels_hash: observation.labels_hash.clone(),
    };
    let labels_changed = last.is_none_or(|last| last.labels_hash != report.labels_hash);
    Ok(Decision::Accept { target: id, events, report: Box::new(report), labels_changed })
}

/// Another agent's target gets the same answer as none, so that a token reveals nothing about the rest.
fn own_target<'a>(
    estate: &'a Estate,
    sender: Uuid,
    observation: &Observation,
) -> Result<(Uuid, &'a Target), Refusal> {
    let found = observation.target().and_then(|id| Some((id, estate.targets.get(&id)?)));
    found
        .filter(|(_, target)| target.deleted_at.is_none() && target.agent.unwrap_or(SERVER) == sender)
        .ok_or_else(|| {
            let target_id = shortened(&observation.target_id);
            let reason =
                format!("this agent has no target {target_id:?}; its targets are in GET /agent/v1/config");
            Refusal::new(RefusalKind::NotFound, reason).about("target_id")
        })
}

fn differences(
    estate: &Estate,
    target: &Target,
    label_keys: &[&str],
    observation: &Observation,
    stale_from: Timestamp,
) -> Vec<WorkloadChange> {
    let sent = &observation.workloads;
    let mut changes: Vec<_> =
        sent.iter().filter_map(|workload| difference(estate, target, label_keys, workload)).collect();
    let absent = target
        .present
        .iter()
        .filter(|(id, _)| sent.binary_search_by(|workload| workload.id.cmp(id)).is_err());
    for (id, known) in absent {
        if observation.complete {
            changes.push(WorkloadChange::Removed { id: id.clone() });
        } else if !target.missed.contains_key(known) {
            changes.push(WorkloadChange::Missed { id: id.clone(), stale_from });
        }
    }
    changes
}

fn difference(
    estate: &Estate,
    target: &Target,
    label_keys: &[&str],
    sent: &Workload,
) -> Option<WorkloadChange> {
    let labels =
        sent.labels.iter().filter(|(key, _)| label_keys.iter().any(|read| read.eq_ignore_ascii_case(key)));
    let whole =
        || Some(WorkloadChange::Put(Workload { labels: labels.clone().cloned().collect(), ..sent.clone() }));
    let Some(id) = target.present.get(&sent.id) else { return whole() };
    let Some((revision, profile)) = estate.workload(*id).revision_at(PRESENT) else { return whole() };

    let text = |name| estate.catalog.text(name);
    let known_labels = profile.labels.iter().map(|(key, value)| (text(*key), text(*value)));
    let same_profile = (text(profile.kind), text(profile.name), profile.namespace.map(text))
        == (&sent.kind, &sent.name, sent.namespace.as_deref())
        && known_labels.eq(labels.clone().map(|(key, value)| (key.as_str(), value.as_str())));
    if !same_profile {
        return whole();
    }

    let index_of = |container: &Container| {
        let image = ImageView::from(&container.image);
        revision
            .runs
            .iter()
            .position(|run| text(run.container) == container.name && estate.catalog.image(run.image) == image)
    };
    let is_unchanged = |(index, container): (usize, &Container)| {
        index_of(container) == Some(index) && revision.runs[index].running == container.running
    };
    let unchanged = revision.runs.len() == sent.containers.len()
        && sent.containers.iter().enumerate().all(is_unchanged)
        && revision.desired_replicas == sent.desired_replicas
        && !target.missed.contains_key(id);
    let change = |container: &Container| match index_of(container) {
        Some(index) => ContainerChange::Kept { index: index as u32, running: container.running },
        None => ContainerChange::New(container.clone()),
    };
    (!unchanged).then(|| WorkloadChange::Revised {
        id: sent.id.clone(),
        desired_replicas: sent.desired_replicas,
        containers: sent.containers.iter().map(change).collect(),
    })
}
