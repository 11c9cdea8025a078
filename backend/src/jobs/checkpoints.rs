//! Keeps the log's tail short, so that a start and a command on the database are quick.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::Trouble;
use crate::app::App;

const INTERVAL: Duration = Duration::from_secs(30);
/// Folding this many events takes about as long as reading a small checkpoint.
const LONGEST_TAIL: u64 = 5_000;

pub(super) async fn run(app: Arc<App>) {
    let (mut saved, mut trouble) = (0, Trouble::of("saving a checkpoint"));
    loop {
        sleep(INTERVAL).await;
        if app.store.state().estate.link.position >= saved + LONGEST_TAIL {
            saved = trouble.note(app.store.save_checkpoint().await).unwrap_or(saved);
        }
    }
}
