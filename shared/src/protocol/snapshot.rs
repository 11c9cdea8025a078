//! What a target runs.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lenient::{ignore_if_unreadable, null_as_empty};
use crate::time::Timestamp;

/// Everything that one target ran at one moment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Snapshot {
    /// A ULID or UUID. A retry sends the same one.
    pub snapshot_id: String,
    /// The id of the target's snapshot before it. That orders the two whatever the clock did, and shows a lost one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub follows: Option<String>,
    pub target_id: String,
    pub collected_at: Timestamp,
    /// False when part of the platform could not be read, so that a missing workload may still run.
    pub complete: bool,
    #[serde(deserialize_with = "null_as_empty")]
    pub workloads: Vec<Workload>,
    /// The labels of each namespace. Absent when they could not be read, and the last known then stand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace_labels: Option<BTreeMap<String, BTreeMap<String, String>>>,
    /// Absent when they could not be read, and the last known then stand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sources: Option<Vec<Source>>,
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_version: Option<String>,
    /// What runs the workloads. Without it, the last known version counts as stale.
    #[serde(default, deserialize_with = "ignore_if_unreadable", skip_serializing_if = "Option::is_none")]
    pub platform: Option<Installation>,
}

/// The software of a cluster's control plane, or a container engine.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Installation {
    /// Its name on endoflife.date, such as `amazon-eks`.
    pub product: String,
    /// As the platform spells it. Of several machines, the oldest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Why the version is missing, or why it or the product is in doubt. Its support is then unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Installation {
    pub fn unread(product: &str, reason: String) -> Self {
        Self { product: product.to_owned(), version: None, reason: Some(reason) }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Workload {
    /// Unique within the target, and the same from one deploy to the next.
    pub id: String,
    pub kind: String,
    pub name: String,
    /// In the order of the platform's own specification.
    #[serde(deserialize_with = "null_as_empty")]
    pub containers: Vec<Container>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub desired_replicas: Option<u32>,
    /// The platform's own id of the template that its newest replica was made from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// The platform says that its rollout has failed or makes no progress.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "std::ops::Not::not")]
    pub stuck: bool,
    /// It runs several versions on purpose, as a canary does that waits for promotion.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "std::ops::Not::not")]
    pub paused: bool,
}

/// An Argo CD Application, or a Flux HelmRelease or Kustomization.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Source {
    /// One of [`source_kind`].
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// The name or the address of the cluster that it deploys to, unless that is its own.
    pub cluster: Option<String>,
    /// The ids of the workloads that an Application lists. Flux marks its own with labels instead.
    #[serde(deserialize_with = "null_as_empty")]
    pub workloads: Vec<String>,
    #[serde(deserialize_with = "null_as_empty")]
    pub charts: Vec<SourceChart>,
    /// Where the files are that a person edits: its own, or those that declare it.
    pub repository: Option<String>,
    pub path: Option<String>,
    pub branch: Option<String>,
    /// The commit of `repository` that was last applied.
    pub revision: Option<String>,
    /// `synced`, `out_of_sync`, `failed` or `suspended`. Any other word counts as unknown.
    pub sync: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SourceChart {
    pub name: String,
    /// The one that was last deployed, never a range or a failed attempt.
    pub version: Option<String>,
    /// Absent for a chart that is kept in Git.
    pub repository: Option<String>,
}

/// One entry per name, image and digest, so a name repeats during a rollout.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Container {
    pub name: String,
    pub image: String,
    /// Zero for the template's image when nothing runs.
    pub running: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// One of [`role`], where the platform says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// How many of those that run are ready. Absent for all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready: Option<u32>,
    /// Replicas that have not started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending: Option<u32>,
    /// Why some are not ready, as a short code such as `CrashLoopBackOff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SnapshotReceipt {
    pub snapshot_id: String,
    pub status: SnapshotStatus,
}

vocabulary! {
    SnapshotStatus { Accepted = "accepted", Duplicate = "duplicate" }
}
