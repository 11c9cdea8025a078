//! The live stream: the whole matrix, and then the lines that change.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use goliash_shared::api::{LIVE_KEEPALIVE_SECONDS, LiveMessage};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use crate::access::Credential;
use crate::app::App;
use crate::board_cache::{SharedBoard, live_event};
use crate::http::{Answer, Shared, ui};
use crate::threads::blocking;

/// Changes that follow each other faster than this go out together.
const DEBOUNCE: Duration = Duration::from_millis(40);
/// How often a stream polls for what no commit announces: data that has turned stale, and access that has ended.
const RECHECK: Duration = Duration::from_secs(1);
/// Polls and heartbeats change no line, and are passed on no more often than this.
const QUIET_UPDATES: Duration = Duration::from_secs(2);
const KEEPALIVE: Duration = Duration::from_secs(LIVE_KEEPALIVE_SECONDS as u64 - 1);

struct Viewer {
    app: Arc<App>,
    credential: Credential,
    changes: watch::Receiver<()>,
    shown: Arc<SharedBoard>,
    /// A commit has not been passed on yet.
    has_news: bool,
    sent_at: Instant,
}

pub async fn stream(State(app): Shared, Extension(credential): Extension<Credential>) -> Answer<Response> {
    let (changes, stopped) = (app.store.changes(), app.stopping.clone().cancelled_owned());
    let shown = app.current_board().await?;
    let (board, build) = (Arc::clone(&shown), ui::build_id(&app.settings));
    let hello = blocking(move || board.hello(build).clone()).await?;
    let viewer = Viewer { app, credential, changes, shown, has_news: false, sent_at: Instant::now() };
    // Any failure ends the stream. The page then says that it is disconnected, rather than show old data as live.
    let updates = stream::unfold(viewer, |mut viewer| async { Some((viewer.next().await.ok()?, viewer)) });
    let events = updates.take_until(stopped).map(|message| live_event(&message));
    let headers = [(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache")];
    let body = Body::from_stream(stream::iter([hello]).chain(events).map(Ok::<_, Infallible>));
    // nginx would otherwise hold the events back.
    Ok((headers, [("x-accel-buffering", "no")], body).into_response())
}

impl Viewer {
    async fn next(&mut self) -> Answer<LiveMessage> {
        loop {
            sleep(DEBOUNCE).await;
            self.has_news |= timeout(RECHECK, self.changes.changed()).await.is_ok();
            let board = self.app.recent_board().await?;
            // After the read, so that nothing newer than a revocation goes out.
            self.app.identify(&self.credential).await?;
            let quiet_for = self.sent_at.elapsed();
            let message =
                if !Arc::ptr_eq(&board, &self.shown) || (self.has_news && quiet_for >= QUIET_UPDATES) {
                    board.update_from(&self.shown)
                } else if quiet_for >= KEEPALIVE {
                    LiveMessage::Keepalive { at: self.app.now() }
                } else {
                    continue;
                };
            (self.shown, self.has_news, self.sent_at) = (board, false, Instant::now());
            return Ok(message);
        }
    }
}
