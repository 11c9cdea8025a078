//! The commands for environments, targets, agents, tokens and display links. The API checks every value.

use anyhow::{Context, Result};
use axum::http::Method;
use clap::{Args, Subcommand};
use goliash_server::address::item;
use goliash_shared::api::{Agent, ApiToken, DisplayLink, Environment, Target};
use goliash_shared::time::Span;
use serde_json::{Value, json};

use super::namespaces;
use super::output::{self, Output, optional, to_the_second};
use crate::client::Client;

#[derive(Args)]
pub struct Name {
    #[arg(long)]
    pub name: String,
}

#[derive(Subcommand)]
pub enum EnvCommand {
    /// List the environments in promotion order
    List,
    /// Add an environment
    Create {
        #[arg(long)]
        name: String,
        /// Lower comes first [default: after the last]
        #[arg(long)]
        position: Option<i32>,
    },
    /// Rename or move an environment
    Set {
        #[arg(long)]
        name: String,
        #[arg(long, value_name = "NEW NAME")]
        rename: Option<String>,
        #[arg(long)]
        position: Option<i32>,
    },
    /// Put all environments in a new order
    Order {
        /// Every environment, first to last, with commas between them
        #[arg(long, value_delimiter = ',', required = true)]
        names: Vec<String>,
    },
    /// Delete an environment that has no targets
    Delete(Name),
}

#[derive(Subcommand)]
pub enum TargetCommand {
    /// List the targets, and how each is doing
    List,
    /// Add a target
    Create {
        #[arg(long)]
        env: String,
        /// kubernetes, ecs, lambda, nomad, swarm, docker or compose
        #[arg(long)]
        platform: String,
        #[command(flatten)]
        flags: TargetFlags,
    },
    /// Change a target; what is left out stays as it is
    Set {
        #[arg(long, value_name = "NEW NAME")]
        rename: Option<String>,
        #[arg(long)]
        env: Option<String>,
        #[command(flatten)]
        flags: TargetFlags,
    },
    /// Propose environments for a target's namespaces, from their names and labels
    Namespaces(namespaces::Flags),
    /// Delete a target; its past stays
    Delete(Name),
}

#[derive(Args)]
pub struct TargetFlags {
    #[arg(long)]
    name: String,
    /// The agent that collects it; with none, or empty, the server does
    #[arg(long)]
    agent: Option<String>,
    /// Such as '{"kubernetes": {"exclude_namespaces": ["kube-system"]}}'
    #[arg(long, value_name = "JSON")]
    settings: Option<String>,
    /// Seconds between snapshots, or a duration such as 5m; at least 30 seconds [default: 300]
    #[arg(long, value_parser = seconds)]
    poll: Option<i64>,
}

#[derive(Subcommand)]
pub enum AgentCommand {
    /// List the agents, and how each is doing
    List,
    /// Add an agent, and print its token
    Create(Name),
    /// Print a new token; the old one lasts until the new one is first used
    Rotate(Name),
    /// End all of an agent's tokens
    Revoke(Name),
    /// Delete an agent that has no targets
    Delete(Name),
}

#[derive(Subcommand)]
pub enum TokenCommand {
    /// List the API tokens
    List,
    /// Add an API token, and print it
    Create {
        #[arg(long)]
        name: String,
        /// viewer, member or admin [default: viewer]
        #[arg(long)]
        role: Option<String>,
        /// How long it lasts, such as 90d [default: until it is revoked]
        #[arg(long)]
        expires: Option<String>,
    },
    /// End an API token
    #[command(alias = "delete")]
    Revoke(Name),
}

#[derive(Subcommand)]
pub enum DisplayCommand {
    /// List the display links
    List,
    /// Add a display link, and print its token; the link is /display/TOKEN on the server
    Create(Name),
    /// End a display link
    #[command(alias = "delete")]
    Revoke(Name),
}

impl EnvCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        let list = |answer: Value| {
            let none = "No environments. `goliash env create -name prod` adds one.";
            out.list(answer, none, ["NAME", "POSITION", "TARGETS"], |one: Environment| {
                [one.name, one.position.to_string(), one.targets.to_string()]
            })
        };
        let saved =
            |one: Environment| format!("The environment {} is at position {}.", one.name, one.position);
        match self {
            Self::List => list(api.get("environments").await?),
            Self::Create { name, position } => {
                out.done(api.post("environments", json!({"name": name, "position": position})).await?, saved)
            }
            Self::Set { name, rename, position } => out.done(
                api.patch(&item("environments", &name), json!({"name": rename, "position": position}))
                    .await?,
                saved,
            ),
            Self::Order { names } => {
                list(api.call(Method::PUT, "environment-order", json!({"names": names})).await?)
            }
            Self::Delete(Name { name }) => delete(api, "environment", &name).await,
        }
    }
}

