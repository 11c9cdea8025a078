//! Adding, editing, merging and deleting services, and the settings of applications.

use goliash_shared::api::{ApplicationChange, ServiceChange, WorkspaceChange};
use goliash_shared::names::comparable;

use super::{names, policy};
use crate::estate::{ComponentSettings, Estate, PRESENT};
use crate::etag;
use crate::lines;
use crate::log::event::Event;
use crate::log::mapping::MappingEvent;
use crate::log::published::UpstreamEvent;
use crate::log::scans::ScanEvent;
use crate::refusal::Refusal;

pub fn create(estate: &Estate, name: &str) -> Result<Vec<Event>, Refusal> {
    let name = names::checked("name", name)?;
    // A deleted service comes back under its own spelling.
    let service = estate.service_id(&name).map_or(name, |id| estate.service(id).name.clone());
    match names::service(estate, &service) {
        Ok(_) => Err(Refusal::duplicate("service", &service)),
        Err(_) => Ok(vec![Event::ServiceOwnerSet { service, owner: None }]),
    }
}

pub fn change(estate: &Estate, name: &str, change: &ServiceChange) -> Result<Vec<Event>, Refusal> {
    let id = names::service(estate, name)?;
    etag::check(change.etag.as_deref(), &etag::of_service(estate, id))?;
    let (current, lines) = (estate.service(id), lines::of_service(estate, id, PRESENT));
    let line = change.component.as_deref().map(|typed| names::component(&lines, typed)).transpose()?;
    let component = line.map(|line| line.settings().map_or(line.name.program(), |(name, _)| name));
    let before = match line {
        Some(line) => line.settings().map(|(_, own)| own.clone()).unwrap_or_default(),
        None => ComponentSettings { owner: current.owner.clone(), policy: current.policy.clone() },
    };
    let (service, mut events) = (|| current.name.clone(), Vec::new());
    let owner = change.owner.as_deref().map(names::owner).transpose()?;
    if let Some(owner) = owner.filter(|owner| *owner != before.owner) {
        events.push(Event::ServiceOwnerSet { service: service(), owner }.for_component(component));
    }
    let delays = change.version_policy.as_ref().and_then(|policy| policy.drift_alert_after.as_ref());
    if let Some(delays) = delays.filter(|delays| **delays != current.drift_delays) {
        if component.is_some() {
            return Err(Refusal::invalid(
                "drift_alert_after",
                "it holds for the whole service; set it without a component",
            ));
        }
        let delays = delays.iter().map(|(kind, delay)| (kind.to_string(), delay.as_seconds())).collect();
        events.push(Event::ServiceDriftDelaysSet { service: service(), delays });
    }
    let policy = match component {
        Some(_) => policy::changed_for_component(&before.policy, &current.policy, change)?.definition,
        None => policy::changed(&before.policy, change)?.definition,
    };
    if policy != before.policy.definition {
        events.push(
            Event::Upstream(UpstreamEvent::PolicySet { service: service(), policy }).for_component(component),
        );
    }
    let name = change.name.as_deref().map(|name| names::checked("name", name)).transpose()?;
    if let Some(name) = name.filter(|name| *name != current.name) {
        if names::service(estate, &name).is_ok_and(|other| other != id) {
            return Err(Refusal::conflict(format!(
                "the service {name:?} already exists; merge this one into it, or choose another name"
            ))
            .about("name"));
        }
        events.push(Event::Mapping(MappingEvent::ServiceRenamed { service: service(), name }));
    }
    Ok(events)
}

pub fn merge(estate: &Estate, name: &str, into: &str) -> Result<Vec<Event>, Refusal> {
    let (from, into) = (
        names::service(estate, name)?,
        names::service(estate, into).map_err(|refusal| refusal.in_field("into"))?,
    );
    if from == into {
        return Err(Refusal::invalid("into", "a service cannot be merged into itself"));
    }
    let [service, into] = [from, into].map(|id| estate.service(id).name.clone());
    Ok(vec![Event::Mapping(MappingEvent::ServiceMerged { service, into })])
}

/// `apps` are an application's name, or those of a project's parts.
pub fn set_application_owner(
    estate: &Estate,
    apps: &[String],
    change: &ApplicationChange,
) -> Result<Vec<Event>, Refusal> {
    let Some(owner) = change.owner.as_deref().map(names::owner).transpose()? else {
        return Ok(Vec::new());
    };
    let changed = apps.iter().filter(|app| estate.app_owners.get(&comparable(app)) != owner.as_ref());
    Ok(changed
        .map(|app| {
            Event::Mapping(MappingEvent::ApplicationOwnerSet { app: app.clone(), owner: owner.clone() })
        })
        .collect())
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
    let rules = estate.config.rules.live().filter(|timed| timed.service == Some(id));
    let mut events: Vec<Event> = rules.map(|timed| Event::RuleDeleted { id: timed.rule.id.0 }).collect();
    events.push(Event::ServiceDeleted { service });
    Ok(events)
}

pub fn change_workspace(estate: &Estate, change: &WorkspaceChange) -> Result<Vec<Event>, Refusal> {
    etag::check(change.etag.as_deref(), &etag::of_workspace(estate))?;
    let key = change.app_label.as_deref().map(|key| names::optional("app_label", key)).transpose()?;
    if key.iter().flatten().any(|key| key.contains('=')) {
        return Err(Refusal::invalid("app_label", "give only the label's key, such as example.com/app"));
    }
    let changed = key.filter(|key| key.as_ref() != estate.config.app_label.latest());
    let deadlines = change.deadlines.as_ref().filter(|deadlines| **deadlines != estate.scans.deadlines);
    let deadlines = deadlines.map(|all| ScanEvent::DeadlinesSet {
        deadlines: all.iter().map(|(kind, span)| (kind.to_string(), span.as_seconds())).collect(),
    });
    Ok(changed.map(|key| Event::AppLabelSet { key }).into_iter().chain(deadlines.map(Event::Scan)).collect())
}
