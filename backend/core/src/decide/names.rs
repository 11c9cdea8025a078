//! Checks the names that people give, and finds what they name.

use std::collections::BTreeSet;

use goliash_shared::names::{composed, find_named};
use goliash_shared::redact;
use goliash_shared::settings::PREVIEW;
use uuid::Uuid;

use crate::estate::{EnvironmentId, Estate, ServiceId, same_name};
use crate::lines::LineMembers;
use crate::refusal::Refusal;

pub const MAX_NAME_LENGTH: usize = 200;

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

/// An owner, or none. Lines are grouped by its text, so it is stored in the Unicode form that labels are given.
/// As of a label, only the part before the `@` is kept of a mail address.
pub fn owner(typed: &str) -> Result<Option<String>, Refusal> {
    optional("owner", typed)?;
    optional("owner", &composed(&redact::label(typed)))
}

/// A name for a new environment.
pub fn environment_name(field: &str, typed: &str) -> Result<String, Refusal> {
    Some(checked(field, typed)?)
        .filter(|name| name != PREVIEW)
        .ok_or_else(|| Refusal::invalid(field, "a dash marks previews, and is no name"))
}

/// One of the lines of the program that `typed` means, among a service's lines.
pub fn component<'a, 'b>(lines: &'b [LineMembers<'a>], typed: &str) -> Result<&'b LineMembers<'a>, Refusal> {
    let by_label = || {
        let mut called = lines.iter().filter(|line| line.is_called(typed));
        called.next().filter(|first| called.all(|other| other.name.program() == first.name.program()))
    };
    lines.iter().find(|line| line.name.is_program(typed)).or_else(by_label).ok_or_else(|| {
        let known: BTreeSet<&str> = lines.iter().map(|line| line.name.program()).collect();
        let known = if known.is_empty() {
            "it runs nowhere".to_owned()
        } else {
            format!("it has {}", Vec::from_iter(known).join(", "))
        };
        Refusal::invalid("component", format!("the service has no program {typed:?}; {known}"))
    })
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
    let is_live = |id: &ServiceId| !estate.service(*id).deleted;
    // A deleted service must not hide a live one whose name has another Unicode form.
    let namesake =
        || estate.service_ids().filter(is_live).find(|id| same_name(&estate.service(*id).name, name));
    estate
        .service_id(name)
        .and_then(|id| if is_live(&id) { Some(id) } else { namesake() })
        .ok_or_else(|| Refusal::no_such("service", name))
}

fn find<'a>(
    what: &str,
    all: impl Iterator<Item = (Uuid, &'a String)>,
    wanted: &str,
) -> Result<Uuid, Refusal> {
    let wanted_id = wanted.trim().parse().ok();
    let all: Vec<(Uuid, &String)> = all.collect();
    let by_id = all.iter().find(|(id, _)| Some(*id) == wanted_id).copied();
    let found = by_id.or_else(|| find_named(all, wanted, |(_, name)| name));
    found.map(|(id, _)| id).ok_or_else(|| Refusal::no_such(what, wanted))
}
