use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{AppSource, DriftKind, State};
use crate::time::Span;

/// `GET services` and `GET services/{name}`. `DELETE services/{name}` removes one that runs nowhere,
/// with its rules; its history stays.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Service {
    pub name: String,
    pub owner: Option<String>,
    /// False when the owner comes from a label.
    pub owner_set_by_hand: bool,
    pub upstream: Option<String>,
    pub version_policy: VersionPolicy,
    pub state: State,
    pub apps: Vec<String>,
    pub environments: Vec<String>,
    /// How many workloads map to it now.
    pub workloads: usize,
    /// How many rules name it.
    pub rules: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VersionPolicy {
    /// How long a drift stays open before it is announced, where that differs from the default.
    pub drift_alert_after: Option<BTreeMap<DriftKind, Span>>,
}

/// `PATCH services/{name}`. What is left out stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ServiceChange {
    /// Empty text goes back to the labels.
    pub owner: Option<String>,
    pub version_policy: Option<VersionPolicy>,
}

/// `GET applications`: a heading of the matrix.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Application {
    pub name: String,
    pub source: AppSource,
    /// The names grouped under this one, when it is a project of several parts.
    pub parts: Vec<String>,
    pub services: Vec<String>,
    pub state: State,
}
