//! Checks that events will fold, before they are committed. One that does not would stop every process for good.
//!
//! Trying the fold itself would need a second estate, so this repeats its conditions. A test holds the two together.

use std::collections::BTreeMap;

use goliash_shared::api::{AcknowledgementKind, DeadlineKind, DriftKind};
use goliash_shared::scan::{ScanDoubt, ScanSeverity};
use goliash_shared::settings::Platform;
use uuid::Uuid;

use super::fold::Fault;
use super::{DriftId, EnvironmentId, Estate, PRESENT, Policy};
use crate::log::charts::ChartEvent;
use crate::log::event::{ContainerChange, Event, WorkloadChange};
use crate::log::mapping::MappingEvent;
use crate::log::published::UpstreamEvent;
use crate::log::scans::ScanEvent;
use crate::log::{LogError, Record};
use crate::mapping::{Rule, RuleId};

/// Something that an event can refer to.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Subject<'a> {
    Environment(u32),
    Agent(Uuid),
    Target(Uuid),
    Rule(u32),
    /// In lower case.
    Service(String),
    Drift(u32),
    Acknowledgement(u32),
    PutOff(u32),
    Departure(Uuid, &'a str),
}

/// The estate, and what the events so far would change in it.
struct Preflight<'a> {
    estate: &'a Estate,
    exists: BTreeMap<Subject<'a>, bool>,
    /// How many containers each workload has. None once it is removed.
    containers: BTreeMap<(Uuid, &'a str), Option<usize>>,
}

impl Estate {
    /// Fails unless the records can be applied in turn.
    pub fn preflight<'a>(&'a self, records: impl IntoIterator<Item = &'a Record>) -> Result<(), LogError> {
        let mut preflight = Preflight { estate: self, exists: BTreeMap::new(), containers: BTreeMap::new() };
        records
            .into_iter()
            .try_for_each(|record| preflight.event(&record.event).map_err(|fault| fault.at(record)))
    }
}

fn service<'a>(name: &str) -> Subject<'a> {
    Subject::Service(name.trim().to_lowercase())
}

