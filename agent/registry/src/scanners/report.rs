//! Tells which kind of report a file is, and reads it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use goliash_shared::scan::ScanReport;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::formats::{Grype, Harbor, OperatorObject, Trivy};

const HARBOR_MEDIA_TYPES: [&str; 2] =
    ["application/vnd.security.vulnerability.report", "application/vnd.scanner.adapter.vuln.report"];
const ADVICE: &str = "give the output of `trivy image -f json` or `grype -o json`";

pub fn read(bytes: &[u8]) -> Result<ScanReport> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let keys: BTreeMap<String, &RawValue> =
        serde_json::from_str(&text).map_err(|error| match error.is_data() {
            true => anyhow!("the file is JSON, but no report of a known schema; {ADVICE}"),
            false => anyhow!("the file is not valid JSON ({error}); {ADVICE}"),
        })?;
    let has = |key: &str| keys.contains_key(key);
    let from_harbor =
        keys.iter().find(|(key, _)| HARBOR_MEDIA_TYPES.iter().any(|kind| key.starts_with(kind)));
    Ok(match (keys.get("SchemaVersion"), from_harbor) {
        (Some(version), _) => {
            ensure!(
                version.get() == "2",
                "the report has Trivy's SchemaVersion {version:.20}, and only 2 is known"
            );
            parse::<Trivy>("Trivy", &text)?.into()
        }
        (_, Some((_, report))) => parse::<Harbor>("Harbor", report.get())?.into(),
        _ if has("matches") => parse::<Grype>("Grype", &text)?.into(),
        _ if keys.get("kind").is_some_and(|kind| kind.get() == r#""VulnerabilityReport""#) => {
            parse::<OperatorObject>("Trivy Operator", &text)?.into()
        }
        _ if has("bomFormat") || has("spdxVersion") || has("artifacts") => {
            bail!("the file is an SBOM, and one tool's SBOM can hide findings from another; {ADVICE}")
        }
        _ if has("items") => {
            bail!(
                "the file is a list of objects; give one VulnerabilityReport at a time, or let the cluster's agent read them"
            )
        }
        _ if has("statements") => {
            bail!(
                "the file is a VEX document, and no report; pass it to the scanner, or acknowledge the vulnerability"
            )
        }
        _ => bail!("the file is no report of a known schema; {ADVICE}"),
    })
}

pub(super) fn parse<T: DeserializeOwned>(tool: &str, text: &str) -> Result<T> {
    let report = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text));
    // serde's own message quotes the value, which may come from the image's environment.
    let fault = |error: serde_path_to_error::Error<serde_json::Error>| match error.inner().to_string() {
        cause if cause.starts_with("missing field") => anyhow!("{} has a {cause}", error.path()),
        _ => anyhow!("{} has a value of the wrong kind", error.path()),
    };
    report.map_err(fault).with_context(|| format!("{tool}'s report is malformed"))
}
