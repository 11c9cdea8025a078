//! Turns the inbox's actions into rules that catch no more than they should, and takes them back.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use goliash_shared::api::{InboxAction, MatchKind, NewRule, WORKLOAD_RULE_PRIORITY};
use goliash_shared::time::Timestamp;

use super::rules;
use crate::estate::{CORRECTION_PERIOD, Estate, PRESENT, ServiceId, WorkloadAt, WorkloadId, same_name};
use crate::lines::applications;
use crate::log::event::Event;
use crate::log::mapping::{MappingEvent, RuleScope};
use crate::mapping::{MappedBy, Rule, RuleId, is_lambda_runtime, path_of};
use crate::refusal::Refusal;

/// No repository holds a space, so a function's group cannot be an image's.
const FUNCTION_PREFIX: &str = "function ";

pub struct PlannedRule {
    pub rule: Rule,
    /// The workloads that the action was for, sorted.
    pub picked: Vec<WorkloadId>,
}

/// Its image's repository. A `.zip` function's image is only a runtime, so each function is a group of its own.
pub fn group_id(seen: &WorkloadAt<'_>) -> Option<String> {
    let repository = seen.primary_image()?.repository;
    Some(if is_lambda_runtime(seen.kind(), repository) {
        format!("{FUNCTION_PREFIX}{}", seen.name())
    } else {
        repository.to_owned()
    })
}

/// A rule for each action.
pub fn plan(estate: &Estate, actions: &[InboxAction]) -> Result<Vec<PlannedRule>, Refusal> {
    actions.iter().map(|action| plan_one(estate, action)).collect()
}

pub fn apply(estate: &Estate, actions: &[InboxAction]) -> Result<Vec<Event>, Refusal> {
    let (mut services, mut events) = (HashMap::new(), Vec::new());
    for PlannedRule { mut rule, .. } in plan(estate, actions)? {
        let service = rule.service.clone().unwrap_or_default();
        match services.insert((rule.kind, rule.pattern(), rule.scope.clone()), service.clone()) {
            Some(other) if same_name(&other, &service) => {}
            Some(_) => {
                return Err(Refusal::invalid("service", format!("{} is given two services", rule.pattern())));
            }
            None => {
                rule.id.0 += events.len() as u32;
                events.push(rules::added(rule));
            }
        }
    }
    Ok(events)
}

/// Takes rules back, with the services that they brought in and that nothing else has come to need.
pub fn undo(estate: &Estate, ids: &[u32], now: Timestamp) -> Result<Vec<Event>, Refusal> {
    let ids: BTreeSet<RuleId> = ids.iter().copied().map(RuleId).collect();
    let mut created: BTreeSet<ServiceId> = BTreeSet::new();
    for id in &ids {
        let timed = estate.config.rules.get(*id).filter(|timed| timed.deleted.is_none());
        let timed = timed.ok_or_else(|| {
            Refusal::conflict(format!("there is no rule {}; it may have been undone already", id.0))
        })?;
        if now >= estate.config.epoch_starts[timed.added - 1] + CORRECTION_PERIOD {
            return Err(Refusal::conflict(format!(
                "rule {} is more than a day old and part of the past; delete it instead",
                id.0
            )));
        }
        created.extend(timed.service.filter(|service| estate.service(*service).created_by == Some(*id)));
    }
    for timed in estate.config.rules.live().filter(|timed| !ids.contains(&timed.rule.id)) {
        timed.service.iter().for_each(|service| _ = created.remove(service));
    }
    let is_unused = |service: &ServiceId| {
        let is_undone = |seen: WorkloadAt<'_>| matches!(seen.placement.service, Some((_, MappedBy::Rule(id))) if ids.contains(&id));
        !estate.service(*service).has_settings() && estate.workloads_of(*service, PRESENT).all(is_undone)
    };
    let deleted = created
        .into_iter()
        .filter(is_unused)
        .map(|id| Event::ServiceDeleted { service: estate.service(id).name.clone() });
    let undone = Event::Mapping(MappingEvent::RulesUndone { ids: ids.iter().map(|id| id.0).collect() });
    Ok((!ids.is_empty()).then_some(undone).into_iter().chain(deleted).collect())
}

