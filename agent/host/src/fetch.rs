//! Reads from a platform's HTTP API, with a deadline, a size limit and retries when throttled.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use backon::{BackoffBuilder, ExponentialBuilder};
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
    /// The status and the reason given, unless that is a web page.
    pub fn refusal(&self, secret: Option<&Secret>) -> String {
        let body = String::from_utf8_lossy(&self.body);
        let body = secret.map_or(body.to_string(), |secret| secret.hidden_in(&body));
        match first_line(&body) {
            reason if reason.is_empty() || reason.starts_with('<') => self.status.to_string(),
            reason => format!("{} ({reason})", self.status),
        }
    }

    pub fn retry_after(&self) -> Option<Duration> {
        let seconds = self.headers.get(RETRY_AFTER)?.to_str().ok()?.trim().parse().ok()?;
        Some(Duration::from_secs(seconds).min(MAX_RETRY_AFTER))
    }
}

/// Sends a request, and again while the server says that it is busy.
pub async fn with_retries(request: RequestBuilder, max_bytes: usize) -> Result<Reply> {
    let backoff = ExponentialBuilder::new().with_min_delay(FIRST_RETRY_DELAY).with_max_times(RETRIES);
    let mut delays = backoff.with_jitter().build();
    loop {
        let attempt = request.try_clone().context("the address or a credential is not valid in a request")?;
        let reply = once(attempt.timeout(REQUEST_TIMEOUT), max_bytes).await?;
        match delays.next() {
            Some(delay) if matches!(reply.status.as_u16(), 429 | 502..=504) => {
                tokio::time::sleep(delay.max(reply.retry_after().unwrap_or_default())).await;
            }
            _ => return Ok(reply),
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
