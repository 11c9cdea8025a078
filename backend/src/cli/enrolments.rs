//! The commands for enrolment tokens.

use anyhow::Result;
use clap::Subcommand;
use goliash_server::address::item;
use goliash_shared::api::Enrolment;
use serde_json::json;

use super::configuration::Name;
use super::output::{self, Output, optional, to_the_second};
use crate::client::Client;

#[derive(Subcommand)]
pub enum EnrolmentCommand {
    /// List the enrolment tokens
    List,
    /// Add a token that many agents can use, and print it
    Create {
        #[arg(long)]
        name: String,
        /// Where each new agent's target goes
        #[arg(long)]
        env: String,
        /// For how long it admits new agents, such as 7d [default: until it is revoked]
        #[arg(long)]
        expires: Option<String>,
    },
    /// Let a token admit no new agent; those that it brought in go on
    #[command(alias = "delete")]
    Revoke(Name),
}

impl EnrolmentCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        match self {
            Self::List => {
                let none = "No enrolment tokens. `goliash enrolment create` adds one.";
                out.list(
                    api.get("enrolments").await?,
                    none,
                    ["NAME", "ENV", "AGENTS", "CREATED", "EXPIRES"],
                    |one: Enrolment| {
                        let expires = optional(one.expires_at.map(to_the_second));
                        [
                            one.name,
                            one.environment,
                            one.agents.to_string(),
                            to_the_second(one.created_at),
                            expires,
                        ]
                    },
                )
            }
            Self::Create { name, env, expires } => out.secret(
                api.post("enrolments", json!({"name": name, "environment": env, "expires": expires})).await?,
            ),
            Self::Revoke(Name { name }) => {
                api.delete(&item("enrolments", &name)).await?;
                output::line(format_args!("Revoked the enrolment token {name}. Its agents go on."))
            }
        }
    }
}
