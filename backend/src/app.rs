//! The application layer: every read and every command goes through here, whoever asks.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::body::Bytes;
use goliash_shared::protocol::{Snapshot, SnapshotReceipt, SnapshotStatus};
use goliash_shared::time::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::access::{Checks, Credential, Principal};
use crate::clock::Clock;
use crate::decide::{agents, snapshot};
use crate::estate::PRESENT;
use crate::failure::Failure;
use crate::ingest::Ingest;
use crate::log::event::Event;
use crate::refusal::{Refusal, RefusalKind};
use crate::settings::Settings;
use crate::store::{Contact, Database, Row, State, Store, StoreError};
use crate::threads::blocking;
use crate::upstream::PlanCache;
use crate::views::{Board, Lens};

const SHARED_LOOK: Duration = Duration::from_millis(250);
/// Each of these uses every core, and holds an answer as large as the estate.
const WHOLE_READS: usize = 2;
const WAIT_TO_READ: Duration = Duration::from_secs(10);

pub struct App {
    pub store: Arc<Store>,
    pub settings: Settings,
    /// Fails the readiness check, so that a load balancer moves away before the server stops.
    pub draining: CancellationToken,
    /// Ends live streams and background work.
    pub stopping: CancellationToken,
    /// The hash of the link that `try` and `demo` print. It is never stored, so it ends with the process.
    pub local_link: OnceLock<String>,
    pub(crate) plan: PlanCache,
    checks: Checks,
    ingest: Ingest,
    whole_reads: Semaphore,
    board: Mutex<Option<Arc<Board>>>,
    /// When the matrix was last read for live streams, and the store's revision then.
    last_look: tokio::sync::Mutex<Option<(Instant, i64, Arc<Board>)>>,
}

impl App {
    pub async fn open(database: Database, settings: Settings, clock: Clock) -> Result<Arc<Self>, StoreError> {
        let store = Arc::new(Store::open(database, clock).await?);
        Ok(Arc::new(Self {
            ingest: Ingest::start(Arc::clone(&store)),
            store,
            settings,
            draining: CancellationToken::new(),
            stopping: CancellationToken::new(),
            local_link: OnceLock::new(),
            plan: PlanCache::default(),
            checks: Checks::default(),
            whole_reads: Semaphore::new(WHOLE_READS),
            board: Mutex::new(None),
            last_look: Default::default(),
        }))
    }

    pub fn now(&self) -> Timestamp {
        self.store.clock.now()
    }

    /// Whose `credential` is, if it holds now.
    pub(crate) async fn identify(&self, credential: &Credential) -> Result<Principal, Failure> {
        self.checks.check(credential, &self.store).await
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

    /// A view of the whole estate that no cache can hold. Such views take turns.
    pub async fn read_whole<T: Send + 'static>(
        self: &Arc<Self>,
        moment: Timestamp,
        view: impl FnOnce(&Lens<'_>) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let busy =
            |_| Refusal::new(RefusalKind::Overloaded, "too many large reads are waiting; ask again shortly");
        let _turn = timeout(WAIT_TO_READ, self.whole_reads.acquire()).await.map_err(busy)?;
        self.read_at(moment, view).await
    }

    /// The present matrix, with every acknowledged write in it.
    pub async fn current_board(self: &Arc<Self>) -> Result<Arc<Board>, Failure> {
        self.store.catch_up().await?;
        let cached = self.board.try_lock().and_then(|cached| cached.clone());
        let is_current = |board: &Arc<Board>| {
            self.store
                .try_state()
                .is_some_and(|state| board.is_current(&Lens::new(&state, PRESENT, self.now())))
        };
        if let Some(board) = cached.filter(is_current) {
            return Ok(board);
        }
        let app = Arc::clone(self);
        blocking(move || app.board(&Lens::new(&app.store.state(), PRESENT, app.now()))).await
    }

    /// A view that also needs the present matrix.
    pub async fn read_board<T: Send + 'static>(
        self: &Arc<Self>,
        view: impl FnOnce(&Lens<'_>, &Arc<Board>) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let app = Arc::clone(self);
        self.read(move |lens| view(lens, &app.board(lens))).await
    }

    /// The present matrix for live streams, which share one read unless a commit has come since.
    pub async fn recent_board(self: &Arc<Self>) -> Result<Arc<Board>, Failure> {
        let mut last_look = self.last_look.lock().await;
        let revision = self.store.state().revision;
        match &*last_look {
            Some((at, seen, board)) if *seen == revision && at.elapsed() < SHARED_LOOK => {
                Ok(Arc::clone(board))
            }
            _ => {
                let board = self.current_board().await?;
                *last_look = Some((Instant::now(), revision, Arc::clone(&board)));
                Ok(board)
            }
        }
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
        self.ingest.take(sender, snapshot).await
    }

    /// The same, for a snapshot as an agent sends it.
    pub async fn ingest_json(&self, sender: Uuid, text: Bytes) -> Result<SnapshotReceipt, Failure> {
        self.ingest.take_json(sender, text).await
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
