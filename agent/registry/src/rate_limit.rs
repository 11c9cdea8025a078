//! Retries requests to one host, and honours its `Retry-After`.

use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use goliash_host::fetch::{self, REQUEST_TIMEOUT, Reply};
use goliash_host::process::now;
use reqwest::header::RETRY_AFTER;
use reqwest::{RequestBuilder, StatusCode};
use tokio::time::{Instant, sleep, sleep_until};

use crate::http::header;

/// A longer wait ends the check, which is better than holding up whoever asked for it.
const MAX_WAIT: Duration = Duration::from_secs(30);
const MAX_PAUSE: Duration = Duration::from_secs(6 * 3600);
const RETRIES: u32 = 4;
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(200);
const MAX_REPLY_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct RateLimiter {
    not_before: Mutex<Option<Instant>>,
}

impl RateLimiter {
    /// Sends a request, and again while the host is busy or failing. A pause that it asks for holds for every request.
    pub async fn send(&self, request: RequestBuilder) -> Result<Reply> {
        let mut retries = 0;
        loop {
            self.wait().await?;
            let attempt =
                request.try_clone().context("an address or a credential is not valid in a request")?;
            let reply = fetch::once(attempt.timeout(REQUEST_TIMEOUT), MAX_REPLY_BYTES).await?;
            let throttled = reply.status == StatusCode::TOO_MANY_REQUESTS;
            if !throttled && !reply.status.is_server_error() {
                return Ok(reply);
            }
            let (asked, backoff) = (requested_pause(&reply), FIRST_RETRY_DELAY * 2u32.pow(retries));
            let pauses_host = throttled || asked.is_some();
            if pauses_host {
                self.pause(asked.unwrap_or_default().max(backoff));
            }
            // Server errors get fewer retries, so that one broken repository does not delay the others.
            if retries == if pauses_host { RETRIES } else { RETRIES / 2 } {
                return Ok(reply);
            }
            if !pauses_host {
                sleep(backoff).await;
            }
            retries += 1;
        }
    }

    pub fn pause(&self, length: Duration) {
        let mut not_before = self.not_before.lock().expect("nothing panics under this lock");
        *not_before = (*not_before).max(Some(Instant::now() + length.min(MAX_PAUSE)));
    }

    async fn wait(&self) -> Result<()> {
        loop {
            let not_before = *self.not_before.lock().expect("nothing panics under this lock");
            let Some(end) = not_before.filter(|end| *end > Instant::now()) else { return Ok(()) };
            if end - Instant::now() > MAX_WAIT {
                bail!(
                    "its rate limit is used up (429 Too Many Requests); it will be asked again when it allows"
                );
            }
            sleep_until(end).await;
        }
    }
}

/// `Retry-After`, as seconds or as a date, or else the end of an exhausted quota.
pub fn requested_pause(reply: &Reply) -> Option<Duration> {
    let now = SystemTime::UNIX_EPOCH + Duration::from_micros(now().micros().unsigned_abs());
    let until = |end: SystemTime| end.duration_since(now).unwrap_or_default();
    if let Some(text) = header(reply, RETRY_AFTER.as_str()) {
        return text
            .parse()
            .map(Duration::from_secs)
            .ok()
            .or_else(|| httpdate::parse_http_date(text).ok().map(until));
    }
    header(reply, "x-ratelimit-remaining").filter(|left| *left == "0")?;
    let reset = Duration::from_secs(header(reply, "x-ratelimit-reset")?.parse().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(reset).map(until)
}
