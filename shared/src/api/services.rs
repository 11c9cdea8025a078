use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::{AppSource, DriftKind, Jump, State};
use crate::time::{Span, Timestamp};

pub const LANE_LENGTH: Span = Span::days(30);

/// `GET services` and `GET services/{name}`. `DELETE services/{name}` removes one that runs nowhere,
/// with its rules; its history stays.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Service {
    pub name: String,
    pub owner: Option<String>,
    /// False when the owner comes from a label.
    pub owner_set_by_hand: bool,
    pub upstream: Option<String>,
    /// False when it is the repository that the service runs.
    #[serde(default)]
    pub upstream_set_by_hand: bool,
    pub version_policy: VersionPolicy,
    pub state: State,
    #[serde(default)]
    pub state_reason: String,
    /// Its programs, the leading one first. Empty when it has only one.
    #[serde(default)]
    pub components: Vec<Component>,
    pub apps: Vec<String>,
    pub environments: Vec<String>,
    /// How many workloads map to it now.
    pub workloads: usize,
    /// How many rules name it.
    pub rules: usize,
    /// Changes whenever someone edits it. A change that sends it back is refused if it is out of date.
    #[serde(default)]
    pub etag: String,
}

/// One of a service's programs, with the settings that hold for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Component {
    pub name: String,
    pub owner: Option<String>,
    /// False when it comes from a label or from the service.
    pub owner_set_by_hand: bool,
    pub upstream: Option<String>,
    pub upstream_set_by_hand: bool,
    pub version_policy: VersionPolicy,
    pub state: State,
    #[serde(default)]
    pub state_reason: String,
}

/// An answer has every field. In a change, a field that is left out stays, and null or empty text clears one that
/// can be absent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VersionPolicy {
    /// The least jump that opens upstream drift.
    pub track: Option<Jump>,
    /// Higher majors are shown but open no drift.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub pin_major: Option<Option<u64>>,
    /// An unanchored regular expression, in place of the rule of the running tag's family.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub tag_filter: Option<Option<String>>,
    pub prerelease: Option<bool>,
    /// A product on endoflife.date, or `none`.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub eol: Option<Option<String>>,
    /// Its Git repository, for commits and release notes: `owner/repo` on GitHub, or an address on any other host.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub github: Option<Option<String>>,
    /// An address with `{version}` or `{tag}`, to link each release to.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub changelog: Option<Option<String>>,
    /// How long a drift stays open before it is announced, where that differs from the default.
    pub drift_alert_after: Option<BTreeMap<DriftKind, Span>>,
}

/// `POST services` adds one that nothing runs yet, so that its policy can be set beforehand.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewService {
    pub name: String,
}

/// `PATCH services/{name}`. What is left out stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ServiceChange {
    /// A new name, which its past, its rules and the labels that name it follow.
    pub name: Option<String>,
    /// Changes only this one of its programs. What is cleared there goes back to the service's setting.
    pub component: Option<String>,
    /// Empty text goes back to the labels.
    pub owner: Option<String>,
    /// A repository, or `none` to compare only across environments. Empty text goes back to each image's own.
    pub upstream: Option<String>,
    pub version_policy: Option<VersionPolicy>,
    /// The `etag` that was read. If someone has made an edit since, the answer is 409 and nothing changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
}

/// `POST services/{name}/merge` moves its workloads, past, rules and acknowledgements into another, and answers that
/// one. Where both have a setting, the other's stays.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ServiceMerge {
    pub into: String,
}

/// Tells a null from a field that is left out.
pub(super) fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// `GET services/{name}/lanes`: the primary version in each environment, up to the end of this hour.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Lanes {
    pub from: Timestamp,
    pub until: Timestamp,
    /// By application and program, then in promotion order.
    pub lanes: Vec<Lane>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Lane {
    /// Only when the service has a line per application.
    pub app: Option<String>,
    /// Which of the service's programs, when it has several.
    pub component: Option<String>,
    pub environment: String,
    /// Oldest first. Nothing ran between two that do not meet.
    pub stretches: Vec<Stretch>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stretch {
    pub from: Timestamp,
    pub until: Timestamp,
    pub version: String,
    /// A target was not reporting, so this is what it had last reported.
    pub stale: bool,
}

/// `GET applications`: a heading of the matrix.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Application {
    pub name: String,
    pub source: AppSource,
    /// Set by hand. It holds for the services that have none of their own.
    pub owner: Option<String>,
    /// The names grouped under this one, when it is a project of several parts.
    pub parts: Vec<String>,
    pub services: Vec<String>,
    pub state: State,
    /// Changes whenever someone edits it. A change that sends it back is refused if it is out of date.
    #[serde(default)]
    pub etag: String,
}

/// `PATCH applications/{name}`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApplicationChange {
    /// Empty text clears it.
    pub owner: Option<String>,
    /// The `etag` that was read. If someone has made an edit since, the answer is 409 and nothing changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
}
