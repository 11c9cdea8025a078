//! Applies one event to the estate.

use std::borrow::Cow;
use std::fmt::Display;

use goliash_shared::api::{DriftKind, Resolution};
use goliash_shared::names::comparable;
use goliash_shared::protocol::label;
use goliash_shared::time::{Span, Timestamp};
use uuid::Uuid;

use super::{
    Agent, DriftId, DriftRecord, EnvironmentId, Estate, Gap, HistoryKind, Target, TargetIndex, TimedRule,
};
use crate::log::event::{Event, TargetDefinition};
use crate::log::mapping::MappingEvent;
use crate::log::published::UpstreamEvent;
use crate::log::{LogError, Record};
use crate::mapping::{Rule, RuleId};

/// An event that contradicts those before it, or uses a word that this version does not know.
pub(super) struct Fault(String);

impl Fault {
    pub(super) fn unknown(what: &str, id: impl Display) -> Self {
        Self(format!("it names the unknown {what} {id}"))
    }

    pub(super) fn at(self, record: &Record) -> LogError {
        LogError::Unfoldable { position: record.link.position, reason: self.0 }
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
        let event = if self.is_as_recorded {
            Cow::Borrowed(&record.event)
        } else {
            self.redactor.redact(&record.event)
        };
        self.apply_event(&event, None, record.recorded_at).map_err(|fault| fault.at(record))?;
        self.link = record.link;
        self.clock.advance(record.recorded_at);
        Ok(())
    }

