//! The mapping rules of every epoch, indexed so that thousands from the inbox cost a workload only a few lookups.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Epoch, ServiceId};
use crate::mapping::{Rule, RuleId, Subject};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Rules {
    all: BTreeMap<RuleId, TimedRule>,
    /// The rules that match one name or repository, by that text.
    literal: BTreeMap<String, Vec<RuleId>>,
    others: Vec<RuleId>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TimedRule {
    pub rule: Rule,
    /// The rule holds the name that it was given, and this follows a rename or a merge.
    pub service: Option<ServiceId>,
    pub added: Epoch,
    pub deleted: Option<Epoch>,
}

impl Rules {
    pub fn next_id(&self) -> RuleId {
        RuleId(self.all.len() as u32 + 1)
    }

    /// Deleted rules too.
    pub fn get(&self, id: RuleId) -> Option<&TimedRule> {
        self.all.get(&id)
    }

    /// Oldest first.
    pub fn live(&self) -> impl Iterator<Item = &TimedRule> {
        self.all.values().filter(|timed| timed.deleted.is_none())
    }

    pub fn live_label_keys(&self) -> impl Iterator<Item = &str> {
        let others = self.others.iter().map(|id| &self.all[id]);
        others.filter(|timed| timed.deleted.is_none()).filter_map(|timed| timed.rule.label_key())
    }

    /// Those in force at `epoch` that could match the workload, in the order they are tried.
    pub fn candidates(&self, subject: &Subject<'_>, epoch: Epoch) -> Vec<&Rule> {
        let literal = subject.names().filter_map(|name| self.literal.get(name)).flatten();
        let in_force =
            |timed: &&TimedRule| timed.added <= epoch && timed.deleted.is_none_or(|end| epoch < end);
        let timed = literal.chain(&self.others).map(|id| &self.all[id]).filter(in_force);
        let mut rules: Vec<&Rule> = timed.map(|timed| &timed.rule).collect();
        rules.sort_unstable_by_key(|rule| rule.order());
        rules.dedup_by_key(|rule| rule.id);
        rules
    }

    pub(super) fn add(&mut self, timed: TimedRule) {
        match timed.rule.literal() {
            Some(text) => self.literal.entry(text.to_owned()).or_default().push(timed.rule.id),
            None => self.others.push(timed.rule.id),
        }
        self.all.insert(timed.rule.id, timed);
    }

    pub(super) fn get_mut(&mut self, id: RuleId) -> Option<&mut TimedRule> {
        self.all.get_mut(&id)
    }

    pub(super) fn services_mut(&mut self) -> impl Iterator<Item = &mut ServiceId> {
        self.all.values_mut().filter_map(|timed| timed.service.as_mut())
    }
}
