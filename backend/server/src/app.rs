//! The application layer: every read and every command goes through here, whoever asks.

use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use goliash_core::decide::agents;
use goliash_core::estate::{CLOCK_TOLERANCE, PRESENT};
use goliash_core::log::event::Event;
use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_core::state::{Contact, EstateAt, Row, WorkspaceState};
use goliash_host::clock::Clock;
use goliash_host::credentials::Bindings;
use goliash_registry::git::GitHost;
use goliash_shared::time::Timestamp;
use goliash_store::{Database, Store, StoreError};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::access::pins::ServerPins;
use crate::access::{Authenticator, Credential, Principal};
use crate::board_cache::SharedBoard;
use crate::clients::Clients;
use crate::failure::Failure;
use crate::ingest::Ingest;
use crate::notify::attempt::UnrecordedAttempts;
use crate::plan_cache::{PlanCache, QueueCache};
use crate::settings::Settings;
use crate::threads::blocking;

/// How long live streams share one read of the matrix.
const LIVE_BOARD_TTL: Duration = Duration::from_millis(250);
/// Each read of the whole estate uses every core, and holds an answer as large as the estate.
const MAX_WHOLE_READS: usize = 2;
const WHOLE_READ_QUEUE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct App {
    pub store: Arc<Store>,
    pub settings: Settings,
    pub(crate) clients: Clients,
    /// Fails the readiness check, so that a load balancer moves away before the server stops.
    pub draining: CancellationToken,
    /// Ends live streams and background work.
    pub stopping: CancellationToken,
    /// The hash of the link that `try` and `demo` print. It is never stored, so it ends with the process.
    pub local_link: OnceLock<String>,
    /// The demo's, which answers in place of every Git host.
    pub stand_in_git_host: OnceLock<Arc<dyn GitHost>>,
    /// Whether this server runs the background work.
    pub(crate) is_leader: AtomicBool,
    /// How many snapshots it has refused or failed to store.
    pub(crate) ingest_errors: AtomicU64,
    pub(crate) plan: PlanCache,
    pub(crate) scan_queue: QueueCache,
    pub(crate) unrecorded_attempts: UnrecordedAttempts,
    authenticator: Authenticator,
    pub(crate) ingest: Ingest,
    whole_reads: Semaphore,
    board: Mutex<Option<Arc<SharedBoard>>>,
    /// Held while a board is made, so that concurrent readers share the work.
    refreshing: Mutex<()>,
    live_board: tokio::sync::Mutex<Option<LiveBoard>>,
}

/// The matrix as it was last read for live streams.
struct LiveBoard {
    read_at: Instant,
    revision: i64,
    board: Arc<SharedBoard>,
}

impl App {
    pub async fn open(
        database: Database,
        mut settings: Settings,
        clock: Clock,
    ) -> Result<Arc<Self>, StoreError> {
        let store = Arc::new(Store::open(database, clock, settings.retention()).await?);
        settings.checks.host.bindings = Arc::new(Bindings::new(ServerPins(Arc::clone(&store))));
        Ok(Arc::new(Self {
            ingest: Ingest::start(Arc::clone(&store)),
            store,
            clients: Clients::new(&settings),
            settings,
            draining: CancellationToken::new(),
            stopping: CancellationToken::new(),
            local_link: OnceLock::new(),
            stand_in_git_host: OnceLock::new(),
            is_leader: AtomicBool::new(false),
            ingest_errors: AtomicU64::new(0),
            plan: PlanCache::default(),
            scan_queue: QueueCache::default(),
            unrecorded_attempts: UnrecordedAttempts::default(),
            authenticator: Authenticator::default(),
            whole_reads: Semaphore::new(MAX_WHOLE_READS),
            board: Mutex::new(None),
            refreshing: Mutex::new(()),
            live_board: Default::default(),
        }))
    }

    pub fn now(&self) -> Timestamp {
        self.store.clock.now()
    }

    /// The owner of `credential`, if it is valid now.
    pub(crate) async fn identify(&self, credential: &Credential) -> Result<Principal, Failure> {
        self.authenticator.identify(credential, &self.store).await
    }

    /// The earliest moment that the retention covers.
    pub fn horizon(&self) -> Timestamp {
        self.store.horizon()
    }

