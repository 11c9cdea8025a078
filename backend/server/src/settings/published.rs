//! The settings that shape an answer. A server stores them as it starts, and a command on its database takes them
//! up, so that the two answer alike.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use goliash_host::process::setting;
use goliash_shared::time::Span;
use goliash_store::Database;
use serde::{Deserialize, Serialize};

use super::sign_in::SignInMethods;
use super::{AllowedRegistries, Settings};
use crate::app::App;

/// How the outside is reached. That can differ between machines, so a command's own variable comes first.
const UPSTREAM_VARIABLES: [&str; 7] = [
    "GOLIASH_OFFLINE",
    "GOLIASH_OFFLINE_HOSTS",
    "GOLIASH_REGISTRY_MIRRORS",
    "GOLIASH_EOL_URL",
    "GOLIASH_GITHUB_API_URL",
    "GOLIASH_GIT_HOSTS",
    "GOLIASH_KEV_URL",
];

#[derive(Serialize, Deserialize)]
struct Published {
    server_url: String,
    public_url: Option<String>,
    allowed_registries: Vec<String>,
    retention_days: u32,
    has_smtp: bool,
    sign_in_methods: SignInMethods,
    upstream_interval: Span,
    upstream_variables: BTreeMap<String, String>,
}

/// `server_url` is where the server listens.
pub async fn store(app: &App, server_url: String) -> Result<()> {
    let settings = &app.settings;
    let variable = |name: &str| {
        // An address with a user or a query may hold a secret.
        let value = settings.checks.host.variable(name).filter(|value| !value.contains(['@', '?']))?;
        Some((name.to_owned(), value.to_owned()))
    };
    let published = Published {
        server_url,
        public_url: settings.public_url.clone(),
        allowed_registries: settings.allowed_registries.entries().to_vec(),
        retention_days: settings.retention_days,
        has_smtp: settings.smtp.is_some(),
        sign_in_methods: settings.sign_in.methods(),
        upstream_interval: settings.checks.interval,
        upstream_variables: UPSTREAM_VARIABLES.into_iter().filter_map(variable).collect(),
    };
    let mut write = app.store.write().await?;
    let upsert = "INSERT INTO server_settings (id, body) VALUES (1, $1)
                  ON CONFLICT (id) DO UPDATE SET body = excluded.body";
    sqlx::query(upsert).bind(serde_json::to_string(&published)?).execute(write.connection()).await?;
    Ok(write.commit().await?)
}

/// Puts the server's settings in place of a command's. Gives a remark on each that the command had set otherwise.
pub async fn adopt(database: &Database, own: &mut Settings) -> Result<Vec<String>> {
    // An unmigrated database has no such table.
    if database.is_read_only {
        return Ok(Vec::new());
    }
    let body = sqlx::query_scalar("SELECT body FROM server_settings").fetch_optional(&database.pool);
    let Some::<String>(body) = body.await? else { return Ok(Vec::new()) };
    let server: Published =
        serde_json::from_str(&body).context("the server's stored settings are damaged")?;

    let before = own.clone();
    own.server_url = Some(server.server_url);
    own.server_has_smtp = Some(server.has_smtp);
    own.public_url = server.public_url.or(own.public_url.take());
    if !server.allowed_registries.is_empty() {
        own.allowed_registries = AllowedRegistries::parse(&server.allowed_registries.join(","));
    }
    own.retention_days = server.retention_days;
    own.sign_in.servers_methods = Some(server.sign_in_methods);
    own.checks.interval = server.upstream_interval;
    own.checks.host = own.checks.host.with_defaults(server.upstream_variables)?;

    let mut remarks = Vec::new();
    for (name, differs) in [
        ("PUBLIC_URL", own.public_url != before.public_url),
        ("ALLOWED_REGISTRIES", own.allowed_registries.entries() != before.allowed_registries.entries()),
        ("RETENTION_DAYS", own.retention_days != before.retention_days),
    ] {
        if differs && setting(name)?.is_some() {
            remarks.push(format!("GOLIASH_{name} differs from the server's setting, which is used instead."));
        }
    }
    Ok(remarks)
}
