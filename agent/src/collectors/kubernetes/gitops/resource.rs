//! The named fields of Argo CD's and Flux's objects. Inline values, parameters and messages can hold secrets, so
//! they are skipped while parsing, and addresses lose their credentials there too.

use std::collections::BTreeMap;

use goliash_shared::chart::public_address;
use goliash_shared::protocol::null_as_empty;
use kube::api::ObjectMeta;
use serde::{Deserialize, Deserializer};

use crate::collectors::kubernetes::object::{WatchedObject, key};
use crate::collectors::replicas::Labels;

pub const APPLICATION: &str = "Application";
pub const HELM_RELEASE: &str = "HelmRelease";
pub const KUSTOMIZATION: &str = "Kustomization";
pub const HELM_REPOSITORY: &str = "HelmRepository";
pub const OCI_REPOSITORY: &str = "OCIRepository";
pub const HELM_CHART: &str = "HelmChart";

/// Each with its API group.
pub const KINDS: [(&str, &str); 7] = [
    ("argoproj.io", APPLICATION),
    ("helm.toolkit.fluxcd.io", HELM_RELEASE),
    ("kustomize.toolkit.fluxcd.io", KUSTOMIZATION),
    ("source.toolkit.fluxcd.io", HELM_REPOSITORY),
    ("source.toolkit.fluxcd.io", OCI_REPOSITORY),
    ("source.toolkit.fluxcd.io", HELM_CHART),
    ("source.toolkit.fluxcd.io", "GitRepository"),
];

/// By kind, namespace and name.
pub type Resources<'a> = BTreeMap<(&'a str, &'a str, &'a str), &'a Resource>;

#[derive(Debug, Clone, PartialEq)]
pub struct Resource {
    pub namespace: String,
    pub name: String,
    pub labels: Labels,
    pub generation: Option<i64>,
    /// Argo CD has been told to leave it alone.
    pub skips_reconcile: bool,
    pub spec: Spec,
    pub status: Status,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub source: Option<ArgoSource>,
    #[serde(deserialize_with = "null_as_empty")]
    pub sources: Vec<ArgoSource>,
    pub source_hydrator: Option<Hydrator>,
    pub destination: Destination,
    pub chart: Option<ChartField>,
    pub chart_ref: Option<Reference>,
    pub source_ref: Option<Reference>,
    pub path: Option<String>,
    pub suspend: bool,
    /// Flux applies it to another cluster.
    pub kube_config: Option<KubeConfig>,
    #[serde(deserialize_with = "address")]
    pub url: Option<String>,
    pub r#ref: GitReference,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ArgoSource {
    #[serde(rename = "repoURL", deserialize_with = "address")]
    pub repo_url: Option<String>,
    pub path: Option<String>,
    pub chart: Option<String>,
    pub target_revision: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Hydrator {
    pub dry_source: ArgoSource,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Destination {
    pub name: Option<String>,
    #[serde(deserialize_with = "address")]
    pub server: Option<String>,
}

/// A HelmChart names its chart, and a HelmRelease holds the template of one.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged)]
pub enum ChartField {
    Name(String),
    Template { spec: Box<Spec> },
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Reference {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KubeConfig {
    #[serde(alias = "configMapRef")]
    pub secret_ref: Reference,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct GitReference {
    pub branch: Option<String>,
    pub tag: Option<String>,
    pub name: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    #[serde(deserialize_with = "null_as_empty")]
    pub history: Vec<Deployment>,
    pub sync: Sync,
    pub operation_state: Operation,
    pub source_type: Option<String>,
    #[serde(deserialize_with = "null_as_empty")]
    pub resources: Vec<Reference>,
    #[serde(deserialize_with = "null_as_empty")]
    pub conditions: Vec<Condition>,
    pub last_applied_revision: Option<String>,
}

/// An entry of Argo CD's history or of Flux's.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Deployment {
    pub revision: Option<String>,
    pub source: Option<ArgoSource>,
    #[serde(deserialize_with = "null_as_empty")]
    pub revisions: Vec<String>,
    #[serde(deserialize_with = "null_as_empty")]
    pub sources: Vec<ArgoSource>,
    pub chart_name: Option<String>,
    pub chart_version: Option<String>,
    pub status: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Sync {
    pub status: String,
    pub revision: Option<String>,
    #[serde(deserialize_with = "null_as_empty")]
    pub revisions: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Operation {
    pub phase: String,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    pub r#type: String,
    pub status: String,
    pub observed_generation: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire {
    metadata: WireMetadata,
    #[serde(deserialize_with = "null_as_empty")]
    spec: Spec,
    #[serde(deserialize_with = "null_as_empty")]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireMetadata {
    namespace: String,
    name: String,
    resource_version: Option<String>,
    generation: Option<i64>,
    #[serde(deserialize_with = "null_as_empty")]
    labels: Labels,
    #[serde(deserialize_with = "null_as_empty")]
    annotations: WireAnnotations,
}

#[derive(Default, Deserialize)]
struct WireAnnotations {
    #[serde(rename = "argocd.argoproj.io/skip-reconcile")]
    skip_reconcile: Option<String>,
}

impl<'de> Deserialize<'de> for WatchedObject<Resource> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Wire { metadata, spec, status } = Wire::deserialize(deserializer)?;
        let WireMetadata { namespace, name, resource_version, generation, labels, annotations } = metadata;
        // Argo CD writes its status into the object itself, so every comparison would count as a change.
        let generation = generation.filter(|_| spec.destination == Destination::default());
        let skips_reconcile = annotations.skip_reconcile.as_deref() == Some("true");
        Ok(Self {
            metadata: ObjectMeta { resource_version, ..ObjectMeta::default() },
            key: key(&namespace, &name),
            object: Resource { namespace, name, labels, generation, skips_reconcile, spec, status },
        })
    }
}

fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?
        .filter(|text| !text.trim().is_empty())
        .map(|text| public_address(&text)))
}

/// Where the files of something are.
#[derive(Default)]
pub struct Files {
    pub repository: Option<String>,
    pub path: Option<String>,
    pub branch: Option<String>,
    pub revision: Option<String>,
}
