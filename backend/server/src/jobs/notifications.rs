//! Keeps the outbox filled and emptied.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use crate::app::App;
use crate::error_latch::ErrorLatch;
use crate::notify::{Enqueuer, Senders};

/// Events that follow each other faster than this go out in one message.
const DEBOUNCE: Duration = Duration::from_millis(500);
/// With no commit to wake it, it still polls this often for digests and retries that have fallen due.
const IDLE: Duration = Duration::from_secs(1);

pub(super) async fn run(app: Arc<App>) {
    let (mut enqueuer, mut senders, mut changes) =
        (Enqueuer::default(), Senders::default(), app.store.changes());
    let [mut queueing, mut sending] = ["queueing notifications", "sending notifications"].map(ErrorLatch::of);
    loop {
        queueing.note(enqueuer.run(&app).await);
        sending.note(senders.start_due(&app).await);
        sleep(DEBOUNCE).await;
        drop(timeout(IDLE, changes.changed()).await);
    }
}
