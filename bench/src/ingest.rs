//! Measures how many snapshots a server takes in a second.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use futures::future::try_join_all;
use goliash_host::Host;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::reporter::{Reporter, Server};

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    server: Server,
    #[arg(long)]
    connections: usize,
    #[arg(long)]
    seconds: u64,
    /// Each snapshot differs from its target's last in one workload
    #[arg(long)]
    changed: bool,
}

pub async fn run(flags: Flags) -> Result<Value> {
    let reporters = flags.server.reporters(&Host::default().http_client()?)?;
    // An earlier run may have left the targets in another state.
    try_join_all(reporters.iter().map(Reporter::report)).await?;
    let mut shares: Vec<Vec<Reporter>> =
        (0..flags.connections.min(reporters.len())).map(|_| Vec::new()).collect();
    for (share, reporter) in (0..shares.len()).cycle().zip(reporters) {
        shares[share].push(reporter);
    }
    let started = Instant::now();
    let end = started + Duration::from_secs(flags.seconds);
    let tasks = shares.into_iter().map(|share| tokio::spawn(keep_reporting(share, flags.changed, end)));
    let sent: usize = try_join_all(tasks).await?.into_iter().sum::<Result<usize>>()?;
    Ok(json!({"sent": sent, "rate": sent as f64 / started.elapsed().as_secs_f64()}))
}

async fn keep_reporting(mut reporters: Vec<Reporter>, changed: bool, end: Instant) -> Result<usize> {
    let (mut sent, count) = (0, reporters.len());
    while Instant::now() < end {
        let reporter = &mut reporters[sent % count];
        if changed {
            reporter.change();
        }
        reporter.report().await?;
        sent += 1;
    }
    Ok(sent)
}
