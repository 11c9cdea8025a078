use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FoundVulnerability, InventoryFormat, Resolution, line_title};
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
    /// For a change of an image, its container.
    pub container: Option<String>,
    pub agent: Option<String>,
    /// For drift, the version that runs.
    pub from: Option<String>,
    /// For drift, the version to move to.
    pub to: Option<String>,
    /// Of the image that it changed to, or else of the one that went.
    pub digest: Option<String>,
    /// Why a drift was resolved.
    pub reason: Option<Resolution>,
    /// `retag`, `rollback`, `declared` for a change in a Compose file, the kind of a drift, a new release's jump, an advisory's id, or a silent agent's name.
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vulnerability: Option<FoundVulnerability>,
    pub at: Timestamp,
}

vocabulary! {
    EventType {
        Deployed = "deployed",
        VersionChanged = "version_changed",
        Removed = "removed",
        RolloutAbandoned = "rollout_abandoned",
        ContainerChanged = "container_changed",
        ConfigChanged = "config_changed",
        NewRelease = "new_release",
        DriftDetected = "drift_detected",
        DriftResolved = "drift_resolved",
        VulnerabilityFound = "vulnerability_found",
        AgentStale = "agent_stale",
        TargetStale = "target_stale",
        TargetRecovered = "target_recovered",
        TargetRemoved = "target_removed",
    }
}

/// `GET places`: what the history and the past inventory can be narrowed to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Places {
    pub environments: Vec<Place>,
    pub targets: Vec<Place>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub name: String,
    pub deleted: bool,
}

impl EventType {
    /// Whether a notification rule that names no type sends it.
    pub const fn is_sent_by_default(self) -> bool {
        !matches!(self, Self::ContainerChanged | Self::ConfigChanged)
    }
}

impl HistoryEvent {
    /// The service and its program, else the workload, with the container where that is not the main one.
    pub fn subject(&self) -> Option<String> {
        let service =
            self.service.as_ref().map(|service| line_title(service, self.component.as_deref(), None));
        let several = || Some(self.vulnerability.as_ref()?.services.len()).filter(|count| *count > 1);
        let service = service.or_else(|| Some(format!("{} services", several()?)));
        let name = service.or_else(|| Some(format!("({})", self.workload.as_ref()?)))?;
        let container = self.container.as_ref().filter(|_| self.kind == EventType::ContainerChanged);
        Some(container.iter().fold(name, |name, container| format!("{name}, container {container}")))
    }

    /// Its note and its reason.
    pub fn remark(&self) -> String {
        let rating = self.vulnerability.as_ref().map(FoundVulnerability::rating);
        let parts = [self.note.as_deref(), self.reason.map(Resolution::as_str), rating.as_deref()];
        let parts = parts.into_iter().flatten();
        parts.collect::<Vec<&str>>().join(", ")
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
    /// A CSV has every event unless this is given.
    pub limit: Option<usize>,
    pub format: Option<InventoryFormat>,
}
