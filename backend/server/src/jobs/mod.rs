//! A server's background work. Every server follows the log; only the leader runs the reactors.

mod checkpoints;
mod collectors;
mod notifications;
pub mod watch;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use goliash_host::Host;
use goliash_store::Lease;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::app::App;
use crate::error_latch::ErrorLatch;
use crate::{checks, scans};

/// How soon a change made through another process shows on this one's live streams.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);
const RETENTION_INTERVAL: Duration = Duration::from_secs(30);
/// A renewal and the wait before it together stay within the lease's term.
const RENEW_INTERVAL: Duration = Duration::from_secs(3);
const RENEW_TIMEOUT: Duration = Duration::from_secs(6);

/// Runs until the app is stopping.
pub async fn run(app: Arc<App>, host: Host) {
    let everywhere = async { tokio::join!(follow(&app), keep_to_the_retention(&app)) };
    tokio::join!(app.stopping.run_until_cancelled(everywhere), lead(&app, &host));
}

async fn follow(app: &App) {
    let mut errors = ErrorLatch::of("following the log");
    loop {
        sleep(FOLLOW_INTERVAL).await;
        errors.note(async { app.store.catch_up().await.and(app.store.follow_rebuild().await) }.await);
    }
}

async fn keep_to_the_retention(app: &App) {
    let mut errors = ErrorLatch::of("keeping to the retention");
    loop {
        errors.note(app.store.follow_retention().await);
        sleep(RETENTION_INTERVAL).await;
    }
}

async fn lead(app: &Arc<App>, host: &Host) {
    let (lease, mut reactors) = (Lease::default(), JoinSet::new());
    let mut errors = ErrorLatch::of("renewing the leader's lease");
    loop {
        let renewal = timeout(RENEW_TIMEOUT, lease.renew(&app.store)).await;
        let is_leader = renewal.ok().and_then(|renewal| errors.note(renewal)) == Some(true);
        app.is_leader.store(is_leader, Ordering::Relaxed);
        // A reactor ends only by a panic, and then all start afresh.
        if !is_leader || reactors.try_join_next().is_some() {
            reactors.shutdown().await;
        }
        if is_leader && reactors.is_empty() {
            tracing::debug!("this server now runs the background work");
            reactors.spawn(watch::run(Arc::clone(app)));
            reactors.spawn(collectors::run(Arc::clone(app), host.clone()));
            reactors.spawn(checks::keep_checked(Arc::clone(app)));
            reactors.spawn(scans::keep_scanning(Arc::clone(app)));
            reactors.spawn(scans::keep_announcing(Arc::clone(app)));
            reactors.spawn(notifications::run(Arc::clone(app)));
            reactors.spawn(crate::notify::relayed_tests::serve(Arc::clone(app)));
            reactors.spawn(checkpoints::run(Arc::clone(app)));
        }
        if app.stopping.run_until_cancelled(sleep(RENEW_INTERVAL)).await.is_none() {
            break;
        }
    }
    if !reactors.is_empty() {
        reactors.shutdown().await;
        if app.store.tail() > 0 || app.store.needs_checkpoint() {
            ErrorLatch::of("saving a checkpoint").note(app.store.save_checkpoint().await);
        }
        errors.note(lease.release(&app.store).await);
    }
}
