//! Applies one event to the estate.

use std::fmt::Display;

use goliash_shared::time::{Span, Timestamp};
use uuid::Uuid;

use super::config::TimedRule;
use super::{Agent, DriftRecord, EnvironmentId, Estate, Gap, HistoryKind, ServiceId, Target, TargetIndex};
use crate::log::event::{Event, TargetDefinition};
use crate::log::{LogError, Record};
use crate::mapping::Rule;

/// An event that contradicts those before it, or uses a word that this version does not know.
pub(super) struct Fault(String);

impl Fault {
    pub(super) fn unknown(what: &str, id: impl Display) -> Self {
        Self(format!("it names the unknown {what} {id}"))
    }
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self(format!("{error}; a newer version of Goliash may have written it"))
    }
}

impl Estate {
    /// After an error the estate stays at the position before, and must not be shown.
    pub fn apply(&mut self, record: &Record) -> Result<(), LogError> {
        self.apply_event(&record.event, record.recorded_at)
            .map_err(|Fault(reason)| LogError::Unfoldable { position: record.link.position, reason })?;
        self.link = record.link;
        self.recorded_at = Some(record.recorded_at);
        Ok(())
    }

    fn apply_event(&mut self, event: &Event, at: Timestamp) -> Result<(), Fault> {
        match event {
            Event::SnapshotChanged { target, collected_at, complete, changes } => {
                self.observe(self.target_index(*target)?, *collected_at, *complete, changes)?;
            }
            Event::ReportingGap { target, stale_from, resumed_at } => {
                let target = self.target_index(*target)?;
                self.targets[target].gaps.push(Gap { from: *stale_from, until: *resumed_at });
            }
            Event::EnvironmentSet { id, name, position } => self.set_environment(*id, name, *position, at),
            Event::EnvironmentDeleted { id } => self.name_environment(self.known_environment(*id)?, None, at),
            Event::AgentCreated { id, name } => {
                self.agents.insert(*id, Agent { name: name.clone(), deleted: false, silent: false });
            }
            Event::AgentDeleted { id } => self.agent(*id)?.1.deleted = true,
            Event::TargetSet { id, definition } => self.set_target(*id, definition, at)?,
            Event::TargetDeleted { id } => self.delete_target(self.target_index(*id)?, at),
            Event::RuleAdded { id, kind, pattern, service, priority } => {
                self.add_rule(Rule::new(*id, kind.parse()?, pattern, service.clone(), *priority)?, at);
            }
            Event::RuleDeleted { id } => self.delete_rule(*id, at)?,
            Event::AppLabelSet { key } => {
                let epoch = self.config.begin_epoch(at);
                self.config.app_label.set(epoch, key.clone());
                self.remap(at, |_, _| true);
            }
            Event::ServiceOwnerSet { service, owner } => {
                let service = self.ensure_service(service);
                self.touch(service).owner.clone_from(owner);
            }
            Event::ServiceDriftDelaysSet { service, delays } => {
                let span = |seconds: i64| Span::seconds(seconds.max(0));
                let delays = delays.iter().map(|(kind, seconds)| Ok((kind.parse()?, span(*seconds))));
                let delays = delays.collect::<Result<_, Fault>>()?;
                let service = self.ensure_service(service);
                self.touch(service).drift_delays = delays;
            }
            Event::ServiceDeleted { service } => {
                let service = self.named_service(service);
                self.forget_upstream(service);
                let service = self.touch(service);
                (service.deleted, service.owner, service.drift_delays) = (true, None, Default::default());
            }
            Event::DriftOpened { id, service, app, environment, kind, since } => {
                let record = DriftRecord {
                    service: self.named_service(service),
                    app: app.clone(),
                    environment: self.known_environment(*environment)?,
                    kind: kind.parse()?,
                    since: *since,
                    announced: None,
                    closed_with: None,
                };
                self.touch(record.service).open_drifts.push(*id);
                self.drifts.insert(*id, record);
            }
            Event::DriftAnnounced { id, running, other } => {
                self.drift(*id)?.announced = Some((running.clone(), other.clone()));
                self.remember(at, 0, HistoryKind::DriftDetected { drift: *id });
            }
            Event::DriftClosed { id, running } => self.close_drift(*id, running.clone(), at)?,
            Event::Upstream(event) => self.apply_upstream(event, at)?,
            Event::AgentFellSilent { id } => {
                let (index, agent) = self.agent(*id)?;
                agent.silent = true;
                self.remember(at, 0, HistoryKind::AgentStale { agent: index });
            }
            Event::AgentReturned { id } => self.agent(*id)?.1.silent = false,
            Event::TargetFellSilent { id } => {
                let target = self.target_index(*id)?;
                self.targets[target].silent = true;
                self.remember(at, 0, HistoryKind::TargetStale { target });
            }
            Event::TargetReturned { id } => {
                let target = self.target_index(*id)?;
                self.targets[target].silent = false;
                self.remember(at, 0, HistoryKind::TargetRecovered { target });
            }
        }
        Ok(())
    }

