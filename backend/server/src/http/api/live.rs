//! The live stream: the whole matrix, and then the lines that change.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::{CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use goliash_shared::api::{LIVE_KEEPALIVE_SECONDS, LiveMessage};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use crate::access::Credential;
use crate::app::App;
use crate::board_cache::{SharedBoard, live_event};
use crate::encoded::{GZIP_HEADER, deflated};
use crate::http::{Answer, Shared, caching, ui};
use crate::threads::{blocking, blocking_if};

/// Changes that follow each other faster than this go out together.
const DEBOUNCE: Duration = Duration::from_millis(40);
/// How often a stream polls for what no commit announces: data that has turned stale, and access that has ended.
const RECHECK: Duration = Duration::from_secs(1);
/// Polls and heartbeats change no line, and are passed on no more often than this.
const QUIET_UPDATES: Duration = Duration::from_secs(2);
/// Up to this many lines are encoded sooner than another thread could take them.
const QUICK_LINES: usize = 100;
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

pub async fn stream(
    State(app): Shared,
    Extension(credential): Extension<Credential>,
    request: HeaderMap,
) -> Answer<Response> {
    let (changes, stopped) = (app.store.changes(), app.stopping.clone().cancelled_owned());
    let (shown, is_packed) = (app.current_board().await?, caching::accepts(&request, "gzip"));
    let (board, build) = (Arc::clone(&shown), ui::build_id(&app.settings));
    // A compressor for each viewer would pack the same matrix again for each, and hold memory while it lasts.
    let hello = blocking(move || match is_packed {
        true => vec![Bytes::from_static(GZIP_HEADER), board.deflated_hello(&build)],
        false => board.hello(&build).into(),
    });
    let viewer = Viewer { app, credential, changes, shown, has_news: false, sent_at: Instant::now() };
    // Any failure ends the stream. The page then says that it is disconnected, rather than show old data as live.
    let updates = stream::unfold(viewer, move |mut viewer| async move {
        let message = viewer.next().await.ok()?;
        let is_long = matches!(&message, LiveMessage::Update { lines, .. } if lines.len() > QUICK_LINES);
        let encode =
            move || if is_packed { deflated(&[live_event(&message)], 1) } else { live_event(&message) };
        Some((blocking_if(is_long, encode).await.ok()?, viewer))
    });
    let events = stream::iter(hello.await?).chain(updates.take_until(stopped));
    let headers =
        [(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache"), (VARY, "accept-encoding")];
    let encoding = is_packed.then_some([(CONTENT_ENCODING, "gzip")]);
    // nginx would otherwise hold the events back.
    Ok((headers, encoding, [("x-accel-buffering", "no")], Body::from_stream(events.map(Ok::<_, Infallible>)))
        .into_response())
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
