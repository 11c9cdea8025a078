//! Holds a server under every kind of work at once, and notes how long each thing took.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Args;
use futures::TryStreamExt;
use goliash_host::Host;
use goliash_shared::api::{LiveMessage, RebuildProgress};
use goliash_shared::time::{Span, Timestamp};
use parking_lot::Mutex;
use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt};
use tokio::task::JoinSet;
use tokio::time::{Instant, interval_at, sleep, timeout};
use tokio_util::io::StreamReader;

use crate::generate::Manifest;
use crate::reporter::{Reporter, Server};

const POLL: Duration = Duration::from_secs(30);
const VIEWERS: usize = 200;
const TRAVELLERS: usize = 4;
const BETWEEN_JOURNEYS: Duration = Duration::from_secs(3);
const SKIPPED_AT_A_TIME: u64 = 1 << 16;

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    server: Server,
    #[arg(long)]
    seconds: u64,
}

struct Load {
    http: reqwest::Client,
    url: String,
    manifest: Manifest,
    /// When each deploy was sent, by its digest.
    deploys: Mutex<HashMap<String, Instant>>,
    /// Seconds, by what took them.
    timings: Mutex<BTreeMap<&'static str, Vec<f64>>>,
}

pub async fn run(Flags { server, seconds }: Flags) -> Result<Value> {
    let (http, length) = (Host::default().http_client()?, Duration::from_secs(seconds));
    let reporters = server.reporters(&http)?;
    let (deploys, timings) = Default::default();
    let load = Arc::new(Load { http, manifest: server.manifest()?, url: server.url, deploys, timings });
    let mut tasks = JoinSet::new();
    for _ in 0..VIEWERS {
        let stream = load.call(Method::GET, "live").send().await?.error_for_status()?;
        tasks.spawn(Arc::clone(&load).view(stream));
    }
    let spacing = POLL / reporters.len() as u32;
    for (number, reporter) in (0..).zip(reporters) {
        tasks.spawn(Arc::clone(&load).report(reporter, Instant::now() + spacing * number));
    }
    for _ in 0..TRAVELLERS {
        tasks.spawn(Arc::clone(&load).travel());
    }
    let halfway = async {
        sleep(length / 2).await;
        load.rebuild().await
    };
    // No task ends unless it fails.
    let (rebuilt, ended) = tokio::join!(halfway, timeout(length, tasks.join_next()));
    if let Ok(Some(ended)) = ended {
        ended??;
    }
    rebuilt?;
    tasks.shutdown().await;
    Ok(json!(*load.timings.lock()))
}

impl Load {
    fn call(&self, method: Method, route: &str) -> RequestBuilder {
        self.http
            .request(method, format!("{}/api/v1/{route}", self.url))
            .bearer_auth(&self.manifest.admin_token)
    }

    fn note(&self, what: &'static str, since: Instant) {
        self.timings.lock().entry(what).or_default().push(since.elapsed().as_secs_f64());
    }

    async fn report(self: Arc<Self>, mut reporter: Reporter, first: Instant) -> Result<()> {
        let mut polls = interval_at(first, POLL);
        loop {
            // From when it was due, so that a stall counts against every snapshot that it delays.
            let due = polls.tick().await;
            let deploy = reporter.change();
            self.deploys.lock().extend(deploy.map(|digest| (digest, due)));
            reporter.report().await?;
            self.note("snapshot", due);
        }
    }

    async fn view(self: Arc<Self>, stream: Response) -> Result<()> {
        let mut stream = StreamReader::new(stream.bytes_stream().map_err(std::io::Error::other));
        let (mut line, mut seen) = (Vec::new(), HashSet::new());
        // The greeting is the whole matrix, which is not worth holding 200 times.
        while !line.ends_with(b"\n") {
            line.clear();
            ensure!(
                (&mut stream).take(SKIPPED_AT_A_TIME).read_until(b'\n', &mut line).await? > 0,
                "no greeting"
            );
        }
        let mut events = stream.lines();
        while let Some(event) = events.next_line().await? {
            let message = event.strip_prefix("data: ").map(serde_json::from_str).transpose()?;
            let Some(LiveMessage::Update { lines, .. }) = message else { continue };
            let versions = lines.into_iter().flat_map(|line| line.cells).flat_map(|cell| cell.versions);
            for digest in versions.filter_map(|version| version.digest) {
                let sent = self.deploys.lock().get(&digest).copied();
                if let Some(sent) = sent.filter(|_| seen.insert(digest)) {
                    self.note("viewer", sent);
                }
            }
        }
        bail!("a live stream ended")
    }

    async fn travel(self: Arc<Self>) -> Result<()> {
        let first = self.manifest.start + Span::days(1).as_seconds();
        loop {
            sleep(BETWEEN_JOURNEYS.mul_f64(rand::random_range(0.5..1.5))).await;
            let (at, started) =
                (Timestamp::from_seconds(rand::random_range(first..self.manifest.end)), Instant::now());
            let request =
                self.call(Method::GET, &format!("matrix?at={at}")).header("accept-encoding", "gzip");
            request.send().await?.error_for_status()?.bytes().await?;
            self.note("past", started);
        }
    }

    async fn rebuild(&self) -> Result<()> {
        let started = Instant::now();
        let progress = self.call(Method::POST, "rebuild").send().await?.error_for_status()?.text().await?;
        let last = progress.lines().last().unwrap_or_default();
        let is_identical =
            matches!(serde_json::from_str(last)?, RebuildProgress::Finished { identical: true, .. });
        ensure!(is_identical, "the rebuild ended with {last}");
        self.note("rebuild", started);
        Ok(())
    }
}
