//! A generated estate, configured through the API and fed through the same ingest as a real one.

mod catalog;
mod charts;
mod git;
mod incidents;
mod notifications;
mod platforms;
mod published;
mod scans;
mod schedule;
mod workloads;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::http::Method;
use futures::future::try_join_all;
use goliash_server::VERSION;
use goliash_server::address::item;
use goliash_server::app::App;
use goliash_server::failure::Failure;
use goliash_server::jobs::watch;
use goliash_shared::api::{Agent, Target};
use goliash_shared::protocol::Snapshot;
use goliash_shared::settings::DEFAULT_POLL_INTERVAL_SECONDS;
use goliash_shared::time::{Span, Timestamp};
use serde_json::{Value, json};
use tokio::time::sleep;
use uuid::Uuid;

use crate::client::Client;
use catalog::{ENVIRONMENTS, SILENT_AGENT, SITES};
use schedule::{Deploy, Schedule, Slot};

const HISTORY: Span = Span::days(400);
/// The past is polled daily and replayed in steps, or generating it would take as long as a benchmark.
const PAST_POLL_SECONDS: u32 = 86_400;
const LONGEST_QUIET: Span = Span::hours(70);
const STEP: Span = Span::days(4);
const SILENT_FOR: Span = Span::hours(5);
const ROLLOUT_STEP: Duration = Duration::from_secs(3);
const BETWEEN_ROLLOUTS: Duration = Duration::from_secs(12);

pub struct Demo {
    app: Arc<App>,
    schedule: Schedule,
    git: Arc<git::Repositories>,
    scanning: scans::Scanning,
    /// Where its generated past ends.
    present: Timestamp,
    /// Beside [`SITES`].
    feeds: Vec<Feed>,
}

struct Feed {
    target: String,
    agent: Uuid,
    last_at: Timestamp,
    waiting: Vec<Snapshot>,
}

impl Demo {
    pub const ALLOWED_REGISTRIES: &str = "ghcr.io/acme, docker.io/library, docker.io/istio, docker.io/grafana, \
        docker.io/clickhouse, docker.io/metabase, docker.io/opensearchproject, ghcr.io/dexidp, quay.io, public.ecr.aws";

    /// Fills an empty database, with its clock set back and then released.
    pub async fn generate(app: &Arc<App>) -> Result<Self> {
        let (clock, api) = (&app.store.clock, Client::local(app));
        let end = Timestamp::from_seconds(clock.now().seconds());
        let (start, fell_silent) = (end - HISTORY, end - SILENT_FOR);
        clock.set(start);
        let (schedule, past) = Schedule::new(start, end);
        let mut demo = Self {
            app: Arc::clone(app),
            scanning: scans::Scanning::new(&schedule.pipelines, &past, end),
            schedule,
            git: Arc::default(),
            present: end,
            feeds: configure(&api, start).await?,
        };
        for (feed, site) in demo.feeds.iter().zip(&SITES) {
            let (version, hostname) = (Some(VERSION.to_owned()), Some(format!("{}.example", site.agent)));
            app.heard_from(feed.agent, |_, contact| {
                (contact.version, contact.hostname) = (version, hostname)
            })
            .await?;
        }
        demo.report(start, |_| true).await?;
        scans::configure(&api).await?;

        let (mut deploys, mut now) = (past.iter().copied().peekable(), start);
        while now < fell_silent {
            now = fell_silent.min(now + STEP);
            while let Some(deploy) = deploys.next_if(|deploy| deploy.at <= now) {
                demo.replay(deploy);
            }
            clock.set(now);
            (0..SITES.len()).for_each(|site| demo.bridge(site, now));
            demo.report(now, |_| true).await?;
            demo.scanning.scan(app).await?;
            watch::tick(app, start).await?;
        }
        published::tags(app, &demo.schedule.pipelines, false).await?;
        published::the_rest(app, &demo.schedule.pipelines).await?;
        platforms::calendars(app).await?;
        watch::tick(app, start).await?;
        incidents::try_a_cluster(app, &api, demo.feeds[0].agent).await?;
        for (ago, service, happen) in incidents::INCIDENTS {
            // A rollout in trouble is announced five minutes after it began.
            clock.set((end - ago).min(clock.now() + Span::minutes(5)));
            watch::tick(app, start).await?;
            clock.set(end - ago);
            let mut pipelines =
                demo.schedule.pipelines.iter_mut().filter(|pipeline| pipeline.program.service == service);
            pipelines.next().and_then(|pipeline| pipeline.slots.last_mut()).into_iter().for_each(happen);
            demo.report(end - ago, is_reporting).await?;
            watch::tick(app, start).await?;
        }
        clock.set(clock.now() + Span::minutes(5));
        watch::tick(app, start).await?;
        clock.set(end);
        demo.schedule.hotfix("returns");
        demo.git.push(app, &demo.schedule.pipelines, &past).await?;
        demo.report(end, is_reporting).await?;
        demo.scanning.scan(app).await?;
        published::tags(app, &demo.schedule.pipelines, true).await?;
        for site in &SITES {
            let change = json!({"poll_interval_seconds": DEFAULT_POLL_INTERVAL_SECONDS});
            api.patch::<Value>(&item("targets", site.name), change).await?;
        }
        watch::tick(app, start).await?;
        notifications::configure(&api).await?;
        clock.release();
        Ok(demo)
    }

