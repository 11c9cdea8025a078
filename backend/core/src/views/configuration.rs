//! Environments, targets and agents, with how each is doing.

use std::collections::{BTreeSet, HashSet};

use goliash_shared::api::{self, AgentStatus, TargetStatus};
use goliash_shared::protocol::{self, CollectorHealth};
use goliash_shared::settings::Platform;
use uuid::Uuid;

use super::platforms;
use crate::estate::{Estate, Target};
use crate::etag;
use crate::privacy::without_secrets;
use crate::state::EstateAt;
use crate::state::{SERVER, WorkspaceState, target_settings};
use goliash_shared::names::natural_order;

pub fn environments(view: &EstateAt<'_>) -> Vec<api::Environment> {
    let targets_in = |id| {
        view.estate.live_targets().filter(|(_, target)| target.environment.latest() == Some(&id)).count()
    };
    let (live, etag) = (view.estate.config.live_environments(), etag::of_environments(view.estate));
    live.map(|(id, one)| api::Environment {
        name: one.name.clone(),
        position: one.position,
        targets: targets_in(id),
        etag: etag.clone(),
    })
    .collect()
}

pub fn targets(view: &EstateAt<'_>) -> Vec<api::Target> {
    let mut live: Vec<(Uuid, &Target)> = view.estate.live_targets().collect();
    let position =
        |target: &Target| target.environment.latest().map(|id| view.estate.config.environments[id].position);
    live.sort_by(|(_, one), (_, other)| {
        position(one).cmp(&position(other)).then_with(|| natural_order(&one.name, &other.name))
    });
    live.into_iter().map(|(id, _)| target(view, id)).collect()
}

pub fn target(view: &EstateAt<'_>, id: Uuid) -> api::Target {
    let (estate, target) = (view.estate, &view.estate.targets[&id]);
    let (status, last_error) = target_status(view, id, target);
    api::Target {
        id: id.to_string(),
        name: target.name.clone(),
        platform: target.platform,
        platform_version: platforms::of_target(view, id),
        environment: target
            .environment
            .latest()
            .map(|id| estate.config.environment_name(*id).to_owned())
            .unwrap_or_default(),
        agent: target.agent.and_then(|agent| Some(estate.agents.get(&agent)?.name.clone())),
        poll_interval_seconds: target.poll_interval_seconds,
        settings: without_secrets(&target_settings(estate, view.latest, id)),
        status,
        last_error,
        last_snapshot_at: view.latest.reports.get(&id).map(|report| report.collected_at),
        stale: view.target_is_stale(id),
        workloads: target.present.len(),
        etag: etag::of_target(estate, id),
    }
}

/// `with_token` holds the agents that still have a token.
pub fn agents(view: &EstateAt<'_>, with_token: &HashSet<Uuid>) -> Vec<api::Agent> {
    let heard = view.latest.last_heard(view.now);
    let describe = |id: Uuid, name: &str| {
        let (contact, last_seen_at) = (view.latest.contacts.get(&id), heard.get(&id).copied());
        let own = view.estate.live_targets().filter(|(_, target)| target.agent == Some(id));
        api::Agent {
            id: id.to_string(),
            name: name.to_owned(),
            status: match last_seen_at {
                _ if !with_token.contains(&id) => AgentStatus::Revoked,
                None => AgentStatus::Pending,
                Some(_) if view.agent_is_stale(id) => AgentStatus::Stale,
                Some(_) => AgentStatus::Online,
            },
            version: contact.and_then(|contact| contact.version.clone()),
            outdated: false,
            rotating: false,
            hostname: contact.and_then(|contact| contact.hostname.clone()),
            last_seen_at,
            buffered_snapshots: contact.map_or(0, |contact| contact.buffered_snapshots),
            targets: own.map(|(_, target)| target.name.clone()).collect(),
        }
    };
    let mut agents: Vec<api::Agent> =
        view.estate.live_agents().map(|(id, agent)| describe(id, &agent.name)).collect();
    agents.sort_by(|one, other| natural_order(&one.name, &other.name));
    agents
}

/// What `collector`, an agent or [`SERVER`], is to collect. Sealed secrets are still masks.
pub fn assignments(state: &WorkspaceState, collector: Uuid) -> Vec<protocol::Target> {
    let own = state.estate.live_targets().filter(|(_, target)| target.agent.unwrap_or(SERVER) == collector);
    own.map(|(id, target)| protocol::Target {
        id: id.to_string(),
        platform: target.platform.to_string(),
        name: target.name.clone(),
        poll_interval_seconds: target.poll_interval_seconds,
        known_namespaces: if target.platform == Platform::Nomad {
            namespaces(&state.estate, target)
        } else {
            Vec::new()
        },
        settings: state.latest.settings.get(&id).cloned().unwrap_or_default(),
    })
    .collect()
}

fn namespaces(estate: &Estate, target: &Target) -> Vec<String> {
    let names = target.present.values().filter_map(|id| estate.workload(*id).profiles.last()?.namespace);
    let names: BTreeSet<&str> = names.map(|name| estate.catalog.text(name)).collect();
    names.into_iter().map(str::to_owned).collect()
}

/// From the collector's last word and the last snapshot, whichever is newer.
fn target_status(view: &EstateAt<'_>, id: Uuid, target: &Target) -> (TargetStatus, Option<String>) {
    if let Some(agent) = target.agent.filter(|agent| view.agent_is_stale(*agent)) {
        return (
            TargetStatus::Stale,
            Some(format!("its agent {} has stopped calling", view.estate.agents[&agent].name)),
        );
    }
    let report = view.latest.reports.get(&id);
    let contact = view.latest.contacts.get(&target.agent.unwrap_or(SERVER));
    let collector = contact.and_then(|contact| {
        let status = contact.collectors.iter().find(|status| status.target_id.parse() == Ok(id))?;
        let has_recovered = report.is_some_and(|report| report.collected_at > contact.at);
        (status.status != CollectorHealth::Failing || !has_recovered).then_some(status)
    });
    let reported = report.map(|report| report.errors.join("; ")).filter(|errors| !errors.is_empty());
    let error = collector.and_then(|collector| collector.last_error.clone());
    let doubt = contact.and_then(|contact| contact.instances.warning(view.now)).or_else(|| report?.doubt());
    match collector.map(|collector| collector.status) {
        Some(CollectorHealth::Failing) => (TargetStatus::Failing, error),
        _ if report.is_some_and(|report| report.lost_after.is_some()) => (
            TargetStatus::Stale,
            Some("the database has lost its last snapshots; the next one mends that".to_owned()),
        ),
        _ if view.target_is_stale(id) => {
            (TargetStatus::Stale, doubt.or(Some("no snapshot has arrived in time".to_owned())))
        }
        _ if doubt.is_some() => (TargetStatus::Degraded, doubt),
        Some(CollectorHealth::Degraded) => (TargetStatus::Degraded, error.or(reported)),
        _ if report.is_none() => (TargetStatus::Pending, None),
        _ if reported.is_some() => (TargetStatus::Degraded, reported),
        _ if report.is_some_and(|report| !report.complete) => {
            (TargetStatus::Degraded, Some("its last snapshot was incomplete".to_owned()))
        }
        _ => (TargetStatus::Ok, None),
    }
}
