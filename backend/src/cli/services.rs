//! The commands for services and applications.

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use goliash_server::address::item;
use goliash_shared::api::{Application, Service};
use serde_json::{Map, Value, json};

use super::configuration::{Name, delete};
use super::output::{Output, optional};
use super::releases::PolicyFlags;
use crate::client::Client;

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
        /// Change only this one of its programs
        #[arg(long)]
        component: Option<String>,
        /// The same as `service rename`
        #[arg(long, value_name = "NEW NAME")]
        rename: Option<String>,
        /// Empty goes back to the labels
        #[arg(long)]
        owner: Option<String>,
        /// How long drift stays open before it is announced, such as env=3d,inconsistent=1h; empty for the defaults
        #[arg(long, value_name = "KIND=DURATION,…")]
        drift_alert_after: Option<String>,
        #[command(flatten)]
        policy: Box<PolicyFlags>,
    },
    /// Rename a service; its past, its rules and the labels that name it follow
    Rename {
        #[arg(long)]
        name: String,
        #[arg(long, value_name = "NEW NAME")]
        to: String,
    },
    /// Move a service's workloads, past, rules and acknowledgements into another
    Merge {
        #[arg(long)]
        name: String,
        #[arg(long, value_name = "SERVICE")]
        into: String,
    },
    /// Delete a service that runs nowhere, with its rules; its history stays
    Delete(Name),
}

#[derive(Args)]
pub struct Apps {
    #[command(subcommand)]
    command: Option<AppCommand>,
}

#[derive(Subcommand)]
enum AppCommand {
    /// List the applications, and where their names come from
    List,
    /// Change an application
    Set {
        #[arg(long)]
        name: String,
        /// The owner of its services that have none of their own; empty clears it
        #[arg(long)]
        owner: String,
    },
}

impl ServiceCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        match self {
            Self::List => {
                let header = ["NAME", "OWNER", "STATE", "ENVIRONMENTS", "WORKLOADS", "UPSTREAM", "WHY"];
                out.list(api.get("services").await?, "No services.", header, |one: Service| {
                    let (state, places) = (one.state.to_string(), one.environments.join(", "));
                    [
                        one.name,
                        optional(one.owner),
                        state,
                        places,
                        one.workloads.to_string(),
                        optional(one.upstream),
                        one.state_reason,
                    ]
                })
            }
            Self::Create(Name { name }) => out
                .done(api.post("services", json!({"name": name})).await?, |one: Service| {
                    format!("Added the service {}.", one.name)
                }),
            Self::Set { name, component, rename, owner, drift_alert_after, policy } => {
                let delays = drift_alert_after.as_deref().map(delays).transpose()?;
                let mut change = json!({"name": rename, "component": component, "owner": owner, "version_policy": {"drift_alert_after": delays}});
                policy.add_to(&mut change)?;
                out.done(api.patch(&item("services", &name), change).await?, |one: Service| {
                    format!("Saved the service {}.", one.name)
                })
            }
            Self::Rename { name, to } => {
                let answer = api.patch(&item("services", &name), json!({"name": to})).await?;
                out.done(answer, |one: Service| format!("Renamed {name} to {}.", one.name))
            }
            Self::Merge { name, into } => {
                let answer =
                    api.post(&format!("{}/merge", item("services", &name)), json!({"into": into})).await?;
                out.done(answer, |one: Service| format!("Merged {name} into {}.", one.name))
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

impl Apps {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        if let Some(AppCommand::Set { name, owner }) = self.command {
            let answer = api.patch(&item("applications", &name), json!({"owner": owner})).await?;
            return out.done(answer, |app: Application| format!("Saved the application {}.", app.name));
        }
        let header = ["APPLICATION", "STATE", "OWNER", "NAMED BY", "PARTS", "SERVICES"];
        out.list(api.get("applications").await?, "No applications.", header, |app: Application| {
            let source = app.source.label.unwrap_or_else(|| app.source.origin.to_string());
            [
                app.name,
                app.state.to_string(),
                optional(app.owner),
                source,
                app.parts.join(", "),
                app.services.join(", "),
            ]
        })
    }
}
