//! Decides what a snapshot adds to the log: its differences from the last, and any gap before it.

use std::cell::LazyCell;
use std::collections::HashMap;

use goliash_shared::protocol::SnapshotStatus;
use goliash_shared::time::{Span, Timestamp};
use uuid::Uuid;

use super::normalise::{Observation, Observed, shortened};
use crate::estate::{Estate, ImageView, Name, PRESENT, Profile, Target};
use crate::log::event::{Container, ContainerChange, Event, RankedContainer, Workload, WorkloadChange};
use crate::mapping::ranking::{self, Candidate};
use crate::mapping::{ContainerRef, Subject};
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
    // A collector that cannot read namespaces for a while must not move their workloads to another environment.
    let last_known = LazyCell::new(|| known_namespace_labels(estate, target));
    let namespace_labels =
        |namespace: &str| match observation.namespace_labels.as_ref().and_then(|all| all.get(namespace)) {
            Some(labels) => labels.clone(),
            None => last_known.get(namespace).cloned().unwrap_or_default(),
        };
    let change = |one: &Observed| {
        let of_namespace = one.workload.namespace.as_deref().map(namespace_labels).unwrap_or_default();
        difference(estate, target, label_keys, one, of_namespace)
    };
    let mut changes: Vec<_> = sent.iter().filter_map(change).collect();
    let absent =
        target.present.iter().filter(|(id, _)| sent.binary_search_by(|one| one.workload.id.cmp(id)).is_err());
    for (id, known) in absent {
        if observation.complete {
            changes.push(WorkloadChange::Removed { id: id.clone() });
        } else if !target.missed.contains_key(known) {
            changes.push(WorkloadChange::Missed { id: id.clone(), stale_from });
        }
    }
    changes
}

fn known_namespace_labels<'a>(
    estate: &'a Estate,
    target: &Target,
) -> HashMap<&'a str, Vec<(String, String)>> {
    let text = |name: &Name| estate.catalog.text(*name);
    let profiles = target.present.values().filter_map(|id| estate.workload(*id).profiles.last());
    let labelled = profiles.filter(|profile| !profile.namespace_labels.is_empty()).filter_map(|profile| {
        let labels = profile
            .namespace_labels
            .iter()
            .map(|(key, value)| (text(key).to_owned(), text(value).to_owned()));
        Some((text(profile.namespace.as_ref()?), labels.collect()))
    });
    labelled.collect()
}

/// Unlike the fold, this sees all the labels, the roles and the order of the spec.
fn ranking(
    estate: &Estate,
    target: &Target,
    Observed { workload, sent_order }: &Observed,
    known: Option<&Profile>,
) -> Vec<RankedContainer> {
    if workload.containers.len() < 2 {
        return Vec::new();
    }
    let earlier = known.iter().flat_map(|profile| &profile.ranking);
    let subject = Subject {
        platform: target.platform,
        kind: &workload.kind,
        name: &workload.name,
        namespace: workload.namespace.as_deref(),
        labels: workload.labels.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect(),
        namespace_labels: Vec::new(),
        containers: Vec::new(),
        ranking: earlier.map(|(name, is_helper)| (estate.catalog.text(*name), *is_helper)).collect(),
    };
    let candidates = sent_order.iter().flat_map(|(name, role)| {
        let first = workload.containers.partition_point(|container| container.name < *name);
        workload.containers[first..].iter().take_while(move |container| container.name == *name).map(
            move |container| Candidate {
                container: ContainerRef { name, repository: &container.image.repository },
                tag: container.image.tag.as_deref(),
                role: role.as_deref(),
            },
        )
    });
    ranking::rank(&subject, &candidates.collect::<Vec<_>>())
}

fn difference(
    estate: &Estate,
    target: &Target,
    label_keys: &[&str],
    observed: &Observed,
    namespace_labels: Vec<(String, String)>,
) -> Option<WorkloadChange> {
    let sent = &observed.workload;
    let known =
        target.present.get(&sent.id).and_then(|id| Some((id, estate.workload(*id).revision_at(PRESENT)?)));
    let ranking = ranking(estate, target, observed, known.map(|(_, (_, profile))| profile));
    let labels =
        sent.labels.iter().filter(|(key, _)| label_keys.iter().any(|read| read.eq_ignore_ascii_case(key)));

    let text = |name| estate.catalog.text(name);
    let same_labels = |known: &[(Name, Name)], sent: &mut dyn Iterator<Item = &(String, String)>| {
        known
            .iter()
            .map(|(key, value)| (text(*key), text(*value)))
            .eq(sent.map(|(key, value)| (key.as_str(), value.as_str())))
    };
    let has_same_profile = |profile: &Profile| {
        let known_ranking = profile.ranking.iter().map(|(name, is_helper)| (text(*name), *is_helper));
        (text(profile.kind), text(profile.name), profile.namespace.map(text))
            == (&sent.kind, &sent.name, sent.namespace.as_deref())
            && same_labels(&profile.labels, &mut labels.clone())
            && same_labels(&profile.namespace_labels, &mut namespace_labels.iter())
            && known_ranking.eq(ranking.iter().map(|one| (one.name.as_str(), one.is_helper)))
    };
    let Some((id, (revision, _))) = known.filter(|(_, (_, profile))| has_same_profile(profile)) else {
        let workload = Workload { labels: labels.cloned().collect(), ..sent.clone() };
        return Some(WorkloadChange::Described { workload, ranking, namespace_labels });
    };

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