    fn set_environment(&mut self, id: EnvironmentId, name: &str, position: i32, at: Timestamp) {
        let order = |estate: &Self| -> Vec<EnvironmentId> {
            estate.config.live_environments().map(|(id, _)| id).collect()
        };
        let before = order(self);
        let environment = self.config.environments.entry(id).or_default();
        environment.position = position;
        let renamed = environment.name != name;
        if order(self) != before {
            // A new order can open drift, which must not look as old as the versions involved.
            for service in self.service_ids() {
                if !self.service(service).members.is_empty() {
                    self.note_change(service, at);
                }
            }
        }
        if renamed {
            self.name_environment(id, Some(name), at);
        }
        self.reshaped = self.link.position + 1;
    }

    fn name_environment(&mut self, id: EnvironmentId, name: Option<&str>, at: Timestamp) {
        let epoch = self.config.begin_epoch(at);
        let environment = self.config.environments.entry(id).or_default();
        environment.names.set(epoch, name.map(str::to_owned));
        if let Some(name) = name {
            name.clone_into(&mut environment.name);
        }
        self.remap(at, |_, subject| subject.environment().is_some());
        self.reshaped = self.link.position + 1;
    }

    fn set_target(&mut self, id: Uuid, definition: &TargetDefinition, at: Timestamp) -> Result<(), Fault> {
        let environment = self.known_environment(definition.environment)?;
        let platform = definition.platform.parse()?;
        let entry = self.targets.entry(id);
        let index = entry.index();
        let target = entry.or_insert_with(|| Target {
            name: String::new(),
            platform,
            environment: Default::default(),
            agent: None,
            poll_interval_seconds: 0,
            deleted_at: None,
            first_epoch: None,
            has_baseline: false,
            silent: false,
            gaps: Vec::new(),
            workloads: Default::default(),
            present: Default::default(),
            missed: Default::default(),
        });
        target.name.clone_from(&definition.name);
        target.agent = definition.agent;
        target.poll_interval_seconds = definition.poll_interval_seconds;
        if target.environment.latest() != Some(&environment) {
            target.environment.set(self.config.begin_epoch(at), Some(environment));
            if !target.workloads.is_empty() {
                self.remap(at, |target, _| target == index);
            }
        }
        self.reshaped = self.link.position + 1;
        Ok(())
    }

    fn delete_target(&mut self, index: TargetIndex, at: Timestamp) {
        self.targets[index].deleted_at = Some(at);
        for id in self.targets[index].present.values().copied().collect::<Vec<_>>() {
            self.note_change_to(id, at);
        }
    }

    fn add_rule(&mut self, rule: Rule, at: Timestamp) {
        if let Some(service) = &rule.service {
            self.ensure_service(service);
        }
        let added = self.config.begin_epoch(at);
        let index = self.config.rules.partition_point(|timed| timed.rule.order() <= rule.order());
        self.config.rules.insert(index, TimedRule { rule: rule.clone(), added, deleted: None });
        self.remap(at, |_, subject| rule.concerns(subject));
    }

    fn delete_rule(&mut self, id: u32, at: Timestamp) -> Result<(), Fault> {
        let index = self.config.rules.iter().position(|timed| timed.rule.id == id);
        let index = index.ok_or_else(|| Fault::unknown("rule", id))?;
        self.config.rules[index].deleted = Some(self.config.begin_epoch(at));
        let rule = self.config.rules[index].rule.clone();
        self.remap(at, |_, subject| rule.concerns(subject));
        Ok(())
    }

    fn close_drift(&mut self, id: u32, running: Option<String>, at: Timestamp) -> Result<(), Fault> {
        let drift = self.drift(id)?;
        drift.closed_with = running;
        let (service, announced) = (drift.service, drift.announced.is_some());
        self.touch(service).open_drifts.retain(|open| *open != id);
        if announced {
            self.remember(at, 0, HistoryKind::DriftResolved { drift: id });
        }
        Ok(())
    }

    fn target_index(&self, id: Uuid) -> Result<TargetIndex, Fault> {
        self.targets.get_index_of(&id).ok_or_else(|| Fault::unknown("target", id))
    }

    pub(super) fn known_environment(&self, id: EnvironmentId) -> Result<EnvironmentId, Fault> {
        self.config
            .environments
            .contains_key(&id)
            .then_some(id)
            .ok_or_else(|| Fault::unknown("environment", id))
    }

    /// An earlier fold may have known a service that this one would not have created, so none is refused.
    pub(super) fn named_service(&mut self, name: &str) -> ServiceId {
        self.service_id(name).unwrap_or_else(|| self.ensure_service(name))
    }

    fn agent(&mut self, id: Uuid) -> Result<(usize, &mut Agent), Fault> {
        let (index, _, agent) = self.agents.get_full_mut(&id).ok_or_else(|| Fault::unknown("agent", id))?;
        Ok((index, agent))
    }

    fn drift(&mut self, id: u32) -> Result<&mut DriftRecord, Fault> {
        self.drifts.get_mut(&id).ok_or_else(|| Fault::unknown("drift", id))
    }
}
