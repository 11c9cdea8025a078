use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

pub const REPORT_MANIFEST: &str = "manifest.json";

/// The query of `GET report`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReportQuery {
    /// A time, or how long ago.
    pub from: String,
    /// By default, now.
    pub to: Option<String>,
    pub environment: Option<String>,
    pub format: Option<ReportFormat>,
}

vocabulary! {
    ReportFormat { Zip = "zip", Json = "json" }
}

/// `GET report?format=json`: each file's text, by its name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReportFiles {
    pub files: BTreeMap<String, String>,
}

/// A report's `manifest.json`. `POST report/verify` takes one, and answers with the one that the log gives.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReportManifest {
    /// The layout of the files. A report is verified in its own.
    pub format: u32,
    pub from: Timestamp,
    pub to: Timestamp,
    pub environment: Option<String>,
    pub made_at: Timestamp,
    /// The last event that the report rests on.
    pub log_position: u64,
    pub log_hash: String,
    pub staleness: ReportStaleness,
    /// Each file's SHA-256.
    pub files: BTreeMap<String, String>,
}

/// What was out of date when a report was made. That depends on the clock, so the log alone cannot tell.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReportStaleness {
    /// Since when each silent target had been stale, by its id.
    pub targets: BTreeMap<String, Timestamp>,
    /// The last moment at which a workload that incomplete snapshots missed had turned stale.
    pub missed_until: Option<Timestamp>,
    /// The digests of the period's images whose scans were old, each with the date of its advisories if that is known.
    pub scans: BTreeMap<String, Option<Timestamp>>,
}
