//! Creating, renaming, ordering and deleting environments.

use goliash_shared::api::{EnvironmentChange, EnvironmentOrder, NewEnvironment};

use super::names;
use crate::estate::{EnvironmentId, Estate};
use crate::etag;
use crate::log::event::Event;
use crate::log::mapping::MappingEvent;
use crate::refusal::Refusal;

/// Leaves room to put another environment between two.
pub(super) const POSITION_STEP: i32 = 10;

pub fn create(estate: &Estate, request: &NewEnvironment) -> Result<Vec<Event>, Refusal> {
    let id = EnvironmentId(estate.config.environments.len() as u32 + 1);
    let last = estate.config.live_environments().last().map_or(0, |(_, last)| last.position);
    let position = request.position.unwrap_or(last.saturating_add(POSITION_STEP));
    Ok(vec![Event::EnvironmentSet { id: id.0, name: free_name(estate, id, &request.name)?, position }])
}

pub fn change(estate: &Estate, name: &str, change: &EnvironmentChange) -> Result<Vec<Event>, Refusal> {
    let id = names::environment(estate, name)?;
    etag::check(change.etag.as_deref(), &etag::of_environments(estate))?;
    let current = &estate.config.environments[&id];
    let name = free_name(estate, id, change.name.as_ref().unwrap_or(&current.name))?;
    let moved = change.position.and_then(|position| moved(estate, id, position));
    let renamed =
        (name != current.name).then_some(Event::Mapping(MappingEvent::EnvironmentRenamed { id: id.0, name }));
    Ok(moved.into_iter().chain(renamed).collect())
}

pub fn reorder(estate: &Estate, order: &EnvironmentOrder) -> Result<Vec<Event>, Refusal> {
    etag::check(order.etag.as_deref(), &etag::of_environments(estate))?;
    let ids = order
        .names
        .iter()
        .map(|name| names::environment(estate, name).map_err(|refusal| refusal.in_field("names")));
    let ids: Vec<EnvironmentId> = ids.collect::<Result<_, _>>()?;
    let live: Vec<EnvironmentId> = estate.config.live_environments().map(|(id, _)| id).collect();
    if ids.len() != live.len() || !live.iter().all(|id| ids.contains(id)) {
        return Err(Refusal::invalid("names", "list every environment exactly once"));
    }
    let place = |(id, rank): (EnvironmentId, i32)| moved(estate, id, rank * POSITION_STEP);
    Ok(ids.into_iter().zip(1..).filter_map(place).collect())
}

pub fn delete(estate: &Estate, name: &str) -> Result<Vec<Event>, Refusal> {
    let id = names::environment(estate, name)?;
    let targets = estate.live_targets().filter(|(_, target)| {
        let mut mapped = target.namespace_environments.latest().into_iter().flat_map(|map| map.values());
        target.environment.latest() == Some(&id) || mapped.any(|own| *own == Some(id))
    });
    let targets: Vec<&str> = targets.map(|(_, target)| target.name.as_str()).collect();
    if !targets.is_empty() {
        let (name, targets) = (estate.config.environment_name(id), targets.join(", "));
        return Err(Refusal::conflict(format!(
            "{name} still has targets ({targets}); move them or their namespaces, or delete them first"
        )));
    }
    Ok(vec![Event::EnvironmentDeleted { id: id.0 }])
}

fn moved(estate: &Estate, id: EnvironmentId, position: i32) -> Option<Event> {
    let current = &estate.config.environments[&id];
    (position != current.position).then(|| Event::EnvironmentSet {
        id: id.0,
        name: current.name.clone(),
        position,
    })
}

fn free_name(estate: &Estate, id: EnvironmentId, typed: &str) -> Result<String, Refusal> {
    let name = names::environment_name("name", typed)?;
    match names::environment(estate, &name) {
        Ok(other) if other != id => {
            Err(Refusal::duplicate("environment", estate.config.environment_name(other)))
        }
        _ => Ok(name),
    }
}
