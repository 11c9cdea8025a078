//! The commands for people, and for the audit trail.

use anyhow::{Context, Result};
use axum::body::to_bytes;
use axum::http::Method;
use clap::{Args, Subcommand};
use goliash_host::process::setting;
use goliash_server::address::{item, with_query};
use goliash_shared::api::{ActorKind, AuditEntry, IssuedLink, User};
use serde::Serialize;
use serde_json::{Value, json};

use super::configuration::delete;
use super::output::{self, Output, optional, printable, to_the_second};
use crate::client::Client;

#[derive(Subcommand)]
pub enum UserCommand {
    /// List the people
    List,
    /// Invite a person, and print their link
    Create {
        #[arg(long)]
        email: String,
        /// viewer, member, admin or owner [default: viewer]
        #[arg(long)]
        role: Option<String>,
    },
    /// Change a person's role
    Set {
        #[arg(long)]
        email: String,
        /// viewer, member, admin or owner
        #[arg(long, required_unless_present = "follow_groups")]
        role: Option<String>,
        /// Let the identity provider's groups decide the role again
        #[arg(long, conflicts_with = "role")]
        follow_groups: bool,
    },
    /// Print a link that signs a person in once, and lets them choose a new password
    LoginLink(Email),
    /// Remove a person, and end their sign-ins and API tokens
    Delete(Email),
}

#[derive(Args)]
pub struct Email {
    #[arg(long)]
    email: String,
}

#[derive(Args, Serialize)]
pub struct AuditFlags {
    /// An email address, a token's name, or one of person, token, cli, local, bootstrap and oidc
    #[arg(long)]
    actor: Option<String>,
    /// Only entries in which all these words appear
    #[arg(long, value_name = "WORDS")]
    #[serde(rename = "q")]
    filter: Option<String>,
    /// A time, or how long ago, such as 30d
    #[arg(long)]
    since: Option<String>,
    /// A time, or the id of the last entry seen
    #[arg(long)]
    before: Option<String>,
    /// At most 1000 [default: 100, and everything with -csv]
    #[arg(long)]
    limit: Option<usize>,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    #[serde(skip)]
    csv: bool,
}

impl UserCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        match self {
            Self::List => {
                let header = ["EMAIL", "ROLE", "SIGNS IN WITH", "LAST SIGN-IN", "LINK EXPIRES"];
                out.list(api.get("users").await?, "No people.", header, |user: User| {
                    let ways = [user.has_password.then_some("password"), user.has_oidc.then_some("oidc")];
                    [
                        user.email,
                        user.role.to_string(),
                        ways.into_iter().flatten().collect::<Vec<_>>().join(", "),
                        optional(user.last_sign_in_at.map(to_the_second)),
                        optional(user.link_expires_at.map(to_the_second)),
                    ]
                })
            }
            Self::Create { email, role } => {
                print_link(api, out, api.post("users", json!({"email": email, "role": role})).await?)
            }
            Self::Set { email, role, follow_groups } => {
                let change = json!({"role": role, "role_follows_groups": follow_groups.then_some(true)});
                out.done(api.patch(&item("users", &email), change).await?, |user: User| {
                    let follows = if user.role_follows_groups {
                        ", which follows their groups at each sign-in"
                    } else {
                        ""
                    };
                    format!("{} now has the {} role{follows}.", user.email, user.role)
                })
            }
            Self::LoginLink(Email { email }) => {
                print_link(api, out, api.post(&(item("users", &email) + "/link"), Value::Null).await?)
            }
            Self::Delete(Email { email }) => delete(api, "user", &email).await,
        }
    }
}

pub async fn audit(api: &Client, out: Output, flags: AuditFlags) -> Result<()> {
    let route = with_query("audit", &flags)?;
    if flags.csv {
        let body = api.send(Method::GET, &format!("{route}&format=csv"), Value::Null).await?;
        return output::bytes(&to_bytes(body, usize::MAX).await.context("the export broke off")?);
    }
    out.list(
        api.get(&route).await?,
        "No changes.",
        ["ID", "AT", "WHO", "WHAT", "DETAIL"],
        |entry: AuditEntry| {
            let who = if entry.actor_kind == ActorKind::Token {
                format!("token {}", entry.actor)
            } else {
                entry.actor
            };
            let what = format!("{} {}", entry.action, entry.subject);
            [entry.id, to_the_second(entry.at), who, what, optional(entry.detail)]
        },
    )
}

/// A server with no public URL answers with a path, which is put on the likeliest address.
pub fn with_whole_link(api: &Client, mut answer: Value) -> Result<Value> {
    if let Some(path) = answer["link"].as_str().filter(|link| link.starts_with('/')) {
        let base = match api {
            Client::Remote { url, .. } => url.clone(),
            Client::Local(app, ..) => {
                eprintln!(
                    "GOLIASH_PUBLIC_URL is not set; if the server is elsewhere, change the link's host and port."
                );
                let listen = setting("LISTEN")?.unwrap_or_default();
                let port = listen.rsplit(':').next().and_then(|port| port.parse::<u16>().ok());
                let guess = format!("http://127.0.0.1:{}", port.unwrap_or(super::server::DEFAULT_PORT));
                app.settings.server_url.clone().unwrap_or(guess)
            }
        };
        answer["link"] = format!("{base}{path}").into();
    }
    Ok(answer)
}

fn print_link(api: &Client, out: Output, answer: Value) -> Result<()> {
    out.show(with_whole_link(api, answer)?, |issued: IssuedLink| {
        eprintln!(
            "The link of {}. It works once, until {}.",
            printable(&issued.email),
            to_the_second(issued.expires_at)
        );
        output::line(issued.link)
    })
}
