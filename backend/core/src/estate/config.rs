//! Environments, rules and the application label, as they stood at any moment.

use std::collections::BTreeMap;

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

use crate::mapping::{self, Rule};

/// How many changes to the mapping configuration have been made.
pub type Epoch = usize;
pub type EnvironmentId = u32;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Config {
    /// When each epoch after the first began.
    pub epoch_starts: Vec<Timestamp>,
    pub environments: BTreeMap<EnvironmentId, Environment>,
    /// In the order they are tried.
    pub rules: Vec<TimedRule>,
    pub app_label: Timeline<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Environment {
    /// Its latest name, which the past shows too.
    pub name: String,
    pub position: i32,
    /// What a `goliash.env` label had to say; nothing before its creation and after its deletion.
    pub names: Timeline<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TimedRule {
    pub rule: Rule,
    pub added: Epoch,
    pub deleted: Option<Epoch>,
}

/// A setting's values over the epochs.
#[derive(Debug, Serialize, Deserialize)]
pub struct Timeline<T>(Vec<(Epoch, Option<T>)>);

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Timeline<T> {
    pub fn set(&mut self, epoch: Epoch, value: Option<T>) {
        self.0.push((epoch, value));
    }

    pub fn at(&self, epoch: Epoch) -> Option<&T> {
        self.0.iter().rfind(|(from, _)| *from <= epoch)?.1.as_ref()
    }

    pub fn latest(&self) -> Option<&T> {
        self.at(Epoch::MAX)
    }
}

impl Config {
    pub fn epoch(&self) -> Epoch {
        self.epoch_starts.len()
    }

    pub fn epoch_at(&self, moment: Timestamp) -> Epoch {
        self.epoch_starts.partition_point(|start| *start <= moment)
    }

    pub(super) fn begin_epoch(&mut self, at: Timestamp) -> Epoch {
        self.epoch_starts.push(at);
        self.epoch()
    }

    pub fn rules_at(&self, epoch: Epoch) -> impl Iterator<Item = &Rule> + Clone {
        let in_force =
            move |timed: &&TimedRule| timed.added <= epoch && timed.deleted.is_none_or(|end| epoch < end);
        self.rules.iter().filter(in_force).map(|timed| &timed.rule)
    }

    pub fn live_rules(&self) -> impl Iterator<Item = &Rule> + Clone {
        self.rules_at(self.epoch())
    }

    pub fn environment_named(&self, name: &str, epoch: Epoch) -> Option<EnvironmentId> {
        let has_name =
            |environment: &Environment| environment.names.at(epoch).is_some_and(|own| same_name(own, name));
        self.environments.iter().find(|(_, environment)| has_name(environment)).map(|(id, _)| *id)
    }

    pub fn environment_name(&self, id: EnvironmentId) -> &str {
        &self.environments[&id].name
    }

    /// Every environment there ever was, in promotion order.
    pub fn promotion_order(&self) -> Vec<(EnvironmentId, &Environment)> {
        let mut all: Vec<_> = self.environments.iter().map(|(id, environment)| (*id, environment)).collect();
        all.sort_by_key(|(id, environment)| (environment.position, *id));
        all
    }

    pub fn live_environments(&self) -> impl Iterator<Item = (EnvironmentId, &Environment)> {
        self.promotion_order().into_iter().filter(|(_, environment)| environment.is_live())
    }

    /// The label keys that may enter the log. Any other could hold a secret or a person's name.
    pub fn read_label_keys(&self) -> Vec<&str> {
        let own = self.app_label.latest().map(String::as_str);
        let by_rules = self.live_rules().filter_map(Rule::label_key);
        let mut keys: Vec<&str> = by_rules.chain(own).collect();
        keys.extend(mapping::built_in_label_keys().map(|key| key as &str));
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

impl Environment {
    pub fn is_live(&self) -> bool {
        self.names.latest().is_some()
    }
}

/// Names are the same whatever their letter case and outer spaces.
pub fn same_name(one: &str, other: &str) -> bool {
    let folded = |name| str::trim(name).chars().flat_map(char::to_lowercase);
    folded(one).eq(folded(other))
}
