use std::time::Duration;

use futures::future::{Either, select};
use futures::{StreamExt, stream};
use gloo_net::eventsource::futures::EventSource;
use gloo_timers::future::sleep;
use goliash_shared::api::{LIVE_KEEPALIVE_SECONDS, LiveMessage};
use goliash_shared::time::{Span, Timestamp};
use goliash_view_model::estate::Estate;
use leptos::prelude::*;
use serde_json::Value;

use super::call::{API, Call};
use crate::browser::{clock, json, scoped_memo, spawn_owned};

const IDLE_TIMEOUT: Duration = Duration::from_millis(LIVE_KEEPALIVE_SECONDS as u64 * 2_500);
const MIN_RETRY_DELAY: Duration = Duration::from_millis(500);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(8);
/// Browsers allow six connections to a server without HTTP/2, so a hidden tab only polls, this often.
const HIDDEN_POLL_INTERVAL: Span = Span::minutes(1);
const VISIBILITY_CHECK: Duration = Duration::from_millis(200);
const CLOCK_TICK: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, PartialEq)]
pub enum Connection {
    Connecting,
    Open,
    /// With the last moment that the server was heard, if it ever was.
    Lost(Option<Timestamp>),
    /// The display link that the page was opened with no longer works.
    Revoked,
}

/// The present matrix, kept up to date by the server's stream. Every signed-in page shares one.
#[derive(Clone, Copy)]
pub struct Live {
    /// Absent until the stream's first message.
    pub estate: RwSignal<Option<Estate>>,
    pub connection: RwSignal<Connection>,
    /// Ticks, for texts such as "5 min ago".
    pub now: RwSignal<Timestamp>,
    /// Counts messages. Any may stand for a change outside the matrix, such as an agent's heartbeat.
    pub(super) messages: StoredValue<u64>,
    pub(super) edited: Trigger,
    last_message_at: StoredValue<Option<Timestamp>>,
    build: StoredValue<Option<String>>,
}

impl Live {
    /// Follows the API's stream, or else that of the display link at this path.
    pub fn start(display: Option<String>) -> Self {
        let live = Self {
            estate: RwSignal::new(None),
            connection: RwSignal::new(Connection::Connecting),
            now: RwSignal::new(clock::now()),
            messages: StoredValue::new(0),
            edited: Trigger::new(),
            last_message_at: StoredValue::new(None),
            build: StoredValue::new(None),
        };
        spawn_owned(live.follow(display));
        spawn_owned(async move {
            loop {
                sleep(CLOCK_TICK).await;
                live.now.set(clock::now());
            }
        });
        live
    }

    pub fn of_page() -> Self {
        expect_context()
    }

    /// Makes everything that shows ask again at once, after this browser changed something.
    pub fn refresh(self) {
        self.edited.notify();
    }

    pub fn unmapped(self) -> Memo<usize> {
        Memo::new(move |_| self.estate.read().as_ref().map_or(0, |estate| estate.unmapped))
    }

    pub fn environments(self) -> Memo<Vec<String>> {
        scoped_memo(move || {
            self.estate.read().iter().flat_map(|estate| estate.environments.clone()).collect()
        })
    }

    async fn follow(self, display: Option<String>) {
        let (route, probe) = match &display {
            Some(link) => (format!("{link}/live"), format!("{link}/status")),
            None => (format!("{API}/live"), "me".to_owned()),
        };
        let mut pause = MIN_RETRY_DELAY;
        loop {
            if self.listen(&route).await.is_some() {
                self.connection.set(Connection::Connecting);
                let until = clock::now() + HIDDEN_POLL_INTERVAL;
                while document().hidden() && clock::now() < until {
                    sleep(VISIBILITY_CHECK).await;
                }
                continue;
            }
            let lost = Connection::Lost(self.last_message_at.get_value());
            if self.connection.get_untracked() != lost {
                self.connection.set(lost);
                pause = MIN_RETRY_DELAY;
            }
            sleep(pause).await;
            pause = MAX_RETRY_DELAY.min(pause * 2);
            // A stream hides its status, so a plain call is what notices an ended sign-in or a revoked link.
            let answer = select(Box::pin(Call::get(&probe).send()), sleep(MAX_RETRY_DELAY)).await;
            if display.is_some() && matches!(answer, Either::Left((Err(problem), _)) if problem.status == 404)
            {
                self.estate.set(None);
                return self.connection.set(Connection::Revoked);
            }
        }
    }

    /// Applies messages until the tab goes out of view, or gives `None` when the stream fails or falls silent.
    async fn listen(self, route: &str) -> Option<()> {
        let mut source = EventSource::new(route).ok()?;
        // An error ends the loop, as it has no text. Otherwise the browser would reconnect unseen, with old data shown as live.
        let mut events = stream::select(source.subscribe("message").ok()?, source.subscribe("error").ok()?);
        while let Either::Left((Some(Ok((_, event))), _)) = select(events.next(), sleep(IDLE_TIMEOUT)).await {
            let text = event.data().as_string()?;
            let Ok(message) = json::read(&text) else {
                // A newer server's greeting may have a shape that this build cannot read.
                let loose: Value = json::read(&text).ok()?;
                self.reload_unless_built_as(loose["hello"]["build"].as_str()?);
                break;
            };
            self.apply(message);
            if document().hidden() {
                return Some(());
            }
        }
        None
    }

    fn apply(self, message: LiveMessage) {
        match message {
            LiveMessage::Hello { build, matrix } => {
                self.reload_unless_built_as(&build);
                self.estate.set(Some(matrix.into()));
                self.connection.set(Connection::Open);
            }
            LiveMessage::Update { environments, unmapped, unreported, replaced, lines } => {
                self.estate.maybe_update(|estate| {
                    let Some(estate) = estate else { return false };
                    let same_frame = estate.environments == environments
                        && estate.unmapped == unmapped
                        && estate.unreported == unreported;
                    let changed = !(same_frame && replaced.is_empty() && lines.is_empty());
                    (estate.environments, estate.unmapped, estate.unreported) =
                        (environments, unmapped, unreported);
                    estate.replace(&replaced, lines);
                    changed
                })
            }
            LiveMessage::Keepalive { .. } => {}
        }
        self.last_message_at.set_value(Some(clock::now()));
        *self.messages.write_value() += 1;
    }

    fn reload_unless_built_as(self, build: &str) {
        if self.build.write_value().get_or_insert_with(|| build.to_owned()) != build {
            _ = window().location().reload();
        }
    }
}
