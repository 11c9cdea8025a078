//! `updates -group change`, and `put-off`, which puts one of its entries off.

use anyhow::Result;
use clap::{Args, Subcommand};
use goliash_shared::api::{Change, PutOff, Unchecked};
use goliash_shared::updates::{change_checklist, source_text, unchecked_summary};
use serde_json::{Value, json};

use super::configuration::delete;
use super::output::{self, Output, optional, printable, put_off_until};
use crate::client::Client;

const MAX_REASONS: usize = 10;

#[derive(Args)]
#[command(subcommand_negates_reqs = true)]
pub struct PutOffFlags {
    #[command(subcommand)]
    command: Option<PutOffCommand>,
    /// An entry of `updates -group change`: its title, its name or its id
    #[arg(long, required = true)]
    change: Option<String>,
    /// The entry's newest version. It holds until a newer one is out
    #[arg(long, value_name = "VERSION")]
    until_version: Option<String>,
    /// How long it holds, such as 14d
    #[arg(long = "for", value_name = "DURATION")]
    duration: Option<String>,
    /// When it ends
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// Why, for the audit report. It stays in the log for good
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

#[derive(Subcommand)]
enum PutOffCommand {
    /// List the put-offs
    List,
    /// Withdraw a put-off, with the acknowledgements that it made
    Delete {
        #[arg(long)]
        id: String,
    },
}

pub async fn list(api: &Client, out: Output, answer: Value, markdown: bool) -> Result<()> {
    let unchecked: Vec<Unchecked> = api.get("updates/unchecked").await?;
    if markdown {
        let mut changes: Vec<Change> = serde_json::from_value(answer)?;
        changes.retain(|change| !change.acknowledged);
        return output::bytes(change_checklist(&changes, &unchecked).as_bytes());
    }
    let header = [
        "URGENCY",
        "KIND",
        "CHANGE",
        "ENV",
        "RUNNING",
        "SAFE",
        "NEWEST",
        "END OF LIFE",
        "OWNER",
        "PUT OFF",
        "NOTES",
    ];
    out.list(answer, "No updates are known.", header, row)?;
    if let Some(summary) = unchecked_summary(&unchecked) {
        eprintln!("{summary}:");
        for one in unchecked.iter().take(MAX_REASONS) {
            eprintln!("  {}", printable(&format!("{} {}: {}", one.kind, one.name, one.reason)));
        }
        if unchecked.len() > MAX_REASONS {
            eprintln!("  and {} more, which `GET updates/unchecked` lists", unchecked.len() - MAX_REASONS);
        }
    }
    Ok(())
}

fn row(change: Change) -> [String; 11] {
    let of_item = || change.items.iter().flat_map(|item| &item.acknowledgements).next();
    let terms = change.put_offs.first().map(|one| (&one.until_version, one.until));
    let terms = terms
        .or_else(|| of_item().map(|one| (&one.until_version, one.until)))
        .filter(|_| change.acknowledged);
    let put_off = optional(terms.map(|(version, until)| put_off_until(version.as_deref(), until)));
    let parts = (change.parts.len() > 1).then(|| format!("{} parts.", change.parts.len()));
    let source = change.source.as_ref().map(|source| source_text(source) + ".");
    let notes: Vec<String> = parts.into_iter().chain(source).chain(change.notes.iter().cloned()).collect();
    let environments = change.behind_in().join(",");
    let remark = if change.safe_is_patch() { "" } else { " (not a patch)" };
    let safe = change.safe.map(|safe| safe + remark);
    [
        change.urgency.to_string(),
        if change.sidecar { "sidecar".to_owned() } else { change.kind.to_string() },
        change.title,
        environments,
        change.running,
        optional(safe),
        optional(change.latest),
        optional(change.eol),
        optional(change.owner),
        put_off,
        notes.join(" "),
    ]
}

impl PutOffFlags {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        let holds = |one: &PutOff| put_off_until(one.until_version.as_deref(), one.until);
        match self.command {
            Some(PutOffCommand::List) => out.list(
                api.get("put-offs").await?,
                "No put-offs.",
                ["ID", "CHANGE", "HOLDS"],
                |one: PutOff| [one.id.to_string(), one.title.clone(), holds(&one)],
            ),
            Some(PutOffCommand::Delete { id }) => delete(api, "put-off", &id).await,
            None => {
                let new = json!({
                    "change": self.change, "until_version": self.until_version, "until": self.until, "for": self.duration,
                    "reason": self.reason,
                });
                out.done(api.post("put-offs", new).await?, |one: PutOff| {
                    format!("Added put-off {} for {}. It holds {}.", one.id, one.title, holds(&one))
                })
            }
        }
    }
}
