//! Puts people's events into words. It hears them oldest first, and so knows each thing's name at the time.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use goliash_core::log::event::{Event, TargetDefinition};
use goliash_core::log::mapping::{MappingEvent, RuleScope};
use goliash_core::log::published::{PolicyDefinition, Terms, UpstreamEvent};
use goliash_core::views::rules::scope_in_words;
use goliash_shared::api::line_title;
use goliash_shared::time::Span;
use indexmap::IndexMap;
use serde_json::Value;
use uuid::Uuid;

pub struct Told {
    pub action: String,
    pub subject: String,
    pub detail: Option<String>,
}

#[derive(Default)]
pub struct Narrator {
    environments: HashMap<u32, (String, i32)>,
    agents: HashMap<Uuid, String>,
    targets: HashMap<Uuid, TargetDefinition>,
    /// The subject and the detail that each was first told with.
    rules: HashMap<u32, (String, String)>,
    acknowledgements: HashMap<u32, (String, String)>,
    /// By the service's lower-case name.
    policies: HashMap<String, PolicyDefinition>,
    owned: HashSet<String>,
}

/// The values that a thing has, by name.
type Facts = IndexMap<String, String>;

impl Narrator {
    /// None for what is an observation rather than someone's change.
    pub fn tell(&mut self, body: &[u8]) -> Option<Told> {
        let Ok((event, [])) = postcard::take_from_bytes(body) else {
            return told("made", "a change that this version of Goliash cannot read", "");
        };
        self.tell_event(event, None)
    }

    /// `component` is the program that the event is limited to.
    fn tell_event(&mut self, event: Event, component: Option<&str>) -> Option<Told> {
        match event {
            Event::OfComponent { component, event } => self.tell_event(*event, Some(&component)),
            Event::Mapping(event) => self.tell_mapping(event),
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
            Event::EnvironmentDeleted { id } => told("deleted the environment", self.environment(id), ""),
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
                let name = self.targets.remove(&id).map_or(id.to_string(), |target| target.name);
                told("deleted the target", name, "")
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
            Event::AppLabelSet { key: Some(key) } => told("set the application label to", key, ""),
            Event::AppLabelSet { key: None } => told("cleared", "the application label", ""),
            Event::ServiceOwnerSet { service, owner: Some(owner) } => {
                let service = line_title(&service, component, None);
                self.owned.insert(service.to_lowercase());
                told("set the owner of", service, format!("to {owner}"))
            }
            Event::ServiceOwnerSet { service, owner: None } => {
                let service = line_title(&service, component, None);
                // A service that nothing runs yet is brought in by this event too.
                let had_one = self.owned.remove(&service.to_lowercase());
                told(if had_one { "cleared the owner of" } else { "added the service" }, service, "")
            }
            Event::ServiceDriftDelaysSet { service, delays } => {
                let delays: Vec<String> = delays
                    .iter()
                    .map(|(kind, seconds)| format!("{kind} {}", Span::seconds(*seconds)))
                    .collect();
                let detail = if delays.is_empty() { "to the defaults".to_owned() } else { delays.join(", ") };
                told("set the drift delays of", service, detail)
            }
            Event::ServiceDeleted { service } => {
                self.owned.remove(&service.to_lowercase());
                self.policies.remove(&service.to_lowercase());
                told("deleted the service", service, "")
            }
            Event::Upstream(event) => self.tell_upstream(event, component),
            Event::SnapshotChanged { .. }
            | Event::ReportingGap { .. }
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
                        let patterns: Vec<String> = rules.into_iter().map(|(pattern, _)| pattern).collect();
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
                self.pass_on(&service, &name);
                told("renamed the service", service, format!("to {name}"))
            }
            MappingEvent::ServiceMerged { service, into } => {
                self.pass_on(&service, &into);
                told("merged the service", service, format!("into {into}"))
            }
            MappingEvent::ApplicationOwnerSet { app, owner: Some(owner) } => {
                told("set the owner of the application", app, format!("to {owner}"))
            }
            MappingEvent::ApplicationOwnerSet { app, owner: None } => {
                told("cleared the owner of the application", app, "")
            }
        }
    }

    /// What is remembered of a service follows it to its new name.
    fn pass_on(&mut self, service: &str, heir: &str) {
        if let Some(policy) = self.policies.remove(&service.to_lowercase()) {
            self.policies.entry(heir.to_lowercase()).or_insert(policy);
        }
        if self.owned.remove(&service.to_lowercase()) {
            self.owned.insert(heir.to_lowercase());
        }
    }

    fn tell_upstream(&mut self, event: UpstreamEvent, component: Option<&str>) -> Option<Told> {
        match event {
            UpstreamEvent::PolicySet { service, policy } => {
                let service = line_title(&service, component, None);
                let old = self.policies.insert(service.to_lowercase(), policy.clone()).unwrap_or_default();
                told(
                    "changed the version policy of",
                    service,
                    differences(policy_facts(old), policy_facts(policy)),
                )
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
            UpstreamEvent::TagsChanged { .. }
            | UpstreamEvent::ImageIdentified { .. }
            | UpstreamEvent::ImageOutdated { .. }
            | UpstreamEvent::TagDigestsSet { .. }
            | UpstreamEvent::TagDated { .. }
            | UpstreamEvent::ReleaseAppeared { .. }
            | UpstreamEvent::ProductMatched { .. }
            | UpstreamEvent::CyclesChanged { .. } => None,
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

fn policy_facts(policy: PolicyDefinition) -> Facts {
    facts([
        ("upstream", optional(policy.repository)),
        ("track", optional(policy.track)),
        ("pinned major", optional(policy.pin_major)),
        ("tag filter", optional(policy.tag_filter)),
        ("pre-releases", policy.prerelease.to_string()),
        ("end-of-life product", optional(policy.eol)),
        ("GitHub repository", optional(policy.github)),
        ("changelog", optional(policy.changelog)),
    ])
}

fn told(action: &str, subject: impl Into<String>, detail: impl Into<String>) -> Option<Told> {
    let detail = Some(detail.into()).filter(|detail| !detail.is_empty());
    Some(Told { action: action.to_owned(), subject: subject.into(), detail })
}

fn optional(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn facts<const N: usize>(pairs: [(&str, String); N]) -> Facts {
    let known = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    known.map(|(name, value)| (name.to_owned(), value)).collect()
}

/// Adds what is set in a target's settings, each under its path, as in `ecs.region`.
fn add_settings(facts: &mut Facts, path: &str, value: &Value) {
    match value {
        Value::Object(fields) => {
            for (key, value) in fields {
                add_settings(facts, format!("{path}.{key}").trim_start_matches('.'), value);
            }
        }
        Value::Null | Value::Bool(false) => {}
        _ if value == "" || value.as_array().is_some_and(Vec::is_empty) => {}
        _ => {
            _ = facts.insert(path.to_owned(), value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        }
    }
}

fn listed(facts: impl IntoIterator<Item = (String, String)>) -> String {
    facts.into_iter().map(|(name, value)| format!("{name} {value}")).collect::<Vec<_>>().join(", ")
}

fn differences(mut before: Facts, after: Facts) -> String {
    let mut changes = Vec::new();
    for (name, new) in after {
        match before.shift_remove(&name) {
            None => changes.push((name, format!("set to {new}"))),
            Some(old) if old != new => changes.push((name, format!("from {old} to {new}"))),
            Some(_) => {}
        }
    }
    listed(
        changes.into_iter().chain(before.into_iter().map(|(name, old)| (name, format!("no longer {old}")))),
    )
}
