//! Creating and editing targets.

use goliash_shared::api::{NamespaceChange, NewTarget, TargetChange};
use goliash_shared::settings::{DEFAULT_POLL_INTERVAL_SECONDS, MIN_POLL_INTERVAL_SECONDS, TargetSettings};
use uuid::Uuid;

use super::{names, namespaces, settings};
use crate::etag;
use crate::log::event::{Event, TargetDefinition};
use crate::privacy::without_secrets;
use crate::refusal::Refusal;
use crate::state::{WorkspaceState, target_settings};

/// A day. Data counts as fresh for three intervals, so a longer one would hide a dead collector for too long.
const MAX_POLL_INTERVAL_SECONDS: u32 = 86_400;

/// What the log gets, and the settings as they were sent, which may hold secrets and so are stored beside it.
pub struct Defined {
    pub id: Uuid,
    pub events: Vec<Event>,
    pub settings: TargetSettings,
    /// If not, the events are needed only if the settings differ, which it takes the key to tell.
    pub differs_besides_settings: bool,
}

/// Creates the target `id`, or replaces its definition.
pub fn define(state: &WorkspaceState, id: Uuid, request: NewTarget) -> Result<Defined, Refusal> {
    let estate = &state.estate;
    let name = names::checked("name", &request.name)?;
    if names::target(estate, &name).is_ok_and(|other| other != id) {
        return Err(Refusal::duplicate("target", &name));
    }
    let environment = names::environment(estate, &request.environment)
        .map_err(|refusal| refusal.in_field("environment"))?;
    let agent = request.agent.filter(|agent| !agent.trim().is_empty());
    let agent = agent
        .map(|agent| names::agent(estate, &agent).map_err(|refusal| refusal.in_field("agent")))
        .transpose()?;
    let poll_interval_seconds = request.poll_interval_seconds.unwrap_or(DEFAULT_POLL_INTERVAL_SECONDS);
    if !(MIN_POLL_INTERVAL_SECONDS..=MAX_POLL_INTERVAL_SECONDS).contains(&poll_interval_seconds) {
        let reason = format!(
            "the poll interval must be at least {MIN_POLL_INTERVAL_SECONDS} seconds and at most \
             {MAX_POLL_INTERVAL_SECONDS}, not {poll_interval_seconds}"
        );
        return Err(Refusal::invalid("poll_interval_seconds", reason));
    }
    let mut settings = settings::checked(request.platform, request.settings, agent.is_some())?;
    let mut mapped = None;
    if let Some(map) = settings.namespace_environments_mut() {
        (*map, mapped) = namespaces::set(
            estate,
            id,
            map,
            &format!("settings.{}.namespace_environments", request.platform),
        )?;
    }
    let definition = TargetDefinition {
        name,
        platform: request.platform.to_string(),
        environment: environment.0,
        agent,
        poll_interval_seconds,
        settings: serde_json::json!(without_secrets(&settings)).to_string(),
    };
    let differs_besides_settings = !is_so_already(state, id, &definition);
    let events = [Event::TargetSet { id, definition }].into_iter().chain(mapped).collect();
    Ok(Defined { id, events, settings, differs_besides_settings })
}

pub fn change(state: &WorkspaceState, id: Uuid, change: TargetChange) -> Result<Defined, Refusal> {
    etag::check(change.etag.as_deref(), &etag::of_target(&state.estate, id))?;
    let (current, config) = (&state.estate.targets[&id], &state.estate.config);
    let environment = current.environment.latest().map(|id| config.environment_name(*id).to_owned());
    let stored = target_settings(&state.estate, &state.latest, id);
    let request = NewTarget {
        name: change.name.unwrap_or_else(|| current.name.clone()),
        environment: change.environment.or(environment).unwrap_or_default(),
        platform: current.platform,
        agent: change.agent.or(current.agent.map(|agent| agent.to_string())),
        poll_interval_seconds: change.poll_interval_seconds.or(Some(current.poll_interval_seconds)),
        settings: change.settings.unwrap_or(stored),
    };
    define(state, id, request)
}

/// Gives the target that map and environment, all of whose environments must exist.
pub fn regroup(state: &WorkspaceState, target: &str, wanted: &NamespaceChange) -> Result<Defined, Refusal> {
    let id = names::target(&state.estate, target)?;
    let mut settings = target_settings(&state.estate, &state.latest, id);
    settings
        .namespace_environments_mut()
        .into_iter()
        .for_each(|map| map.clone_from(&wanted.namespace_environments));
    change(
        state,
        id,
        TargetChange {
            environment: wanted.environment.clone(),
            settings: Some(settings),
            etag: wanted.etag.clone(),
            ..TargetChange::default()
        },
    )
}

fn is_so_already(state: &WorkspaceState, id: Uuid, wanted: &TargetDefinition) -> bool {
    state.estate.targets.get(&id).is_some_and(|target| {
        (&target.name, target.environment.latest().map(|id| id.0), target.agent, target.poll_interval_seconds)
            == (&wanted.name, Some(wanted.environment), wanted.agent, wanted.poll_interval_seconds)
    })
}
