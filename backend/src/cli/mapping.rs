//! The commands that turn workloads into services: the inbox, rules, services and the application label.

use anyhow::{Result, anyhow, bail};
use clap::{Args, Subcommand};
use goliash_server::address::item;
use goliash_shared::api::{InboxAction, InboxGroup, Rule, RuleMatch, Service, Workspace};
use serde_json::{Map, Value, json};

use super::configuration::{Name, delete};
use super::output::{self, Output, optional};
use super::releases::PolicyFlags;
use crate::client::Client;

#[derive(Args)]
pub struct Inbox {
    #[command(subcommand)]
    command: Option<InboxCommand>,
}

#[derive(Subcommand)]
enum InboxCommand {
    /// List the waiting workloads by image
    List,
    /// Map every workload of an image, or only one workload
    Map {
        /// A repository as the inbox lists it, or a Lambda function's name
        #[arg(long, required_unless_present = "workload", conflicts_with = "workload")]
        image: Option<String>,
        #[arg(long, requires = "service")]
        workload: Option<String>,
        /// [default: the suggestion]
        #[arg(long)]
        service: Option<String>,
    },
    /// Stop tracking an image
    Ignore {
        #[arg(long)]
        image: String,
    },
    /// Accept every suggestion
    Accept,
}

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
    #[arg(long, allow_hyphen_values = true)]
    pattern: String,
    #[arg(long)]
    service: Option<String>,
    /// Lower is tried first [default: 100]
    #[arg(long, allow_negative_numbers = true)]
    priority: Option<i32>,
}

#[derive(Subcommand)]
pub enum ServiceCommand {
    /// List the services
    List,
    /// Add a service before anything runs it
    Create(Name),
    /// Change a service; what is left out stays as it is
    Set {
        #[arg(long)]
        name: String,
        /// Empty goes back to the labels
        #[arg(long)]
        owner: Option<String>,
        /// How long drift stays open before it is announced, such as env=3d,inconsistent=1h; empty for the defaults
        #[arg(long, value_name = "KIND=DURATION,…")]
        drift_alert_after: Option<String>,
        #[command(flatten)]
        policy: Box<PolicyFlags>,
    },
    /// Delete a service that runs nowhere, with its rules; its history stays
    Delete(Name),
}

#[derive(Args)]
pub struct WorkspaceFlags {
    /// Your own label key for applications, tried before the built-in ones; empty clears it
    #[arg(long, value_name = "KEY")]
    app_label: Option<String>,
}

impl Inbox {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        let answer: Value = api.get("inbox").await?;
        let groups: Vec<InboxGroup> = serde_json::from_value(answer.clone())?;
        let map_all = |group: &InboxGroup, service: Option<String>| InboxAction::MapAll {
            group: group.id.clone(),
            service: service.unwrap_or_else(|| group.suggestion.clone()),
        };
        let actions = match self.command.unwrap_or(InboxCommand::List) {
            InboxCommand::List => {
                return out.list(
                    answer,
                    "The inbox is empty.",
                    ["IMAGE", "SUGGESTION", "WORKLOADS"],
                    |group: InboxGroup| {
                        let places = group
                            .workloads
                            .iter()
                            .map(|workload| format!("{} ({})", workload.name, workload.target));
                        [group.image, group.suggestion, places.collect::<Vec<String>>().join(", ")]
                    },
                );
            }
            InboxCommand::Map { workload: Some(workload), service: Some(service), .. } => {
                vec![InboxAction::MapOnly { workload, service }]
            }
            InboxCommand::Map { image, service, .. } => {
                vec![map_all(find(&groups, &image.unwrap_or_default())?, service)]
            }
            InboxCommand::Ignore { image } => {
                vec![InboxAction::Ignore { group: find(&groups, &image)?.id.clone() }]
            }
            InboxCommand::Accept => groups.iter().map(|group| map_all(group, None)).collect(),
        };
        rules(out, api.post("inbox", json!(actions)).await?, "The inbox is empty.")
    }
}

/// `nginx` finds `docker.io/library/nginx`.
fn find<'a>(groups: &'a [InboxGroup], typed: &str) -> Result<&'a InboxGroup> {
    let typed = typed.trim();
    let repository =
        typed.parse::<goliash_shared::image::ImageRef>().ok().map(|reference| reference.repository());
    let is_meant = |group: &&InboxGroup| match &group.function {
        Some(function) => function == typed,
        None => group.image == typed || Some(&group.image) == repository.as_ref(),
    };
    groups
        .iter()
        .find(is_meant)
        .ok_or_else(|| anyhow!("image: {typed:?} is not in the inbox; `goliash inbox` lists what is"))
}

impl RuleCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        let body = |flags: RuleFlags| json!({"match": flags.kind, "pattern": flags.pattern, "service": flags.service, "priority": flags.priority});
        match self {
            Self::List => rules(out, api.get("rules").await?, "No rules."),
            Self::Create(flags) => out.done(api.post("rules", body(flags)).await?, |rule: Rule| {
                format!("Added rule {}. Workloads that it decides now: {}.", rule.id, rule.workloads)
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
                            workload.environment,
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

fn rules(out: Output, answer: Value, none: &str) -> Result<()> {
    out.list(answer, none, ["ID", "PRIORITY", "MATCH", "PATTERN", "SERVICE", "WORKLOADS"], |rule: Rule| {
        let (id, priority, kind) = (rule.id.to_string(), rule.priority.to_string(), rule.kind.to_string());
        [id, priority, kind, rule.pattern, optional(rule.service), rule.workloads.to_string()]
    })
}

impl ServiceCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        match self {
            Self::List => {
                let header = ["NAME", "OWNER", "STATE", "ENVIRONMENTS", "WORKLOADS", "UPSTREAM"];
                out.list(api.get("services").await?, "No services.", header, |one: Service| {
                    let (state, places) = (one.state.to_string(), one.environments.join(", "));
                    [
                        one.name,
                        optional(one.owner),
                        state,
                        places,
                        one.workloads.to_string(),
                        optional(one.upstream),
                    ]
                })
            }
            Self::Create(Name { name }) => out
                .done(api.post("services", json!({"name": name})).await?, |one: Service| {
                    format!("Added the service {}.", one.name)
                }),
            Self::Set { name, owner, drift_alert_after, policy } => {
                let delays = drift_alert_after.as_deref().map(delays).transpose()?;
                let mut change = json!({"owner": owner, "version_policy": {"drift_alert_after": delays}});
                policy.add_to(&mut change)?;
                out.done(api.patch(&item("services", &name), change).await?, |one: Service| {
                    format!("Saved the service {}.", one.name)
                })
            }
            Self::Delete(Name { name }) => delete(api, "service", &name).await,
        }
    }
}

fn delays(list: &str) -> Result<Map<String, Value>> {
    let pair = |pair: &str| match pair.split_once('=') {
        Some((kind, delay)) => Ok((kind.to_owned(), delay.into())),
        None => bail!("drift-alert-after: {pair:?} is not written like env=3d"),
    };
    list.split(',').filter(|pair| !pair.trim().is_empty()).map(pair).collect()
}

impl WorkspaceFlags {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        let answer = match self.app_label {
            Some(key) => api.patch("workspace", json!({"app_label": key})).await?,
            None => api.get("workspace").await?,
        };
        out.show(answer, |workspace: Workspace| {
            let rows = [
                ("application label", optional(workspace.app_label)),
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
