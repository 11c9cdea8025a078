use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

/// How many rows match, whatever `limit` and `offset` say.
pub const TOTAL_COUNT_HEADER: &str = "x-total-count";
/// The position and hash of the last event that an inventory includes.
pub const LOG_POSITION_HEADER: &str = "x-goliash-log-position";
pub const LOG_HASH_HEADER: &str = "x-goliash-log-hash";
pub const EXPORTED_AT_HEADER: &str = "x-goliash-exported-at";

/// `GET inventory`: one container of one workload. The fields but `role` and `ignored` are the CSV's columns, in order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InventoryRow {
    /// Absent for a preview.
    pub environment: Option<String>,
    pub target: String,
    pub platform: String,
    pub service: Option<String>,
    pub namespace: Option<String>,
    pub workload: String,
    pub kind: String,
    pub container: String,
    /// The repository, or the reported text when that is no valid reference.
    pub image: String,
    pub tag: Option<String>,
    pub digest: Option<String>,
    pub running: u32,
    /// When this image's unbroken run in this workload began.
    pub first_seen: Timestamp,
    pub stale: bool,
    /// `main`, `sidecar` or `init`.
    #[serde(default)]
    pub role: String,
    /// An ignore rule covers it, so it is listed only with `include_ignored`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignored: bool,
}

vocabulary! {
    InventoryFormat { Json = "json", Csv = "csv" }
}

/// The query of `GET inventory`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InventoryQuery {
    pub at: Option<Timestamp>,
    pub format: Option<InventoryFormat>,
    /// Part of a repository, or a whole reference with its tag or digest.
    pub image: Option<String>,
    pub tag: Option<String>,
    /// The start of a digest, with or without its algorithm.
    pub digest: Option<String>,
    pub environment: Option<String>,
    pub target: Option<String>,
    pub service: Option<String>,
    pub include_ignored: Option<bool>,
    /// Reproduces the export that named this log position, given the same `at` and filters.
    pub position: Option<u64>,
    /// With `position`: when that export was made. Without it, staleness is as in the last export at that position.
    pub exported_at: Option<Timestamp>,
    /// With `position`, for an admin: also show the credentials that an earlier release logged, as its export did.
    pub as_recorded: Option<bool>,
    pub limit: Option<usize>,
    pub offset: Option<usize>,
}
