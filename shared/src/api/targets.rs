use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AppSource, CellDrift, CellVersion, ChangeSource, PlatformVersion, State};
use crate::settings::{Platform, TargetSettings};
use crate::time::Timestamp;

/// `GET targets` and `GET targets/{target}`; `DELETE` ends its workloads now and keeps their past.
/// `{target}` is an id or a name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    pub id: String,
    pub name: String,
    pub platform: Platform,
    /// Absent for a platform that has none, such as ECS.
    pub platform_version: Option<PlatformVersion>,
    pub environment: String,
    /// Absent when the server collects it.
    pub agent: Option<String>,
    pub poll_interval_seconds: u32,
    /// With `hidden` for Compose variables and whatever in a URL could be a secret. An admin gets those from
    /// `GET targets/{target}/settings`.
    pub settings: TargetSettings,
    pub status: TargetStatus,
    /// Why it is degraded or failing.
    pub last_error: Option<String>,
    pub last_snapshot_at: Option<Timestamp>,
    pub stale: bool,
    pub workloads: usize,
    /// Changes whenever someone edits it. A change that sends it back is refused if it is out of date.
    #[serde(default)]
    pub etag: String,
}

vocabulary! {
    TargetStatus {
        /// Nothing has been heard of it yet.
        Pending = "pending",
        Ok = "ok",
        Degraded = "degraded",
        Failing = "failing",
        Stale = "stale",
    }
}

/// `GET targets/{target}/workloads`, by name: all that the target has now, except what is ignored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TargetWorkload {
    pub name: String,
    pub kind: String,
    pub namespace: Option<String>,
    /// Absent for a preview.
    pub environment: Option<String>,
    pub service: Option<String>,
    /// Which of the service's programs, when it has several.
    pub component: Option<String>,
    pub app: Option<String>,
    pub app_source: Option<AppSource>,
    /// The main container's repository.
    pub image: String,
    /// The main container's versions, the primary first.
    pub versions: Vec<CellVersion>,
    /// Judged by its own versions, so it can differ from its cell's in the matrix.
    pub state: State,
    pub state_reason: String,
    pub drifts: Vec<CellDrift>,
    /// The known exploited vulnerabilities in its containers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exploited: Vec<String>,
    /// False for a mapped workload, and for one-off work.
    pub in_inbox: bool,
    /// The chart of its Helm release, which for a subchart's workload is the parent.
    pub chart: Option<String>,
    pub chart_version: Option<String>,
    pub release: Option<String>,
    pub source: Option<ChangeSource>,
    pub stale: bool,
}

/// `POST targets`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTarget {
    pub name: String,
    pub environment: String,
    pub platform: Platform,
    pub agent: Option<String>,
    pub poll_interval_seconds: Option<u32>,
    #[serde(default)]
    pub settings: TargetSettings,
}

/// `PATCH targets/{target}`. What is left out stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TargetChange {
    pub name: Option<String>,
    pub environment: Option<String>,
    /// Empty text hands the target to the server.
    pub agent: Option<String>,
    pub poll_interval_seconds: Option<u32>,
    /// Replaces all settings. `hidden` keeps the stored secret, in a URL only for the same host.
    pub settings: Option<TargetSettings>,
    /// The `etag` that was read. If someone has made an edit since, the answer is 409 and nothing changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
}
