//! Puts people's events into words. It hears them oldest first, and so knows each thing's name at the time.

use std::collections::HashMap;
use std::mem::replace;

use goliash_core::log::charts::ChartEvent;
use goliash_core::log::event::{Event, TargetDefinition};
use goliash_core::log::mapping::{MappingEvent, RuleScope};
use goliash_core::log::published::{Terms, UpstreamEvent};
use goliash_core::log::scans::ScanEvent;
use goliash_core::privacy::Redactor;
use goliash_core::views::rules::scope_in_words;
use goliash_shared::api::line_title;
use goliash_shared::names::comparable;
use goliash_shared::time::Span;
use uuid::Uuid;

use super::facts::{Facts, add_settings, differences, facts, from_to, listed, optional};
use super::service_settings::{ServiceSettings, delay_facts, policy_facts, with_defaults};
use super::told::Told;

#[derive(Default)]
pub struct Narrator {
    environments: HashMap<u32, (String, i32)>,
    agents: HashMap<Uuid, String>,
    targets: HashMap<Uuid, TargetDefinition>,
    /// The subject and the detail that each was first told with.
    rules: HashMap<u32, (String, String)>,
    acknowledgements: HashMap<u32, (String, String)>,
    put_offs: HashMap<u32, (String, String)>,
    services: ServiceSettings,
    app_label: Option<String>,
    app_owners: HashMap<String, String>,
    chart_repositories: HashMap<String, Option<String>>,
    deadlines: Facts,
    redactor: Redactor,
}

impl Narrator {
    /// None for what is an observation rather than someone's change.
    pub fn tell(&mut self, body: &[u8]) -> Option<Told> {
        let Ok((event, [])) = postcard::take_from_bytes(body) else {
            return told("made", "a change that this version of Goliash cannot read", "");
        };
        let event = self.redactor.redact_for_reading(&event);
        self.tell_event(event, None)
    }

    /// `component` is the program that the event is limited to.
    fn tell_event(&mut self, event: Event, component: Option<&str>) -> Option<Told> {
        match event {
            Event::OfComponent { component, event } => self.tell_event(*event, Some(&component)),
            Event::Annotated { reason, vulnerability, event } => {
                let told = self.tell_event(*event, component)?;
                let more =
                    listed(facts([("vulnerability", optional(vulnerability)), ("reason", optional(reason))]));
                Some(Told {
                    detail: Some(told.detail.into_iter().chain([more]).collect::<Vec<_>>().join(", ")),
                    ..told
                })
            }
            Event::Scan(event) => self.tell_scan(event),
            Event::Mapping(event) => self.tell_mapping(event),
            Event::Incident(incident) => Some(super::incidents::tell(incident)),
            Event::EnvironmentSet { id, name, position } => {
                let of = |name: &str, position: i32| {
                    facts([("name", name.to_owned()), ("position", position.to_string())])
                };
                match self.environments.insert(id, (name.clone(), position)) {
                    None => told("created the environment", name, format!("position {position}")),
                    Some((old_name, old_position)) => {
                        let detail = differences(of(&old_name, old_position), of(&name, position));
                        told("changed the environment", name, detail)
                    }
                }
            }
            Event::EnvironmentDeleted { id } => {
                let position = self.environments.get(&id).map(|(_, position)| format!("position {position}"));
                told("deleted the environment", self.environment(id), optional(position))
            }
            Event::AgentCreated { id, name } => {
                self.agents.insert(id, name.clone());
                told("created the agent", name, "")
            }
            Event::AgentDeleted { id } => told("deleted the agent", self.agent(id), ""),
            Event::TargetSet { id, definition } => {
                let (name, facts) = (definition.name.clone(), self.target_facts(&definition));
                match self.targets.insert(id, definition) {
                    None => told("created the target", name, listed(facts.into_iter().skip(1))),
                    Some(old) => {
                        // The log holds only masks of secrets, so it cannot tell whether one changed.
                        let detail = differences(self.target_facts(&old), facts);
                        told(
                            "changed the target",
                            name,
                            if detail.is_empty() { "secret settings, or nothing" } else { &detail },
                        )
                    }
                }
            }
            Event::TargetDeleted { id } => {
                let target = self.targets.remove(&id);
                let had = target.iter().flat_map(|target| self.target_facts(target).into_iter().skip(1));
                let detail = listed(had);
                told("deleted the target", target.map_or(id.to_string(), |target| target.name), detail)
            }
            Event::RuleAdded { id, kind, pattern, service, priority } => {
                self.tell_mapping(MappingEvent::RuleAdded {
                    id,
                    kind,
                    pattern,
                    service,
                    priority,
                    scope: RuleScope::default(),
                })
            }
            Event::RuleDeleted { id } => {
                let (pattern, detail) = self.rules.remove(&id).unwrap_or((id.to_string(), String::new()));
                told("deleted the mapping rule", pattern, detail)
            }
            Event::AppLabelSet { key } => {
                let detail = from_to(replace(&mut self.app_label, key.clone()).as_ref(), key.as_ref());
                match key {
                    Some(key) => told("set the application label to", key, detail),
                    None => told("cleared", "the application label", detail),
                }
            }
            Event::ServiceOwnerSet { service, owner } => {
                let old = replace(&mut self.services.of(&service, component).owner, owner.clone());
                let (title, detail) =
                    (line_title(&service, component, None), from_to(old.as_ref(), owner.as_ref()));
                match (old, owner) {
                    (_, Some(_)) => told("set the owner of", title, detail),
                    (Some(_), None) => told("cleared the owner of", title, detail),
                    // A service that nothing runs yet is brought in by this event too.
                    (None, None) => told("added the service", title, ""),
                }
            }
            Event::ServiceDriftDelaysSet { service, delays } => {
                let new = delay_facts(delays);
                let old = replace(&mut self.services.of(&service, None).delays, new.clone());
                told("set the drift delays of", service, differences(old, new))
            }
            Event::ServiceDeleted { service } => {
                told("deleted the service", &service, self.services.remove(&service))
            }
            Event::Upstream(event) => self.tell_upstream(event, component),
            Event::Chart(ChartEvent::RepositorySet { chart, repository }) => {
                let old = self.chart_repositories.insert(chart.clone(), repository.clone()).flatten();
                let action = if repository.is_some() {
                    "set the repository of the chart"
                } else {
                    "cleared the repository of the chart"
                };
                told(action, chart, from_to(old.as_ref(), repository.as_ref()))
            }
            Event::SnapshotChanged { .. }
            | Event::Chart(ChartEvent::SourcesChanged { .. } | ChartEvent::VersionsChanged { .. })
            | Event::ReportingGap { .. }
            | Event::PlatformChanged { .. }
            | Event::DriftOpened { .. }
            | Event::DriftAnnounced { .. }
            | Event::DriftClosed { .. }
            | Event::AgentFellSilent { .. }
            | Event::AgentReturned { .. }
            | Event::TargetFellSilent { .. }
            | Event::TargetReturned { .. } => None,
        }
    }