impl<'a> Preflight<'a> {
    fn event(&mut self, event: &'a Event) -> Result<(), Fault> {
        match event {
            Event::SnapshotChanged { target, changes, .. } => {
                self.need(&Subject::Target(*target))?;
                changes.iter().try_for_each(|change| self.change(*target, change))?;
            }
            Event::ReportingGap { target: id, .. }
            | Event::PlatformChanged { target: id, .. }
            | Event::Chart(ChartEvent::SourcesChanged { target: id, .. })
            | Event::TargetDeleted { id }
            | Event::TargetFellSilent { id }
            | Event::TargetReturned { id } => self.need(&Subject::Target(*id))?,
            Event::EnvironmentSet { id, .. } => self.add(Subject::Environment(*id)),
            Event::EnvironmentDeleted { id } => self.need(&Subject::Environment(*id))?,
            Event::AgentCreated { id, .. } => self.add(Subject::Agent(*id)),
            Event::AgentDeleted { id } | Event::AgentFellSilent { id } | Event::AgentReturned { id } => {
                self.need(&Subject::Agent(*id))?
            }
            Event::TargetSet { id, definition } => {
                self.need(&Subject::Environment(definition.environment))?;
                definition.platform.parse::<Platform>()?;
                self.add(Subject::Target(*id));
            }
            Event::RuleAdded { id, kind, pattern, service, .. }
            | Event::Mapping(MappingEvent::RuleAdded { id, kind, pattern, service, .. }) => {
                Rule::new(RuleId(*id), kind.parse()?, pattern, service.clone(), 0)?;
                self.add(Subject::Rule(*id));
                service.iter().for_each(|name| self.add(self::service(name)));
            }
            Event::RuleDeleted { id } => self.need(&Subject::Rule(*id))?,
            Event::ServiceOwnerSet { service: name, .. } => self.add(service(name)),
            Event::ServiceDriftDelaysSet { service: name, delays } => {
                delays.iter().try_for_each(|(kind, _)| kind.parse::<DriftKind>().map(drop))?;
                self.add(service(name));
            }
            Event::ServiceDeleted { service: name } => {
                self.need(&service(name))?;
                let (id, all) = (self.estate.service_id(name), &self.estate.upstreams.acknowledgements);
                let own = all.iter().filter(|(_, one)| Some(one.service) == id);
                self.exists.extend(own.map(|(id, _)| (Subject::Acknowledgement(*id), false)));
            }
            Event::DriftOpened { id, service: name, environment, kind, .. } => {
                self.need(&service(name))?;
                self.need(&Subject::Environment(*environment))?;
                kind.parse::<DriftKind>()?;
                self.add(Subject::Drift(*id));
            }
            Event::DriftAnnounced { id, .. } | Event::DriftClosed { id, .. } => {
                self.need(&Subject::Drift(*id))?
            }
            Event::Upstream(event) => self.upstream(event)?,
            Event::Mapping(MappingEvent::RulesUndone { ids }) => {
                ids.iter().try_for_each(|id| self.need(&Subject::Rule(*id)))?
            }
            Event::Mapping(MappingEvent::NamespacesMapped { target, patterns }) => {
                self.need(&Subject::Target(*target))?;
                patterns
                    .iter()
                    .filter_map(|(_, id)| *id)
                    .try_for_each(|id| self.need(&Subject::Environment(id)))?;
            }
            Event::Mapping(MappingEvent::EnvironmentRenamed { id, .. }) => {
                self.need(&Subject::Environment(*id))?
            }
            Event::Mapping(MappingEvent::ServiceRenamed { service: from, name }) => {
                self.take(service(from))?;
                self.add(service(name));
            }
            Event::Mapping(MappingEvent::ServiceMerged { service: from, into }) => {
                self.need(&service(into))?;
                self.take(service(from))?;
            }
            Event::Scan(event) => self.scan(event)?,
            Event::OfComponent { event, .. } | Event::Annotated { event, .. } => self.event(event)?,
            Event::AppLabelSet { .. }
            | Event::Mapping(MappingEvent::ApplicationOwnerSet { .. })
            | Event::Chart(_)
            | Event::Incident(_) => {}
        }
        Ok(())
    }

    fn upstream(&mut self, event: &UpstreamEvent) -> Result<(), Fault> {
        match event {
            UpstreamEvent::ReleaseAppeared { service: name, .. } => self.need(&service(name))?,
            UpstreamEvent::PolicySet { service: name, policy } => {
                Policy::try_from(policy.clone())?;
                self.add(service(name));
            }
            UpstreamEvent::Acknowledged { id, service: name, terms } => {
                terms.environment.into_iter().try_for_each(|id| self.need(&Subject::Environment(id)))?;
                terms.kind.parse::<AcknowledgementKind>()?;
                self.need(&service(name))?;
                self.add(Subject::Acknowledgement(*id));
            }
            UpstreamEvent::AcknowledgementWithdrawn { id } => self.take(Subject::Acknowledgement(*id))?,
            UpstreamEvent::PutOff { id, .. } => self.add(Subject::PutOff(*id)),
            UpstreamEvent::PutOffWithdrawn { id } => self.take(Subject::PutOff(*id))?,
            UpstreamEvent::TagsChanged { .. }
            | UpstreamEvent::ImageIdentified { .. }
            | UpstreamEvent::ProductMatched { .. }
            | UpstreamEvent::CyclesChanged { .. }
            | UpstreamEvent::CycleDetailsChanged { .. }
            | UpstreamEvent::ImageOutdated { .. }
            | UpstreamEvent::ImageOriginRead { .. }
            | UpstreamEvent::TagsOrdered { .. }
            | UpstreamEvent::TagDigestsSet { .. }
            | UpstreamEvent::TagDated { .. } => {}
        }
        Ok(())
    }

