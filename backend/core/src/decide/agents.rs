//! Creating and deleting agents, and noting that one has called.

use std::collections::HashSet;

use goliash_shared::api::NewTarget;
use goliash_shared::protocol::{CollectorStatus, Enrol, Heartbeat, Registration};
use goliash_shared::settings::{Platform, TargetSettings};
use goliash_shared::time::Timestamp;
use uuid::Uuid;

use super::dating::{self, Sender};
use super::names;
use super::targets::{self, Defined};
use super::text::{shortened, shown_error};
use crate::estate::{Agent, Estate, is_recent};
use crate::log::event::Event;
use crate::refusal::{Refusal, RefusalKind};
use crate::state::{Contact, Instances, Latest, SERVER, STALE_AFTER, WorkspaceState};

pub fn create(estate: &Estate, id: Uuid, name: &str) -> Result<Vec<Event>, Refusal> {
    let name = names::checked("name", name)?;
    if names::agent(estate, &name).is_ok() {
        return Err(Refusal::duplicate("agent", &name));
    }
    Ok(vec![Event::AgentCreated { id, name }])
}

/// A new agent with a target of the same name, for the platform that it stands on.
pub fn enrol(
    state: &WorkspaceState,
    (agent, target): (Uuid, Uuid),
    environment: &str,
    request: &Enrol,
) -> Result<Defined, Refusal> {
    let (mut events, scope) = (create(&state.estate, agent, &request.name)?, request.scope.clone());
    let mut settings = TargetSettings::default();
    match request.platform {
        Platform::Kubernetes => settings.kubernetes.get_or_insert_default().include_namespaces = scope,
        Platform::Nomad => settings.nomad.get_or_insert_default().namespaces = scope,
        Platform::Ecs => settings.ecs.get_or_insert_default().clusters = scope,
        Platform::Compose => {
            return Err(Refusal::invalid("platform", "Compose files are no platform to stand on"));
        }
        Platform::Docker | Platform::Swarm | Platform::Lambda => {}
    }
    let mut with_agent = state.clone();
    with_agent.estate.agents.insert(agent, Agent { name: String::new(), deleted: false, silent: false });
    let wanted = NewTarget {
        name: request.name.clone(),
        environment: environment.to_owned(),
        platform: request.platform,
        agent: Some(agent.to_string()),
        poll_interval_seconds: None,
        settings,
    };
    let defined = targets::define(&with_agent, target, wanted)?;
    events.extend(defined.events);
    Ok(Defined { events, ..defined })
}

pub fn delete(estate: &Estate, id: Uuid) -> Result<Vec<Event>, Refusal> {
    let targets = estate.live_targets().filter(|(_, target)| target.agent == Some(id));
    let targets: Vec<&str> = targets.map(|(_, target)| target.name.as_str()).collect();
    if !targets.is_empty() {
        let (name, targets) = (&estate.agents[&id].name, targets.join(", "));
        return Err(Refusal::conflict(format!(
            "{name} still collects {targets}; reassign or delete those targets first"
        )));
    }
    Ok(vec![Event::AgentDeleted { id }])
}

/// The first status of each of `collector`'s own targets, with its error fit to show.
pub fn own_statuses(
    estate: &Estate,
    collector: Uuid,
    mut statuses: Vec<CollectorStatus>,
) -> Vec<CollectorStatus> {
    let mut seen = HashSet::new();
    statuses.retain_mut(|status| {
        status.last_error = status.last_error.as_deref().map(shown_error);
        let id = status.target_id.parse::<Uuid>().ok().filter(|id| seen.insert(*id));
        id.and_then(|id| estate.targets.get(&id))
            .is_some_and(|target| target.agent.unwrap_or(SERVER) == collector)
    });
    statuses
}

/// The agent's contact row, moved to `now`.
pub fn contact(latest: &Latest, agent: Uuid, now: Timestamp) -> Contact {
    let first = Contact {
        at: now,
        online_since: now,
        version: None,
        hostname: None,
        buffered_snapshots: 0,
        collectors: Vec::new(),
        skew_seconds: None,
        instances: Instances::default(),
    };
    match latest.contacts.get(&agent) {
        Some(last) if is_recent(last.at, STALE_AFTER, now) => Contact { at: now, ..last.clone() },
        Some(last) => Contact { at: now, online_since: now, ..last.clone() },
        None => first,
    }
}

/// `contact` has been moved to the present.
pub fn registered(contact: &mut Contact, instance: Option<&str>, registration: &Registration) {
    contact.version = Some(shortened(&registration.version));
    contact.hostname = Some(shortened(&registration.hostname));
    if registration.started_at.is_some_and(|at| dating::skew(at, contact.at).as_seconds() == 0) {
        contact.skew_seconds = None;
    }
    if let Some(name) = instance {
        contact.instances.heard(name, false, contact.at);
    }
}

/// `contact` has been moved to the present, and the heartbeat holds only [`own_statuses`].
pub fn beat(contact: &mut Contact, sender: &Sender, heartbeat: Heartbeat) {
    let (instances, now) = (&mut contact.instances, contact.at);
    match (&sender.instance, heartbeat.uptime_seconds) {
        (Some(name), _) => {
            if !instances.heard(name, heartbeat.stopping, now) && instances.warning(now).is_some() {
                return;
            }
        }
        (None, Some(uptime)) => instances.heard_unnamed(uptime, now),
        (None, None) => {}
    }
    contact.collectors = heartbeat.collectors;
    contact.buffered_snapshots = heartbeat.buffered_snapshots.unwrap_or_default();
    contact.skew_seconds =
        Some(dating::skew(heartbeat.sent_at, now).as_seconds()).filter(|seconds| *seconds != 0);
}

/// Whether a sender that does not hold its token may report a change, and the contact row that follows from asking.
pub(super) fn claim(
    latest: &Latest,
    sender: &Sender,
    now: Timestamp,
) -> Option<(Result<(), Refusal>, Contact)> {
    let holder = latest.contacts.get(&sender.id).and_then(|contact| contact.instances.holder());
    let name = sender.instance.as_deref().filter(|name| holder != Some(name))?;
    let mut contact = contact(latest, sender.id, now);
    let wait = || {
        let reason = format!(
            "{} uses this token too and reports something else; this agent takes over once that one stops",
            holder.unwrap_or_default()
        );
        Refusal::new(RefusalKind::Overloaded, reason)
    };
    Some((contact.instances.claim(name, now).then_some(()).ok_or_else(wait), contact))
}
