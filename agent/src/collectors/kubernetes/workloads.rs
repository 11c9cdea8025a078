//! Puts each pod under its top owner.

use std::collections::BTreeMap;

use goliash_host::namespaces::NamespaceFilter;
use goliash_shared::protocol::{Workload, kind, role};
use goliash_shared::time::Timestamp;

use super::object::{Container, Kind, Object, Owner, Phase, key};
use super::reflector::State;
use crate::collectors::replicas::{AgreedLabels, Condition, Replicas, SpecSource, digest_of};

pub type States<'a> = BTreeMap<Kind, &'a State>;

/// The pod labels that end a ReplicaSet's name, and the kind of owner that sets each.
const TEMPLATE_HASHES: [(&str, &str); 2] =
    [("pod-template-hash", kind::DEPLOYMENT), ("rollouts-pod-template-hash", "rollout")];

/// The pod labels that say which template it was made from.
const REVISION_LABELS: [&str; 3] =
    ["pod-template-hash", "controller-revision-hash", "rollouts-pod-template-hash"];

/// What a kubelet runs from its own files, such as etcd and the API server.
const STATIC_POD: &str = "static_pod";

#[derive(Default)]
struct Group<'a> {
    controller: Option<&'a Object>,
    pods: Vec<&'a Object>,
}

pub fn assemble(states: &States<'_>, filter: &NamespaceFilter, now: Timestamp) -> Vec<Workload> {
    let objects = |kind: Kind| {
        let current = if let State::Current(objects) = states[&kind] { Some(objects.values()) } else { None };
        current.into_iter().flatten().filter(|object| filter.allows(&object.namespace))
    };
    let mut groups: BTreeMap<(String, &str, &str), Group<'_>> = BTreeMap::new();
    for pod in objects(Kind::Pod).filter(|pod| pod.phase != Phase::Other) {
        let (kind, name) = workload_of(pod, states);
        groups.entry((kind, &pod.namespace, name)).or_default().pods.push(pod);
    }
    for (kind, state) in states {
        let Some(word) = kind.workload_kind() else { continue };
        for object in objects(*kind) {
            groups.entry((word.to_owned(), &object.namespace, &object.name)).or_default().controller =
                Some(object);
        }
        // During a transient fault the workloads would lose their own labels, and with them their mapping.
        if matches!(state, State::Failed(_) | State::Listing) {
            groups.retain(|(kind, ..), _| kind != word);
        }
    }
    let workloads = groups
        .into_iter()
        .map(|((kind, namespace, name), group)| workload(kind, namespace, name, &group, now));
    workloads.filter(|workload| !workload.containers.is_empty()).collect()
}

/// The kind and name of the workload that a pod belongs to.
fn workload_of<'a>(pod: &'a Object, states: &States<'a>) -> (String, &'a str) {
    match &pod.owner {
        // The kubelet names a static pod after its manifest and the node.
        Some(node) if node.kind == "Node" => {
            let program = pod.name.strip_suffix(&node.name).and_then(|name| name.strip_suffix('-'));
            (STATIC_POD.to_owned(), program.unwrap_or(&pod.name))
        }
        owner => match top_owner(pod, states) {
            // CI runners and workflow engines make an owner for each run. An operator's set-up job is not its database.
            (kind, _) if pod.runs_to_completion && kind != kind::CRONJOB => match owner {
                Some(job) if job.kind == "Job" => (kind::JOB.to_owned(), &job.name),
                _ => (kind::POD.to_owned(), &pod.name),
            },
            lasting => lasting,
        },
    }
}

fn top_owner<'a>(pod: &'a Object, states: &States<'a>) -> (String, &'a str) {
    let named = |owner: &'a Owner| (owner.kind.to_lowercase(), owner.name.as_str());
    let find = |kind: Kind, name: &str| match states[&kind] {
        State::Current(objects) => objects.get(&key(&pod.namespace, name)),
        _ => None,
    };
    let Some(owner) = &pod.owner else { return (kind::POD.to_owned(), &pod.name) };
    let between = match owner.kind.as_str() {
        "ReplicaSet" => Kind::ReplicaSet,
        "Job" => Kind::Job,
        _ => return named(owner),
    };
    if let Some(parent) = find(between, &owner.name).filter(|parent| parent.uid == owner.uid) {
        return named(parent.owner.as_ref().unwrap_or(owner));
    }
    // The link between is forbidden, gone or not seen yet, so only its name is left to go by.
    let by_name = owner.name.rsplit_once('-').and_then(|(name, suffix)| {
        let kind = if between == Kind::Job {
            find(Kind::CronJob, name).and(suffix.parse::<u64>().ok()).map(|_| kind::CRONJOB)
        } else {
            let ends_name = |label: &str| pod.labels.get(label).is_some_and(|hash| hash == suffix);
            TEMPLATE_HASHES.into_iter().find(|(label, _)| ends_name(label)).map(|(_, kind)| kind)
        };
        Some((kind?.to_owned(), name))
    });
    by_name.unwrap_or_else(|| named(owner))
}

fn workload(kind: String, namespace: &str, name: &str, group: &Group<'_>, now: Timestamp) -> Workload {
    let mut replicas = Replicas::default();
    let is_init = |container: &Container| container.role == Some(role::INIT);
    let pods = || group.pods.iter().filter(|pod| pod.phase == Phase::Running || !kind::is_one_off(&kind));
    for (pod, container) in
        pods().flat_map(|pod| pod.containers.iter().map(move |container| (pod, container)))
    {
        let condition = match pod.probation.as_ref().is_some_and(|time| time.contains(&now)) {
            true => Condition::Unready(Some("CrashLoopBackOff".to_owned())),
            false => container.condition.clone(),
        };
        let (name, image, digest) = (&container.name, &container.image, digest_of(&container.image_id));
        match is_init(container) {
            true => replicas.add(name, image, digest, 0),
            false => replicas.add_in(condition, name, image, digest, 1),
        }
    }
    if let Some(template) = group.controller.filter(|_| replicas.is_empty()) {
        for container in &template.containers {
            let wanted = template.desired_replicas.filter(|_| !is_init(container)).unwrap_or_default();
            replicas.add_in(Condition::Pending(None), &container.name, &container.image, None, wanted);
        }
    }
    let newest = pods().max_by_key(|pod| (&pod.created_at, &pod.name));
    let revision = newest.and_then(|pod| REVISION_LABELS.iter().find_map(|label| pod.labels.get(*label)));
    let revision = revision.cloned();
    replicas.add_spec(SpecSource::Template, group.controller.into_iter().flat_map(Object::spec));
    group.pods.iter().for_each(|pod| replicas.add_spec(SpecSource::Replica, pod.spec()));
    let mut labels = AgreedLabels::default();
    match group.controller {
        Some(controller) => labels.add(&controller.labels),
        None => group.pods.iter().for_each(|pod| labels.add(&pod.labels)),
    }
    Workload {
        id: format!("{kind}/{namespace}/{name}"),
        kind,
        name: name.to_owned(),
        containers: replicas.into_containers(),
        namespace: Some(namespace.to_owned()),
        labels: labels.into_labels(),
        desired_replicas: group.controller.and_then(|controller| controller.desired_replicas),
        revision,
        stuck: group.controller.is_some_and(|controller| controller.is_stuck),
        paused: group.controller.is_some_and(|controller| controller.is_paused),
    }
}
