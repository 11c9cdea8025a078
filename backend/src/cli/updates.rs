//! `updates`, and `ack`, which puts one off.

use anyhow::Result;
use clap::{Args, Subcommand};
use goliash_server::address::with_query;
use goliash_shared::api::{
    Acknowledgement, AcknowledgementQuery, Matrix, Update, UpdateGrouping, line_title,
};
use goliash_shared::matrix::unchecked_services;
use goliash_shared::updates::line_checklist;
use serde::Serialize;
use serde_json::{Value, json};

use super::configuration::delete;
use super::exposure::remark_on_moment;
use super::output::{self, Output, optional, put_off_until};
use crate::client::Client;

#[derive(Args, Serialize)]
pub struct UpdateFlags {
    #[arg(long)]
    service: Option<String>,
    /// One of the service's programs
    #[arg(long)]
    component: Option<String>,
    #[arg(long)]
    app: Option<String>,
    #[arg(long)]
    owner: Option<String>,
    #[arg(long = "env")]
    environment: Option<String>,
    /// eol, eol_soon, major, minor, behind or patch; with `-group change`, also exploited
    #[arg(long)]
    urgency: Option<String>,
    /// `change` gives one entry for each thing to edit, across environments [default: none]
    #[arg(long)]
    group: Option<UpdateGrouping>,
    /// Print a Markdown checklist of those that are not acknowledged
    #[arg(long)]
    #[serde(skip)]
    markdown: bool,
}

#[derive(Args)]
#[command(subcommand_negates_reqs = true)]
pub struct Ack {
    #[command(subcommand)]
    command: Option<AckCommand>,
    #[arg(long, required = true)]
    service: Option<String>,
    /// One of the service's programs [default: all]
    #[arg(long)]
    component: Option<String>,
    /// release, drift or vulnerability
    #[arg(long, required_unless_present = "vulnerability")]
    kind: Option<String>,
    /// The id of the advisory to accept
    #[arg(long, value_name = "ID")]
    vulnerability: Option<String>,
    /// Why, for the audit report. It stays in the log for good
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// It holds up to and including this version
    #[arg(long, value_name = "VERSION")]
    until_version: Option<String>,
    /// How long it holds, such as 14d
    #[arg(long = "for", value_name = "DURATION")]
    duration: Option<String>,
    /// When it ends
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// [default: every environment]
    #[arg(long)]
    env: Option<String>,
    /// [default: every application]
    #[arg(long)]
    app: Option<String>,
}

#[derive(Subcommand)]
enum AckCommand {
    /// List the acknowledgements
    List {
        #[arg(long)]
        service: Option<String>,
    },
    /// Withdraw an acknowledgement
    Delete {
        #[arg(long)]
        id: String,
    },
}

pub async fn list(api: &Client, out: Output, flags: UpdateFlags) -> Result<()> {
    let answer: Value = api.get(&with_query("updates", &flags)?).await?;
    if flags.group == Some(UpdateGrouping::Change) {
        return super::changes::list(api, out, answer, flags.markdown).await;
    }
    remark_on_moment(api, None, flags.environment).await;
    if flags.markdown {
        let updates: Vec<Update> = serde_json::from_value(answer)?;
        output::bytes(line_checklist(updates.iter().filter(|update| !update.acknowledged)).as_bytes())?;
        return note_unchecked(api).await;
    }
    let header =
        ["URGENCY", "SERVICE", "APP", "ENV", "RUNNING", "MOVE TO", "END OF LIFE", "OWNER", "ACKNOWLEDGED"];
    out.list(answer, "No updates are known.", header, |one: Update| {
        let acknowledged = optional(
            one.acknowledgements
                .first()
                .filter(|_| one.acknowledged)
                .map(|first| put_off_until(first.until_version.as_deref(), first.until)),
        );
        let (urgency, app, owner) = (one.urgency.to_string(), optional(one.app), optional(one.owner));
        [
            urgency,
            line_title(&one.service, one.component.as_deref(), None),
            app,
            one.environment,
            one.running,
            optional(one.to),
            optional(one.eol),
            owner,
            acknowledged,
        ]
    })?;
    note_unchecked(api).await
}

/// A short list must not pass for good news when little could be compared, or it leaves out something worse.
async fn note_unchecked(api: &Client) -> Result<()> {
    let lines = api.get::<Matrix>("matrix").await?.services;
    if lines.iter().flat_map(|line| &line.cells).any(|cell| !cell.exploited.is_empty()) {
        eprintln!(
            "A known exploited vulnerability is running. `goliash updates -group change` lists it first."
        );
    }
    match unchecked_services(&lines) {
        0 => {}
        1 => eprintln!("1 service could not be checked. `goliash matrix` says why."),
        count => eprintln!("{count} services could not be checked. `goliash matrix` says why."),
    }
    Ok(())
}

impl Ack {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        match self.command {
            Some(AckCommand::List { service }) => {
                let answer =
                    api.get(&with_query("acknowledgements", &AcknowledgementQuery { service })?).await?;
                out.list(
                    answer,
                    "No acknowledgements.",
                    ["ID", "SERVICE", "KIND", "APP", "ENV", "HOLDS", "REASON"],
                    |one: Acknowledgement| {
                        let end = holds(&one);
                        [
                            one.id.to_string(),
                            line_title(&one.service, one.component.as_deref(), None),
                            one.vulnerability.unwrap_or_else(|| one.kind.to_string()),
                            optional(one.app),
                            optional(one.environment),
                            end,
                            optional(one.reason),
                        ]
                    },
                )
            }
            Some(AckCommand::Delete { id }) => delete(api, "acknowledgement", &id).await,
            None => {
                let new = json!({
                    "service": self.service, "component": self.component, "kind": self.kind.as_deref().unwrap_or("vulnerability"),
                    "vulnerability": self.vulnerability, "reason": self.reason, "app": self.app, "environment": self.env,
                    "until_version": self.until_version, "until": self.until, "for": self.duration,
                });
                out.done(api.post("acknowledgements", new).await?, |one: Acknowledgement| {
                    format!("Added acknowledgement {} for {}. It holds {}.", one.id, one.service, holds(&one))
                })
            }
        }
    }
}

fn holds(one: &Acknowledgement) -> String {
    let end = put_off_until(one.until_version.as_deref(), one.until);
    one.idle.iter().fold(end, |end, reason| format!("nothing, since {reason} (set {end})"))
}
