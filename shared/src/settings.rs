//! The platforms, and what a target of each needs to know.
//!
//! An empty list means everything, and empty text means the platform's own default.

mod secrets;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use secrets::Secrets;

pub const MIN_POLL_INTERVAL_SECONDS: u32 = 30;
pub const DEFAULT_POLL_INTERVAL_SECONDS: u32 = 300;
/// In place of an environment: short-lived copies, which are in the inventory and nowhere else.
pub const PREVIEW: &str = "-";

vocabulary! {
    Platform {
        Kubernetes = "kubernetes",
        Ecs = "ecs",
        Lambda = "lambda",
        Nomad = "nomad",
        Swarm = "swarm",
        Docker = "docker",
        Compose = "compose",
    }
}

impl Platform {
    pub const fn title(self) -> &'static str {
        match self {
            Self::Kubernetes => "Kubernetes",
            Self::Ecs => "Amazon ECS",
            Self::Lambda => "AWS Lambda",
            Self::Nomad => "Nomad",
            Self::Swarm => "Docker Swarm",
            Self::Docker => "Docker",
            Self::Compose => "Compose files",
        }
    }
}

/// A target's settings. Only the object named after its platform may be present.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TargetSettings {
    /// The name of a secret that the collector's own host holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials_ref: Option<String>,
    /// How long a watching collector waits after a change before it reports.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub debounce_seconds: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kubernetes: Option<KubernetesSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ecs: Option<EcsSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lambda: Option<LambdaSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nomad: Option<NomadSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub swarm: Option<SwarmSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub docker: Option<DockerSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compose: Option<ComposeSettings>,
}

impl TargetSettings {
    /// None for a platform that has no namespaces.
    pub fn namespace_environments(&self) -> Option<&BTreeMap<String, String>> {
        let nomad = self.nomad.as_ref().map(|nomad| &nomad.namespace_environments);
        self.kubernetes.as_ref().map(|kubernetes| &kubernetes.namespace_environments).or(nomad)
    }

    pub fn namespace_environments_mut(&mut self) -> Option<&mut BTreeMap<String, String>> {
        let nomad = self.nomad.as_mut().map(|nomad| &mut nomad.namespace_environments);
        self.kubernetes.as_mut().map(|kubernetes| &mut kubernetes.namespace_environments).or(nomad)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct KubernetesSettings {
    pub kubeconfig_context: String,
    pub include_namespaces: Vec<String>,
    pub exclude_namespaces: Vec<String>,
    /// A namespace, or a pattern with `*`, to its environment. [`PREVIEW`] marks previews. The server applies it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub namespace_environments: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EcsSettings {
    pub region: String,
    pub clusters: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LambdaSettings {
    pub region: String,
    pub name_prefixes: Vec<String>,
    /// Alias to environment; `-` leaves the alias out.
    pub alias_environments: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NomadSettings {
    pub address: String,
    pub region: String,
    pub namespaces: Vec<String>,
    /// A namespace, or a pattern with `*`, to its environment. [`PREVIEW`] marks previews. The server applies it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub namespace_environments: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub client_cert_ref: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SwarmSettings {
    pub docker_host: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub client_cert_ref: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DockerSettings {
    pub docker_host: String,
    pub projects: Vec<String>,
    /// Also report containers that Swarm or Nomad started, for a host that no target of theirs covers.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub include_orchestrated: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub client_cert_ref: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ComposeSettings {
    /// URLs or paths, merged in order.
    pub files: Vec<String>,
    pub project: String,
    pub variables: BTreeMap<String, String>,
    /// The active profiles. Here an empty list means none, as it does for Compose.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub profiles: Vec<String>,
}

/// Kubernetes namespaces as typed, in lower case and without repeats.
pub fn namespaces(typed: &[String]) -> Vec<String> {
    let names = typed.iter().map(|name| name.trim().to_lowercase()).filter(|name| !name.is_empty());
    names.collect::<std::collections::BTreeSet<String>>().into_iter().collect()
}

/// A project's name as Compose normalises it, so that it matches the label on running containers.
pub fn compose_project_name(typed: &str) -> Option<String> {
    let kept = typed.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-', "");
    Some(kept.trim_start_matches(['_', '-']).to_owned()).filter(|name| !name.is_empty())
}

/// Whether `name` fits `pattern`, in which `*` stands for any text, or none.
pub fn fits_pattern(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    between
        .and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        for (pattern, name, fits) in [
            ("shop", "shop", true),
            ("shop", "shop-dev", false),
            ("*", "", true),
            ("*-dev", "shop-dev", true),
            ("*-dev", "shop-devices", false),
            ("shop-*-eu-*", "shop-prod-eu-1", true),
            ("shop-*-eu-*", "shop-prod-us-1", false),
            ("ab*ba", "aba", false),
        ] {
            assert_eq!(fits_pattern(pattern, name), fits, "{pattern} {name}");
        }
    }
}
