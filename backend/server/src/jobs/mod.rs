//! A server's background work. Every server follows the log; only the leader runs the reactors.

mod checkpoints;
mod checks;
mod collectors;
mod memory;
mod notifications;
pub mod watch;

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use goliash_host::Host;
use goliash_store::Lease;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::app::App;

/// How soon a change made through another process shows on this one's live streams.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);
/// A renewal and the wait before it together stay within the lease's term.
const RENEW_INTERVAL: Duration = Duration::from_secs(3);
const RENEW_TIMEOUT: Duration = Duration::from_secs(6);

/// Runs until the app is stopping.
pub async fn run(app: Arc<App>, host: Host) {
    let everywhere = async { tokio::join!(follow(&app), memory::run()) };
    tokio::join!(app.stopping.run_until_cancelled(everywhere), lead(&app, &host));
}

async fn follow(app: &App) {
    let mut trouble = ErrorLatch::of("following the log");
    loop {
        sleep(FOLLOW_INTERVAL).await;
        trouble.note(async { app.store.catch_up().await.and(app.store.follow_rebuild().await) }.await);
    }
}

async fn lead(app: &Arc<App>, host: &Host) {
    let (lease, mut reactors) = (Lease::default(), JoinSet::new());
    let mut trouble = ErrorLatch::of("renewing the leader's lease");
    loop {
        let renewal = timeout(RENEW_TIMEOUT, lease.renew(&app.store)).await;
        let is_leader = renewal.ok().and_then(|renewal| trouble.note(renewal)) == Some(true);
        // A reactor ends only by a panic, and then all start afresh.
        if !is_leader || reactors.try_join_next().is_some() {
            reactors.shutdown().await;
        }
        if is_leader && reactors.is_empty() {
            tracing::debug!("this server now runs the background work");
            reactors.spawn(watch::run(Arc::clone(app)));
            reactors.spawn(collectors::run(Arc::clone(app), host.clone()));
            reactors.spawn(checks::run(Arc::clone(app)));
            reactors.spawn(notifications::run(Arc::clone(app)));
            reactors.spawn(checkpoints::run(Arc::clone(app)));
        }
        if app.stopping.run_until_cancelled(sleep(RENEW_INTERVAL)).await.is_none() {
            break;
        }
    }
    if !reactors.is_empty() {
        reactors.shutdown().await;
        if app.store.tail() > 0 {
            ErrorLatch::of("saving a checkpoint").note(app.store.save_checkpoint().await);
        }
        trouble.note(lease.release(&app.store).await);
    }
}

/// Logs a step's failure once rather than at every retry, and then its recovery.
pub(crate) struct ErrorLatch {
    step: &'static str,
    last: Option<String>,
}

impl ErrorLatch {
    pub fn of(step: &'static str) -> Self {
        Self { step, last: None }
    }

    pub fn note<T>(&mut self, outcome: Result<T, impl Display>) -> Option<T> {
        let error = outcome.as_ref().err().map(ToString::to_string);
        match &error {
            _ if error == self.last => {}
            Some(error) => tracing::error!("{} failed: {error}", self.step),
            None => tracing::info!("{} works again", self.step),
        }
        self.last = error;
        outcome.ok()
    }
}
