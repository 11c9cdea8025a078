//! Sends an estate's history through the server's own ingest, one change to a snapshot, on a clock that it sets.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use futures::future::try_join_all;
use goliash::client::Client;
use goliash_host::clock::Clock;
use goliash_server::app::App;
use goliash_server::jobs::watch;
use goliash_server::settings::Settings;
use goliash_shared::api::{Agent, IssuedToken, Target};
use goliash_shared::time::{Span, Timestamp};
use goliash_store::{Database, Upgrade};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::model::{Change, ENVIRONMENTS, Shape, Site};

const TARGETS_PER_AGENT: usize = 10;
/// The targets report side by side, this many times each on average before the clock moves.
const REPORTS_PER_ROUND: usize = 10;
/// Only changes are sent, so a short interval would leave the past full of gaps.
const POLL_SECONDS: u32 = 86_400;

#[derive(Args)]
pub struct Flags {
    #[arg(long)]
    database: String,
    /// Gets a CSV line for every state of every workload, from which the baselines are filled
    #[arg(long)]
    states: PathBuf,
    #[command(flatten)]
    shape: Shape,
}

/// What a client needs in order to carry on from a generated estate.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub shape: Shape,
    pub start: i64,
    pub end: i64,
    pub admin_token: String,
    /// Beside the sites.
    pub feeds: Vec<Feed>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Feed {
    pub target: String,
    pub agent: Uuid,
    pub token: String,
}

pub async fn run(Flags { database, states, shape }: Flags) -> Result<Value> {
    let clock = Clock::default();
    let end = Timestamp::from_seconds(clock.now().seconds());
    let start = end - Span::days(shape.days);
    clock.set(start);
    let database = Database::open(&database, Upgrade::Migrate).await?;
    let app = App::open(database, Settings::default(), clock.clone()).await?;
    let (api, (mut sites, changes)) = (Client::local(&app), shape.begin());
    let feeds = configure(&api, &sites).await?;
    let mut states = BufWriter::new(File::create(states)?);
    for (site, feed) in sites.iter().zip(&feeds) {
        report(&app, site, feed, start).await?;
        (0..site.workloads.len()).try_for_each(|workload| write_state(&mut states, site, workload, start))?;
    }

    let step = (end.micros() - start.micros()) / shape.changes as i64;
    let moments = (1..).map(|number| Timestamp::from_micros(start.micros() + number * step));
    let mut changes = moments.zip(changes).take(shape.changes).peekable();
    while changes.peek().is_some() {
        let mut round: Vec<Vec<(Timestamp, Change)>> = sites.iter().map(|_| Vec::new()).collect();
        for (at, change) in changes.by_ref().take(sites.len() * REPORTS_PER_ROUND) {
            clock.set(at);
            round[change.site].push((at, change));
        }
        let tasks = sites.into_iter().zip(&feeds).zip(round);
        let tasks =
            tasks.map(|((site, feed), own)| tokio::spawn(replay(Arc::clone(&app), site, feed.clone(), own)));
        sites = Vec::new();
        for done in try_join_all(tasks).await? {
            let (site, lines) = done?;
            states.write_all(&lines)?;
            sites.push(site);
        }
    }
    states.flush()?;

    watch::tick(&app, end).await?;
    let admin: IssuedToken = api.post("tokens", json!({"name": "bench", "role": "admin"})).await?;
    app.store.save_checkpoint().await?;
    app.store.database.pool.close().await;
    Ok(json!(Manifest { shape, start: start.seconds(), end: end.seconds(), admin_token: admin.token, feeds }))
}

async fn configure(api: &Client, sites: &[Site]) -> Result<Vec<Feed>> {
    for name in ENVIRONMENTS {
        api.post::<Value>("environments", json!({"name": name})).await?;
    }
    let mut feeds = Vec::new();
    for (number, sites) in sites.chunks(TARGETS_PER_AGENT).enumerate() {
        let name = format!("agent-{number:02}");
        let issued: IssuedToken = api.post("agents", json!({"name": name})).await?;
        let agents: Vec<Agent> = api.get("agents").await?;
        let agent = agents.iter().find(|agent| agent.name == name).map_or("", |agent| &agent.id).parse()?;
        for site in sites {
            let target = json!({
                "name": site.name, "environment": site.environment, "platform": "kubernetes", "agent": name,
                "poll_interval_seconds": POLL_SECONDS,
            });
            let target: Target = api.post("targets", target).await?;
            feeds.push(Feed { target: target.id, agent, token: issued.token.clone() });
        }
    }
    Ok(feeds)
}

async fn replay(
    app: Arc<App>,
    mut site: Site,
    feed: Feed,
    changes: Vec<(Timestamp, Change)>,
) -> Result<(Site, Vec<u8>)> {
    let mut states = Vec::new();
    for (at, change) in changes {
        site.edit(change.workload, &change.edit);
        report(&app, &site, &feed, at).await?;
        write_state(&mut states, &site, change.workload, at)?;
    }
    Ok((site, states))
}

async fn report(app: &App, site: &Site, feed: &Feed, at: Timestamp) -> Result<()> {
    app.ingest(feed.agent, serde_json::from_str(&site.snapshot(&feed.target, at))?).await?;
    Ok(())
}

/// The moment, the place and the replicas, and then each container's name, image and digest.
fn write_state(out: &mut impl Write, site: &Site, workload: usize, at: Timestamp) -> std::io::Result<()> {
    let workload = &site.workloads[workload];
    let (namespace, running) =
        (workload.namespace.as_deref().unwrap_or_default(), workload.containers[0].running);
    write!(out, "{},{},{},{namespace},{running}", at.micros(), site.environment, site.name)?;
    for container in &workload.containers {
        write!(
            out,
            ",{},{},{}",
            container.name,
            container.image,
            container.digest.as_deref().unwrap_or_default()
        )?;
    }
    writeln!(out)
}
