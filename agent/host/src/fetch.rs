//! Reads from a platform's HTTP API, with a deadline, a size limit and retries when throttled.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{RequestBuilder, StatusCode};
use url::Url;

use crate::credentials::Secret;
use crate::errors::first_line;

pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
pub const MAX_API_REPLY_BYTES: usize = 256 << 20;
/// How many requests one collector has in flight.
pub const CONCURRENCY: usize = 8;

const RETRIES: usize = 4;
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(100);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(60);

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    /// [`refusal`], without `secret`.
    pub fn refusal(&self, secret: Option<&Secret>) -> String {
        let body = String::from_utf8_lossy(&self.body);
        refusal(self.status, &secret.map_or(body.to_string(), |secret| secret.hidden_in(&body)))
    }

    pub fn retry_after(&self) -> Option<Duration> {
        retry_after(&self.headers)
    }
}

/// The status and the reason in `body`, unless that is a web page.
pub fn refusal(status: StatusCode, body: &str) -> String {
    match first_line(body) {
        reason if reason.is_empty() || reason.starts_with('<') => status.to_string(),
        reason => format!("{status} ({reason})"),
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds = headers.get(RETRY_AFTER)?.to_str().ok()?.trim().parse().ok()?;
    Some(Duration::from_secs(seconds).min(MAX_RETRY_AFTER))
}

/// The retries that one request has left.
pub struct Backoff(ExponentialBackoff);

impl Default for Backoff {
    fn default() -> Self {
        let backoff = ExponentialBuilder::new().with_min_delay(FIRST_RETRY_DELAY).with_max_times(RETRIES);
        Self(backoff.with_jitter().build())
    }
}

impl Backoff {
    /// How long to wait before sending the request again. `None` when this answer is final.
    pub fn delay_after(&mut self, status: StatusCode, headers: &HeaderMap) -> Option<Duration> {
        let delay = self.0.next().filter(|_| matches!(status.as_u16(), 429 | 502..=504))?;
        Some(delay.max(retry_after(headers).unwrap_or_default()))
    }
}

/// Sends a request, and again while the server says that it is busy.
pub async fn with_retries(request: RequestBuilder, max_bytes: usize) -> Result<Reply> {
    let mut backoff = Backoff::default();
    loop {
        let attempt = request.try_clone().context("the address or a credential is not valid in a request")?;
        let reply = once(attempt.timeout(REQUEST_TIMEOUT), max_bytes).await?;
        match backoff.delay_after(reply.status, &reply.headers) {
            Some(delay) => tokio::time::sleep(delay).await,
            None => return Ok(reply),
        }
    }
}

pub async fn once(request: RequestBuilder, max_bytes: usize) -> Result<Reply> {
    let mut response = request.send().await.map_err(reqwest::Error::without_url)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        ensure!(body.len() + chunk.len() <= max_bytes, "it is larger than {} MiB", max_bytes >> 20);
        body.extend_from_slice(&chunk);
    }
    Ok(Reply { status: response.status(), headers: response.headers().clone(), body })
}

/// An address without the user, password and query, any of which can be a secret.
pub fn public_address(url: &Url) -> String {
    let place = &url[url::Position::BeforeHost..url::Position::AfterPath];
    format!("{}://{}", url.scheme(), place.trim_end_matches('/'))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
