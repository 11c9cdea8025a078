//! The stored facts about charts and about what deploys workloads. They are frozen, under the rules in [`super::event`].

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ChartEvent {
    /// How a target's Argo CD and Flux objects differ from those before.
    SourcesChanged {
        target: Uuid,
        collected_at: Timestamp,
        changed: Vec<Source>,
        removed: Vec<String>,
    },
    RepositorySet {
        chart: String,
        repository: Option<String>,
    },
    /// `address` is `REPOSITORY/NAME`.
    VersionsChanged {
        address: String,
        changed: Vec<PublishedVersion>,
        removed: Vec<String>,
    },
}

/// Its sync state and its last commit change too often for the log, and are in its target's report.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// `kind/namespace/name`.
    pub id: String,
    /// None for its own.
    pub cluster: Option<String>,
    /// Each as `kind/namespace/name`, sorted.
    pub workloads: Vec<String>,
    pub charts: Vec<SourceChart>,
    pub repository: Option<String>,
    pub path: Option<String>,
    pub branch: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SourceChart {
    pub name: String,
    pub version: Option<String>,
    pub repository: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PublishedVersion {
    pub version: String,
    /// False while only its name is known, as in OCI at first.
    pub is_described: bool,
    pub app_version: Option<String>,
    pub created_at: Option<Timestamp>,
    pub is_deprecated: bool,
}