    fn tell_mapping(&mut self, event: MappingEvent) -> Option<Told> {
        match event {
            MappingEvent::RuleAdded { id, kind, pattern, service, priority, scope } => {
                let terms =
                    [("match", kind), ("service", optional(service)), ("priority", priority.to_string())];
                let detail = [listed(facts(terms))]
                    .into_iter()
                    .chain(scope_in_words(&scope))
                    .collect::<Vec<_>>()
                    .join(", ");
                self.rules.insert(id, (pattern.clone(), detail.clone()));
                told("created the mapping rule", pattern, detail)
            }
            MappingEvent::RulesUndone { ids } => {
                match ids.iter().filter_map(|id| self.rules.remove(id)).collect::<Vec<_>>() {
                    mut rules if rules.len() == 1 => rules
                        .pop()
                        .and_then(|(pattern, detail)| told("undid the mapping rule", pattern, detail)),
                    rules => {
                        let patterns: Vec<String> = rules
                            .into_iter()
                            .map(|(pattern, detail)| format!("{pattern} ({detail})"))
                            .collect();
                        told("undid", format!("{} mapping rules", patterns.len()), patterns.join(", "))
                    }
                }
            }
            // The target's settings hold the map too, and their change has been told.
            MappingEvent::NamespacesMapped { .. } => None,
            MappingEvent::EnvironmentRenamed { id, name } => {
                let position = self.environments.get(&id).map_or(0, |(_, position)| *position);
                self.tell_event(Event::EnvironmentSet { id, name, position }, None)
            }
            MappingEvent::ServiceRenamed { service, name } => {
                self.services.pass_on(&service, &name);
                told("renamed the service", &service, from_to(Some(&service), Some(&name)))
            }
            MappingEvent::ServiceMerged { service, into } => {
                self.services.pass_on(&service, &into);
                told("merged the service", service, format!("into {into}"))
            }
            MappingEvent::ApplicationOwnerSet { app, owner: Some(owner) } => {
                let old = self.app_owners.insert(comparable(&app), owner.clone());
                told("set the owner of the application", app, from_to(old.as_ref(), Some(&owner)))
            }
            MappingEvent::ApplicationOwnerSet { app, owner: None } => {
                let old = self.app_owners.remove(&comparable(&app));
                told("cleared the owner of the application", app, from_to(old.as_ref(), None))
            }
        }
    }

