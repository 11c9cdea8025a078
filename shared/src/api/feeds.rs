use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

/// The query of `GET feeds/renovate/{service}/{environment}`. It must leave one program in one application.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FeedQuery {
    /// The repository whose tag is to be changed. It picks the program that runs it, in any environment.
    pub image: Option<String>,
    /// One of the service's programs.
    pub component: Option<String>,
    pub app: Option<String>,
}

/// `GET feeds/renovate/{service}/{environment}`, in the form of Renovate's custom datasources.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RenovateFeed {
    /// The version that runs there, is ready and is freshly reported. Empty when there is none.
    pub releases: Vec<FeedRelease>,
    /// What runs, or why nothing is offered.
    pub detail: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FeedRelease {
    pub version: String,
    /// When it reached the last of its workloads there.
    pub release_timestamp: Timestamp,
    /// Only where the environment pins one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}