    fn scan(&self, event: &ScanEvent) -> Result<(), Fault> {
        match event {
            ScanEvent::Scanned { doubt, added, removed, .. } => {
                doubt.as_deref().map(str::parse::<ScanDoubt>).transpose()?;
                let mut findings = added.iter().chain(removed).flat_map(|package| &package.findings);
                findings.try_for_each(|one| one.severity.parse::<ScanSeverity>().map(drop))?;
            }
            ScanEvent::Announced { severity, places, .. } => {
                severity.parse::<ScanSeverity>()?;
                for (environment, name) in places {
                    self.need(&Subject::Environment(*environment))?;
                    name.iter().try_for_each(|name| self.need(&service(name)))?;
                }
            }
            ScanEvent::DeadlinesSet { deadlines } => {
                deadlines.iter().try_for_each(|(kind, _)| kind.parse::<DeadlineKind>().map(drop))?;
            }
            ScanEvent::Linked { .. }
            | ScanEvent::Described { .. }
            | ScanEvent::CatalogueChanged { .. }
            | ScanEvent::ReportMade { .. } => {}
        }
        Ok(())
    }

    fn change(&mut self, target: Uuid, change: &'a WorkloadChange) -> Result<(), Fault> {
        let (id, count) = match change {
            WorkloadChange::Put(workload) | WorkloadChange::Described { workload, .. } => {
                (&workload.id, Some(workload.containers.len()))
            }
            WorkloadChange::Revised { id, containers, .. } => {
                let before = self.containers_of(target, id)?;
                for container in containers {
                    if let ContainerChange::Kept { index, .. } = container
                        && *index as usize >= before
                    {
                        return Err(Fault::unknown("container", index));
                    }
                }
                (id, Some(containers.len()))
            }
            WorkloadChange::Removed { id } | WorkloadChange::Departed { id } => {
                (id, self.containers_of(target, id).map(|_| None)?)
            }
            WorkloadChange::Missed { id, .. } => return self.containers_of(target, id).map(drop),
            WorkloadChange::WithStatus(_) => return Ok(()),
            WorkloadChange::Gone { id } => return self.take(Subject::Departure(target, id)),
        };
        if count.is_some() {
            self.exists.insert(Subject::Departure(target, id), false);
        }
        self.containers.insert((target, id), count);
        Ok(())
    }

    fn containers_of(&self, target: Uuid, key: &'a str) -> Result<usize, Fault> {
        let folded = || {
            let id = self.estate.targets.get(&target)?.present.get(key)?;
            Some(self.estate.workload(*id).revision_at(PRESENT)?.0.runs.len())
        };
        let count = self.containers.get(&(target, key)).copied().unwrap_or_else(folded);
        count.ok_or_else(|| Fault::unknown("workload", key))
    }

    fn add(&mut self, subject: Subject<'a>) {
        self.exists.insert(subject, true);
    }

    fn take(&mut self, subject: Subject<'a>) -> Result<(), Fault> {
        self.need(&subject)?;
        self.exists.insert(subject, false);
        Ok(())
    }

    fn need(&self, subject: &Subject<'a>) -> Result<(), Fault> {
        let estate = self.estate;
        let is_folded = || match subject {
            Subject::Environment(id) => estate.config.environments.contains_key(&EnvironmentId(*id)),
            Subject::Agent(id) => estate.agents.contains_key(id),
            Subject::Target(id) => estate.targets.contains_key(id),
            Subject::Rule(id) => estate.config.rules.get(RuleId(*id)).is_some(),
            Subject::Service(name) => estate.service_id(name).is_some(),
            Subject::Drift(id) => estate.drifts.contains_key(&DriftId(*id)),
            Subject::Acknowledgement(id) => estate.upstreams.acknowledgements.contains_key(id),
            Subject::PutOff(id) => estate.upstreams.put_offs.contains_key(id),
            Subject::Departure(target, key) => {
                estate.targets.get(target).is_some_and(|target| target.departed.contains_key(*key))
            }
        };
        match self.exists.get(subject).copied().unwrap_or_else(is_folded) {
            true => Ok(()),
            false => Err(Fault::unknown("subject", format_args!("{subject:?}"))),
        }
    }
}