fn plan_one(estate: &Estate, action: &InboxAction) -> Result<PlannedRule, Refusal> {
    let named = |text: &str| {
        estate
            .workloads_ever_named(text)
            .iter()
            .filter_map(|id| estate.workload_at(*id, PRESENT))
            .collect::<Vec<_>>()
    };
    let (text, is_function, group) = match action {
        InboxAction::MapAll { group, .. } | InboxAction::Ignore { group } => {
            let function = group.strip_prefix(FUNCTION_PREFIX).filter(|_| named(group).is_empty());
            (function.unwrap_or(group), function.is_some(), Some(group))
        }
        InboxAction::MapOnly { workload, group, .. } => (workload.as_str(), false, group.as_ref()),
    };
    let all = named(text);
    let mut picked = all.clone();
    picked.retain(|seen| {
        seen.waits_in_inbox() && group.is_none_or(|group| group_id(seen).as_ref() == Some(group))
    });
    if let InboxAction::MapOnly { namespace, .. } = action {
        picked.retain(|seen| {
            seen.name() == text
                && namespace.as_deref().is_none_or(|wanted| seen.namespace() == Some(wanted.trim()))
        });
    }
    if picked.is_empty() {
        return Err(Refusal::conflict(format!(
            "{text} is not in the inbox; someone may have mapped it already"
        )));
    }
    let (kind, service, scope) = match action {
        InboxAction::MapAll { service, .. } if is_function => {
            (MatchKind::WorkloadName, Some(service), RuleScope::default())
        }
        InboxAction::MapAll { service, .. } => (MatchKind::ImageRepo, Some(service), RuleScope::default()),
        InboxAction::MapOnly { service, namespace, .. } => {
            (MatchKind::WorkloadName, Some(service), scope_of_one(&picked, &all, namespace.is_some())?)
        }
        // A function's container is named like the function.
        InboxAction::Ignore { .. } => {
            (MatchKind::Ignore, None, RuleScope { only_unmapped: true, ..RuleScope::default() })
        }
    };
    let priority = (kind == MatchKind::WorkloadName).then_some(WORKLOAD_RULE_PRIORITY);
    // `(?:)` matches empty text, where an empty pattern would be refused.
    let pattern = if text.is_empty() { "(?:)".to_owned() } else { regex::escape(text) };
    let mut rule = rules::complete(estate, &NewRule { kind, pattern, service: service.cloned(), priority })?;
    rule.scope = scope;
    Ok(PlannedRule { rule, picked: picked.iter().map(|seen| seen.id).collect() })
}

/// What keeps a rule for a workload's name to that workload, in all its environments. `all` hold its namesakes.
fn scope_of_one<'a>(
    picked: &[WorkloadAt<'a>],
    all: &[WorkloadAt<'a>],
    has_namespace: bool,
) -> Result<RuleScope, Refusal> {
    let repository =
        |seen: &WorkloadAt<'a>| seen.primary_image().map(|image| image.repository).unwrap_or_default();
    let app = |seen: &WorkloadAt<'a>| applications::of_workload(seen).map(|app| app.name);
    let identity = |seen: &WorkloadAt<'a>| (path_of(repository(seen)), app(seen));
    let mut first_in = BTreeMap::new();
    for seen in picked {
        let other: &WorkloadAt<'a> = first_in.entry(seen.placement.environment).or_insert(seen);
        if identity(other) != identity(seen) {
            let [one, other] = [other, seen].map(|seen| {
                format!("{} in {}", repository(seen), seen.namespace().unwrap_or(&seen.target.name))
            });
            let reason = format!(
                "several workloads are named {} ({one}, {other}); give its image or namespace too",
                seen.name()
            );
            return Err(Refusal::invalid("workload", reason));
        }
    }
    let first = &picked[0];
    let has_one_image = picked.iter().all(|seen| identity(seen).0 == identity(first).0)
        && !is_lambda_runtime(first.kind(), repository(first));
    let alike = || {
        all.iter().filter(|seen| {
            seen.name() == first.name() && identity(seen).0 == identity(first).0 && !seen.is_preview()
        })
    };
    let has_twin = has_namespace && alike().any(|seen| app(seen) != app(first));
    let namespaces: BTreeSet<&str> = alike()
        .filter(|seen| has_twin && app(seen) == app(first))
        .filter_map(WorkloadAt::namespace)
        .collect();
    Ok(RuleScope {
        image: has_one_image.then(|| repository(first).to_owned()),
        namespaces: namespaces.into_iter().map(str::to_owned).collect(),
        only_unmapped: false,
    })
}
