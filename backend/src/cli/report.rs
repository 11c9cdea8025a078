//! `goliash report`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use goliash_server::address::with_query;
use goliash_shared::api::{REPORT_MANIFEST, ReportFiles, ReportFormat, ReportManifest, ReportQuery};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::output::{Output, to_the_second};
use crate::client::Client;

#[derive(Args)]
#[command(subcommand_negates_reqs = true)]
pub struct Report {
    #[command(subcommand)]
    command: Option<ReportCommand>,
    /// The period's start: a time, or how long ago
    #[arg(long, value_name = "TIME", required = true)]
    from: Option<String>,
    /// Its end. A date alone is that day's first moment, in UTC [default: now]
    #[arg(long, value_name = "TIME")]
    to: Option<String>,
    /// [default: every environment]
    #[arg(long)]
    env: Option<String>,
    /// A folder that holds no report yet
    #[arg(long, value_name = "DIR", required = true)]
    out: Option<PathBuf>,
}

#[derive(Subcommand)]
enum ReportCommand {
    /// Exit with 1 if any file differs from what the log gives
    Verify {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

impl Report {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        if let Some(ReportCommand::Verify { folder }) = self.command {
            return verify(api, out, &folder).await;
        }
        let folder = self.out.unwrap_or_default();
        // Evidence that was handed in is never written over.
        ensure!(
            !folder.join(REPORT_MANIFEST).exists(),
            "{} holds a report already; name another folder",
            folder.display()
        );
        let (from, format) = (self.from.unwrap_or_default(), Some(ReportFormat::Json));
        let query = ReportQuery { from, to: self.to, environment: self.env, format };
        let ReportFiles { mut files } = api.get(&with_query("report", &query)?).await?;
        let manifest = files.remove(REPORT_MANIFEST).context("the answer has no manifest")?;
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        // The manifest comes last, so that a folder which has one is whole.
        for (name, text) in
            files.iter().map(|(name, text)| (name.as_str(), text)).chain([(REPORT_MANIFEST, &manifest)])
        {
            let path = within(&folder, name)?;
            fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        }
        out.done(serde_json::from_str(&manifest)?, |manifest: ReportManifest| {
            format!("Wrote the report {} to {}. Open report.html there.", period(&manifest), folder.display())
        })
    }
}

async fn verify(api: &Client, out: Output, folder: &Path) -> Result<()> {
    let path = folder.join(REPORT_MANIFEST);
    let manifest = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let answer: Value =
        api.upload("report/verify", manifest).await.context("manifest.json does not verify")?;
    let mut faults = Vec::new();
    for (name, hash) in serde_json::from_value::<ReportManifest>(answer.clone())?.files {
        match fs::read(within(folder, &name)?) {
            Ok(bytes) if hex::encode(Sha256::digest(&bytes)) == hash => {}
            Ok(_) => faults.push(format!("{name} differs from what the log gives")),
            Err(error) => faults.push(format!("{name} cannot be read ({error})")),
        }
    }
    ensure!(faults.is_empty(), "{}", faults.join("; "));
    out.done(answer, |manifest: ReportManifest| {
        let (count, position) = (manifest.files.len(), manifest.log_position);
        format!(
            "All {count} files of the report {} are what the log gives at event {position}.",
            period(&manifest)
        )
    })
}

/// The names come from the server.
fn within(folder: &Path, name: &str) -> Result<PathBuf> {
    ensure!(Path::new(name).file_name().is_some_and(|own| own == name), "{name:?} is no plain file name");
    Ok(folder.join(name))
}

fn period(manifest: &ReportManifest) -> String {
    format!("from {} to {}", to_the_second(manifest.from), to_the_second(manifest.to))
}