    fn tell_upstream(&mut self, event: UpstreamEvent, component: Option<&str>) -> Option<Told> {
        match event {
            UpstreamEvent::PolicySet { service, policy } => {
                let new = policy_facts(policy);
                let old = replace(&mut self.services.of(&service, component).policy, new.clone());
                let detail = differences(with_defaults(old, component), with_defaults(new, component));
                told("changed the version policy of", line_title(&service, component, None), detail)
            }
            UpstreamEvent::Acknowledged { id, service, terms } => {
                let Terms { kind, app, environment, until_version, until } = terms;
                let detail = listed(facts([
                    ("kind", kind),
                    ("program", optional(component)),
                    ("application", optional(app)),
                    ("environment", optional(environment.map(|id| self.environment(id)))),
                    ("until version", optional(until_version)),
                    ("until", optional(until)),
                ]));
                self.acknowledgements.insert(id, (service.clone(), detail.clone()));
                told("made an acknowledgement for", service, detail)
            }
            UpstreamEvent::AcknowledgementWithdrawn { id } => {
                let (service, detail) =
                    self.acknowledgements.remove(&id).unwrap_or((id.to_string(), String::new()));
                told("withdrew an acknowledgement for", service, detail)
            }
            UpstreamEvent::PutOff { id, terms } => {
                let detail = listed(facts([
                    ("until version", optional(terms.until_version)),
                    ("until", optional(terms.until)),
                ]));
                self.put_offs.insert(id, (terms.title.clone(), detail.clone()));
                told("put off the update of", terms.title, detail)
            }
            UpstreamEvent::PutOffWithdrawn { id } => {
                let (title, detail) = self.put_offs.remove(&id).unwrap_or((id.to_string(), String::new()));
                told("withdrew the put-off of", title, detail)
            }
            UpstreamEvent::TagsChanged { .. }
            | UpstreamEvent::ImageIdentified { .. }
            | UpstreamEvent::ImageOutdated { .. }
            | UpstreamEvent::ImageOriginRead { .. }
            | UpstreamEvent::TagsOrdered { .. }
            | UpstreamEvent::TagDigestsSet { .. }
            | UpstreamEvent::TagDated { .. }
            | UpstreamEvent::ReleaseAppeared { .. }
            | UpstreamEvent::ProductMatched { .. }
            | UpstreamEvent::CycleDetailsChanged { .. }
            | UpstreamEvent::CyclesChanged { .. } => None,
        }
    }

    fn tell_scan(&mut self, event: ScanEvent) -> Option<Told> {
        match event {
            ScanEvent::Scanned { digest, source, report_hash: Some(hash), .. } => told(
                "imported a scan of",
                digest.to_string(),
                listed(facts([("source", source), ("SHA-256", hash)])),
            ),
            ScanEvent::DeadlinesSet { deadlines } => {
                let new: Facts = deadlines
                    .into_iter()
                    .map(|(kind, seconds)| (kind, Span::seconds(seconds).to_string()))
                    .collect();
                told("changed", "the deadlines", differences(replace(&mut self.deadlines, new.clone()), new))
            }
            ScanEvent::ReportMade { from, to, manifest_hash } => {
                let terms = [("from", from.to_string()), ("to", to.to_string()), ("manifest", manifest_hash)];
                told("made", "an audit report", listed(facts(terms)))
            }
            ScanEvent::Scanned { .. }
            | ScanEvent::Linked { .. }
            | ScanEvent::Described { .. }
            | ScanEvent::CatalogueChanged { .. }
            | ScanEvent::Announced { .. } => None,
        }
    }

    fn environment(&self, id: u32) -> String {
        self.environments.get(&id).map_or(id.to_string(), |(name, _)| name.clone())
    }

    fn agent(&self, id: Uuid) -> String {
        self.agents.get(&id).map_or(id.to_string(), Clone::clone)
    }

    fn target_facts(&self, target: &TargetDefinition) -> Facts {
        let mut facts = facts([
            ("name", target.name.clone()),
            ("platform", target.platform.clone()),
            ("environment", self.environment(target.environment)),
            ("agent", optional(target.agent.map(|id| self.agent(id)))),
            ("poll interval", Span::seconds(target.poll_interval_seconds.into()).to_string()),
        ]);
        add_settings(&mut facts, "", &serde_json::from_str(&target.settings).unwrap_or_default());
        facts
    }
}

fn told(action: &str, subject: impl Into<String>, detail: impl Into<String>) -> Option<Told> {
    let detail = Some(detail.into()).filter(|detail| !detail.is_empty());
    Some(Told { action: action.to_owned(), subject: subject.into(), detail })
}
