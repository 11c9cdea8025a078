//! Which service a workload is, which container carries its version, and which application it belongs to.
//!
//! The fold calls all of this except [`ranking`] and [`proposal`], whose heuristics may be tuned.

mod application;
mod containers;
pub mod namespaces;
pub mod proposal;
pub mod ranking;
mod rule;
mod subject;

use goliash_shared::protocol::label;
use serde::{Deserialize, Serialize};

pub use application::{AppLabel, PART_OF, RELEASE_LABELS, applications};
pub use containers::main_container;
pub use rule::{PatternError, Rule, RuleId, compile, is_lambda_runtime, path_of};
pub use subject::{ContainerRef, Subject};

pub const SERVICE_LABELS: [&str; 2] = [label::SERVICE, "app.kubernetes.io/name"];
pub const OWNER_LABELS: [&str; 3] = [label::TEAM, "team", "owner"];
pub const COMPONENT_LABEL: &str = "app.kubernetes.io/component";

#[derive(Debug, PartialEq, Eq)]
pub struct Mapping<'a> {
    pub service: Option<(&'a str, MappedBy)>,
    /// None when the workload is ignored, or has no container.
    pub main: Option<&'a str>,
    pub ignored: Vec<ContainerRef<'a>>,
}

/// What gave a workload its service.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum MappedBy {
    Label,
    Rule(RuleId),
}

/// Ignore rules first, then labels, then the other rules. `rules` come in the order they are tried.
pub fn map<'a>(subject: &Subject<'a>, rules: &[&'a Rule]) -> Mapping<'a> {
    let ignores = |only_unmapped: bool, container: &ContainerRef<'a>| {
        rules.iter().any(|rule| rule.scope.only_unmapped == only_unmapped && rule.ignores(container))
    };
    let (mut ignored, tracked): (Vec<_>, Vec<_>) =
        subject.containers.iter().copied().partition(|container| ignores(false, container));
    ignored.dedup();
    // Sidecars left behind by an ignored application do not become a service of their own.
    let all_helpers = |all: &[ContainerRef<'a>]| all.iter().all(|one| containers::is_helper(subject, one));
    if tracked.is_empty() || (all_helpers(&tracked) && !all_helpers(&ignored)) {
        return Mapping { service: None, main: None, ignored };
    }
    let by_label = subject.first_label(&SERVICE_LABELS).map(|service| (service, MappedBy::Label));
    let service = by_label.or_else(|| {
        let rule = rules.iter().find(|rule| rule.maps(subject, &tracked))?;
        Some((rule.service.as_deref()?, MappedBy::Rule(rule.id)))
    });
    let main = main_container(subject, &tracked, service.map(|(name, _)| name));
    let mains = || tracked.iter().filter(|container| Some(container.name) == main);
    if service.is_none() && mains().all(|container| ignores(true, container)) {
        ignored.extend(mains());
        ignored.dedup();
        return Mapping { service, main: None, ignored };
    }
    Mapping { service, main, ignored }
}

/// The keys of a workload's labels that are always read.
pub fn built_in_label_keys() -> impl Iterator<Item = &'static str> {
    let applications = application::APPLICATION_LABELS.into_iter().map(|(key, _)| key);
    SERVICE_LABELS.into_iter().chain(OWNER_LABELS).chain(applications).chain([
        label::ENVIRONMENT,
        label::CONTAINER,
        COMPONENT_LABEL,
    ])
}

/// Whether a namespace's label with this key is read.
pub fn is_namespace_label_key(key: &str) -> bool {
    let mut read = OWNER_LABELS.into_iter().chain(proposal::STAGE_LABELS).chain([label::ENVIRONMENT]);
    read.any(|own| own.eq_ignore_ascii_case(key))
}
