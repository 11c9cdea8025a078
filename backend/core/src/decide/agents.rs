//! Creating and deleting agents, and noting that one has called.

use std::collections::HashSet;

use goliash_shared::protocol::CollectorStatus;
use goliash_shared::time::Timestamp;
use uuid::Uuid;

use super::names;
use super::normalise::shown_error;
use crate::estate::Estate;
use crate::log::event::Event;
use crate::refusal::Refusal;
use crate::state::{Contact, Latest, SERVER, STALE_AFTER};

pub fn create(estate: &Estate, id: Uuid, name: &str) -> Result<Vec<Event>, Refusal> {
    let name = names::checked("name", name)?;
    if names::agent(estate, &name).is_ok() {
        return Err(Refusal::duplicate("agent", &name));
    }
    Ok(vec![Event::AgentCreated { id, name }])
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
    };
    match latest.contacts.get(&agent) {
        Some(last) if now > last.at + STALE_AFTER => Contact { at: now, online_since: now, ..last.clone() },
        Some(last) => Contact { at: now.max(last.at), ..last.clone() },
        None => first,
    }
}
