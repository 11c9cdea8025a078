//! What a scanner found in an image, and what an agent and the server say to each other about scans.
//!
//! As in the rest of the protocol, unknown fields are ignored and new ones must be optional.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::protocol::null_as_empty;
use crate::time::Timestamp;

/// Of a scanner's report, and of an SBOM.
pub const MAX_DOCUMENT_BYTES: usize = 50 << 20;
pub const MAX_FINDINGS: usize = 100_000;
/// The [`ScanReport::source`] of the reports that are read from a cluster.
pub const TRIVY_OPERATOR: &str = "trivy-operator";

vocabulary! {
    Scanner { Trivy = "trivy", Grype = "grype" }
}

vocabulary! {
    /// Worst first.
    ScanSeverity { Critical = "critical", High = "high", Medium = "medium", Low = "low", Unknown = "unknown" }
}

vocabulary! {
    /// Why a report shows nothing about the findings that it lacks.
    ScanDoubt {
        NothingRecognised = "nothing_recognised",
        /// One tool's SBOM can hide findings from another, and a report does not say whose it read.
        FromSbom = "from_sbom",
        Filtered = "filtered",
        /// It was imported under another digest than the one that it names.
        OtherImage = "other_image",
    }
}

impl ScanDoubt {
    pub const fn words(self) -> &'static str {
        match self {
            Self::NothingRecognised => "the scanner recognised nothing in it",
            Self::FromSbom => "the report was made from an SBOM, which may be another tool's",
            Self::Filtered => "the report leaves some findings out",
            Self::OtherImage => "the report names another digest",
        }
    }
}

/// All that is kept of a scanner's report.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ScanReport {
    /// The tool, and the platform where it is known. Each source of an image has a record of its own.
    pub source: String,
    /// The digests that the registry knows the image by.
    #[serde(deserialize_with = "null_as_empty")]
    pub digests: Vec<String>,
    /// That of the platform which was scanned.
    pub manifest_digest: Option<String>,
    /// Up to when it knows the advisories.
    pub as_of: Option<Timestamp>,
    pub doubt: Option<ScanDoubt>,
    #[serde(deserialize_with = "null_as_empty")]
    pub findings: Vec<ScanFinding>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScanFinding {
    /// The CVE's, where the advisory has one.
    pub id: String,
    /// Such as the GHSA id that the scanner gave.
    pub alias: Option<String>,
    pub title: Option<String>,
    pub severity: ScanSeverity,
    pub package: String,
    pub installed: String,
    pub fixed_in: Option<String>,
    #[serde(default)]
    pub known_exploited: bool,
}

/// `POST scan-jobs`: a host with a scanner asks for work.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScanOffer {
    pub scanner: Scanner,
    /// When its database was built. A newer one makes every SBOM due.
    pub database_built_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NextScan {
    /// Absent when nothing is due.
    pub job: Option<ScanJob>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScanJob {
    pub repository: String,
    pub digest: String,
    /// The one that this kind of scanner made earlier. Without it, the image is pulled.
    pub sbom: Option<String>,
}

/// `POST scan-results`: how a job ended, or a report that was read from a cluster.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScanResult {
    pub digest: String,
    pub report: Option<ScanReport>,
    /// Only when the image was pulled.
    pub sbom: Option<String>,
    pub database_built_at: Option<Timestamp>,
    pub error: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScanReceipt {
    /// False when none of the sender's targets is known to have run the image.
    pub kept: bool,
}

/// An advisory's id in its one spelling: `CVE-2025-1974`, `GHSA-mgvx-rpfc-9mpv`. None for what cannot be an id.
pub fn advisory_id(typed: &str) -> Option<String> {
    // Ids that are copied from a web page often have typographic hyphens.
    let id = typed.trim().replace(['\u{2010}', '\u{2011}', '\u{2012}', '\u{2013}'], "-").to_ascii_uppercase();
    let is_id = id.len() <= 100
        && id.starts_with(|first: char| first.is_ascii_alphabetic())
        && id.contains('-')
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte));
    is_id.then(|| {
        id.strip_prefix("GHSA-").map_or(id.clone(), |rest| format!("GHSA-{}", rest.to_ascii_lowercase()))
    })
}