    /// Keeps the targets reporting, with a rollout now and then. Returns only if the database fails.
    pub async fn keep_running(mut self) -> Result<()> {
        loop {
            let (pipeline, slot, release) = self.schedule.next_rollout(is_reporting);
            let program = &self.schedule.pipelines[pipeline].program;
            let (site, environment) = program.places[slot];
            let total = workloads::replicas(program, environment);
            sleep(BETWEEN_ROLLOUTS).await;
            published::tags(&self.app, &self.schedule.pipelines, true).await?;
            self.git.push(&self.app, &self.schedule.pipelines, &[]).await?;
            for running in 1..total {
                self.schedule.pipelines[pipeline].slots[slot].incoming = Some((release, running));
                self.report(self.app.now(), |other| other == site).await?;
                sleep(ROLLOUT_STEP).await;
            }
            self.schedule.pipelines[pipeline].slots[slot] = Slot { release, ..Slot::default() };
            self.report_everything().await?;
            self.scanning.scan(&self.app).await?;
        }
    }

    pub async fn report_everything(&mut self) -> Result<()> {
        self.report(self.app.now(), is_reporting).await
    }

    fn replay(&mut self, Deploy { at, pipeline, slot, release }: Deploy) {
        let (site, _) = self.schedule.pipelines[pipeline].program.places[slot];
        self.bridge(site, at);
        self.schedule.pipelines[pipeline].slots[slot].release = release;
        self.collect(site, at);
    }

    /// Adds the unchanged snapshots that keep a quiet target from looking stale before `until`.
    fn bridge(&mut self, site: usize, until: Timestamp) {
        while self.feeds[site].last_at + LONGEST_QUIET < until {
            self.collect(site, self.feeds[site].last_at + LONGEST_QUIET);
        }
    }

    fn collect(&mut self, site: usize, collected_at: Timestamp) {
        let feed = &mut self.feeds[site];
        feed.last_at = collected_at;
        feed.waiting.push(Snapshot {
            follows: None,
            snapshot_id: Uuid::now_v7().to_string(),
            target_id: feed.target.clone(),
            collected_at,
            complete: true,
            workloads: workloads::of_site(&self.schedule.pipelines, site),
            errors: Vec::new(),
            namespace_labels: None,
            sources: charts::sources(&self.schedule.pipelines, site),
            agent_version: None,
            platform: platforms::of_site(SITES[site].name, self.present - collected_at),
        });
    }

    /// Collects the chosen sites at `now`, and delivers whatever waits.
    async fn report(&mut self, now: Timestamp, chosen: impl Fn(usize) -> bool) -> Result<()> {
        (0..SITES.len()).filter(|site| chosen(*site)).for_each(|site| self.collect(site, now));
        let app = &self.app;
        let deliver = async |feed: &mut Feed| -> Result<()> {
            for snapshot in feed.waiting.drain(..) {
                match app.ingest(feed.agent, snapshot).await {
                    // A visitor may have deleted the target, or given it to another agent.
                    Ok(_) | Err(Failure::Refused(_)) => {}
                    Err(failure) => return Err(failure.into()),
                }
            }
            Ok(())
        };
        try_join_all(self.feeds.iter_mut().map(deliver)).await.map(drop)
    }
}

fn is_reporting(site: usize) -> bool {
    SITES[site].agent != SILENT_AGENT
}

async fn configure(api: &Client, start: Timestamp) -> Result<Vec<Feed>> {
    for name in ENVIRONMENTS {
        api.post::<Value>("environments", json!({"name": name})).await?;
    }
    let pattern = format!("{}/fraud-.*", regex::escape(workloads::OWN_REGISTRY));
    api.post::<Value>(
        "rules",
        json!({"match": "image_repo", "pattern": pattern, "service": "fraud-scoring"}),
    )
    .await?;
    let (chart, repository) = charts::NAMED;
    api.call::<Value>(Method::PUT, &item("chart-repositories", chart), json!({"repository": repository}))
        .await?;
    let mut feeds = Vec::new();
    for (index, site) in SITES.iter().enumerate() {
        if SITES[..index].iter().all(|earlier| earlier.agent != site.agent) {
            api.post::<Value>("agents", json!({"name": site.agent})).await?;
        }
        let target = json!({
            "name": site.name, "environment": ENVIRONMENTS[site.environment], "platform": site.platform, "agent": site.agent,
            "poll_interval_seconds": PAST_POLL_SECONDS, "settings": serde_json::from_str::<Value>(site.settings)?,
        });
        let target: Target = api.post("targets", target).await?;
        let agents: Vec<Agent> = api.get("agents").await?;
        let agent = agents.iter().find(|agent| agent.name == site.agent).map(|agent| agent.id.as_str());
        feeds.push(Feed {
            target: target.id,
            agent: agent.unwrap_or_default().parse()?,
            last_at: start,
            waiting: Vec::new(),
        });
    }
    Ok(feeds)
}
