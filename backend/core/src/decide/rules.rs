//! Adding and deleting mapping rules.

use goliash_shared::api::{DEFAULT_RULE_PRIORITY, MatchKind, NewRule};

use super::names;
use crate::estate::{Estate, TimedRule};
use crate::log::event::Event;
use crate::log::mapping::MappingEvent;
use crate::mapping::{Rule, RuleId};
use crate::privacy::rule_pattern;
use crate::refusal::{Refusal, RefusalKind};

/// The rule that a request describes, with or without its service.
pub fn draft(estate: &Estate, request: &NewRule) -> Result<Rule, Refusal> {
    let service = names::optional("service", request.service.as_deref().unwrap_or_default())?;
    // An existing service keeps its own spelling.
    let service =
        service.map(|name| estate.service_id(&name).map_or(name, |id| estate.service(id).name.clone()));
    if request.kind == MatchKind::ImageRepo
        && request.pattern.split_once('@').is_some_and(|(login, _)| login.contains(':'))
    {
        return Err(Refusal::invalid("pattern", "leave the login out: a repository's name has none"));
    }
    let (id, priority) = (estate.config.rules.next_id(), request.priority.unwrap_or(DEFAULT_RULE_PRIORITY));
    Rule::new(id, request.kind, &rule_pattern(request.kind, request.pattern.trim()), service, priority)
        .map_err(|error| Refusal::invalid("pattern", error))
}

pub fn create(estate: &Estate, request: &NewRule) -> Result<Vec<Event>, Refusal> {
    let rule = complete(estate, request)?;
    let service = rule.service.as_deref().map(|name| estate.service_id(name));
    let says_the_same = |other: &&TimedRule| {
        (other.rule.kind, other.rule.priority, &other.rule.scope) == (rule.kind, rule.priority, &rule.scope)
            && other.service.map(Some) == service
            && other.rule.pattern() == rule.pattern()
    };
    match estate.config.rules.live().find(says_the_same) {
        Some(twin) => {
            Err(Refusal::conflict(format!("rule {} already says this", twin.rule.id.0)).about("pattern"))
        }
        None => Ok(vec![added(rule)]),
    }
}

pub fn delete(estate: &Estate, id: u32) -> Result<Vec<Event>, Refusal> {
    if estate.config.rules.get(RuleId(id)).is_none_or(|timed| timed.deleted.is_some()) {
        return Err(Refusal::new(RefusalKind::NotFound, format!("there is no rule {id}")));
    }
    Ok(vec![Event::RuleDeleted { id }])
}

pub(super) fn complete(estate: &Estate, request: &NewRule) -> Result<Rule, Refusal> {
    let rule = draft(estate, request)?;
    match (rule.kind, &rule.service) {
        (MatchKind::Ignore, Some(_)) => Err(Refusal::invalid("service", "an ignore rule takes no service")),
        (MatchKind::Ignore, None) | (_, Some(_)) => Ok(rule),
        (_, None) => Err(Refusal::invalid("service", "name the service that the rule maps to")),
    }
}

pub(super) fn added(rule: Rule) -> Event {
    let (id, kind, pattern) = (rule.id.0, rule.kind.to_string(), rule.pattern());
    Event::Mapping(MappingEvent::RuleAdded {
        id,
        kind,
        pattern,
        service: rule.service,
        priority: rule.priority,
        scope: rule.scope,
    })
}
