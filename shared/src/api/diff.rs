use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CellVersion, HistoryEvent, Jump, VersionWarning};
use crate::names::listed_briefly;
use crate::time::Timestamp;

/// The query of `GET diff`: either `from`, or both `from_env` and `to_env`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiffQuery {
    /// A time, or a duration back from now.
    pub from: Option<String>,
    /// Like `from`, and now unless given.
    pub to: Option<String>,
    /// Narrows a comparison of two moments to one environment.
    pub environment: Option<String>,
    pub from_env: Option<String>,
    pub to_env: Option<String>,
}

/// `GET diff`: what changed between two moments, or what differs between two environments.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    pub from: DiffSide,
    pub to: DiffSide,
    /// By service, then in promotion order.
    pub differences: Vec<Difference>,
    /// How many cells are the same on both sides.
    pub same: usize,
    /// How many of those rest on stale data, and so may differ after all.
    pub same_but_stale: usize,
    /// The targets on either side that were not fully observed, besides those that began late. `GET gaps` says when and why.
    #[serde(default)]
    pub unobserved: Vec<String>,
    /// Absent when two environments are compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub period: Option<Period>,
    /// Those of `GET warnings` for the environment on the `to` side. They describe the present.
    #[serde(default)]
    pub warnings: Vec<VersionWarning>,
}

impl Diff {
    /// A sentence on what it may lack.
    pub fn doubt(&self) -> Option<String> {
        let names = Some(&self.unobserved).filter(|names| !names.is_empty())?;
        Some(format!("{} could not be fully observed, so differences may be missing.", listed_briefly(names)))
    }
}

/// What happened between two moments, which their difference may not show.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Period {
    /// Every change to what runs, and every rollout in trouble. Newest first, and at most 1,000.
    pub changes: Vec<HistoryEvent>,
    pub change_count: usize,
    /// The one-off work that ran. Newest first, and at most 1,000.
    pub jobs: Vec<JobRun>,
    pub job_count: usize,
    /// The targets that were not reporting yet at its start.
    pub late_targets: Vec<LateTarget>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JobRun {
    /// With its namespace.
    pub name: String,
    pub environment: String,
    pub target: String,
    pub image: String,
    pub from: Timestamp,
    /// Absent while it runs.
    pub to: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LateTarget {
    pub name: String,
    /// Its first snapshot.
    pub since: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DiffSide {
    pub at: Timestamp,
    /// Absent for all environments.
    pub environment: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    pub service: String,
    /// Which of the service's programs, when it has several.
    pub component: Option<String>,
    /// Set when the service has a line per application.
    pub app: Option<String>,
    /// Absent when two environments are compared.
    pub environment: Option<String>,
    pub change: DifferenceKind,
    /// Between the primary versions, for an upgrade or a downgrade.
    pub jump: Option<Jump>,
    /// The primary version first.
    pub from: Vec<CellVersion>,
    pub to: Vec<CellVersion>,
    /// A target was not reporting on one of the sides.
    pub stale: bool,
}

vocabulary! {
    /// How the `to` side differs from the `from` side.
    DifferenceKind {
        Added = "added",
        /// Its targets were not reporting yet, so it may have run before.
        FirstSeen = "first_seen",
        Removed = "removed",
        Upgraded = "upgraded",
        Downgraded = "downgraded",
        /// Other versions run, and the primary ones are the same or have no order.
        Changed = "changed",
        /// The same tag runs as another image.
        Retagged = "retagged",
        /// Only replicas or targets differ. Two environments are not compared by these.
        Scaled = "scaled",
    }
}
