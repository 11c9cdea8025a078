//! `goliash vulnerabilities` and `goliash scan`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use goliash_server::address::with_query;
use goliash_shared::api::{ScanCoverage, ScanImport, ScanImportQuery, Vulnerability};
use goliash_shared::scan::MAX_DOCUMENT_BYTES;
use serde::Serialize;
use serde_json::Value;

use super::output::{self, Output, optional, printable, to_the_second};
use crate::client::Client;

const NAMES_SHOWN: usize = 3;
const NO_SCANNER: &str =
    "Put trivy or grype on the PATH of the server or an agent, or give a report to `goliash scan import`.";

#[derive(Args, Serialize)]
pub struct Flags {
    /// What ran at this moment, judged by all that is known now
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    #[arg(long = "env")]
    environment: Option<String>,
    #[arg(long)]
    service: Option<String>,
    #[arg(long)]
    target: Option<String>,
}

#[derive(Subcommand)]
pub enum ScanCommand {
    /// Import the JSON of `trivy image -f json` or `grype -o json`
    Import {
        /// `-` is standard input
        file: PathBuf,
        /// The image's digest, for a report that names none
        #[arg(long)]
        digest: Option<String>,
    },
    /// List the images that are not scanned, and why
    Status(Flags),
}

pub async fn list(api: &Client, out: Output, flags: Flags) -> Result<()> {
    let coverage: ScanCoverage = api.get(&with_query("scans", &flags)?).await?;
    let none = if coverage.scanned == 0 { "Nothing is known." } else { "No scan has found a vulnerability." };
    let header = ["ID", "SEVERITY", "NOTE", "PACKAGES", "FIXED IN", "SERVICES", "ENV", "SINCE"];
    out.list(api.get(&with_query("vulnerabilities", &flags)?).await?, none, header, |one: Vulnerability| {
        let notes = [(one.known_exploited, "known exploited"), (one.acknowledged, "accepted")];
        let notes: Vec<&str> = notes.into_iter().filter(|(holds, _)| *holds).map(|(_, word)| word).collect();
        let services = if one.services.is_empty() { &one.images } else { &one.services };
        [
            one.id,
            one.severity.to_string(),
            notes.join(", "),
            few(&one.packages),
            few(&one.fixed_in),
            few(services),
            one.environments.join(", "),
            to_the_second(one.since),
        ]
    })?;
    let has_others = coverage.has_scanner && coverage.scanned < coverage.images;
    remark_on(&coverage, has_others.then_some("`goliash scan status` lists the others."));
    Ok(())
}

impl ScanCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        match self {
            Self::Import { file, digest } => {
                let report = read(&file).with_context(|| format!("cannot read {}", file.display()))?;
                let answer = api.upload(&with_query("scans", &ScanImportQuery { digest })?, report).await?;
                out.done(answer, |ScanImport { digest, vulnerabilities, changed, remarks, .. }| {
                    let noun = if vulnerabilities == 1 { "vulnerability" } else { "vulnerabilities" };
                    let outcome = if changed { "Imported" } else { "No finding is new in" };
                    let first = format!("{outcome} a report of {vulnerabilities} {noun} for {digest}.");
                    [first].into_iter().chain(remarks).collect::<Vec<String>>().join(" ")
                })
            }
            Self::Status(flags) => {
                let answer: Value = api.get(&with_query("scans", &flags)?).await?;
                out.show(answer, |coverage: ScanCoverage| {
                    let rows = coverage
                        .unscanned
                        .iter()
                        .cloned()
                        .map(|one| vec![one.image, optional(one.digest), one.reason]);
                    output::table("No image lacks a scan.", &["IMAGE", "DIGEST", "WHY"], rows)?;
                    remark_on(&coverage, None);
                    Ok(())
                })
            }
        }
    }
}

fn read(file: &Path) -> Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if file == "-" { Box::new(std::io::stdin()) } else { Box::new(File::open(file)?) };
    let mut bytes = Vec::new();
    source.take(MAX_DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= MAX_DOCUMENT_BYTES,
        "it is too large; the limit is {} MiB",
        MAX_DOCUMENT_BYTES >> 20
    );
    Ok(bytes)
}

/// A short list must not pass for good news when little was scanned.
fn remark_on(coverage: &ScanCoverage, advice: Option<&str>) {
    let advice = advice.or((!coverage.has_scanner).then_some(NO_SCANNER));
    eprintln!(
        "{}",
        advice.iter().fold(coverage.summary.clone(), |summary, advice| format!("{summary} {advice}"))
    );
    coverage.remarks.iter().for_each(|remark| eprintln!("{}", printable(remark)));
}

fn few(names: &[String]) -> String {
    match names.split_at(names.len().min(NAMES_SHOWN)) {
        (shown, []) => shown.join(", "),
        (shown, rest) => format!("{} +{}", shown.join(", "), rest.len()),
    }
}
