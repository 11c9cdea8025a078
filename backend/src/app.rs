//! The application layer: every read and every command goes through here, whoever asks.

use std::sync::{Arc, OnceLock};

use goliash_shared::protocol::{Snapshot, SnapshotStatus};
use goliash_shared::time::Timestamp;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::clock::Clock;
use crate::decide::{agents, normalise, snapshot};
use crate::estate::PRESENT;
use crate::failure::{Failure, blocking};
use crate::ingest::Ingest;
use crate::log::event::Event;
use crate::refusal::Refusal;
use crate::settings::Settings;
use crate::store::{Contact, Database, Row, State, Store, StoreError};
use crate::upstream::PlanCache;
use crate::views::{Board, Lens};

/// The actor of events that the server itself decides on.
pub const SYSTEM: &str = "system";

pub struct App {
    pub store: Arc<Store>,
    pub settings: Settings,
    /// Ends live streams and background work.
    pub stopping: CancellationToken,
    /// The hash of the link that `try` and `demo` print. It is never stored, so it ends with the process.
    pub local_link: OnceLock<String>,
    pub(crate) plan: PlanCache,
    ingest: Ingest,
    board: Mutex<Option<Arc<Board>>>,
}

impl App {
    pub async fn open(database: Database, settings: Settings, clock: Clock) -> Result<Arc<Self>, StoreError> {
        let store = Arc::new(Store::open(database, clock).await?);
        Ok(Arc::new(Self {
            ingest: Ingest::start(Arc::clone(&store)),
            store,
            settings,
            stopping: CancellationToken::new(),
            local_link: OnceLock::new(),
            plan: PlanCache::default(),
            board: Mutex::new(None),
        }))
    }

    pub fn now(&self) -> Timestamp {
        self.store.clock.now()
    }

    /// The earliest moment that the retention covers.
    pub fn horizon(&self) -> Timestamp {
        self.now() - self.settings.retention()
    }

    /// The moment that a query's `field` names, or the present.
    pub fn moment(&self, field: &str, at: Option<Timestamp>) -> Result<Timestamp, Refusal> {
        let Some(at) = at else { return Ok(PRESENT) };
        let (days, first) = (self.settings.retention_days, Timestamp::from_seconds(self.horizon().seconds()));
        if at < first {
            let reason =
                format!("{at} is before the retention of {days} days, which reaches back to {first}");
            return Err(Refusal::invalid(field, reason));
        }
        if at > self.now() + snapshot::CLOCK_TOLERANCE {
            return Err(Refusal::invalid(
                field,
                format!("{at} is in the future; a time with no zone is read as UTC"),
            ));
        }
        Ok(at)
    }

    /// A view of the present, with every acknowledged write in it.
    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        view: impl FnOnce(&Lens<'_>) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        self.read_at(PRESENT, view).await
    }

    pub async fn read_at<T: Send + 'static>(
        self: &Arc<Self>,
        moment: Timestamp,
        view: impl FnOnce(&Lens<'_>) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        self.store.catch_up().await?;
        let app = Arc::clone(self);
        blocking(move || view(&Lens::new(&app.store.state(), moment, app.now()))).await
    }

    /// A view that also needs the present matrix.
    pub async fn read_board<T: Send + 'static>(
        self: &Arc<Self>,
        view: impl FnOnce(&Lens<'_>, &Arc<Board>) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let app = Arc::clone(self);
        self.read(move |lens| view(lens, &app.board(lens))).await
    }

    /// The present matrix as `lens` sees it.
    pub fn board(&self, lens: &Lens<'_>) -> Arc<Board> {
        let mut cached = self.board.lock();
        let board = Board::refreshed(cached.as_ref(), lens);
        Arc::clone(cached.insert(board))
    }

    /// Appends the events that `decide` gives for the log's very end.
    pub async fn command(
        &self,
        actor: &str,
        decide: impl FnOnce(&Lens<'_>) -> Result<Vec<Event>, Refusal>,
    ) -> Result<(), Failure> {
        let mut write = self.store.write().await?;
        let events = decide(&Lens::new(&self.store.state(), PRESENT, write.now()))?;
        write.append(actor, events);
        Ok(write.commit().await?)
    }

    /// Returns once the snapshot is durable and visible. `sender` is an agent's id, or the server's.
    pub async fn ingest(&self, sender: Uuid, snapshot: Snapshot) -> Result<SnapshotStatus, Failure> {
        let observation = blocking(|| normalise::normalise(snapshot)).await??;
        self.ingest.submit(sender, observation).await
    }

    /// Notes that an agent, or the server's own collectors, gave a sign of life.
    pub async fn heard_from(
        &self,
        sender: Uuid,
        amend: impl FnOnce(&State, &mut Contact),
    ) -> Result<(), Failure> {
        let mut write = self.store.write().await?;
        let contact = {
            let state = self.store.state();
            let mut contact = agents::contact(&state.latest, sender, write.now());
            amend(&state, &mut contact);
            contact
        };
        write.put(sender, Row::Contact(contact));
        Ok(write.commit().await?)
    }
}
