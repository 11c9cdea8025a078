//! Environments, rules and the application label, as they stood at any moment.

use std::collections::BTreeMap;

use goliash_shared::names::{find_named, same_name};
use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::rules::Rules;
use crate::mapping;

/// How many changes to the mapping configuration have been made.
pub type Epoch = usize;

/// Counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EnvironmentId(pub u32);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Config {
    /// When each epoch after the first began.
    pub epoch_starts: Vec<Timestamp>,
    pub environments: BTreeMap<EnvironmentId, Environment>,
    pub rules: Rules,
    pub app_label: Timeline<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Environment {
    /// Its latest name, which the past shows too.
    pub name: String,
    pub position: i32,
    /// What a `goliash.env` label had to say; nothing before its creation and after its deletion.
    pub names: Timeline<String>,
    /// Each with the epoch in which it was given up. Labels may go on saying these.
    pub former_names: Vec<(Epoch, String)>,
}

/// A setting's values over the epochs.
#[derive(Debug, Clone, Serialize, Deserialize)]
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

    /// The distinct moments at which the epochs after `epoch` began. One request can begin thousands at once.
    pub(super) fn moments_after(&self, epoch: Epoch) -> impl Iterator<Item = Timestamp> {
        let first = self.epoch_starts.get(epoch).copied();
        std::iter::successors(first, |moment| self.epoch_starts.get(self.epoch_at(*moment)).copied())
    }

    pub(super) fn begin_epoch(&mut self, at: Timestamp) -> Epoch {
        self.epoch_starts.push(at);
        self.epoch()
    }

    pub fn environment_named(&self, name: &str, epoch: Epoch) -> Option<EnvironmentId> {
        let named = self.environments.iter().filter_map(|(id, one)| Some((*id, one.names.at(epoch)?)));
        find_named(named, name, |(_, own)| own).map(|(id, _)| id)
    }

    /// The environment that has the name, else the one that last had it.
    pub fn environment_by_any_name(&self, name: &str, epoch: Epoch) -> Option<EnvironmentId> {
        self.environment_named(name, epoch).or_else(|| {
            let existing = self.environments.iter().filter(|(_, one)| one.names.at(epoch).is_some());
            let former = existing
                .flat_map(|(id, one)| one.former_names.iter().map(move |(from, own)| (*from, *id, own)));
            former.filter(|(from, _, own)| *from <= epoch && same_name(own, name)).max().map(|(_, id, _)| id)
        })
    }

    /// The names of these environments, each once.
    pub fn in_promotion_order(&self, ids: impl Iterator<Item = EnvironmentId>) -> Vec<String> {
        let ordered: std::collections::BTreeSet<_> =
            ids.map(|id| (self.environments[&id].position, id)).collect();
        ordered.into_iter().map(|(_, id)| self.environment_name(id).to_owned()).collect()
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
        let by_rules = self.rules.live_label_keys();
        let mut keys: Vec<&str> = by_rules.chain(own).collect();
        keys.extend(mapping::built_in_label_keys().map(|key| key as &str));
        keys.extend(crate::charts::LABEL_KEYS);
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
