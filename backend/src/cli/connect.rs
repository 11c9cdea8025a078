//! Finds the API that a command talks to: this process's own router on the database, or a remote server.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use goliash_host::Host;
use goliash_host::clock::Clock;
use goliash_host::process::setting;
use goliash_server::address::web_address;
use goliash_server::app::App;
use goliash_server::settings::{Settings, published};
use goliash_store::{Database, Upgrade};

use crate::client::Client;

const DEFAULT_DATABASE: &str = "goliash.db";

pub async fn client(database: Option<String>) -> Result<Client> {
    if let Some(remote) = remote(database.as_deref())? {
        return Ok(remote);
    }
    let database = open_database(database, Upgrade::Refuse).await?;
    Ok(Client::local(&app(database).await?))
}

/// With the settings of the server that last started on the database.
pub async fn app(database: Database) -> Result<Arc<App>> {
    let mut settings = Settings::from_env(crate::UI)?;
    for remark in published::adopt(&database, &mut settings).await? {
        eprintln!("{remark}");
    }
    Ok(App::open(database, settings, Clock::default()).await?)
}

/// The server that the environment names. A `-database` flag wins over it.
pub fn remote(database: Option<&str>) -> Result<Option<Client>> {
    let Some(url) = setting("URL")?.filter(|_| database.is_none()) else { return Ok(None) };
    let Some(token) = setting("TOKEN")? else {
        bail!("GOLIASH_URL is set, so GOLIASH_TOKEN must hold an API token for that server");
    };
    Ok(Some(Client::Remote {
        http: Host::from_env()?.http_client()?,
        url: web_address(&url).context("GOLIASH_URL")?,
        token,
    }))
}

pub fn location(flag: Option<String>) -> Result<String> {
    Ok(flag.or(setting("DATABASE_URL")?).unwrap_or_else(|| DEFAULT_DATABASE.to_owned()))
}

pub async fn open_database(flag: Option<String>, upgrade: Upgrade) -> Result<Database> {
    let location = location(flag)?;
    let new_file = Database::file(&location)?.filter(|file| !file.exists());
    let database = Database::open(&location, upgrade).await?;
    // A mistyped path would otherwise look like an estate in which nothing runs.
    if let Some(file) = new_file {
        eprintln!("Created the empty database {}.", std::path::absolute(file)?.display());
    }
    Ok(database)
}