    /// The moment that a query's `field` names, or the present.
    pub fn moment(&self, field: &str, at: Option<Timestamp>) -> Result<Timestamp, Refusal> {
        let Some(at) = at else { return Ok(PRESENT) };
        let (days, first) = (self.settings.retention_days, Timestamp::from_seconds(self.horizon().seconds()));
        if at < first {
            let reason = match self.store.needs_recall() {
                true => format!(
                    "{at} is before {first}; what is older is back once a server or `goliash rebuild` has folded the log again"
                ),
                false => {
                    format!("{at} is before the retention of {days} days, which reaches back to {first}")
                }
            };
            return Err(Refusal::invalid(field, reason));
        }
        if at > self.now() + CLOCK_TOLERANCE {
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
        read: impl FnOnce(&EstateAt<'_>) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        self.read_at(PRESENT, read).await
    }

    pub async fn read_at<T: Send + 'static>(
        self: &Arc<Self>,
        moment: Timestamp,
        read: impl FnOnce(&EstateAt<'_>) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        self.store.catch_up().await?;
        let app = Arc::clone(self);
        blocking(move || read(&EstateAt::new(&app.store.state(), moment, app.now()))).await
    }

    /// A view of the whole estate that no cache can hold. Only a few run at once.
    pub async fn read_whole<T: Send + 'static>(
        self: &Arc<Self>,
        moment: Timestamp,
        read: impl FnOnce(&EstateAt<'_>) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let busy =
            |_| Refusal::new(RefusalKind::Overloaded, "too many large reads are waiting; ask again shortly");
        let _permit = timeout(WHOLE_READ_QUEUE_TIMEOUT, self.whole_reads.acquire()).await.map_err(busy)?;
        self.read_at(moment, read).await
    }

    /// The present matrix, with every acknowledged write in it.
    pub async fn current_board(self: &Arc<Self>) -> Result<Arc<SharedBoard>, Failure> {
        self.store.catch_up().await?;
        let cached = self.board.lock().clone();
        if let Some(board) = cached.filter(|board| board.still_shows(&self.store.state(), self.now())) {
            return Ok(board);
        }
        let app = Arc::clone(self);
        blocking(move || app.board(&EstateAt::new(&app.store.state(), PRESENT, app.now()))).await
    }

    /// A view that also needs the present matrix.
    pub async fn read_board<T: Send + 'static>(
        self: &Arc<Self>,
        read: impl FnOnce(&EstateAt<'_>, &Arc<SharedBoard>) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let app = Arc::clone(self);
        self.read(move |view| read(view, &app.board(view))).await
    }

    /// The present matrix for live streams, which share one read unless a commit has come since.
    pub async fn recent_board(self: &Arc<Self>) -> Result<Arc<SharedBoard>, Failure> {
        let mut live_board = self.live_board.lock().await;
        let revision = self.store.state().revision;
        match &*live_board {
            Some(LiveBoard { read_at, revision: seen, board })
                if *seen == revision && read_at.elapsed() < LIVE_BOARD_TTL =>
            {
                Ok(Arc::clone(board))
            }
            _ => {
                let board = self.current_board().await?;
                *live_board =
                    Some(LiveBoard { read_at: Instant::now(), revision, board: Arc::clone(&board) });
                Ok(board)
            }
        }
    }

    /// The present matrix as `view` sees it.
    pub fn board(&self, view: &EstateAt<'_>) -> Arc<SharedBoard> {
        let cached = self.board.lock().clone();
        cached.filter(|board| board.is_current(view)).unwrap_or_else(|| {
            let _refreshing = self.refreshing.lock();
            let cached = self.board.lock().clone();
            let board = SharedBoard::refreshed(cached.as_ref(), view);
            if cached.is_none_or(|cached| !cached.is_newer_than(view)) {
                *self.board.lock() = Some(Arc::clone(&board));
            }
            board
        })
    }

    /// Appends the events that `decide` gives for the log's very end.
    pub async fn command(
        &self,
        actor: &str,
        decide: impl FnOnce(&EstateAt<'_>) -> Result<Vec<Event>, Refusal>,
    ) -> Result<(), Failure> {
        let mut write = self.store.write().await?;
        let now = write.now();
        let events = self.store.compute(|| decide(&EstateAt::new(&self.store.state(), PRESENT, now)))?;
        write.append(actor, events);
        Ok(write.commit().await?)
    }

    /// Notes that an agent, or the server's own collectors, gave a sign of life.
    pub async fn heard_from(
        &self,
        sender: Uuid,
        amend: impl FnOnce(&WorkspaceState, &mut Contact),
    ) -> Result<(), Failure> {
        let mut write = self.store.write().await?;
        let contact = {
            let state = self.store.state();
            let mut contact = agents::contact(&state.latest, sender, write.now());
            amend(&state, &mut contact);
            contact
        };
        write.put(sender, Row::Contact(Box::new(contact)));
        Ok(write.commit().await?)
    }
}
