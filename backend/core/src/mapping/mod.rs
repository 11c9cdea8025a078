//! Which service a workload is, which container carries its version, and which application it belongs to.

mod application;
mod containers;
mod rule;

use goliash_shared::protocol::{LAMBDA_RUNTIME_PREFIX, kind, label};
use goliash_shared::settings::Platform;
use serde::{Deserialize, Serialize};

pub use application::application;
pub use containers::main_container;
pub use rule::{PatternError, Rule, compile};

pub const SERVICE_LABELS: [&str; 2] = [label::SERVICE, "app.kubernetes.io/name"];
const OWNER_LABELS: [&str; 3] = [label::TEAM, "team", "owner"];

/// All that mapping may read of a workload.
#[derive(Debug, Clone)]
pub struct Subject<'a> {
    pub platform: Platform,
    pub kind: &'a str,
    pub name: &'a str,
    pub namespace: Option<&'a str>,
    pub labels: Vec<(&'a str, &'a str)>,
    /// Sorted by name.
    pub containers: Vec<ContainerRef<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ContainerRef<'a> {
    pub name: &'a str,
    pub repository: &'a str,
}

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
    Rule(u32),
}

/// Ignore rules first, then labels, then the other rules. `rules` come in the order they are tried.
pub fn map<'a>(subject: &Subject<'a>, rules: impl Iterator<Item = &'a Rule> + Clone) -> Mapping<'a> {
    let is_ignored = |container: &ContainerRef<'a>| rules.clone().any(|rule| rule.ignores(container));
    let (mut ignored, tracked): (Vec<_>, Vec<_>) = subject.containers.iter().copied().partition(is_ignored);
    ignored.dedup();
    // Sidecars left behind by an ignored application do not become a service of their own.
    let all_sidecars = |containers: &[ContainerRef<'a>]| containers.iter().all(containers::is_sidecar);
    if tracked.is_empty() || (all_sidecars(&tracked) && !all_sidecars(&ignored)) {
        return Mapping { service: None, main: None, ignored };
    }
    let by_label = subject.first_label(&SERVICE_LABELS).map(|service| (service, MappedBy::Label));
    let service = by_label.or_else(|| {
        let rule = rules.clone().find(|rule| rule.maps(subject, &tracked))?;
        Some((rule.service.as_deref()?, MappedBy::Rule(rule.id)))
    });
    Mapping { service, main: main_container(subject, &tracked, service.map(|(name, _)| name)), ignored }
}

pub fn built_in_label_keys() -> impl Iterator<Item = &'static str> {
    let applications = application::APPLICATION_LABELS.into_iter().map(|(key, _)| key);
    SERVICE_LABELS
        .into_iter()
        .chain(OWNER_LABELS)
        .chain(applications)
        .chain([label::ENVIRONMENT, label::CONTAINER])
}

/// Whether an image only stands for the runtime of a `.zip` function, and so says nothing about its service.
pub fn is_lambda_runtime(workload_kind: &str, repository: &str) -> bool {
    workload_kind == kind::LAMBDA_FUNCTION && repository.starts_with(LAMBDA_RUNTIME_PREFIX)
}

impl<'a> Subject<'a> {
    /// A label's value without outer spaces. An empty one counts as absent.
    pub fn label(&self, key: &str) -> Option<&'a str> {
        self.raw_label(key).filter(|value| !value.is_empty())
    }

    pub fn environment(&self) -> Option<&'a str> {
        self.label(label::ENVIRONMENT)
    }

    pub fn owner(&self) -> Option<&'a str> {
        self.first_label(&OWNER_LABELS)
    }

    fn raw_label(&self, key: &str) -> Option<&'a str> {
        self.labels.iter().find(|(own, _)| own.eq_ignore_ascii_case(key)).map(|(_, value)| value.trim())
    }

    fn first_label(&self, keys: &[&str]) -> Option<&'a str> {
        keys.iter().find_map(|key| self.label(key))
    }
}
