use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::scan::{ScanDoubt, ScanSeverity};
use crate::time::{Span, Timestamp};

/// The query of `GET vulnerabilities` and `GET scans`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VulnerabilityQuery {
    /// What ran at this moment, judged by all that is known now.
    pub at: Option<Timestamp>,
    pub environment: Option<String>,
    pub service: Option<String>,
    pub target: Option<String>,
    /// How many to give at most.
    pub limit: Option<usize>,
    /// How many to skip.
    pub offset: Option<usize>,
}

/// `GET vulnerabilities`: an advisory that a scanner found in what runs.
///
/// The known exploited come first, then those with a fix by severity, then the rest. Among equals the later
/// environment leads. The accepted ones come last.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Vulnerability {
    pub id: String,
    pub title: Option<String>,
    /// The worst that any scanner gave.
    pub severity: ScanSeverity,
    pub known_exploited: bool,
    pub packages: Vec<String>,
    pub fixed_in: Vec<String>,
    pub images: Vec<String>,
    pub services: Vec<String>,
    /// In promotion order. Previews have none.
    pub environments: Vec<String>,
    /// Since when the oldest of the containers has run.
    pub since: Timestamp,
    /// When a scan first reported it in one of these images.
    pub found_at: Timestamp,
    /// An acknowledgement covers it wherever it runs.
    pub acknowledged: bool,
}

/// `GET scans`: how much of what runs has been scanned.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScanCoverage {
    pub images: usize,
    pub scanned: usize,
    /// Such as `212 of 240 images scanned.`
    pub summary: String,
    /// What else limits the findings, as sentences.
    pub remarks: Vec<String>,
    /// Whether any scanner has ever reported, or tried to.
    pub has_scanner: bool,
    pub unscanned: Vec<UnscannedImage>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UnscannedImage {
    pub image: String,
    pub digest: Option<String>,
    /// Why, as a sentence.
    pub reason: String,
}

/// The query of `POST scans`, whose body is a scanner's report.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScanImportQuery {
    /// The image's digest, for a report that names none.
    pub digest: Option<String>,
}

/// The answer of `POST scans`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScanImport {
    pub digest: String,
    pub source: String,
    /// How many advisories the report names.
    pub vulnerabilities: usize,
    /// Whether it told anything new.
    pub changed: bool,
    /// Why it does not count as a scan, although its findings do.
    pub doubt: Option<ScanDoubt>,
    /// What else to know, as sentences.
    pub remarks: Vec<String>,
}

/// What a `vulnerability_found` event is about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FoundVulnerability {
    pub id: String,
    pub severity: ScanSeverity,
    pub known_exploited: bool,
    /// Where it was newly found.
    pub services: Vec<String>,
    pub environments: Vec<String>,
}

impl FoundVulnerability {
    /// Such as `critical, known exploited`.
    pub fn rating(&self) -> String {
        format!("{}{}", self.severity, if self.known_exploited { ", known exploited" } else { "" })
    }
}

vocabulary! {
    /// What a deadline can be set for.
    DeadlineKind {
        Exploited = "exploited",
        Critical = "critical",
        High = "high",
        Medium = "medium",
        Low = "low",
        Eol = "eol",
    }
}

/// Reads `critical=7d, high=30d`.
pub fn parse_deadlines(typed: &str) -> Result<BTreeMap<DeadlineKind, Span>, String> {
    let mut all = BTreeMap::new();
    for pair in typed.split([',', ';']).map(str::trim).filter(|pair| !pair.is_empty()) {
        let (kind, span) = pair.split_once('=').ok_or_else(|| format!("{pair:?} must look like high=30d"))?;
        let kind = kind.parse::<DeadlineKind>().map_err(|error| error.to_string())?;
        if all.insert(kind, span.parse::<Span>().map_err(|error| error.to_string())?).is_some() {
            return Err(format!("{kind} is given twice"));
        }
    }
    Ok(all)
}

/// Whole days are written as days, where a [`Span`] alone would write `1w`.
pub fn deadlines_text(deadlines: &BTreeMap<DeadlineKind, Span>) -> String {
    let pair = |(kind, span): (&DeadlineKind, &Span)| match span.as_seconds() / Span::days(1).as_seconds() {
        days if Span::days(days) == *span => format!("{kind}={days}d"),
        _ => format!("{kind}={span}"),
    };
    deadlines.iter().map(pair).collect::<Vec<String>>().join(", ")
}
