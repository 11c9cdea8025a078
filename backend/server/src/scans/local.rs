//! The leader's own work: scanning with the server's scanner, and announcing what any scan has found.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use goliash_agent::scans::{ScanQueue, Scans};
use goliash_core::log::SYSTEM;
use goliash_core::scans::announce;
use goliash_core::state::SERVER;
use goliash_core::views::configuration::assignments;
use goliash_shared::protocol::Target;
use goliash_shared::scan::{ScanJob, ScanOffer, ScanResult};
use tokio::time::{Instant, sleep};

use super::{jobs, sboms};
use crate::app::App;
use crate::error_latch::ErrorLatch;
use crate::failure::Failure;

/// Lets the scans that end together share a message.
const DEBOUNCE: Duration = Duration::from_secs(2);
/// Announcing reads every finding, so it pauses this many times as long as it took.
const PAUSE_FACTOR: u32 = 50;
const PRUNE_INTERVAL: Duration = Duration::from_secs(24 * 3600);

pub struct LocalQueue<'a>(pub &'a Arc<App>);

impl ScanQueue for LocalQueue<'_> {
    fn targets(&self) -> Vec<Target> {
        assignments(&self.0.store.state(), SERVER)
    }

    async fn next(&self, offer: &ScanOffer) -> Result<Option<ScanJob>> {
        self.0.clients.upstream()?.registries.use_targets(&self.targets());
        Ok(jobs::next_job(self.0, SERVER, offer.clone()).await?)
    }

    async fn deliver(&self, result: ScanResult) -> Result<bool> {
        Ok(jobs::take_result(self.0, SERVER, result).await?)
    }
}

/// It never returns.
pub async fn keep_scanning(app: Arc<App>) {
    let scan = async {
        let (scans, clients) = (Scans::new(&app.settings.checks.host)?, app.clients.upstream()?);
        scans.run(&clients.registries, &LocalQueue(&app)).await;
        anyhow::Ok(())
    };
    let prune = async {
        let mut errors = ErrorLatch::of("deleting old SBOMs");
        loop {
            // Not at once, so that a start with a wrong clock or retention deletes nothing.
            sleep(PRUNE_INTERVAL).await;
            errors.note(sboms::prune(&app).await);
        }
    };
    tokio::join!(async { ErrorLatch::of("scanning").note(scan.await) }, prune);
}

/// It never returns.
pub async fn keep_announcing(app: Arc<App>) {
    let (mut errors, mut done) = (ErrorLatch::of("announcing vulnerabilities"), None);
    loop {
        let (link, started) = (app.store.state().estate.link, Instant::now());
        if done != Some(link) {
            done = errors.note(announce(&app).await).map(|()| link);
        }
        sleep(DEBOUNCE.max(started.elapsed() * PAUSE_FACTOR)).await;
    }
}

/// Appends the announcements that are due now.
pub async fn announce(app: &Arc<App>) -> Result<(), Failure> {
    // Mostly nothing is due, and finding that out needs no lock.
    if app.read(|view| announce::due(view).is_empty()).await? {
        return Ok(());
    }
    app.command(SYSTEM, |view| Ok(announce::due(view))).await
}
