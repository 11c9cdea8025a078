//! The agent's calls to the server.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder, Retryable};
use flate2::Compression;
use flate2::write::GzEncoder;
use goliash_host::Host;
use goliash_host::credentials::Secret;
use goliash_host::errors::{describe, first_line};
use goliash_host::fetch::{self, MAX_API_REPLY_BYTES, REQUEST_TIMEOUT, Reply};
use goliash_host::process::{non_blank, setting};
use goliash_shared::api::Problem;
use goliash_shared::protocol::{
    Config, ENROLMENT_TOKEN_PREFIX, Enrolled, Heartbeat, HeartbeatReply, Registered, Registration,
    RegistryResults, SnapshotReceipt, header,
};
use goliash_shared::scan::{NextScan, ScanOffer, ScanReceipt, ScanResult};
use goliash_shared::time::Timestamp;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use reqwest::{RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;
use url::Url;

use super::enrolment::Enrolment;

/// Enough for the largest snapshot over a slow line.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(120);
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(250);
/// Jitter adds up to as much again.
const MAX_RETRY_DELAY: Duration = Duration::from_secs(15);
const RETRIES: usize = 4;

pub struct Server {
    client: reqwest::Client,
    base: String,
    /// For messages.
    pub address: String,
    /// This agent's name among those that share its token.
    pub instance: String,
    /// Given when it was started with an enrolment token.
    enrolment: Option<Mutex<Enrolment>>,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct CallError {
    pub kind: Failure,
    message: String,
    retry_after: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// Down, busy, or something else answers in its place. Worth retrying.
    Unreachable,
    /// It failed on this request, and may well take another. Worth retrying.
    ServerError,
    /// The token is wrong, revoked or expired.
    Unauthorized,
    /// It will never take this request.
    Rejected,
}

impl Failure {
    pub fn is_transient(self) -> bool {
        matches!(self, Self::Unreachable | Self::ServerError)
    }
}

impl Server {
    pub fn new(host: &Host, flag: Option<String>) -> anyhow::Result<Self> {
        let typed = flag
            .as_deref()
            .and_then(non_blank)
            .map_or_else(|| setting("SERVER_URL"), |flag| Ok(Some(flag)))?;
        let typed = typed.context("no server is named; pass -server URL or set GOLIASH_SERVER_URL")?;
        let url = Url::parse(&typed).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("the server's address must look like https://goliash.example.com")?;
        token()?;
        let address = fetch::public_address(&url);
        // A redirect would turn a POST into a GET, whose success would pass for delivery.
        let client = host.http_builder()?.redirect(reqwest::redirect::Policy::none()).build()?;
        Ok(Self {
            client,
            base: format!("{}/agent/v1", address.trim_end_matches("/agent/v1")),
            address,
            instance: String::new(),
            enrolment: None,
        })
    }

    pub fn prepare_enrolment(&mut self, host: &Host, file: PathBuf) -> anyhow::Result<()> {
        if is_for_enrolling(&token()?) {
            self.enrolment = Some(Mutex::new(Enrolment::open(host, &self.address, file)?));
        }
        Ok(())
    }

    pub async fn register(&self, registration: &Registration) -> Result<Registered, CallError> {
        self.parse(&self.call(self.post("register").json(registration)).await?)
    }

    /// The configuration and its ETag, unless it is still the one with `etag`.
    pub async fn config(&self, etag: Option<&str>) -> Result<Option<(Config, Option<String>)>, CallError> {
        let request = self.client.get(format!("{}/config", self.base)).timeout(REQUEST_TIMEOUT);
        let reply = self
            .call(etag.into_iter().fold(request, |request, etag| request.header(IF_NONE_MATCH, etag)))
            .await?;
        if reply.status == StatusCode::NOT_MODIFIED {
            return Ok(None);
        }
        let etag = reply.headers.get(ETAG).and_then(|etag| etag.to_str().ok()).map(str::to_owned);
        Ok(Some((self.parse(&reply)?, etag)))
    }

    pub async fn snapshot(&self, gzipped: Vec<u8>, sent_at: Timestamp) -> Result<SnapshotReceipt, CallError> {
        let request = self
            .post("snapshot")
            .timeout(UPLOAD_TIMEOUT)
            .header(header::SENT_AT, sent_at.to_string())
            .body(gzipped);
        self.parse(
            &self
                .call(request.header(CONTENT_TYPE, "application/json").header(CONTENT_ENCODING, "gzip"))
                .await?,
        )
    }

    pub async fn heartbeat(&self, heartbeat: &Heartbeat) -> Result<HeartbeatReply, CallError> {
        self.parse(&self.call(self.post("heartbeat").json(heartbeat)).await?)
    }

    pub async fn registry_results(&self, results: &RegistryResults) -> Result<(), CallError> {
        self.call(self.post("registry-results").timeout(UPLOAD_TIMEOUT).json(results)).await.map(drop)
    }

    pub async fn scan_job(&self, offer: &ScanOffer) -> Result<NextScan, CallError> {
        self.parse(&self.call(self.post("scan-jobs").timeout(UPLOAD_TIMEOUT).json(offer)).await?)
    }

    pub async fn scan_result(&self, result: &ScanResult) -> Result<ScanReceipt, CallError> {
        let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
        let body =
            serde_json::to_writer(&mut packer, result).map_err(Into::into).and_then(|()| packer.finish());
        let request =
            self.post("scan-results").timeout(UPLOAD_TIMEOUT).body(body.expect("memory takes any JSON"));
        self.parse(
            &self
                .call(request.header(CONTENT_TYPE, "application/json").header(CONTENT_ENCODING, "gzip"))
                .await?,
        )
    }

    fn post(&self, route: &str) -> RequestBuilder {
        self.client.post(format!("{}/{route}", self.base)).timeout(REQUEST_TIMEOUT)
    }

    async fn call(&self, request: RequestBuilder) -> Result<Reply, CallError> {
        let token = token().map_err(|error| CallError::new(Failure::Unauthorized, describe(&error)))?;
        let Some(enrolment) = self.enrolment.as_ref().filter(|_| is_for_enrolling(&token)) else {
            return self.send(request, &token).await;
        };
        // A server that was restored from an older backup does not know the token that it gave.
        let saved = enrolment.lock().await.token();
        if let Some((own, request)) = saved.zip(request.try_clone()) {
            match self.send(request, &own).await {
                Err(error) if error.kind == Failure::Unauthorized => {}
                outcome => return outcome,
            }
        }
        let own = self.enrol(&mut *enrolment.lock().await, &token).await?;
        self.send(request, &own).await
    }

    async fn enrol(&self, enrolment: &mut Enrolment, token: &Secret) -> Result<Secret, CallError> {
        let request = enrolment
            .request()
            .await
            .map_err(|error| CallError::new(Failure::Unreachable, describe(&error)))?;
        // A refusal is of this agent, and must not cost the snapshot that was being sent.
        let of_agent = |error: CallError| match error.kind {
            Failure::Rejected => CallError { kind: Failure::Unauthorized, ..error },
            _ => error,
        };
        let Enrolled { token } =
            self.parse(&self.send(self.post("enrol").json(&request), token).await.map_err(of_agent)?)?;
        tracing::info!(name = request.name, platform = %request.platform, "enrolled");
        enrolment.keep(Some(token.clone()));
        Ok(Secret::new(token))
    }

    async fn send(&self, request: RequestBuilder, token: &Secret) -> Result<Reply, CallError> {
        let request = request.bearer_auth(token.expose()).header(header::INSTANCE, &self.instance);
        let reply = fetch::once(request, MAX_API_REPLY_BYTES).await;
        let reply = reply.with_context(|| format!("cannot reach the server at {}", self.address));
        let reply = reply.map_err(|error| CallError::new(Failure::Unreachable, describe(&error)))?;
        if reply.status.is_success() || reply.status == StatusCode::NOT_MODIFIED {
            return Ok(reply);
        }
        let problem = serde_json::from_slice::<serde_json::Value>(&reply.body)
            .ok()
            .filter(|body| body["title"].is_string());
        let (kind, advice) = match reply.status.as_u16() {
            300..=399 => (Failure::Unreachable, "; give the address that it redirects to"),
            401 | 403 => (Failure::Unauthorized, "; check GOLIASH_AGENT_TOKEN"),
            // An ingress with no server behind it says 404 too, and that must cost no snapshot.
            404 if problem.is_none() => (Failure::Unreachable, "; check the server's address"),
            413 if problem.is_none() => (Failure::Rejected, "; let the proxy in front of it pass 10 MiB"),
            400 | 409 | 410 | 415 | 422 if problem.is_none() => (Failure::ServerError, ""),
            400 | 404 | 409 | 410 | 413 | 415 | 422 => (Failure::Rejected, ""),
            500 => (Failure::ServerError, ""),
            _ => (Failure::Unreachable, ""),
        };
        let reason = match problem.and_then(|body| serde_json::from_value::<Problem>(body).ok()) {
            Some(problem) => format!("{} ({})", reply.status, first_line(&token.hidden_in(&problem.detail))),
            None => reply.refusal(Some(token)),
        };
        let message = format!("the server at {} answered {reason}{advice}", self.address);
        Err(CallError { kind, message, retry_after: reply.retry_after().unwrap_or_default() })
    }

    fn parse<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T, CallError> {
        serde_json::from_slice(&reply.body).map_err(|_| {
            CallError::new(
                Failure::Unreachable,
                format!("what answers at {} is not a Goliash server", self.address),
            )
        })
    }
}

/// Read for every call, so that a rotated token file needs no restart.
fn token() -> anyhow::Result<Secret> {
    let token = setting("AGENT_TOKEN")?;
    let token =
        token.context("no token is set; put the one from `goliash agent create` in GOLIASH_AGENT_TOKEN")?;
    ensure!(
        token.bytes().all(|byte| byte.is_ascii_graphic()),
        "GOLIASH_AGENT_TOKEN must hold the token and nothing else"
    );
    Ok(Secret::new(token))
}

fn is_for_enrolling(token: &Secret) -> bool {
    token.expose().starts_with(ENROLMENT_TOKEN_PREFIX)
}

impl CallError {
    fn new(kind: Failure, message: String) -> Self {
        Self { kind, message, retry_after: Duration::ZERO }
    }
}

fn delays() -> ExponentialBuilder {
    ExponentialBuilder::new().with_min_delay(FIRST_RETRY_DELAY).with_max_delay(MAX_RETRY_DELAY).with_jitter()
}

/// Retries a few times, for `-once`.
pub async fn with_retries<T, F>(call: impl FnMut() -> F) -> Result<T, CallError>
where
    F: Future<Output = Result<T, CallError>>,
{
    call.retry(delays().with_max_times(RETRIES))
        .when(|error| error.kind.is_transient())
        .adjust(|error, delay| delay.map(|delay| delay.max(error.retry_after)))
        .await
}

/// A run of failed calls: ever longer pauses, and each cause logged once.
#[derive(Default)]
pub struct Outage(Option<(ExponentialBackoff, String)>);

impl Outage {
    /// How long to pause before the next attempt.
    pub fn failed(&mut self, action: &str, error: &CallError) -> Duration {
        let (delays, logged) =
            self.0.get_or_insert_with(|| (delays().without_max_times().build(), String::new()));
        if *logged != error.message {
            tracing::warn!(%error, "cannot {action}; will keep trying");
            logged.clone_from(&error.message);
        }
        delays.next().unwrap_or(MAX_RETRY_DELAY).max(error.retry_after)
    }

    pub fn has_begun(&self) -> bool {
        self.0.is_some()
    }

    /// Says whether there was an outage to end.
    pub fn end(&mut self) -> bool {
        self.0.take().is_some()
    }
}
