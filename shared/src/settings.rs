//! The platforms, and what a target of each needs to know.
//!
//! An empty list means everything, and empty text means the platform's own default.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const MIN_POLL_INTERVAL_SECONDS: u32 = 30;
pub const DEFAULT_POLL_INTERVAL_SECONDS: u32 = 300;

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

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct KubernetesSettings {
    pub kubeconfig_context: String,
    pub include_namespaces: Vec<String>,
    pub exclude_namespaces: Vec<String>,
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
