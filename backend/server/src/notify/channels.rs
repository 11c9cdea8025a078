//! Creating, changing and deleting channels.

use goliash_core::decide::names;
use goliash_core::etag;
use goliash_core::refusal::Refusal;
use goliash_shared::api::{Channel, ChannelChange, ChannelType, NewChannel};
use goliash_shared::names::find_named;
use sqlx::AnyConnection;
use url::Url;
use uuid::Uuid;

use super::attempt::ChannelId;
use super::stored_channel::StoredChannel;
use super::stored_rule::StoredRule;
use super::trail::{channel_changes, channel_facts};
use super::{deliveries, mail, outbox};
use crate::app::App;
use crate::audit;
use crate::audit::facts::listed;
use crate::failure::Failure;
use crate::vault::Vault;

const MAX_SECRET_BYTES: usize = 4000;

impl StoredChannel {
    fn apply(&mut self, app: &App, change: &ChannelChange) -> Result<(), Refusal> {
        let kind = self.kind;
        if change.kind.is_some_and(|other| other != kind) {
            return Err(Refusal::invalid("type", format!("it stays {kind}; create another channel instead")));
        }
        if let Some(name) = &change.name {
            self.name = names::checked("name", name)?;
        }
        let (url, secret) = (change.url.as_deref().map(tidy), change.secret.as_deref().map(tidy));
        if !kind.takes_secret() && secret.is_some_and(|secret| !secret.is_empty()) {
            return Err(Refusal::invalid("secret", "only webhook and ntfy channels take one"));
        }
        if kind != ChannelType::Email {
            if change.to.iter().flatten().any(|address| !address.trim().is_empty()) {
                return Err(Refusal::invalid("to", "only an email channel has recipients"));
            }
            return self.set_secrets(app, url, secret);
        }
        if url.is_some_and(|url| !url.is_empty()) {
            return Err(Refusal::invalid(
                "url",
                "an email channel has none; GOLIASH_SMTP_ADDR names the server",
            ));
        }
        self.to = mail::recipients(change.to.as_ref().unwrap_or(&self.to))?;
        Ok(())
    }

    /// A value that is already stored keeps its bytes, so that saying the same again is no change.
    fn set_secrets(&mut self, app: &App, url: Option<&str>, secret: Option<&str>) -> Result<(), Refusal> {
        let url = url.or(self.url.is_empty().then_some("")).map(|url| address(self.kind, url)).transpose()?;
        secret.map(|secret| check_secret(self.kind, secret)).transpose()?;
        if url.is_none() && secret.is_none() {
            return Ok(());
        }
        let vault = Vault::for_sealing(app).map_err(Refusal::conflict)?;
        if let Some(url) = url {
            let old = self.url(&vault).ok().and_then(|old| Url::parse(&old).ok());
            let moves = old.as_ref().is_none_or(|old| old.origin() != url.origin());
            // The token travels with each message, so pointing the channel elsewhere would show it.
            if moves && self.kind == ChannelType::Ntfy && !self.secret.is_empty() && secret.is_none() {
                return Err(Refusal::invalid("secret", "enter the token again for a URL on another server"));
            }
            if old.as_ref() != Some(&url) {
                self.url = vault.seal(&self.place("url"), url.as_str());
                self.host = url[url::Position::BeforeHost..url::Position::AfterPort].to_owned();
            }
        }
        match secret {
            Some("") => self.secret.clear(),
            Some(secret) if self.secret(&vault).ok().flatten().as_deref() != Some(secret) => {
                self.secret = vault.seal(&self.place("secret"), secret);
            }
            _ => {}
        }
        Ok(())
    }
}

/// Only an admin sees where a channel leads.
pub async fn list(app: &App, is_admin: bool) -> Result<Vec<Channel>, Failure> {
    let connection = &mut *app.store.database.pool.acquire().await?;
    let (rules, mut channels) = (StoredRule::all(connection).await?, Vec::new());
    for channel in StoredChannel::all(connection).await? {
        let status = deliveries::channel_status(connection, &channel.id, is_admin, app.now()).await?;
        let lacks_server = channel.kind == ChannelType::Email && !app.settings.sends_mail();
        channels.push(Channel {
            etag: channel.etag(),
            name: channel.name,
            kind: channel.kind,
            host: Some(channel.host).filter(|host| is_admin && !host.is_empty()),
            to: if is_admin { channel.to } else { Vec::new() },
            has_secret: !channel.secret.is_empty(),
            rules: rules.iter().filter(|rule| rule.terms.channel == channel.id).count(),
            waiting: status.waiting,
            last_status: status.last.as_ref().map(|last| last.status),
            last_attempt_at: status.last.as_ref().and_then(|last| last.last_attempt_at),
            last_error: status.last.and_then(|last| last.error),
            failed: status.failed,
            warnings: lacks_server.then(|| mail::NO_SERVER.to_owned()).into_iter().collect(),
            created_at: channel.created_at,
        });
    }
    Ok(channels)
}

pub async fn one(app: &App, name: &str, is_admin: bool) -> Result<Channel, Failure> {
    let found = find_named(list(app, is_admin).await?, name, |channel| &channel.name);
    Ok(found.ok_or_else(|| Refusal::no_such("channel", name))?)
}

