//! Giving a target's namespaces their environments, and creating those in promotion order.

use std::collections::BTreeMap;

use goliash_shared::api::NamespaceChange;
use goliash_shared::settings::{PREVIEW, Platform};
use goliash_shared::stage::Stage;
use uuid::Uuid;

use super::environments::POSITION_STEP;
use super::names;
use crate::estate::{EnvironmentId, Estate, Target, same_name};
use crate::etag;
use crate::log::event::Event;
use crate::log::mapping::MappingEvent;
use crate::refusal::Refusal;

const FIELD: &str = "namespace_environments";
/// Each workload that changes is tested against every entry.
const MAX_ENTRIES: usize = 5000;

/// A target's map and environment, with all the environments that there would be. Names are spelt as those are.
pub struct Regrouping {
    pub map: BTreeMap<String, String>,
    pub environment: String,
    /// In promotion order.
    pub environments: Vec<String>,
}

impl Regrouping {
    pub fn unchanged(estate: &Estate, target: &Target) -> Self {
        Self {
            map: estate.namespace_environments(target),
            environment: target
                .environment
                .latest()
                .map(|id| estate.config.environment_name(*id))
                .unwrap_or_default()
                .to_owned(),
            environments: estate.config.live_environments().map(|(_, one)| one.name.clone()).collect(),
        }
    }

    pub fn new(estate: &Estate, target: &Target, change: &NamespaceChange) -> Result<Self, Refusal> {
        if !matches!(target.platform, Platform::Kubernetes | Platform::Nomad) {
            return Err(Refusal::invalid("target", "only Kubernetes and Nomad targets have namespaces"));
        }
        let mut regrouping = Self::unchanged(estate, target);
        regrouping.map = checked_map(&change.namespace_environments, FIELD, |name| {
            regrouping.ensure(estate, FIELD, name)
        })?;
        if let Some(name) = &change.environment {
            regrouping.environment = regrouping.ensure(estate, "environment", name)?;
        }
        Ok(regrouping)
    }

    pub fn new_environments(&self, estate: &Estate) -> impl Iterator<Item = &String> {
        self.environments.iter().filter(|name| names::environment(estate, name).is_err())
    }

    /// The environment's own spelling. A new one goes before the first that comes later in the usual order.
    fn ensure(&mut self, estate: &Estate, field: &str, typed: &str) -> Result<String, Refusal> {
        let name = match estate.config.environment_by_any_name(typed, estate.config.epoch()) {
            Some(id) => estate.config.environment_name(id).to_owned(),
            None => names::environment_name(field, typed)?,
        };
        if let Some(known) = self.environments.iter().find(|own| same_name(own, &name)) {
            return Ok(known.clone());
        }
        let before = self.environments.iter().position(|own| usual_rank(own) > usual_rank(&name));
        self.environments.insert(before.unwrap_or(self.environments.len()), name.clone());
        Ok(name)
    }
}

/// Creates the environments that the change names, and numbers all afresh to make room for them.
pub fn create_environments(
    estate: &Estate,
    target: &str,
    change: &NamespaceChange,
) -> Result<Vec<Event>, Refusal> {
    let target = names::target(estate, target)?;
    etag::check(change.etag.as_deref(), &etag::of_target(estate, target))?;
    let regrouping = Regrouping::new(estate, &estate.targets[&target], change)?;
    let mut new_ids = estate.config.environments.len() as u32 + 1..;
    let set = |(name, rank): (String, i32)| {
        let (known, position) = (names::environment(estate, &name).ok(), rank * POSITION_STEP);
        let id = known.map(|id| id.0).or_else(|| new_ids.next())?;
        known
            .is_none_or(|id| estate.config.environments[&id].position != position)
            .then_some(Event::EnvironmentSet { id, name, position })
    };
    Ok(regrouping.environments.into_iter().zip(1..).filter_map(set).collect())
}

/// The map with each name as its environment spells it, and the event if that is not the target's map already.
pub fn set(
    estate: &Estate,
    target: Uuid,
    typed: &BTreeMap<String, String>,
    field: &str,
) -> Result<(BTreeMap<String, String>, Option<Event>), Refusal> {
    let find = |name: &str| -> Result<EnvironmentId, Refusal> {
        let known = estate.config.environment_by_any_name(name, estate.config.epoch());
        known.map_or_else(|| names::environment(estate, name).map_err(|refusal| refusal.in_field(field)), Ok)
    };
    let map = checked_map(typed, field, |name| Ok(estate.config.environment_name(find(name)?).to_owned()))?;
    let current =
        estate.targets.get(&target).map(|target| estate.namespace_environments(target)).unwrap_or_default();
    let patterns = map
        .iter()
        .map(|(pattern, name)| (pattern.clone(), find(name).ok().filter(|_| name != PREVIEW).map(|id| id.0)));
    let event = (map != current)
        .then(|| Event::Mapping(MappingEvent::NamespacesMapped { target, patterns: patterns.collect() }));
    Ok((map, event))
}

fn checked_map(
    typed: &BTreeMap<String, String>,
    field: &str,
    mut environment: impl FnMut(&str) -> Result<String, Refusal>,
) -> Result<BTreeMap<String, String>, Refusal> {
    if typed.len() > MAX_ENTRIES {
        return Err(Refusal::invalid(
            field,
            format!("it has {} entries, and the limit is {MAX_ENTRIES}; use patterns with *", typed.len()),
        ));
    }
    let mut map = BTreeMap::new();
    for (pattern, name) in typed {
        let pattern = names::checked(field, pattern)?.to_lowercase();
        if !pattern.chars().all(|letter| letter.is_alphanumeric() || "-_.*".contains(letter))
            || pattern.contains(".*")
        {
            return Err(Refusal::invalid(
                field,
                format!("{pattern:?} is no namespace; write a name, or a pattern such as shop-*"),
            ));
        }
        let name = if name.trim() == PREVIEW { PREVIEW.to_owned() } else { environment(name)? };
        if map.insert(pattern.clone(), name.clone()).is_some_and(|other| other != name) {
            return Err(Refusal::invalid(field, format!("{pattern} is given two environments")));
        }
    }
    Ok(map)
}

/// A developer's machine comes first, and a name that says nothing just before production.
fn usual_rank(name: &str) -> (Option<Stage>, bool) {
    match Stage::in_name(name) {
        Some((stage, _)) => (Some(stage), false),
        None => (Some(Stage::Preprod).filter(|_| !same_name(name, "local")), true),
    }
}
