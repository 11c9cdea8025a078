//! The checks of registries that an agent makes for the server.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lenient::null_as_empty;
use crate::time::Timestamp;

/// A repository whose tags an agent is to list.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RegistryCheck {
    /// `registry/path`, or for a chart `REPOSITORY/NAME` with the repository's scheme.
    pub repository: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chart: Option<ChartCheck>,
    /// The credential to try first. The one named after the registry's host is tried in any case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials_ref: Option<String>,
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub resolve: Vec<RunningImage>,
    /// A tag whose `org.opencontainers.image.source` is wanted. Reading it counts as a pull.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_of: Option<String>,
    /// Tags whose [`RegistryTag::digest`] is wanted, most wanted first. This costs no pull.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub digests_of: Vec<String>,
    /// Tags whose [`RegistryTag::created_at`] is wanted, most wanted first. Each new image counts as a pull.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub dates_of: Vec<String>,
    /// Digests or tags whose [`ImageLabels`] are wanted. Each counts as a pull.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub labels_of: Vec<String>,
    /// Asks for [`RegistryResult::cache`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub test_list: bool,
    /// The last such answer. A cache keeps what a test asks for and would then pass it, so it is not tested again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_cache: Option<String>,
    /// A new value asks for a check at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requested_at: Option<Timestamp>,
}

/// What else the check of a chart needs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ChartCheck {
    /// Every chart that is wanted from the same index, so that one download serves them all.
    pub siblings: Vec<String>,
    pub running: Vec<String>,
    /// The versions whose details are known. In OCI each costs a pull.
    pub described: Vec<String>,
}

/// What a repository says of one version of a chart.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ChartDetails {
    pub version: String,
    pub app_version: Option<String>,
    pub created_at: Option<Timestamp>,
    pub deprecated: bool,
}

/// An image whose exact version, or whose index, is wanted.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct RunningImage {
    /// Absent for a pin.
    pub tag: Option<String>,
    pub digest: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RegistryResults {
    pub checked_at: Timestamp,
    #[serde(deserialize_with = "null_as_empty")]
    pub results: Vec<RegistryResult>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RegistryResult {
    pub repository: String,
    /// Every tag, or none when there is an error.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub tags: Vec<RegistryTag>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub resolved: Vec<Resolved>,
    /// The answer to [`RegistryCheck::source_of`]. Empty when the image names no source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The answers to [`RegistryCheck::labels_of`], by digest or tag. An image that could not be read is left out.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, ImageLabels>,
    /// The host that answered, if it serves tags that it does not list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache: Option<String>,
    /// For a chart, whose versions are the `tags`: the details of those that were read.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub chart_details: Vec<ChartDetails>,
}

/// An image's `org.opencontainers.image.…` annotations, or else its labels.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImageLabels {
    /// With no user or password.
    pub source: Option<String>,
    pub revision: Option<String>,
    pub version: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RegistryTag {
    pub name: String,
    /// For [`RegistryCheck::digests_of`], and wherever the list itself gives it. Absent when it could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// For [`RegistryCheck::dates_of`]: when the image was built, or on ECR pushed. Absent when that is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resolved {
    pub digest: String,
    /// The exact version with this digest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// The index that lists it, when it is one platform's manifest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<String>,
    /// No release has the digest, and its tag has moved on to another image.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outdated: bool,
}
