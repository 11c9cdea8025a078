//! The rule list, and what a rule would catch before it is saved.

use std::collections::{BTreeSet, HashMap};

use goliash_shared::api::{self, InboxEffect, MatchKind, RuleMatch};

use super::inbox;
use crate::decide::inbox::PlannedRule;
use crate::decide::names;
use crate::estate::{Estate, PRESENT, TimedRule, WorkloadAt};
use crate::log::mapping::RuleScope;
use crate::mapping::{self, ContainerRef, MappedBy, Rule, RuleId, Subject, path_of};
use crate::state::EstateAt;
use crate::state::TargetLabels;

pub fn list(view: &EstateAt<'_>) -> Vec<api::Rule> {
    let config = &view.estate.config;
    let mut decided: HashMap<RuleId, usize> = HashMap::new();
    for seen in view.workloads() {
        if let Some((_, MappedBy::Rule(id))) = seen.placement.service {
            *decided.entry(id).or_default() += 1;
        }
        if !seen.placement.ignored.is_empty() {
            let subject = seen.subject();
            let rules = config.rules.candidates(&subject, config.epoch());
            let ignored = mapping::map(&subject, &rules).ignored;
            let ignoring =
                rules.iter().filter(|rule| ignored.iter().any(|container| rule.ignores(container)));
            ignoring.for_each(|rule| *decided.entry(rule.id).or_default() += 1);
        }
    }
    let mut live: Vec<&TimedRule> = config.rules.live().collect();
    live.sort_by_key(|timed| (timed.rule.kind != MatchKind::Ignore, timed.rule.order()));
    let describe = |timed: &TimedRule| api::Rule {
        id: timed.rule.id.0,
        kind: timed.rule.kind,
        pattern: timed.rule.pattern(),
        scope: scope_in_words(&timed.rule.scope),
        service: timed.service.map(|id| view.estate.service(id).name.clone()),
        priority: timed.rule.priority,
        created_at: config.epoch_starts[timed.added - 1],
        workloads: decided.get(&timed.rule.id).copied().unwrap_or_default(),
    };
    live.into_iter().map(describe).collect()
}

pub fn scope_in_words(RuleScope { image, namespaces, only_unmapped }: &RuleScope) -> Option<String> {
    let limits = [
        only_unmapped.then(|| "where no label or rule maps it".to_owned()),
        image.as_ref().map(|image| format!("with the image {}", path_of(image))),
        (!namespaces.is_empty()).then(|| format!("in {}", namespaces.join(", "))),
    ];
    let limits: Vec<String> = limits.into_iter().flatten().collect();
    (!limits.is_empty()).then(|| format!("only {}", limits.join(" ")))
}

/// What each of the inbox's actions would do besides what it was picked for.
pub fn inbox_effects(estate: &Estate, planned: &[PlannedRule]) -> Vec<InboxEffect> {
    let effect = |PlannedRule { rule, picked }: &PlannedRule| {
        let is_caught = |seen: &WorkloadAt<'_>| {
            let subject = seen.subject();
            let mut rules = estate.config.rules.candidates(&subject, estate.config.epoch());
            let before = mapping::map(&subject, &rules);
            rules.insert(rules.partition_point(|other| other.order() < rule.order()), rule);
            mapping::map(&subject, &rules) != before
        };
        let concerned =
            estate.ever_concerned(rule).into_iter().filter(|id| picked.binary_search(id).is_err());
        let others = concerned
            .filter_map(|id| estate.workload_at(id, PRESENT))
            .filter(WorkloadAt::is_followed)
            .filter(is_caught);
        let other = |seen: WorkloadAt<'_>| RuleMatch {
            workload: inbox::summary(&seen),
            service: seen.service_name().map(str::to_owned),
            overridden_by: None,
        };
        let joined = rule.service.as_deref().and_then(|name| names::service(estate, name).ok());
        let images = joined
            .into_iter()
            .flat_map(|id| estate.workloads_of(id, PRESENT))
            .flat_map(|seen| seen.main_images());
        let images: BTreeSet<String> =
            images.map(|image| format!("{}:{}", image.repository, image.version())).collect();
        let (text, scope) = (rule.literal().unwrap_or_default(), scope_in_words(&rule.scope));
        let later = match rule.kind {
            MatchKind::WorkloadName => format!("Later workloads named {text}"),
            _ => format!("Later workloads that run {text}"),
        };
        InboxEffect {
            joins: joined.map(|id| estate.service(id).name.clone()),
            joins_images: images.into_iter().collect(),
            others: others.map(other).collect(),
            later: format!("{later}, {}.", scope.as_deref().unwrap_or("unless a label maps them")),
        }
    };
    planned.iter().map(effect).collect()
}

/// `labels` are each target's full labels, since the log lacks a key that no rule has read yet.
pub fn preview(view: &EstateAt<'_>, rule: &Rule, labels: &HashMap<String, TargetLabels>) -> Vec<RuleMatch> {
    let mut matches = Vec::new();
    for (target_id, target) in view.estate.live_targets() {
        let labels = labels.get(&target_id.to_string());
        for (key, id) in target.present.iter() {
            let Some(seen) = view.estate.workload_at(*id, PRESENT) else { continue };
            let mut subject = seen.subject();
            if let Some(full) = labels.and_then(|labels| labels.get(key)) {
                subject.labels = full.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
            }
            matches.extend(effect(view, rule, &seen, &subject));
        }
    }
    matches.sort_by(|one, other| one.workload.name.cmp(&other.workload.name));
    matches
}

fn effect(
    view: &EstateAt<'_>,
    rule: &Rule,
    seen: &WorkloadAt<'_>,
    subject: &Subject<'_>,
) -> Option<RuleMatch> {
    if !rule.concerns(subject) {
        return None;
    }
    let mut overridden_by = None;
    if rule.kind != MatchKind::Ignore {
        let rules = view.estate.config.rules.candidates(subject, view.estate.config.epoch());
        let today = mapping::map(subject, &rules);
        let is_tracked =
            |container: &&ContainerRef<'_>| today.main.is_none() || !today.ignored.contains(container);
        if !rule.maps(subject, &subject.containers.iter().filter(is_tracked).copied().collect::<Vec<_>>()) {
            return None;
        }
        overridden_by = match today.service {
            _ if today.main.is_none() => Some("it is ignored".to_owned()),
            Some((_, MappedBy::Label)) => Some("its service label comes first".to_owned()),
            Some((_, MappedBy::Rule(id))) => {
                let mut earlier = rules.iter().take_while(|other| other.order() < rule.order());
                earlier.any(|other| other.id == id).then(|| format!("rule {} comes first", id.0))
            }
            None => None,
        };
    }
    Some(RuleMatch {
        workload: inbox::summary(seen),
        service: seen.service_name().map(str::to_owned),
        overridden_by,
    })
}
