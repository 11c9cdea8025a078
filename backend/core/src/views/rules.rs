//! The rule list, and what a rule would catch before it is saved.

use std::collections::HashMap;

use goliash_shared::api::{self, MatchKind, RuleMatch};

use super::inbox;
use crate::estate::{PRESENT, WorkloadAt};
use crate::mapping::{self, ContainerRef, MappedBy, Rule, Subject};
use crate::state::EstateAt;
use crate::state::TargetLabels;

pub fn list(view: &EstateAt<'_>) -> Vec<api::Rule> {
    let config = &view.estate.config;
    let ignore_rules: Vec<&Rule> =
        config.live_rules().filter(|rule| rule.kind == MatchKind::Ignore).collect();
    let mut decided: HashMap<u32, usize> = HashMap::new();
    for seen in view.workloads() {
        if let Some((_, MappedBy::Rule(id))) = seen.placement.service {
            *decided.entry(id).or_default() += 1;
        }
        if !seen.placement.ignored.is_empty() {
            let subject = seen.subject();
            ignore_rules
                .iter()
                .filter(|rule| rule.concerns(&subject))
                .for_each(|rule| *decided.entry(rule.id).or_default() += 1);
        }
    }
    let live = config.rules.iter().filter(|timed| timed.deleted.is_none());
    let mut rules: Vec<api::Rule> = live
        .map(|timed| api::Rule {
            id: timed.rule.id,
            kind: timed.rule.kind,
            pattern: timed.rule.pattern(),
            service: timed.rule.service.clone(),
            priority: timed.rule.priority,
            created_at: config.epoch_starts[timed.added - 1],
            workloads: decided.get(&timed.rule.id).copied().unwrap_or_default(),
        })
        .collect();
    rules.sort_by_key(|rule| rule.kind != MatchKind::Ignore);
    rules
}

/// `labels` are each target's full labels, since the log lacks a key that no rule has read yet.
pub fn preview(view: &EstateAt<'_>, rule: &Rule, labels: &HashMap<String, TargetLabels>) -> Vec<RuleMatch> {
    let mut matches = Vec::new();
    for (target_id, target) in view.estate.live_targets() {
        let labels = labels.get(&target_id.to_string());
        for (key, id) in &target.present {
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
        let rules = view.estate.config.live_rules();
        let today = mapping::map(subject, rules.clone());
        let is_tracked =
            |container: &&ContainerRef<'_>| today.main.is_none() || !today.ignored.contains(container);
        if !rule.maps(subject, &subject.containers.iter().filter(is_tracked).copied().collect::<Vec<_>>()) {
            return None;
        }
        overridden_by = match today.service {
            _ if today.main.is_none() => Some("it is ignored".to_owned()),
            Some((_, MappedBy::Label)) => Some("its service label comes first".to_owned()),
            Some((_, MappedBy::Rule(id))) => {
                let mut earlier = rules.take_while(|other| other.order() < rule.order());
                earlier.any(|other| other.id == id).then(|| format!("rule {id} comes first"))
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
