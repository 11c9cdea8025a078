//! The commands for badges.

use anyhow::Result;
use clap::{Args, Subcommand};
use goliash_server::address::item;
use goliash_shared::api::{Badge, IssuedBadge, line_title};
use serde::Serialize;
use serde_json::json;

use super::configuration::Name;
use super::output::{self, Output, printable, to_the_second};
use super::people::with_whole_link;
use crate::client::Client;

#[derive(Subcommand)]
pub enum BadgeCommand {
    /// List the badges
    List,
    /// Add a badge, and print the address of its picture
    Create(Flags),
    /// End a badge
    #[command(alias = "delete")]
    Revoke(Name),
}

#[derive(Args, Serialize)]
pub struct Flags {
    #[arg(long)]
    service: String,
    #[arg(long = "env")]
    environment: String,
    /// One of the service's programs [default: the one that it is named after]
    #[arg(long)]
    component: Option<String>,
    /// One of the applications that run it [default: all]
    #[arg(long)]
    app: Option<String>,
    /// To revoke it by [default: SERVICE-ENV]
    #[arg(long)]
    name: Option<String>,
}

impl BadgeCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        match self {
            Self::List => out.list(
                api.get("badges").await?,
                "No badges.",
                ["NAME", "SERVICE", "ENV", "CREATED"],
                |one: Badge| {
                    let service = line_title(&one.service, one.component.as_deref(), one.app.as_deref());
                    [one.name, service, one.environment, to_the_second(one.created_at)]
                },
            ),
            Self::Create(flags) => out.show(
                with_whole_link(api, api.post("badges", json!(flags)).await?)?,
                |issued: IssuedBadge| {
                    eprintln!(
                        "The address of the badge {}. It is shown only this once.",
                        printable(&issued.name)
                    );
                    output::line(issued.link)
                },
            ),
            Self::Revoke(Name { name }) => {
                api.delete(&item("badges", &name)).await?;
                output::line(format_args!("Revoked the badge {name}."))
            }
        }
    }
}
