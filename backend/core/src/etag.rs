//! The conflict check of every edit. An `etag` is a hash of all that people can set on one thing. A change that
//! brings one is checked under the write lock, so it cannot undo an edit that its author has not seen.

use goliash_shared::names::comparable;
use serde::Serialize;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::estate::{Estate, ServiceId};
use crate::refusal::Refusal;

/// A change that brings no etag is made whatever happened before.
pub fn check(sent: Option<&str>, present: &str) -> Result<(), Refusal> {
    if sent.is_none_or(|sent| sent == present) {
        return Ok(());
    }
    let reason =
        "someone else changed this after you read it, so nothing was saved; look at it and try again";
    Err(Refusal::conflict(reason).about("etag"))
}

/// Viewers see etags and could test guesses against them, so `settings` must hold no secret in the clear.
pub fn of(settings: &impl Serialize) -> String {
    let json = serde_json::to_vec(settings).expect("settings have only text for map keys");
    hex::encode(&Sha256::digest(json)[..8])
}

pub fn of_service(estate: &Estate, id: ServiceId) -> String {
    let service = estate.service(id);
    of(&(&service.name, &service.owner, &service.policy, &service.components, &service.drift_delays))
}

/// `names` are an application's own, and those of its parts.
pub fn of_application<'a>(estate: &Estate, names: impl Iterator<Item = &'a str>) -> String {
    of(&names.filter_map(|name| estate.app_owners.get_key_value(&comparable(name))).collect::<Vec<_>>())
}

pub fn of_target(estate: &Estate, id: Uuid) -> String {
    let target = &estate.targets[&id];
    let environment = target.environment.latest().map(|id| estate.config.environment_name(*id));
    of(&(target.defined_by, environment, estate.namespace_environments(target)))
}

/// One for all, since a position means something only among the others.
pub fn of_environments(estate: &Estate) -> String {
    of(&estate.config.live_environments().map(|(id, one)| (id, &one.name, one.position)).collect::<Vec<_>>())
}

pub fn of_workspace(estate: &Estate) -> String {
    of(&(estate.config.app_label.latest(), &estate.scans.deadlines))
}
