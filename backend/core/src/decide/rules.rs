//! Adding and deleting mapping rules, by hand or from the inbox.

use goliash_shared::api::{
    DEFAULT_RULE_PRIORITY, InboxAction, InboxGroup, MatchKind, NewRule, WORKLOAD_RULE_PRIORITY,
};

use super::names;
use crate::estate::{Estate, same_name};
use crate::log::event::Event;
use crate::mapping::Rule;
use crate::refusal::{Refusal, RefusalKind};

/// The rule that a request describes, with or without its service.
pub fn draft(estate: &Estate, request: &NewRule) -> Result<Rule, Refusal> {
    let service = names::optional("service", request.service.as_deref().unwrap_or_default())?;
    // An existing service keeps its own spelling.
    let service =
        service.map(|name| estate.service_id(&name).map_or(name, |id| estate.service(id).name.clone()));
    let (id, priority) =
        (estate.config.rules.len() as u32 + 1, request.priority.unwrap_or(DEFAULT_RULE_PRIORITY));
    Rule::new(id, request.kind, request.pattern.trim(), service, priority)
        .map_err(|error| Refusal::invalid("pattern", error))
}

pub fn create(estate: &Estate, request: &NewRule) -> Result<Vec<Event>, Refusal> {
    let rule = complete(estate, request)?;
    match estate.config.live_rules().find(|other| says_the_same(other, &rule)) {
        Some(twin) => Err(Refusal::conflict(format!("rule {} already says this", twin.id)).about("pattern")),
        None => Ok(vec![added(rule)]),
    }
}

pub fn delete(estate: &Estate, id: u32) -> Result<Vec<Event>, Refusal> {
    if !estate.config.live_rules().any(|rule| rule.id == id) {
        return Err(Refusal::new(RefusalKind::NotFound, format!("there is no rule {id}")));
    }
    Ok(vec![Event::RuleDeleted { id }])
}

pub fn clear_inbox(
    estate: &Estate,
    inbox: &[InboxGroup],
    actions: &[InboxAction],
) -> Result<Vec<Event>, Refusal> {
    let mut rules: Vec<Rule> = Vec::new();
    for action in actions {
        let mut rule = complete(estate, &rule_for(inbox, action)?)?;
        rule.id += rules.len() as u32;
        match rules.iter().find(|other| (other.kind, other.pattern()) == (rule.kind, rule.pattern())) {
            Some(other) if says_the_same(other, &rule) => {}
            Some(_) => {
                return Err(Refusal::invalid("service", format!("{} is given two services", rule.pattern())));
            }
            None => rules.push(rule),
        }
    }
    Ok(rules.into_iter().map(added).collect())
}

fn rule_for(inbox: &[InboxGroup], action: &InboxAction) -> Result<NewRule, Refusal> {
    let gone = |what: &str| {
        Refusal::conflict(format!("{what} is not in the inbox; someone may have mapped it already"))
    };
    let find = |id: &str| inbox.iter().find(|group| group.id == id).ok_or_else(|| gone(id));
    let (kind, text, service) = match action {
        InboxAction::MapAll { group, service } => match find(group)? {
            InboxGroup { function: Some(name), .. } => (MatchKind::WorkloadName, name, Some(service)),
            InboxGroup { image, .. } => (MatchKind::ImageRepo, image, Some(service)),
        },
        InboxAction::MapOnly { workload, service } => {
            let mut waiting = inbox.iter().flat_map(|group| &group.workloads);
            waiting.find(|other| other.name == *workload).ok_or_else(|| gone(workload))?;
            (MatchKind::WorkloadName, workload, Some(service))
        }
        InboxAction::Ignore { group } => {
            // A function's container is named like the function; its image is shared with every other function.
            let group = find(group)?;
            (MatchKind::Ignore, group.function.as_ref().unwrap_or(&group.image), None)
        }
    };
    let priority = (kind == MatchKind::WorkloadName).then_some(WORKLOAD_RULE_PRIORITY);
    // `(?:)` matches empty text, where an empty pattern would be refused.
    let pattern = if text.is_empty() { "(?:)".to_owned() } else { regex::escape(text) };
    Ok(NewRule { kind, pattern, service: service.cloned(), priority })
}

fn complete(estate: &Estate, request: &NewRule) -> Result<Rule, Refusal> {
    let rule = draft(estate, request)?;
    match (rule.kind, &rule.service) {
        (MatchKind::Ignore, Some(_)) => Err(Refusal::invalid("service", "an ignore rule takes no service")),
        (MatchKind::Ignore, None) | (_, Some(_)) => Ok(rule),
        (_, None) => Err(Refusal::invalid("service", "name the service that the rule maps to")),
    }
}

fn says_the_same(one: &Rule, other: &Rule) -> bool {
    let service = |rule: &'_ Rule| rule.service.clone().unwrap_or_default();
    (one.kind, one.priority) == (other.kind, other.priority)
        && one.pattern() == other.pattern()
        && same_name(&service(one), &service(other))
}

fn added(rule: Rule) -> Event {
    let (kind, pattern) = (rule.kind.to_string(), rule.pattern());
    Event::RuleAdded { id: rule.id, kind, pattern, service: rule.service, priority: rule.priority }
}
