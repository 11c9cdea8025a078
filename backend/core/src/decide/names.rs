//! Checks the names that people give, and finds what they name.

use uuid::Uuid;

use crate::estate::{EnvironmentId, Estate, ServiceId, same_name};
use crate::refusal::Refusal;

const MAX_NAME_LENGTH: usize = 200;

/// A name without its outer spaces.
pub fn checked(field: &str, typed: &str) -> Result<String, Refusal> {
    let name = typed.trim();
    let fault = match name.chars().count() {
        0 => "it is empty".to_owned(),
        length if length > MAX_NAME_LENGTH => {
            format!("it has {length} characters, and the limit is {MAX_NAME_LENGTH}")
        }
        _ if name.contains(char::is_control) => {
            "it holds a line break or another control character".to_owned()
        }
        // Browsers and HTTP clients remove these from a URL's path.
        _ if name == "." || name == ".." => "it cannot be only dots".to_owned(),
        _ => return Ok(name.to_owned()),
    };
    Err(Refusal::invalid(field, fault))
}

/// The same, where empty text means none.
pub fn optional(field: &str, typed: &str) -> Result<Option<String>, Refusal> {
    (!typed.trim().is_empty()).then(|| checked(field, typed)).transpose()
}

pub fn environment(estate: &Estate, name: &str) -> Result<EnvironmentId, Refusal> {
    estate.config.environment_named(name, estate.config.epoch()).ok_or_else(|| {
        let mut refusal = Refusal::no_such("environment", name);
        let known: Vec<&str> =
            estate.config.live_environments().map(|(_, known)| known.name.as_str()).collect();
        refusal.reason += &match known[..] {
            [] => "; create it first".to_owned(),
            _ => format!("; the environments are {}", known.join(", ")),
        };
        refusal
    })
}

pub fn agent(estate: &Estate, id_or_name: &str) -> Result<Uuid, Refusal> {
    find("agent", estate.live_agents().map(|(id, agent)| (id, &agent.name)), id_or_name)
}

pub fn target(estate: &Estate, id_or_name: &str) -> Result<Uuid, Refusal> {
    find("target", estate.live_targets().map(|(id, target)| (id, &target.name)), id_or_name)
}

pub fn service(estate: &Estate, name: &str) -> Result<ServiceId, Refusal> {
    estate
        .service_id(name)
        .filter(|id| !estate.service(*id).deleted)
        .ok_or_else(|| Refusal::no_such("service", name))
}

fn find<'a>(
    what: &str,
    mut all: impl Iterator<Item = (Uuid, &'a String)>,
    wanted: &str,
) -> Result<Uuid, Refusal> {
    let wanted_id = wanted.trim().parse().ok();
    let found = all.find(|(id, name)| Some(*id) == wanted_id || same_name(name, wanted));
    found.map(|(id, _)| id).ok_or_else(|| Refusal::no_such(what, wanted))
}
