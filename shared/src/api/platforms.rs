use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{State, Support};
use crate::time::Timestamp;

/// The version of a cluster's control plane or of a container engine, and how long it is supported.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlatformVersion {
    /// Such as `amazon-eks`. Absent, like `version`, when none has been reported.
    pub product: Option<String>,
    /// As the platform spells it, such as `v1.31.4-eks-2d5f260`.
    pub version: Option<String>,
    /// Such as `Amazon EKS 1.31.4`.
    pub title: Option<String>,
    /// When it was first reported.
    pub since: Option<Timestamp>,
    /// Absent when it is unknown. Extended support does not count.
    pub support: Option<Support>,
    pub cycle: Option<String>,
    /// The last day of standard support, as `2027-04-30`.
    pub eol: Option<String>,
    /// The last day of the extended support that the vendor sells.
    pub extended_eol: Option<String>,
    /// Standard support has ended, and extended support has not.
    pub extended_only: bool,
    /// Recent snapshots do not confirm the version.
    pub stale: bool,
    /// The dates in whole sentences, or why they are unknown.
    pub detail: String,
}

impl PlatformVersion {
    /// Its support, as a state and in a few words.
    pub const fn standing(&self) -> (State, &'static str) {
        match self.support {
            Some(Support::Ended) if self.extended_only => (State::Attention, "Extended support only"),
            Some(Support::Ended) => (State::Attention, "End of life"),
            Some(Support::EndsSoon) => (State::Behind, "Support ends soon"),
            Some(Support::Supported) => (State::Current, "Supported"),
            None => (State::Unknown, "Support unknown"),
        }
    }
}

/// `GET platforms`: each target that has a platform version, or should have one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TargetPlatform {
    pub target: String,
    pub environment: String,
    pub platform_version: PlatformVersion,
}

/// The query of `GET platforms`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlatformQuery {
    /// A past moment. Support is then that of the moment, by today's calendars.
    pub at: Option<Timestamp>,
}

/// `GET targets/{target}/platforms`: the versions that it has had within the retention, newest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlatformPeriod {
    /// When it was replaced, or no longer reported.
    pub until: Option<Timestamp>,
    /// With the support that it had at the end.
    pub platform_version: PlatformVersion,
}
