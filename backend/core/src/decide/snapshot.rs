//! Decides what a snapshot adds to the log: its differences from the last, and any gap before it.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};

use goliash_shared::protocol::SnapshotStatus;
use goliash_shared::time::Timestamp;
use uuid::Uuid;

use super::agents;
use super::dating::{self, Sender};
use super::normalise::{Observation, Observed};
use super::platform;
use super::sources;
use super::status::{self, Known};
use super::text::shortened;
use crate::estate::{Estate, ImageView, Name, PRESENT, Profile, Run, Target, is_ahead};
use crate::log::event::{Container, ContainerChange, Event, RankedContainer, Workload, WorkloadChange};
use crate::log::status::Health;
use crate::mapping::ranking::{self, Candidate};
use crate::mapping::{ContainerRef, Subject};
use crate::refusal::{Refusal, RefusalKind};
use crate::state::{Contact, Report, Row, SERVER, WorkspaceState};

pub struct Decision {
    pub receipt: Result<SnapshotStatus, Refusal>,
    pub events: Vec<Event>,
    pub rows: Vec<(Uuid, Row)>,
    /// The target, if its full labels are to be stored again.
    pub relabelled: Option<Uuid>,
}

impl Decision {
    fn only(receipt: Result<SnapshotStatus, Refusal>, rows: impl IntoIterator<Item = (Uuid, Row)>) -> Self {
        Self { receipt, events: Vec::new(), rows: rows.into_iter().collect(), relabelled: None }
    }
}

/// `label_keys` are those that may enter the log.
pub fn decide(
    state: &WorkspaceState,
    label_keys: &[&str],
    sender: &Sender,
    observation: &Observation,
    now: Timestamp,
) -> Decision {
    let (id, target) = match own_target(&state.estate, sender.id, observation) {
        Ok(found) => found,
        Err(refusal) => return Decision::only(Err(refusal), []),
    };
    let last = state.latest.reports.get(&id);
    if last.is_some_and(|last| last.snapshot_id == observation.snapshot_id) {
        return Decision::only(Ok(SnapshotStatus::Duplicate), []);
    }
    let heard_skew = state.latest.contacts.get(&sender.id).and_then(Contact::skew);
    let dated = dating::corrected(sender, heard_skew, observation.collected_at, last, now);
    let reached = state.latest.clock_track(&state.estate).reached;
    let record_time = reached.filter(|reached| is_ahead(*reached, now)).unwrap_or(now);
    let stale_from = last.map(|last| match has_skipped(sender, observation, last) {
        true => last.collected_at.min(last.stale_from(target, record_time)),
        false => last.stale_from(target, record_time),
    });
    let (changes, unlogged) = differences(
        &state.estate,
        (target, last),
        label_keys,
        observation,
        (dated, stale_from.unwrap_or(dated)),
    );
    let Some(at) = dating::in_order((observation, sender), dated, target, last, (now, record_time)) else {
        // With no word on its clock, a sender may be reporting the present under an old date.
        let doubted = last.filter(|last| {
            sender.skew.is_none() && !changes.is_empty() && is_ahead(last.collected_at, dated)
        });
        let row =
            doubted.map(|last| (id, Row::Report(Report { contradicted_by: Some(dated), ..last.clone() })));
        return Decision::only(Ok(SnapshotStatus::Accepted), row);
    };
    let sources =
        sources::difference(&state.estate, id, observation.sources.as_ref(), observation.complete, at);
    let claim = (!changes.is_empty() || sources.is_some())
        .then(|| agents::claim(&state.latest, sender, now))
        .flatten();
    let (permission, contact) = claim.map_or((Ok(()), None), |(permission, contact)| {
        (permission, Some((sender.id, Row::Contact(Box::new(contact)))))
    });
    if let Err(refusal) = permission {
        return Decision::only(Err(refusal), contact);
    }

    let gap = stale_from.filter(|from| *from < at);
    let mut events =
        Vec::from_iter(gap.map(|stale_from| Event::ReportingGap { target: id, stale_from, resumed_at: at }));
    let changes: Vec<WorkloadChange> = gone(target, observation, at).chain(changes).collect();
    if !changes.is_empty() || (observation.complete && !target.has_baseline) {
        events.push(Event::SnapshotChanged {
            target: id,
            collected_at: at,
            complete: observation.complete,
            changes,
        });
    }
    let (upgrade, platform) =
        platform::record((id, target), last.map(|last| &*last.platform), &observation.platform, at);
    events.extend(upgrade);
    events.extend(sources);
    let report = Report {
        snapshot_id: observation.snapshot_id.clone(),
        collected_at: at,
        received_at: now,
        delivered_by: sender.id,
        complete: observation.complete,
        errors: observation.errors.clone(),
        labels_hash: observation.labels_hash.clone(),
        instance: sender.instance.clone(),
        lost_after: None,
        contradicted_by: None,
        unlogged,
        platform: Box::new(platform),
        syncs: sources::syncs(observation.sources.as_ref()),
    };
    let relabelled = last.is_none_or(|last| last.labels_hash != report.labels_hash).then_some(id);
    let rows = contact.into_iter().chain([(id, Row::Report(report))]).collect();
    Decision { receipt: Ok(SnapshotStatus::Accepted), events, rows, relabelled }
}

