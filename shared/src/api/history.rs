use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

pub const DEFAULT_EVENT_LIMIT: usize = 100;
pub const MAX_EVENT_LIMIT: usize = 1000;

/// `GET events`, newest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HistoryEvent {
    /// The same after a rebuild.
    pub id: String,
    #[serde(rename = "type")]
    pub kind: EventType,
    /// Absent for a workload that no service claims, and for agents and targets.
    pub service: Option<String>,
    /// Which of the service's programs, when it has several.
    pub component: Option<String>,
    pub app: Option<String>,
    pub environment: Option<String>,
    pub target: Option<String>,
    pub workload: Option<String>,
    pub agent: Option<String>,
    /// For drift, the version that runs.
    pub from: Option<String>,
    /// For drift, the version to move to.
    pub to: Option<String>,
    /// `retag`, `declared` for a change in a Compose file, the kind of a drift, a new release's jump, or a silent agent's name.
    pub note: Option<String>,
    pub at: Timestamp,
}

vocabulary! {
    EventType {
        Deployed = "deployed",
        VersionChanged = "version_changed",
        Removed = "removed",
        NewRelease = "new_release",
        DriftDetected = "drift_detected",
        DriftResolved = "drift_resolved",
        AgentStale = "agent_stale",
        TargetStale = "target_stale",
        TargetRecovered = "target_recovered",
    }
}

/// The query of `GET events`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EventQuery {
    pub service: Option<String>,
    /// Only this one of the service's programs.
    pub component: Option<String>,
    pub environment: Option<String>,
    pub target: Option<String>,
    /// One type, or several with commas between them.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// A time, or a duration back from now.
    pub since: Option<String>,
    /// A time, or for paging the id of the last event seen.
    pub before: Option<String>,
    pub limit: Option<usize>,
}