pub async fn create(app: &App, actor: &str, new: NewChannel) -> Result<Channel, Failure> {
    let mut write = app.store.write().await?;
    let mut channel = StoredChannel {
        id: ChannelId(Uuid::now_v7().to_string()),
        name: String::new(),
        kind: new.kind,
        host: String::new(),
        to: Vec::new(),
        url: String::new(),
        secret: String::new(),
        created_at: write.now(),
    };
    let NewChannel { name, url, secret, to, .. } = new;
    channel.apply(app, &ChannelChange { name: Some(name), kind: None, url, secret, to, etag: None })?;
    save(write.connection(), &channel).await?;
    let detail = Some(listed(channel_facts(&channel)));
    audit::note_with(&mut write, actor, "created the channel", &channel.name, detail).await?;
    write.commit().await?;
    one(app, &channel.name, true).await
}

pub async fn change(app: &App, actor: &str, name: &str, change: &ChannelChange) -> Result<Channel, Failure> {
    let mut write = app.store.write().await?;
    let before = StoredChannel::named(write.connection(), name).await?;
    etag::check(change.etag.as_deref(), &before.etag())?;
    let mut channel = before.clone();
    channel.apply(app, change)?;
    if channel != before {
        save(write.connection(), &channel).await?;
        outbox::clear_backoff(write.connection(), &channel.id).await?;
        let detail = Some(channel_changes(&before, &channel));
        audit::note_with(&mut write, actor, "changed the channel", &channel.name, detail).await?;
    }
    write.commit().await?;
    one(app, &channel.name, true).await
}

pub async fn delete(app: &App, actor: &str, name: &str) -> Result<(), Failure> {
    let mut write = app.store.write().await?;
    let channel = StoredChannel::named(write.connection(), name).await?;
    let rules = StoredRule::all(write.connection()).await?;
    let users = rules.iter().filter(|rule| rule.terms.channel == channel.id);
    let ids: Vec<String> = users.map(|rule| rule.id.to_string()).collect();
    if !ids.is_empty() {
        let reason = format!(
            "notification rules still send to {:?} ({}); delete them or choose another channel for them first",
            channel.name,
            ids.join(", ")
        );
        return Err(Refusal::conflict(reason).into());
    }
    for statement in
        ["DELETE FROM notification_deliveries WHERE channel_id = $1", "DELETE FROM channels WHERE id = $1"]
    {
        sqlx::query(statement).bind(&channel.id.0).execute(write.connection()).await?;
    }
    let detail = Some(listed(channel_facts(&channel)));
    audit::note_with(&mut write, actor, "deleted the channel", &channel.name, detail).await?;
    Ok(write.commit().await?)
}

async fn save(connection: &mut AnyConnection, channel: &StoredChannel) -> Result<(), Failure> {
    let namesake = find_named(StoredChannel::all(connection).await?, &channel.name, |other| &other.name);
    if namesake.is_some_and(|other| other.id != channel.id) {
        return Err(Refusal::duplicate("channel", &channel.name).into());
    }
    sqlx::query(
        "INSERT INTO channels (id, name, kind, host, recipients, sealed_url, sealed_secret, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
         ON CONFLICT (id) DO UPDATE SET name = excluded.name, host = excluded.host,
             recipients = excluded.recipients, sealed_url = excluded.sealed_url,
             sealed_secret = excluded.sealed_secret",
    )
    .bind(&channel.id.0)
    .bind(&channel.name)
    .bind(channel.kind.as_str())
    .bind(&channel.host)
    .bind(serde_json::json!(channel.to).to_string())
    .bind(&channel.url)
    .bind(&channel.secret)
    .bind(channel.created_at.micros())
    .execute(connection)
    .await?;
    Ok(())
}

fn tidy(typed: &str) -> &str {
    typed.trim_start_matches('\u{feff}').trim()
}

/// A refusal never repeats the URL, which is a secret even when mistyped.
fn address(kind: ChannelType, typed: &str) -> Result<Url, Refusal> {
    let url = Url::parse(typed).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let fault = match url {
        _ if typed.is_empty() => format!("a {kind} channel needs one"),
        _ if typed.len() > MAX_SECRET_BYTES => format!("it is over the limit of {MAX_SECRET_BYTES} bytes"),
        None => "it is not a URL that starts with https:// or http://".to_owned(),
        Some(url) if kind == ChannelType::Ntfy && url.path() == "/" => {
            "it must end with the topic, as https://ntfy.sh/my-topic does".to_owned()
        }
        Some(url) => return Ok(url),
    };
    Err(Refusal::invalid("url", fault))
}

fn check_secret(kind: ChannelType, secret: &str) -> Result<(), Refusal> {
    if secret.len() > MAX_SECRET_BYTES {
        return Err(Refusal::invalid("secret", format!("it is over the limit of {MAX_SECRET_BYTES} bytes")));
    }
    if kind == ChannelType::Ntfy && !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Refusal::invalid("secret", "it must be an access token, such as tk_…, with no spaces"));
    }
    Ok(())
}
