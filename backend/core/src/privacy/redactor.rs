//! Hides, as events are read, what earlier releases let into the log. The stored bytes and their hashes stay.

use std::borrow::Cow;
use std::collections::BTreeMap;

use goliash_shared::api::{MAX_PATTERN_LENGTH, MatchKind};
use goliash_shared::protocol::label::COMPOSE_PROJECT;
use goliash_shared::redact;
use goliash_shared::settings::TargetSettings;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{SecretProject, without_secrets};
use crate::log::event::{Container, ContainerChange, Digest, Event, ImageForm, Workload, WorkloadChange};
use crate::log::mapping::MappingEvent;
use crate::log::published::UpstreamEvent;
use crate::mapping::{SERVICE_LABELS, compile};

/// It must hear every event, oldest first.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Redactor {
    /// By target.
    projects: BTreeMap<Uuid, SecretProject>,
}

impl Redactor {
    /// The event as it may be shown. Ids and services' names stay, since later events refer to them.
    pub fn redact<'a>(&mut self, event: &'a Event) -> Cow<'a, Event> {
        let is_public = match event {
            Event::SnapshotChanged { target, changes, .. } => {
                !self.projects.contains_key(target) && changes.iter().all(is_public)
            }
            Event::Scan(_) => true,
            Event::Upstream(event) => !matches!(event, UpstreamEvent::PolicySet { .. }),
            _ => false,
        };
        if is_public {
            return Cow::Borrowed(event);
        }
        let mut event = event.clone();
        self.hide_in(&mut event);
        Cow::Owned(event)
    }

    /// The same with workloads' ids redacted too, for an event that is only read and never folded.
    pub fn redact_for_reading(&mut self, event: &Event) -> Event {
        let mut event = self.redact(event).into_owned();
        if let Event::SnapshotChanged { target, changes, .. } = &mut event {
            for change in changes {
                let (WorkloadChange::Put(Workload { id, .. })
                | WorkloadChange::Described { workload: Workload { id, .. }, .. }
                | WorkloadChange::Revised { id, .. }
                | WorkloadChange::Removed { id }
                | WorkloadChange::Departed { id }
                | WorkloadChange::Gone { id }
                | WorkloadChange::Missed { id, .. }) = change
                else {
                    continue;
                };
                replace(id, redact::links);
                if let Some(project) = self.projects.get(target) {
                    *id = project.hidden_in_id(id);
                }
            }
        }
        event
    }

    fn hide_in(&mut self, event: &mut Event) {
        match event {
            Event::SnapshotChanged { target, changes, .. } => {
                changes.iter_mut().for_each(|change| hide_in_change(change, self.projects.get(target)));
            }
            Event::TargetSet { id, definition } => {
                let Ok(settings) = serde_json::from_str::<TargetSettings>(&definition.settings) else {
                    return;
                };
                self.projects.remove(id);
                self.projects.extend(SecretProject::of(&settings).map(|project| (*id, project)));
                let public = without_secrets(&settings);
                if public != settings {
                    definition.settings = serde_json::json!(public).to_string();
                }
            }
            Event::ServiceOwnerSet { owner, .. } => {
                owner.iter_mut().for_each(|owner| replace(owner, redact::label))
            }
            Event::Mapping(MappingEvent::ApplicationOwnerSet { app, owner }) => {
                self.hide_in_application(app);
                owner.iter_mut().for_each(|owner| replace(owner, redact::label));
            }
            Event::DriftOpened { app: Some(app), .. } => self.hide_in_application(app),
            Event::RuleAdded { kind, pattern, .. } => hide_in_rule(kind, pattern),
            Event::Mapping(MappingEvent::RuleAdded { kind, pattern, scope, .. }) => {
                hide_in_rule(kind, pattern);
                scope.image.iter_mut().for_each(|image| replace(image, redact::image));
            }
            Event::Upstream(UpstreamEvent::PolicySet { policy, .. }) => {
                policy.changelog = policy.changelog.as_deref().map(redact::link);
            }
            Event::OfComponent { event, .. } => self.hide_in(event),
            _ => {}
        }
    }

    fn hide_in_application(&self, name: &mut String) {
        replace(name, redact::label);
        self.projects.values().for_each(|project| project.rename(name));
    }
}