impl TargetCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        let saved = |target: Target| {
            let collector =
                target.agent.map_or("the server".to_owned(), |agent| format!("the agent {agent}"));
            format!(
                "The target {} ({}) is in {}, collected by {collector}.",
                target.name, target.id, target.environment
            )
        };
        match self {
            Self::List => {
                let header = [
                    "NAME",
                    "ENV",
                    "PLATFORM",
                    "AGENT",
                    "STATUS",
                    "WORKLOADS",
                    "LAST SNAPSHOT",
                    "ID",
                    "PROBLEM",
                ];
                out.list(
                    api.get("targets").await?,
                    "No targets. `goliash target create` adds one.",
                    header,
                    target_row,
                )
            }
            Self::Create { env, platform, flags } => {
                let body =
                    flags.beside(json!({"name": flags.name, "environment": env, "platform": platform}))?;
                out.done(api.post("targets", body).await?, saved)
            }
            Self::Set { rename, env, flags } => {
                let body = flags.beside(json!({"name": rename, "environment": env}))?;
                out.done(api.patch(&item("targets", &flags.name), body).await?, saved)
            }
            Self::Namespaces(flags) => namespaces::run(api, out, flags).await,
            Self::Delete(Name { name }) => delete(api, "target", &name).await,
        }
    }
}

impl TargetFlags {
    fn beside(&self, mut body: Value) -> Result<Value> {
        body["agent"] = json!(self.agent);
        body["poll_interval_seconds"] = json!(self.poll);
        if let Some(settings) = &self.settings {
            // It may come from a file, as in `-settings "$(cat target.json)"`.
            let text = settings.trim_start_matches('\u{feff}');
            body["settings"] = serde_json::from_str(text).context("settings: it is not valid JSON")?;
        }
        Ok(body)
    }
}

fn target_row(target: Target) -> [String; 9] {
    [
        target.name,
        target.environment,
        target.platform.to_string(),
        optional(target.agent),
        target.status.to_string(),
        target.workloads.to_string(),
        optional(target.last_snapshot_at.map(to_the_second)),
        target.id,
        optional(target.last_error),
    ]
}

impl AgentCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        match self {
            Self::List => {
                let header = ["NAME", "STATUS", "LAST SEEN", "VERSION", "HOST", "TARGETS"];
                out.list(
                    api.get("agents").await?,
                    "No agents. `goliash agent create` adds one.",
                    header,
                    |agent: Agent| {
                        let (status, seen) = (
                            agent.status.to_string() + if agent.rotating { " (old token)" } else { "" },
                            optional(agent.last_seen_at.map(to_the_second)),
                        );
                        [
                            agent.name,
                            status,
                            seen,
                            optional(agent.version) + if agent.outdated { " (outdated)" } else { "" },
                            optional(agent.hostname),
                            agent.targets.join(", "),
                        ]
                    },
                )
            }
            Self::Create(Name { name }) => out.secret(api.post("agents", json!({"name": name})).await?),
            Self::Rotate(Name { name }) => {
                out.secret(api.post(&(item("agents", &name) + "/rotate"), Value::Null).await?)
            }
            Self::Revoke(Name { name }) => {
                api.post::<()>(&(item("agents", &name) + "/revoke"), Value::Null).await?;
                output::line(format_args!("Revoked the tokens of the agent {name}."))
            }
            Self::Delete(Name { name }) => delete(api, "agent", &name).await,
        }
    }
}

impl TokenCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        match self {
            Self::List => out.list(
                api.get("tokens").await?,
                "No tokens.",
                ["NAME", "ROLE", "CREATED", "EXPIRES", "PERSON"],
                |token: ApiToken| {
                    let expires = optional(token.expires_at.map(to_the_second));
                    [
                        token.name,
                        token.role.to_string(),
                        to_the_second(token.created_at),
                        expires,
                        optional(token.person),
                    ]
                },
            ),
            Self::Create { name, role, expires } => {
                out.secret(api.post("tokens", json!({"name": name, "role": role, "expires": expires})).await?)
            }
            Self::Revoke(Name { name }) => {
                api.delete(&item("tokens", &name)).await?;
                output::line(format_args!("Revoked the token {name}."))
            }
        }
    }
}

impl DisplayCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        match self {
            Self::List => out.list(
                api.get("display-links").await?,
                "No display links.",
                ["NAME", "CREATED"],
                |link: DisplayLink| [link.name, to_the_second(link.created_at)],
            ),
            Self::Create(Name { name }) => {
                out.secret(api.post("display-links", json!({"name": name})).await?)
            }
            Self::Revoke(Name { name }) => {
                api.delete(&item("display-links", &name)).await?;
                output::line(format_args!("Revoked the display link {name}."))
            }
        }
    }
}

/// `what` is the singular of the collection's route.
pub async fn delete(api: &Client, what: &str, name: &str) -> Result<()> {
    api.delete(&item(&format!("{what}s"), name)).await?;
    output::line(format_args!("Deleted the {what} {name}."))
}

fn seconds(typed: &str) -> Result<i64, goliash_shared::time::TimeError> {
    typed.trim().parse().or_else(|_| typed.parse().map(Span::as_seconds))
}
