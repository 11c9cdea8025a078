use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ChangeSource, State};
use crate::time::Timestamp;

/// `GET charts`, by name: one Helm release, across environments.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChartRelease {
    /// Without the words that stand for an environment.
    pub release: String,
    /// Absent when the labels do not tell the parent from its subcharts.
    pub chart: Option<String>,
    pub services: Vec<String>,
    /// In promotion order.
    pub installations: Vec<ChartInstallation>,
}

/// A release in one namespace of one target.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChartInstallation {
    pub environment: String,
    pub target: String,
    pub namespace: String,
    pub release: String,
    pub workloads: Vec<String>,
    /// The chart's version.
    pub version: Option<String>,
    pub app_version: Option<String>,
    pub repository: Option<String>,
    pub repository_set_by_hand: bool,
    pub source: ChangeSource,
    pub stale: bool,
    /// The fields from here to `deprecated` are not worked out for the past, which is `unknown`.
    pub state: State,
    pub state_reason: String,
    pub latest: Option<String>,
    pub latest_released_at: Option<Timestamp>,
    /// The newest within the running minor version, else within the major.
    pub safe: Option<String>,
    pub deprecated: bool,
    /// Its last ten versions, newest first. It is filled only for a query that names a service or a chart.
    pub history: Vec<ChartRun>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChartRun {
    pub version: String,
    /// When it was first seen.
    pub since: Timestamp,
}

/// The query of `GET charts`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChartQuery {
    pub at: Option<Timestamp>,
    /// A chart or a release.
    pub name: Option<String>,
    pub service: Option<String>,
}

/// `GET charts/{name}/versions`, newest first: what the repositories of a running chart offer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PublishedChart {
    pub repository: String,
    pub version: String,
    pub app_version: Option<String>,
    pub released_at: Option<Timestamp>,
    pub deprecated: bool,
}

/// The query of `GET charts/{name}/versions`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PublishedChartQuery {
    /// Only the first release that brings this version of the application, or a later one.
    pub app_version: Option<String>,
}

/// `GET chart-repositories`: those that were named by hand. `DELETE chart-repositories/{name}` forgets one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChartRepository {
    /// The chart.
    pub name: String,
    pub repository: String,
}

/// `PUT chart-repositories/{name}`. It holds for the chart's releases whose Argo CD or Flux object names none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChartRepositoryChange {
    /// Such as `https://charts.example.com` or `oci://registry.example.com/charts`.
    pub repository: String,
}