/// A rule's pattern, changed as the text that it is to match has been.
pub fn rule_pattern(kind: MatchKind, pattern: &str) -> String {
    if !pattern.contains(['@', ':', '?']) || pattern.chars().count() > MAX_PATTERN_LENGTH {
        return pattern.to_owned();
    }
    let text = pattern.replace('\\', "");
    let changed = match kind {
        MatchKind::Label => redact::mail_in_pattern(pattern),
        MatchKind::ImageRepo | MatchKind::Ignore if regex::escape(&text) == pattern => {
            regex::escape(&redact::image(&text))
        }
        _ => return pattern.to_owned(),
    };
    let expression =
        changed.split_once('=').filter(|_| kind == MatchKind::Label).map_or(&*changed, |(_, value)| value);
    if changed != pattern && changed.len() <= MAX_PATTERN_LENGTH && compile(expression).is_ok() {
        changed
    } else {
        pattern.to_owned()
    }
}

fn hide_in_rule(kind: &str, pattern: &mut String) {
    if let Ok(kind) = kind.parse() {
        *pattern = rule_pattern(kind, pattern);
    }
}

/// A quick test that spares nearly every snapshot a copy.
fn is_public(change: &WorkloadChange) -> bool {
    let is_readable = |container: &Container| container.image.form != ImageForm::Unreadable;
    let is_public = |workload: &Workload, namespace_labels: &[(String, String)]| {
        let values = workload.labels.iter().chain(namespace_labels).map(|(_, value)| value);
        let mut texts = values.chain(&workload.namespace).chain([&workload.name]);
        !texts.any(|text| text.contains(['@', ':'])) && workload.containers.iter().all(is_readable)
    };
    match change {
        WorkloadChange::Put(workload) => is_public(workload, &[]),
        WorkloadChange::Described { workload, namespace_labels, .. } => is_public(workload, namespace_labels),
        WorkloadChange::Revised { containers, .. } => {
            !containers.iter().any(|change| matches!(change, ContainerChange::New(new) if !is_readable(new)))
        }
        WorkloadChange::Removed { .. }
        | WorkloadChange::Missed { .. }
        | WorkloadChange::Departed { .. }
        | WorkloadChange::Gone { .. }
        | WorkloadChange::WithStatus(_) => true,
    }
}

fn hide_in_change(change: &mut WorkloadChange, project: Option<&SecretProject>) {
    match change {
        WorkloadChange::Put(workload) => hide_in_workload(workload, project),
        WorkloadChange::Described { workload, namespace_labels, .. } => {
            hide_in_workload(workload, project);
            namespace_labels.iter_mut().for_each(|(_, value)| replace(value, redact::label));
        }
        WorkloadChange::Revised { containers, .. } => {
            for change in containers {
                if let ContainerChange::New(container) = change {
                    hide_in_container(container);
                }
            }
        }
        WorkloadChange::Removed { .. }
        | WorkloadChange::Missed { .. }
        | WorkloadChange::Departed { .. }
        | WorkloadChange::Gone { .. }
        | WorkloadChange::WithStatus(_) => {}
    }
}

fn hide_in_workload(workload: &mut Workload, project: Option<&SecretProject>) {
    workload.containers.iter_mut().for_each(hide_in_container);
    workload.namespace.iter_mut().chain([&mut workload.name]).for_each(|name| replace(name, redact::links));
    for (key, value) in &mut workload.labels {
        if !SERVICE_LABELS.iter().any(|own| own.eq_ignore_ascii_case(key)) {
            replace(value, redact::label);
        }
    }
    if let Some(project) = project {
        let label = workload.labels.iter_mut().find(|(key, _)| key == COMPOSE_PROJECT);
        workload
            .namespace
            .iter_mut()
            .chain(label.map(|(_, value)| value))
            .for_each(|name| project.rename(name));
    }
}

fn hide_in_container(Container { image, .. }: &mut Container) {
    if image.form == ImageForm::Unreadable
        && let Cow::Owned(shown) = redact::image(&image.repository)
    {
        image.repository = shown;
        // Collectors took whatever followed the `@` for a digest.
        image.digest.take_if(|digest| matches!(digest, Digest::Other(_)));
    }
}

fn replace(text: &mut String, redact: fn(&str) -> Cow<'_, str>) {
    if let Cow::Owned(shown) = redact(text) {
        *text = shown;
    }
}
