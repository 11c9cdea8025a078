//! Adding, editing and deleting services, and the workspace's application label.

use goliash_shared::api::{ServiceChange, WorkspaceChange};

use super::{names, policy};
use crate::estate::{Estate, PRESENT, same_name};
use crate::log::event::Event;
use crate::log::published::UpstreamEvent;
use crate::refusal::Refusal;

pub fn create(estate: &Estate, name: &str) -> Result<Vec<Event>, Refusal> {
    let service = names::checked("name", name)?;
    match names::service(estate, &service) {
        Ok(_) => Err(Refusal::duplicate("service", &service)),
        Err(_) => Ok(vec![Event::ServiceOwnerSet { service, owner: None }]),
    }
}

pub fn change(estate: &Estate, name: &str, change: &ServiceChange) -> Result<Vec<Event>, Refusal> {
    let current = estate.service(names::service(estate, name)?);
    let mut events = Vec::new();
    let owner = change.owner.as_deref().map(|owner| names::optional("owner", owner)).transpose()?;
    if let Some(owner) = owner.filter(|owner| *owner != current.owner) {
        events.push(Event::ServiceOwnerSet { service: current.name.clone(), owner });
    }
    let delays = change.version_policy.as_ref().and_then(|policy| policy.drift_alert_after.as_ref());
    if let Some(delays) = delays.filter(|delays| **delays != current.drift_delays) {
        let delays = delays.iter().map(|(kind, delay)| (kind.to_string(), delay.as_seconds())).collect();
        events.push(Event::ServiceDriftDelaysSet { service: current.name.clone(), delays });
    }
    let policy = policy::changed(&current.policy, change)?.definition;
    if policy != current.policy.definition {
        events.push(Event::Upstream(UpstreamEvent::PolicySet { service: current.name.clone(), policy }));
    }
    Ok(events)
}

pub fn delete(estate: &Estate, name: &str) -> Result<Vec<Event>, Refusal> {
    let id = names::service(estate, name)?;
    let service = estate.service(id).name.clone();
    if let Some(seen) = estate.workloads_of(id, PRESENT).next() {
        let (workload, target) = (seen.name(), &seen.target.name);
        let reason = format!(
            "{service} still runs, as {workload} on {target}; only a service that runs nowhere can be deleted"
        );
        return Err(Refusal::conflict(reason));
    }
    let rules = estate
        .config
        .live_rules()
        .filter(|rule| rule.service.as_ref().is_some_and(|own| same_name(own, &service)));
    let mut events: Vec<Event> = rules.map(|rule| Event::RuleDeleted { id: rule.id }).collect();
    events.push(Event::ServiceDeleted { service });
    Ok(events)
}

pub fn change_workspace(estate: &Estate, change: &WorkspaceChange) -> Result<Vec<Event>, Refusal> {
    let key = change.app_label.as_deref().map(|key| names::optional("app_label", key)).transpose()?;
    if key.iter().flatten().any(|key| key.contains('=')) {
        return Err(Refusal::invalid("app_label", "give only the label's key, such as example.com/app"));
    }
    let changed = key.filter(|key| key.as_ref() != estate.config.app_label.latest());
    Ok(changed.map(|key| Event::AppLabelSet { key }).into_iter().collect())
}
