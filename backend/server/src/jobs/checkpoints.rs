//! Keeps the log's tail short, so that a start and a command on the database are quick.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use crate::app::App;
use crate::error_latch::ErrorLatch;

const INTERVAL: Duration = Duration::from_secs(30);

pub(super) async fn run(app: Arc<App>) {
    let mut errors = ErrorLatch::of("saving a checkpoint");
    loop {
        sleep(INTERVAL).await;
        if app.store.needs_checkpoint() {
            errors.note(app.store.save_checkpoint().await);
        }
    }
}
