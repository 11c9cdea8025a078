//! The named fields of each scanner's JSON. The rest is skipped while parsing, since it holds the image's environment.

use std::collections::BTreeMap;

use goliash_shared::protocol::null_as_empty;
use goliash_shared::scan::{ScanDoubt, ScanFinding, ScanReport, ScanSeverity, Scanner, TRIVY_OPERATOR};
use goliash_shared::time::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Trivy {
    created_at: Option<String>,
    artifact_type: String,
    metadata: TrivyMetadata,
    #[serde(deserialize_with = "null_as_empty")]
    results: Vec<TrivyResult>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct TrivyMetadata {
    #[serde(deserialize_with = "null_as_empty")]
    repo_digests: Vec<String>,
    image_config: Platform,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Platform {
    architecture: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct TrivyResult {
    class: String,
    #[serde(deserialize_with = "null_as_empty")]
    vulnerabilities: Vec<Flat>,
}

/// A finding as Trivy, its operator and Harbor each spell it.
#[derive(Deserialize)]
struct Flat {
    #[serde(alias = "VulnerabilityID", alias = "vulnerabilityID")]
    id: String,
    #[serde(alias = "PkgName", alias = "resource")]
    package: Option<String>,
    #[serde(alias = "InstalledVersion", alias = "installedVersion")]
    version: Option<String>,
    #[serde(alias = "FixedVersion", alias = "fixedVersion")]
    fix_version: Option<String>,
    #[serde(alias = "Severity")]
    severity: Option<String>,
    #[serde(alias = "Title", alias = "description")]
    summary: Option<String>,
    /// The operator can have both this and a description.
    title: Option<String>,
    #[serde(default, alias = "VendorIDs", deserialize_with = "null_as_empty")]
    vendor_ids: Vec<String>,
    #[serde(default, deserialize_with = "null_as_empty")]
    artifact_digests: Vec<String>,
}

#[derive(Deserialize)]
pub struct Grype {
    #[serde(deserialize_with = "null_as_empty")]
    matches: Vec<GrypeMatch>,
    #[serde(default)]
    source: Option<GrypeSource>,
    #[serde(default)]
    distro: Option<Named>,
    #[serde(default)]
    descriptor: Value,
}

#[derive(Deserialize)]
struct GrypeSource {
    target: Option<GrypeTarget>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum GrypeTarget {
    Image(GrypeImage),
    /// A folder's path.
    Other(IgnoredAny),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct GrypeImage {
    manifest_digest: Option<String>,
    #[serde(deserialize_with = "null_as_empty")]
    repo_digests: Vec<String>,
    architecture: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    name: String,
    version: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GrypeMatch {
    vulnerability: GrypeAdvisory,
    #[serde(default, deserialize_with = "null_as_empty")]
    related_vulnerabilities: Vec<GrypeAdvisory>,
    artifact: Named,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GrypeAdvisory {
    id: String,
    severity: Option<String>,
    description: Option<String>,
    fix: Option<GrypeFix>,
    #[serde(default, deserialize_with = "null_as_empty")]
    known_exploited: Vec<GrypeExploit>,
}

#[derive(Deserialize)]
struct GrypeFix {
    #[serde(default, deserialize_with = "null_as_empty")]
    versions: Vec<String>,
}

#[derive(Deserialize)]
struct GrypeExploit {
    cve: Option<String>,
}

#[derive(Deserialize)]
pub struct Harbor {
    generated_at: Option<String>,
    #[serde(deserialize_with = "null_as_empty")]
    vulnerabilities: Vec<Flat>,
}

/// A `VulnerabilityReport` of Trivy Operator.
#[derive(Deserialize)]
pub struct OperatorObject {
    report: OperatorReport,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OperatorReport {
    update_timestamp: Option<String>,
    artifact: OperatorArtifact,
    os: Option<OperatorSystem>,
    /// A count for each severity.
    summary: Option<BTreeMap<String, usize>>,
    #[serde(default, deserialize_with = "null_as_empty")]
    vulnerabilities: Vec<Flat>,
}

#[derive(Deserialize)]
struct OperatorArtifact {
    digest: Option<String>,
}

#[derive(Deserialize)]
struct OperatorSystem {
    family: Option<String>,
}

impl From<Trivy> for ScanReport {
    fn from(report: Trivy) -> Self {
        // A scan for secrets or misconfigurations has results too.
        let has_packages =
            |one: &TrivyResult| one.class.ends_with("-pkgs") || !one.vulnerabilities.is_empty();
        // A folder or a checkout is only a part of the image that is built from it.
        let is_of_files = matches!(report.artifact_type.as_str(), "filesystem" | "repository");
        let is_from_sbom = matches!(report.artifact_type.as_str(), "cyclonedx" | "spdx");
        Self {
            source: source(Scanner::Trivy, &report.metadata.image_config.architecture),
            digests: digests(&report.metadata.repo_digests),
            manifest_digest: None,
            as_of: time(report.created_at.as_deref()),
            doubt: unless_recognised(report.results.iter().any(has_packages))
                .or(is_from_sbom.then_some(ScanDoubt::FromSbom))
                .or(is_of_files.then_some(ScanDoubt::Filtered)),
            findings: report
                .results
                .into_iter()
                .flat_map(|one| one.vulnerabilities)
                .map(Into::into)
                .collect(),
        }
    }
}

impl From<Grype> for ScanReport {
    fn from(Grype { matches, source: scanned, distro, descriptor }: Grype) -> Self {
        let image = match scanned.and_then(|scanned| scanned.target) {
            Some(GrypeTarget::Image(image)) => image,
            _ => GrypeImage::default(),
        };
        let date = |pointer: &str| time(descriptor.pointer(pointer)?.as_str());
        let is_set = |key: &&str| match &descriptor["configuration"][key] {
            Value::String(states) => !states.is_empty(),
            // Grype's built-in rules drop only indirect matches, of kernel headers.
            Value::Array(rules) => rules.iter().any(|rule| rule["match-type"] != "exact-indirect-match"),
            other => other == true,
        };
        let filters = ["only-fixed", "only-notfixed", "ignore-wontfix", "ignore", "exclude", "vex-documents"];
        let is_filtered = filters.iter().any(is_set);
        let is_recognised = !matches.is_empty() || distro.is_some_and(|distro| !distro.name.is_empty());
        Self {
            source: source(Scanner::Grype, &image.architecture),
            digests: digests(&image.repo_digests),
            manifest_digest: image.manifest_digest,
            as_of: ["/db/status/built", "/db/built", "/timestamp"].into_iter().find_map(date),
            doubt: unless_recognised(is_recognised).or(is_filtered.then_some(ScanDoubt::Filtered)),
            findings: matches.into_iter().flat_map(GrypeMatch::findings).collect(),
        }
    }
}

impl GrypeMatch {
    /// One for each CVE behind it, so that two scanners name a vulnerability alike.
    fn findings(self) -> Vec<ScanFinding> {
        let Self { vulnerability: own, related_vulnerabilities: related, artifact } = self;
        let mut cves: Vec<&GrypeAdvisory> =
            related.iter().filter(|one| is_cve(&one.id) && !is_cve(&own.id)).collect();
        cves.extend(cves.is_empty().then_some(&own));
        let finding = |named: &GrypeAdvisory| ScanFinding {
            id: named.id.clone(),
            alias: Some(own.id.clone()),
            title: own
                .description
                .clone()
                .or_else(|| related.iter().find(|one| one.id == named.id)?.description.clone()),
            severity: severity(own.severity.as_deref()),
            package: artifact.name.clone(),
            installed: artifact.version.clone(),
            fixed_in: own.fix.as_ref().map(|fix| fix.versions.join(", ")),
            known_exploited: (own.known_exploited.iter().chain(&named.known_exploited))
                .any(|exploit| cves.len() == 1 || exploit.cve.as_ref().is_none_or(|cve| *cve == named.id)),
        };
        cves.iter().copied().map(finding).collect()
    }
}

impl From<Harbor> for ScanReport {
    fn from(Harbor { generated_at, vulnerabilities }: Harbor) -> Self {
        let named = vulnerabilities.iter().flat_map(|one| &one.artifact_digests);
        let first = named.clone().next().filter(|first| named.clone().all(|other| other == *first));
        Self {
            source: "harbor".to_owned(),
            digests: Vec::new(),
            manifest_digest: first.cloned(),
            as_of: time(generated_at.as_deref()),
            doubt: unless_recognised(!vulnerabilities.is_empty()),
            findings: vulnerabilities.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<OperatorObject> for ScanReport {
    fn from(OperatorObject { report }: OperatorObject) -> Self {
        let has_system = report.os.and_then(|system| system.family).is_some_and(|family| !family.is_empty());
        let counted = report.summary.unwrap_or_default().into_values().fold(0, usize::saturating_add);
        Self {
            source: TRIVY_OPERATOR.to_owned(),
            digests: digests(report.artifact.digest.as_slice()),
            manifest_digest: None,
            as_of: time(report.update_timestamp.as_deref()),
            doubt: unless_recognised(has_system || !report.vulnerabilities.is_empty())
                .or((counted > report.vulnerabilities.len()).then_some(ScanDoubt::Filtered)),
            findings: report.vulnerabilities.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<Flat> for ScanFinding {
    fn from(finding: Flat) -> Self {
        Self {
            alias: finding.vendor_ids.into_iter().find(|id| id.starts_with("GHSA-")),
            id: finding.id,
            title: finding.title.or(finding.summary),
            severity: severity(finding.severity.as_deref()),
            package: finding.package.unwrap_or_default(),
            installed: finding.version.unwrap_or_default(),
            fixed_in: finding.fix_version,
            known_exploited: false,
        }
    }
}

/// One index's platforms have different packages, so a report on one must not withdraw another's findings.
fn source(scanner: Scanner, architecture: &str) -> String {
    format!("{scanner} {architecture}").trim_end().to_owned()
}

fn digests(references: &[String]) -> Vec<String> {
    let digests = references.iter().filter_map(|reference| reference.rsplit('@').next());
    digests.filter(|digest| !digest.is_empty()).map(str::to_owned).collect()
}

fn severity(word: Option<&str>) -> ScanSeverity {
    match word.unwrap_or_default() {
        word if word.eq_ignore_ascii_case("negligible") => ScanSeverity::Low,
        word => word.parse().unwrap_or(ScanSeverity::Unknown),
    }
}

/// An unreadable date costs only the report's freshness.
fn time(text: Option<&str>) -> Option<Timestamp> {
    text?.parse().ok()
}

fn is_cve(id: &str) -> bool {
    id.starts_with("CVE-")
}

fn unless_recognised(is_recognised: bool) -> Option<ScanDoubt> {
    (!is_recognised).then_some(ScanDoubt::NothingRecognised)
}
