//! The drift clock: records drift and silence as they fall due.

use std::sync::Arc;
use std::time::Duration;

use goliash_core::log::SYSTEM;
use goliash_core::watch::{RETURN_GRACE, due};
use goliash_shared::time::{Span, Timestamp};
use tokio::time::{Instant, sleep, timeout};

use crate::app::App;
use crate::error_latch::ErrorLatch;
use crate::failure::Failure;

/// The shortest and the longest pause between two ticks.
const DEBOUNCE: Duration = Duration::from_millis(250);
const IDLE: Duration = Duration::from_secs(1);
const LEAST_JUMP_SECONDS: i64 = 60;

pub(super) async fn run(app: Arc<App>) {
    let (mut since, mut changes) = (app.now(), app.store.changes());
    let mut errors = ErrorLatch::of("recording drift and silence");
    let mut last_steady = (Instant::now(), since);
    loop {
        // What falls due only because the clock has jumped waits, in case it jumps back.
        let (elapsed, now) = (Span::seconds(last_steady.0.elapsed().as_secs().cast_signed()), app.now());
        let has_jumped = (now - (last_steady.1 + elapsed)).as_seconds().abs() > LEAST_JUMP_SECONDS;
        if has_jumped {
            since = now;
        }
        if !has_jumped || elapsed >= RETURN_GRACE {
            last_steady = (Instant::now(), now);
            since = since.min(now);
            errors.note(tick(&app, since).await);
        }
        sleep(DEBOUNCE).await;
        drop(timeout(IDLE, changes.changed()).await);
    }
}

/// Appends what is due now. `watching_since` is when this server began to listen.
pub async fn tick(app: &Arc<App>, watching_since: Timestamp) -> Result<(), Failure> {
    // Mostly nothing is due, and finding that out needs no lock.
    if app.read_board(move |view, board| due(view, board, watching_since).is_empty()).await? {
        return Ok(());
    }
    app.command(SYSTEM, |view| Ok(due(view, &app.board(view), watching_since))).await
}