    fn apply_event(&mut self, event: &Event, component: Option<String>, at: Timestamp) -> Result<(), Fault> {
        self.cause = Some(match event {
            Event::TargetDeleted { .. } => Resolution::Removed,
            Event::Upstream(UpstreamEvent::PolicySet { .. }) => Resolution::Policy,
            Event::Upstream(UpstreamEvent::TagsOrdered { .. }) => Resolution::Withdrawn,
            _ => Resolution::Remapped,
        });
        match event {
            Event::SnapshotChanged { target, collected_at, complete, changes } => {
                self.observe(self.target_index(*target)?, *collected_at, *complete, changes)?;
            }
            Event::ReportingGap { target, stale_from, resumed_at } => {
                let target = self.target_index(*target)?;
                let target = &mut self.targets[target];
                Gap { from: *stale_from, until: *resumed_at }.add_to(&mut target.gaps);
                target.observed_at = target.observed_at.max(Some(*resumed_at));
            }
            Event::PlatformChanged { target, at, platform } => {
                let target = self.target_index(*target)?;
                self.targets[target].platforms.set(*at, platform.clone());
            }
            Event::EnvironmentSet { id, name, position } => {
                self.set_environment(EnvironmentId(*id), name, *position, at)
            }
            Event::EnvironmentDeleted { id } => self.name_environment(self.known_environment(*id)?, None, at),
            Event::AgentCreated { id, name } => {
                self.agents.insert(*id, Agent { name: name.clone(), deleted: false, silent: false });
            }
            Event::AgentDeleted { id } => self.agent(*id)?.1.deleted = true,
            Event::TargetSet { id, definition } => self.set_target(*id, definition, at)?,
            Event::TargetDeleted { id } => self.delete_target(self.target_index(*id)?, at),
            Event::RuleAdded { id, kind, pattern, service, priority } => {
                let mut rule = Rule::new(RuleId(*id), kind.parse()?, pattern, service.clone(), *priority)?;
                rule.is_of_format_1 = true;
                self.add_rule(rule, at);
            }
            Event::RuleDeleted { id } => self.delete_rule(RuleId(*id), at)?,
            Event::AppLabelSet { key } => {
                let epoch = self.config.begin_epoch(at);
                self.config.app_label.set(epoch, key.clone());
                self.remap(at, |_, _| true);
            }
            Event::ServiceOwnerSet { service, owner } => {
                let service = self.ensure_service(service);
                let service = self.touch(service);
                match component {
                    Some(component) => {
                        service.components.entry(component).or_default().owner.clone_from(owner)
                    }
                    None => service.owner.clone_from(owner),
                }
            }
            Event::ServiceDriftDelaysSet { service, delays } => {
                let span = |seconds: i64| Span::seconds(seconds.max(0));
                let delays = delays.iter().map(|(kind, seconds)| Ok((kind.parse()?, span(*seconds))));
                let delays = delays.collect::<Result<_, Fault>>()?;
                let service = self.ensure_service(service);
                self.touch(service).drift_delays = delays;
            }
            Event::ServiceDeleted { service } => self.delete_service(self.known_service(service)?, at),
            Event::DriftOpened { id, service, app, environment, kind, since } => {
                let record = DriftRecord {
                    service: self.known_service(service)?,
                    component,
                    app: app.clone(),
                    environment: self.known_environment(*environment)?,
                    kind: kind.parse()?,
                    since: *since,
                    announced: None,
                    closed_with: None,
                    resolution: None,
                    closed_at: None,
                };
                self.touch(record.service).open_drifts.push(DriftId(*id));
                self.drifts.insert(DriftId(*id), record);
            }
            Event::DriftAnnounced { id, running, other } => {
                self.drift(DriftId(*id))?.announced = Some((running.clone(), other.clone()));
                self.remember(at, 0, HistoryKind::DriftDetected { drift: DriftId(*id) });
            }
            Event::DriftClosed { id, running } => self.close_drift(DriftId(*id), running.clone(), at)?,
            Event::Upstream(event) => self.apply_upstream(event, component, at)?,
            Event::Mapping(event) => self.apply_mapping(event, at)?,
            Event::Chart(event) => self.apply_chart(event)?,
            Event::Scan(event) => self.apply_scan(event, at)?,
            Event::Annotated { reason, vulnerability, event } => {
                self.apply_event(event, component, at)?;
                self.upstreams.annotate(event, reason, vulnerability);
            }
            Event::Incident(incident) => self.apply_incident(incident, at),
            Event::OfComponent { component, event } => {
                self.apply_event(event, Some(component.clone()), at)?
            }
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

    fn apply_mapping(&mut self, event: &MappingEvent, at: Timestamp) -> Result<(), Fault> {
        self.is_past_format_1 = true;
        match event {
            MappingEvent::RuleAdded { id, kind, pattern, service, priority, scope } => {
                let mut rule = Rule::new(RuleId(*id), kind.parse()?, pattern, service.clone(), *priority)?;
                rule.scope.clone_from(scope);
                self.add_rule(rule, at);
            }
            MappingEvent::RulesUndone { ids } => ids.iter().try_for_each(|id| self.undo_rule(RuleId(*id)))?,
            MappingEvent::NamespacesMapped { target, patterns } => {
                let entry = |(pattern, environment): &(String, Option<u32>)| {
                    Ok((pattern.clone(), environment.map(|id| self.known_environment(id)).transpose()?))
                };
                let (index, map) =
                    (self.target_index(*target)?, patterns.iter().map(entry).collect::<Result<_, Fault>>()?);
                self.targets[index].namespace_environments.set(self.config.begin_epoch(at), Some(map));
                self.remap(at, |target, _| target == index);
            }
            MappingEvent::EnvironmentRenamed { id, name } => {
                let (id, epoch) = (self.known_environment(*id)?, self.config.epoch() + 1);
                let environment = self.config.environments.entry(id).or_default();
                environment.former_names.push((epoch, environment.name.clone()));
                self.name_environment(id, Some(name), at);
            }
            MappingEvent::ServiceRenamed { service, name } => {
                self.rename_service(self.known_service(service)?, name, at)
            }
            MappingEvent::ServiceMerged { service, into } => {
                self.merge_services(self.known_service(service)?, self.known_service(into)?, at);
            }
            MappingEvent::ApplicationOwnerSet { app, owner } => {
                match owner {
                    Some(owner) => self.app_owners.insert(comparable(app), owner.clone()),
                    None => self.app_owners.remove(&comparable(app)),
                };
                self.reshape();
            }
        }
        Ok(())
    }

    /// Notes that the event being folded may change every line of the matrix.
    pub(super) fn reshape(&mut self) {
        self.reshaped = self.link.position + 1;
        self.shortened_app_names = Default::default();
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
        self.reshape();
    }

    fn name_environment(&mut self, id: EnvironmentId, name: Option<&str>, at: Timestamp) {
        let epoch = self.config.begin_epoch(at);
        let environment = self.config.environments.entry(id).or_default();
        environment.names.set(epoch, name.map(str::to_owned));
        if let Some(name) = name {
            name.clone_into(&mut environment.name);
        }
        self.remap(at, |_, subject| {
            subject
                .label(label::ENVIRONMENT)
                .or(subject.first_namespace_label(&[label::ENVIRONMENT]))
                .is_some()
        });
        self.reshape();
    }

    fn set_target(&mut self, id: Uuid, definition: &TargetDefinition, at: Timestamp) -> Result<(), Fault> {
        let environment = self.known_environment(definition.environment)?;
        let platform = definition.platform.parse()?;
        let entry = self.targets.entry(id);
        let index = entry.index();
        let target = entry.or_insert_with(|| Target {
            name: String::new(),
            platform,
            platforms: Default::default(),
            environment: Default::default(),
            namespace_environments: Default::default(),
            agent: None,
            poll_interval_seconds: 0,
            defined_by: 0,
            deleted_at: None,
            first_epoch: None,
            has_baseline: false,
            silent: false,
            began_at: None,
            observed_at: None,
            gaps: Vec::new(),
            workloads: Default::default(),
            present: Default::default(),
            missed: Default::default(),
            departed: Default::default(),
            unstarted: Default::default(),
        });
        target.name.clone_from(&definition.name);
        target.agent = definition.agent;
        target.defined_by = self.link.position + 1;
        target.poll_interval_seconds = definition.poll_interval_seconds;
        if target.environment.latest() != Some(&environment) {
            target.environment.set(self.config.begin_epoch(at), Some(environment));
            if !target.workloads.is_empty() {
                self.remap(at, |target, _| target == index);
            }
        }
        self.reshape();
        Ok(())
    }

    fn delete_target(&mut self, index: TargetIndex, at: Timestamp) {
        self.targets[index].deleted_at = Some(at);
        self.remember(at, 0, HistoryKind::TargetRemoved { target: index });
        self.confirm_departures(index);
        for id in self.targets[index].present.values().copied().collect::<Vec<_>>() {
            self.note_change_to(id, at);
        }
    }

    fn add_rule(&mut self, rule: Rule, at: Timestamp) {
        let service = rule.service.as_deref().map(|name| {
            let is_new = self.service_id(name).is_none_or(|id| self.service(id).deleted);
            let id = self.ensure_service(name);
            if is_new {
                self.touch(id).created_by = Some(rule.id);
            }
            id
        });
        let added = self.config.begin_epoch(at);
        self.config.rules.add(TimedRule { rule: rule.clone(), service, added, deleted: None });
        self.remap_for_rule(&rule, at);
    }

    fn delete_rule(&mut self, id: RuleId, at: Timestamp) -> Result<(), Fault> {
        let epoch = self.config.begin_epoch(at);
        let timed = self.rule(id)?;
        timed.deleted = Some(epoch);
        let rule = timed.rule.clone();
        self.remap_for_rule(&rule, at);
        Ok(())
    }

    fn undo_rule(&mut self, id: RuleId) -> Result<(), Fault> {
        let timed = self.rule(id)?;
        timed.deleted = Some(timed.added);
        let (rule, added) = (timed.rule.clone(), timed.added);
        self.remap_without_rule(&rule, added);
        Ok(())
    }

    fn rule(&mut self, id: RuleId) -> Result<&mut TimedRule, Fault> {
        self.config.rules.get_mut(id).ok_or_else(|| Fault::unknown("rule", id.0))
    }

    fn close_drift(&mut self, id: DriftId, running: Option<String>, at: Timestamp) -> Result<(), Fault> {
        let service = self.drift(id)?.service;
        let cause = self.service(service).last_cause;
        let drift = self.drift(id)?;
        let runs_the_same = drift.announced.as_ref().map(|(announced, _)| announced) == running.as_ref();
        drift.resolution = Some(match (cause, drift.kind) {
            (Some(Resolution::Remapped), _) if running.is_none() => Resolution::Remapped,
            _ if running.is_none() => Resolution::Removed,
            (Some(Resolution::Removed), _) => Resolution::Removed,
            (_, DriftKind::Rollout) => Resolution::Recovered,
            (Some(Resolution::Policy), _) => Resolution::Policy,
            (_, DriftKind::Upstream | DriftKind::Eol) | (Some(Resolution::Upgraded), DriftKind::Env)
                if runs_the_same =>
            {
                Resolution::Withdrawn
            }
            _ => cause.unwrap_or(Resolution::Upgraded),
        });
        (drift.closed_with, drift.closed_at) = (running, Some(at));
        let (service, announced) = (drift.service, drift.announced.is_some());
        self.touch(service).open_drifts.retain(|open| *open != id);
        if announced {
            self.remember(at, 0, HistoryKind::DriftResolved { drift: id });
        }
        Ok(())
    }

    pub(super) fn target_index(&self, id: Uuid) -> Result<TargetIndex, Fault> {
        self.targets.get_index_of(&id).ok_or_else(|| Fault::unknown("target", id))
    }

    pub(super) fn known_environment(&self, id: u32) -> Result<EnvironmentId, Fault> {
        Some(EnvironmentId(id))
            .filter(|id| self.config.environments.contains_key(id))
            .ok_or_else(|| Fault::unknown("environment", id))
    }

    fn agent(&mut self, id: Uuid) -> Result<(usize, &mut Agent), Fault> {
        let (index, _, agent) = self.agents.get_full_mut(&id).ok_or_else(|| Fault::unknown("agent", id))?;
        Ok((index, agent))
    }

    fn drift(&mut self, id: DriftId) -> Result<&mut DriftRecord, Fault> {
        self.drifts.get_mut(&id).ok_or_else(|| Fault::unknown("drift", id.0))
    }
}