/// Whether the sender collected a snapshot since `last` that the record lacks.
fn has_skipped(sender: &Sender, observation: &Observation, last: &Report) -> bool {
    (last.delivered_by, &last.instance) == (sender.id, &sender.instance)
        && observation.follows.as_ref().is_some_and(|follows| *follows != last.snapshot_id)
}

/// The departed workloads that the snapshot shows to have stayed away for too long to be restarting.
fn gone(target: &Target, observation: &Observation, at: Timestamp) -> impl Iterator<Item = WorkloadChange> {
    let is_shown = |id: &String| observation.complete || holds(observation, id);
    let overdue = target
        .departed
        .iter()
        .filter(move |(id, departure)| at >= departure.at + target.stale_after() && is_shown(id));
    overdue.map(|(id, _)| WorkloadChange::Gone { id: id.clone() })
}

fn holds(observation: &Observation, id: &String) -> bool {
    observation.workloads.binary_search_by(|one| one.workload.id.cmp(id)).is_ok()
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

/// Gives the changes for the log, and the health that stays out of it.
fn differences(
    estate: &Estate,
    (target, last): (&Target, Option<&Report>),
    label_keys: &[&str],
    observation: &Observation,
    (at, stale_from): (Timestamp, Timestamp),
) -> (Vec<WorkloadChange>, BTreeMap<String, Health>) {
    // A collector that cannot read namespaces for a while must not move their workloads to another environment.
    let last_known = LazyCell::new(|| known_namespace_labels(estate, target));
    let namespace_labels =
        |namespace: &str| match observation.namespace_labels.as_ref().and_then(|all| all.get(namespace)) {
            Some(labels) => labels.clone(),
            None => last_known.get(namespace).cloned().unwrap_or_default(),
        };
    let (mut changes, mut unlogged) = (Vec::new(), BTreeMap::new());
    let has_same_labels = last.is_some_and(|last| last.labels_hash == observation.labels_hash);
    for one in &observation.workloads {
        let of_namespace = one.workload.namespace.as_deref().map(namespace_labels).unwrap_or_default();
        let id = target.present.get(&one.workload.id).copied();
        let known = id.map(|id| Known {
            workload: estate.workload(id),
            unlogged: last.and_then(|last| last.unlogged.get(&one.workload.id)),
        });
        let change = difference(estate, target, label_keys, one, of_namespace, has_same_labels);
        let health = status::record(estate, one, known, change, at, &mut changes);
        unlogged.extend(health.map(|health| (one.workload.id.clone(), health)));
    }
    for (id, known) in target.present.iter().filter(|(id, _)| !holds(observation, id)) {
        if observation.complete {
            changes.push(WorkloadChange::Departed { id: id.clone() });
        } else if !target.missed.contains_key(known) {
            changes.push(WorkloadChange::Missed { id: id.clone(), stale_from });
        }
    }
    (changes, unlogged)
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
    Observed { workload, sent_order, .. }: &Observed,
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
    has_same_labels: bool,
) -> Option<WorkloadChange> {
    let sent = &observed.workload;
    let known =
        target.present.get(&sent.id).and_then(|id| Some((id, estate.workload(*id).revision_at(PRESENT)?)));
    let ranking = LazyCell::new(|| ranking(estate, target, observed, known.map(|(_, (_, profile))| profile)));
    let labels =
        sent.labels.iter().filter(|(key, _)| label_keys.iter().any(|read| read.eq_ignore_ascii_case(key)));

    let text = |name| estate.catalog.text(name);
    let same_labels = |known: &[(Name, Name)], sent: &mut dyn Iterator<Item = &(String, String)>| {
        known
            .iter()
            .map(|(key, value)| (text(*key), text(*value)))
            .eq(sent.map(|(key, value)| (key.as_str(), value.as_str())))
    };
    let is_run_of = |run: &Run, container: &Container| {
        text(run.container) == container.name
            && estate.catalog.image(run.image) == ImageView::from(&container.image)
    };
    let has_same_images = known.is_some_and(|(_, (revision, _))| {
        revision.runs.len() == sent.containers.len()
            && revision.runs.iter().zip(&sent.containers).all(|(run, container)| is_run_of(run, container))
    });
    let has_same_profile = |profile: &Profile| {
        let known_ranking = profile.ranking.iter().map(|(name, is_helper)| (text(*name), *is_helper));
        (text(profile.kind), text(profile.name), profile.namespace.map(text))
            == (&sent.kind, &sent.name, sent.namespace.as_deref())
            && same_labels(&profile.labels, &mut labels.clone())
            && same_labels(&profile.namespace_labels, &mut namespace_labels.iter())
            && profile.init.iter().map(|name| text(*name)).eq(observed.init())
            && ((has_same_labels && has_same_images)
                || known_ranking.eq(ranking.iter().map(|one| (one.name.as_str(), one.is_helper))))
    };
    let Some((id, (revision, _))) = known.filter(|(_, (_, profile))| has_same_profile(profile)) else {
        let workload = Workload { labels: labels.cloned().collect(), ..sent.clone() };
        return Some(WorkloadChange::Described { workload, ranking: ranking.clone(), namespace_labels });
    };

    let index_of = |container: &Container| revision.runs.iter().position(|run| is_run_of(run, container));
    let unchanged = has_same_images
        && revision
            .runs
            .iter()
            .zip(&sent.containers)
            .all(|(run, container)| run.running == container.running)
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
