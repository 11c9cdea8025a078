//! Keeps the repositories and the release cycles checked.

use std::sync::Arc;
use std::time::Duration;

use goliash_core::state::Check;
use goliash_shared::time::Timestamp;
use tokio::time::{MissedTickBehavior, interval, sleep};

use super::ErrorLatch;
use crate::app::App;
use crate::checks::{CheckRuns, refresh_lifecycles};

/// How soon a request for a check is seen.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Working out what is due reads the whole estate, so without a request it is done on only some glances.
const GLANCES_PER_ROUND: u64 = 20;

pub(super) async fn run(app: Arc<App>) {
    let started = app.now();
    tokio::join!(registries(&app, started), lifecycles(&app, started));
}

async fn registries(app: &Arc<App>, started: Timestamp) {
    let (mut turns, mut glances, mut last_request) = (CheckRuns::new(started), interval(POLL_INTERVAL), 0);
    let [mut starting, mut recording] =
        ["planning upstream checks", "recording upstream checks"].map(ErrorLatch::of);
    glances.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut count = 0;
    loop {
        tokio::select! {
            () = turns.any_ended() => {
                recording.note(turns.record_ended(app).await);
            }
            _ = glances.tick() => {
                let request = app.store.state().latest.last_request;
                if count % GLANCES_PER_ROUND == 0 || request != last_request {
                    starting.note(turns.start_due(app, false).await);
                }
                (count, last_request) = (count + 1, request);
            }
        }
    }
}

async fn lifecycles(app: &Arc<App>, started: Timestamp) {
    let mut trouble = ErrorLatch::of("refreshing release cycles");
    for count in 0.. {
        let is_requested =
            app.store.state().latest.checks.get(Check::PRODUCTS).is_some_and(Check::is_requested);
        if count % GLANCES_PER_ROUND == 0 || is_requested {
            trouble.note(refresh_lifecycles(app, started).await);
        }
        sleep(POLL_INTERVAL).await;
    }
}
