//! The stored facts about vulnerabilities. They are frozen, under the rules in [`super::event`].

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::digest::Digest;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ScanEvent {
    /// A source's first report on an image, or how a later one differs from what is known.
    Scanned {
        digest: Digest,
        source: String,
        /// The SHA-256 of the uploaded report.
        report_hash: Option<String>,
        /// That of the SBOM, which is kept in a table.
        sbom_hash: Option<String>,
        doubt: Option<String>,
        added: Vec<PackageFindings>,
        removed: Vec<PackageFindings>,
    },
    /// `digest` is one platform of the image `index`, or a copy of it.
    Linked { digest: Digest, index: Digest },
    /// What a report has added to what is known of an advisory.
    Described { id: String, title: Option<String>, aliases: Vec<String>, is_exploited: bool },
    /// How the catalogue of known exploited vulnerabilities has changed.
    CatalogueChanged { added: Vec<String>, removed: Vec<String> },
    /// It is news that an advisory concerns these pairs of an environment and a service.
    Announced {
        id: String,
        severity: String,
        is_exploited: bool,
        has_fix: bool,
        places: Vec<(u32, Option<String>)>,
    },
    /// Pairs of a kind and seconds.
    DeadlinesSet { deadlines: Vec<(String, i64)> },
    /// An audit report was handed out. The hash shows its manifest to be genuine.
    ReportMade { from: Timestamp, to: Timestamp, manifest_hash: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PackageFindings {
    pub package: String,
    pub installed: String,
    pub findings: Vec<PackageFinding>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PackageFinding {
    pub id: String,
    pub severity: String,
    pub fixed_in: Option<String>,
}
