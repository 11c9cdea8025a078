//! Requests to one Git host: its token, its rate limit, and leaving it alone while it is down.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use goliash_host::Host;
use goliash_host::credentials::{self, Destination, Secret};
use goliash_host::errors::describe;
use goliash_host::fetch::{self, Reply};
use reqwest::StatusCode;
use reqwest::redirect::Policy;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use url::Url;

use crate::github::is_rate_limited;
use crate::rate_limit::requested_pause;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const REQUESTS_AT_ONCE: usize = 4;
const MAX_REPLY_BYTES: usize = 16 << 20;
const MAX_REDIRECTS: usize = 3;
const OUTAGE_PAUSE: Duration = Duration::from_secs(30);
const RATE_LIMIT_PAUSE: Duration = Duration::from_secs(60);
const MAX_PAUSE: Duration = Duration::from_secs(3600);

pub struct Api {
    /// The host as repositories name it, which is also the name of its credential.
    pub name: String,
    /// Where its pages are, with no `/` at the end.
    pub web: String,
    base: String,
    host: Host,
    client: reqwest::Client,
    /// Used when no credential is named after the host.
    default_token: Option<Secret>,
    permits: Semaphore,
    /// Until when requests fail at once, and why.
    pause: Mutex<Option<(Instant, String)>>,
}

/// It follows only redirects within one origin, as from a repository's former name.
pub fn client(host: &Host) -> Result<reqwest::Client> {
    let policy = Policy::custom(|attempt| {
        let is_near =
            attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
        if is_near && attempt.previous().len() <= MAX_REDIRECTS { attempt.follow() } else { attempt.stop() }
    });
    Ok(host.http_builder()?.redirect(policy).build()?)
}

impl Api {
    pub fn new(host: &Host, client: &reqwest::Client, name: &str, web: String, base: String) -> Self {
        Self {
            name: name.to_owned(),
            web,
            base,
            host: host.clone(),
            client: client.clone(),
            default_token: None,
            permits: Semaphore::new(REQUESTS_AT_ONCE),
            pause: Mutex::default(),
        }
    }

    pub fn with_default_token(self, default_token: Option<Secret>) -> Self {
        Self { default_token, ..self }
    }

    /// None when the host has no such thing.
    pub async fn get(&self, route: &str) -> Result<Option<Reply>> {
        let (name, url) = (&self.name, Url::parse(&format!("{}/{route}", self.base))?);
        let _permit = self.permits.acquire().await?;
        let pause = self.pause.lock().expect("nothing panics under this lock").clone();
        if let Some((_, reason)) = pause.filter(|(end, _)| Instant::now() < *end) {
            bail!(reason);
        }
        let token = self.token(&url).await?;
        let mut request = self.client.get(url).timeout(REQUEST_TIMEOUT);
        if let Some(token) = token.as_ref().map(Secret::expose) {
            // Where the host is also a registry, its credential holds `user:token`.
            request = request.bearer_auth(token.split_once(':').map_or(token, |(_, token)| token));
        }
        let reply = fetch::once(request, MAX_REPLY_BYTES).await.map_err(|error| {
            let reason = format!("{name} cannot be read: {}", describe(&error));
            if error.is::<reqwest::Error>() { self.pause(OUTAGE_PAUSE, reason) } else { anyhow!(reason) }
        })?;
        let (status, credential) = (reply.status, format!("the server's credential \"{name}\""));
        match status {
            _ if status.is_success() => Ok(Some(reply)),
            StatusCode::NOT_FOUND | StatusCode::UNPROCESSABLE_ENTITY => Ok(None),
            _ if status == StatusCode::TOO_MANY_REQUESTS
                || (status == StatusCode::FORBIDDEN && is_rate_limited(&reply)) =>
            {
                let advice = if token.is_none() {
                    format!("; a token as {credential} raises it")
                } else {
                    String::new()
                };
                let length = requested_pause(&reply).unwrap_or(RATE_LIMIT_PAUSE);
                Err(self.pause(length, format!("the rate limit of {name} is used up{advice}")))
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN if token.is_none() => {
                bail!("{name} answered {status}; set a token as {credential}")
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                bail!("{name} refused its token with {status}; check that it may read the repository")
            }
            _ if status.is_redirection() => {
                bail!("{name} redirects to another address, which is not followed")
            }
            _ => bail!("{name} answered {status}"),
        }
    }

    pub async fn read<T: DeserializeOwned>(&self, route: &str) -> Result<Option<T>> {
        self.get(route).await?.map(|reply| self.parse(&reply)).transpose()
    }

    pub fn parse<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T> {
        serde_json::from_slice(&reply.body).ok().with_context(|| self.unexpected())
    }

    pub fn unexpected(&self) -> String {
        format!("{} does not answer as its kind of Git host does; check GOLIASH_GIT_HOSTS", self.name)
    }

    /// For a range of two commits that it has.
    pub fn cannot_compare(&self) -> String {
        format!("{} cannot compare the two commits; they may share no history", self.name)
    }

    async fn token(&self, url: &Url) -> Result<Option<Secret>> {
        if !credentials::exists(&self.host, &self.name).await {
            return Ok(self.default_token.clone());
        }
        let destination = Destination { url: url.clone(), is_set_locally: true };
        credentials::resolve(&self.host, &self.name, &destination).await.map(Some)
    }

    fn pause(&self, length: Duration, reason: String) -> anyhow::Error {
        let end = Instant::now() + length.min(MAX_PAUSE);
        *self.pause.lock().expect("nothing panics under this lock") = Some((end, reason.clone()));
        anyhow!(reason)
    }
}

/// One part of a path.
pub fn encoded(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
