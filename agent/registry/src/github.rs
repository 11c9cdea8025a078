//! A project's releases on GitHub.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use goliash_host::Host;
use goliash_host::credentials::Secret;
use goliash_host::fetch::Reply;
use goliash_shared::time::Timestamp;
use reqwest::StatusCode;
use reqwest::header::{ACCEPT, IF_NONE_MATCH};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use url::Url;

use super::endpoint::service_address;
use super::http::{header, next_link};
use super::rate_limit::{RateLimiter, requested_pause};

pub(crate) const API_SETTING: &str = "GOLIASH_GITHUB_API_URL";
pub(crate) const PUBLIC_API: &str = "https://api.github.com";
const MAX_PAGES: usize = 3;
const PAGE_SIZE: u32 = 100;
/// GitHub gives up on a request after ten seconds, which a full page of releases with many assets can take.
const SMALL_PAGE_SIZE: u32 = 20;
const RATE_LIMIT_PAUSE: Duration = Duration::from_secs(60);

pub struct GitHub {
    client: reqwest::Client,
    base: String,
    token: Option<Secret>,
    /// GitHub asks for one request at a time.
    limiter: Mutex<RateLimiter>,
}

/// GitHub's own field names, which the server also stores.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GitHubRelease {
    pub tag_name: String,
    pub name: Option<String>,
    /// Markdown that is not to be trusted.
    pub body: Option<String>,
    pub html_url: Option<String>,
    pub published_at: Option<Timestamp>,
    pub draft: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ReleasePage {
    pub releases: Vec<GitHubRelease>,
    pub etag: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("GitHub answered {0}")]
struct GatewayTimeout(StatusCode);

impl GitHub {
    /// `None` when `GOLIASH_OFFLINE` is set and `GOLIASH_GITHUB_API_URL` is not.
    pub fn new(host: &Host) -> Result<Option<Self>> {
        let Some(base) = service_address(host, API_SETTING, PUBLIC_API)? else {
            return Ok(None);
        };
        Ok(Some(Self { client: host.http_client()?, base, token: token(host)?, limiter: Mutex::default() }))
    }

    /// The latest releases of `owner/repo`, read until they are `enough`. `None` while `etag` still holds.
    pub async fn releases(
        &self,
        repository: &str,
        etag: Option<&str>,
        enough: impl Fn(&[GitHubRelease]) -> bool,
    ) -> Result<Option<ReleasePage>> {
        let limiter = self.limiter.lock().await;
        match self.read_pages(&limiter, repository, PAGE_SIZE, etag, &enough).await {
            Err(error) if error.is::<GatewayTimeout>() => {
                self.read_pages(&limiter, repository, SMALL_PAGE_SIZE, etag, &enough).await
            }
            other => other,
        }
    }

    async fn read_pages(
        &self,
        limiter: &RateLimiter,
        repository: &str,
        page_size: u32,
        etag: Option<&str>,
        enough: &impl Fn(&[GitHubRelease]) -> bool,
    ) -> Result<Option<ReleasePage>> {
        let first = Url::parse(&format!("{}/repos/{repository}/releases?per_page={page_size}", self.base))?;
        let (mut url, mut found) = (first.clone(), ReleasePage::default());
        for page in 0..MAX_PAGES {
            let mut request = self.client.get(url).header(ACCEPT, "application/vnd.github+json");
            if let Some(token) = &self.token {
                request = request.bearer_auth(token.expose());
            }
            if let Some(etag) = etag.filter(|_| page == 0) {
                request = request.header(IF_NONE_MATCH, etag);
            }
            let reply = limiter
                .send(request.header("X-GitHub-Api-Version", "2022-11-28"))
                .await
                .context("cannot read GitHub")?;
            match reply.status {
                StatusCode::NOT_MODIFIED => return Ok(None),
                StatusCode::NOT_FOUND => bail!("GitHub has no repository {repository}, or it is private"),
                StatusCode::UNAUTHORIZED => bail!("GitHub refused GOLIASH_GITHUB_TOKEN"),
                StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT => bail!(GatewayTimeout(reply.status)),
                StatusCode::FORBIDDEN if !is_rate_limited(&reply) => bail!(
                    "GitHub forbids reading {repository}; check the token's rights, and the organisation's single sign-on and IP allow list"
                ),
                StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS => {
                    limiter.pause(requested_pause(&reply).unwrap_or(RATE_LIMIT_PAUSE));
                    let advice = if self.token.is_none() { "; GOLIASH_GITHUB_TOKEN raises it" } else { "" };
                    bail!("GitHub's rate limit is used up{advice}");
                }
                status => ensure!(status.is_success(), "GitHub answered {status}"),
            }
            let releases = serde_json::from_slice::<Vec<GitHubRelease>>(&reply.body).ok();
            let releases = releases.context("GitHub's answer is not a list of releases")?;
            found.releases.extend(releases.into_iter().filter(|release| !release.draft));
            if page == 0 {
                found.etag = header(&reply, "etag").map(str::to_owned);
            }
            let next = next_link(&reply).and_then(|link| first.join(link).ok());
            match next.filter(|next| next.origin() == first.origin() && !enough(&found.releases)) {
                Some(next) => url = next,
                None => break,
            }
        }
        Ok(Some(found))
    }
}

/// `GOLIASH_GITHUB_TOKEN`.
pub(crate) fn token(host: &Host) -> Result<Option<Secret>> {
    let token = match (host.variable("GOLIASH_GITHUB_TOKEN"), host.variable("GOLIASH_GITHUB_TOKEN_FILE")) {
        (None, Some(path)) => {
            let text = std::fs::read_to_string(path);
            goliash_host::process::non_blank(
                &text
                    .with_context(|| format!("cannot read {path}, which GOLIASH_GITHUB_TOKEN_FILE names"))?,
            )
        }
        (token, _) => token.map(str::to_owned),
    };
    Ok(token.map(Secret::new))
}

/// A secondary rate limit may show only in the message.
pub(crate) fn is_rate_limited(reply: &Reply) -> bool {
    requested_pause(reply).is_some() || String::from_utf8_lossy(&reply.body).contains("rate limit")
}
