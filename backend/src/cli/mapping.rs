//! The commands for mapping rules and the application label.

use anyhow::{Result, anyhow};
use clap::{Args, Subcommand};
use goliash_shared::api::{Rule, RuleMatch, Workspace};
use goliash_shared::api::{deadlines_text, parse_deadlines};
use serde_json::{Value, json};

use super::configuration::delete;
use super::output::{self, Output, optional};
use crate::client::Client;

#[derive(Subcommand)]
pub enum RuleCommand {
    /// List the rules in the order they are tried
    List,
    /// Add a rule
    Create(RuleFlags),
    /// Show the workloads that a rule would catch, and save nothing
    Preview(RuleFlags),
    /// Delete a rule
    Delete {
        #[arg(long)]
        id: String,
    },
}

#[derive(Args)]
pub struct RuleFlags {
    /// image_repo, workload_name, label or ignore
    #[arg(long = "match", value_name = "KIND")]
    kind: String,
    /// A regular expression for the whole value; for a label, key=regex
    #[arg(long)]
    pattern: String,
    #[arg(long)]
    service: Option<String>,
    /// Lower is tried first [default: 100]
    #[arg(long)]
    priority: Option<i32>,
}

#[derive(Args)]
pub struct WorkspaceFlags {
    /// Your own label key for applications, tried before the built-in ones; empty clears it
    #[arg(long, value_name = "KEY")]
    app_label: Option<String>,
    /// How long a fix may take, such as critical=7d,high=30d,eol=90d; also exploited, medium and low. Empty clears them
    #[arg(long, value_name = "KIND=DURATION,...")]
    deadlines: Option<String>,
}

impl RuleCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        let body = |flags: RuleFlags| json!({"match": flags.kind, "pattern": flags.pattern, "service": flags.service, "priority": flags.priority});
        match self {
            Self::List => rules(out, api.get("rules").await?, "No rules."),
            Self::Create(flags) => out.done(api.post("rules", body(flags)).await?, |rule: Rule| {
                format!(
                    "Added rule {}. It applies to {} workload{}.",
                    rule.id,
                    rule.workloads,
                    if rule.workloads == 1 { "" } else { "s" }
                )
            }),
            Self::Preview(flags) => {
                let header = ["WORKLOAD", "ENV", "TARGET", "IMAGE", "SERVICE TODAY", "NOT APPLIED BECAUSE"];
                let answer = api.post("rule-preview", body(flags)).await?;
                out.list(
                    answer,
                    "No workload matches. A pattern must match the whole value.",
                    header,
                    |found: RuleMatch| {
                        let RuleMatch { workload, service, overridden_by } = found;
                        [
                            workload.name,
                            workload.environment.unwrap_or_else(output::preview),
                            workload.target,
                            workload.image,
                            optional(service),
                            optional(overridden_by),
                        ]
                    },
                )
            }
            Self::Delete { id } => delete(api, "rule", &id).await,
        }
    }
}

pub fn rules(out: Output, answer: Value, none: &str) -> Result<()> {
    out.list(answer, none, ["ID", "PRIORITY", "MATCH", "PATTERN", "SERVICE", "WORKLOADS"], |rule: Rule| {
        let (id, priority, kind) = (rule.id.to_string(), rule.priority.to_string(), rule.kind.to_string());
        let pattern = rule.scope.map_or(rule.pattern.clone(), |scope| format!("{} ({scope})", rule.pattern));
        [id, priority, kind, pattern, optional(rule.service), rule.workloads.to_string()]
    })
}

impl WorkspaceFlags {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        let deadlines = self.deadlines.as_deref().map(parse_deadlines).transpose();
        let answer = match (self.app_label, deadlines.map_err(|reason| anyhow!("deadlines: {reason}"))?) {
            (None, None) => api.get("workspace").await?,
            (key, deadlines) => {
                api.patch("workspace", json!({"app_label": key, "deadlines": deadlines})).await?
            }
        };
        out.show(answer, |workspace: Workspace| {
            let rows = [
                ("application label", optional(workspace.app_label)),
                ("deadlines", deadlines_text(&workspace.deadlines)),
                ("retention", format!("{} days", workspace.retention_days)),
                ("allowed registries", workspace.allowed_registries.join(", ")),
                ("public URL", optional(workspace.public_url)),
                ("version", workspace.version),
            ];
            output::table(
                "",
                &["SETTING", "VALUE"],
                rows.into_iter().map(|(name, value)| vec![name.to_owned(), value]),
            )
        })
    }
}
