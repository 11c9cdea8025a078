//! Keeps one process's projections in step with the database that it shares with others.

pub mod archive;
mod checkpoint;
mod database;
mod exports;
mod fold;
mod head;
mod labels;
mod leader;
mod pooler;
mod publish;
mod rebuild;
mod retention;
mod rewind;
pub mod single_flight;
mod write;

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use goliash_core::decide::rewind::Loss;
use goliash_core::log::{Link, LogError, Record, SealedRecord};
use goliash_core::state::{Row, WorkspaceState};
use goliash_host::clock::Clock;
use goliash_host::threads::spawn_cpu;
use goliash_shared::time::Span;
use sqlx::AnyConnection;
use sqlx::Row as _;
use sqlx::any::AnyRow;
use tokio::sync::{Mutex, watch};
use uuid::Uuid;

pub use database::{Database, Upgrade, with_timeout};
pub use leader::Lease;
pub use rebuild::Rebuilt;
pub use write::{Write, insert_events};

use database::placeholders;
use head::{Head, Seen};
use single_flight::SingleFlight;

/// How many events are read, and folded under one lock, at a time.
const PAGE: u64 = 1000;

#[derive(Debug, Clone, thiserror::Error)]
pub enum StoreError {
    #[error("the database failed: {0}")]
    Database(Arc<sqlx::Error>),
    #[error(transparent)]
    Log(#[from] LogError),
    #[error("a stored row is damaged: {0}")]
    Row(String),
    #[error("the database has gone back in time, and is being read afresh")]
    Rewound,
    #[error("an older version of Goliash wrote the database; run `goliash serve` once to upgrade it")]
    Outdated,
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(Arc::new(error))
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Row(error.to_string())
    }
}

pub struct Store {
    pub database: Database,
    pub clock: Clock,
    retention: Span,
    /// Readers take a clone, so the lock is only ever held briefly.
    state: parking_lot::Mutex<Arc<WorkspaceState>>,
    /// Held while the estate is moved on or replaced.
    folding: Mutex<()>,
    /// The id of this process's commit that is not published yet, and so not acknowledged.
    unpublished: parking_lot::Mutex<Option<String>>,
    /// How many long computations hold up the writers.
    computing: watch::Sender<usize>,
    /// This process's writers queue here, rather than in the database.
    writing: Mutex<()>,
    changes: watch::Sender<()>,
    head_read: SingleFlight<Result<(), StoreError>>,
    /// The position of the last checkpoint that this process read or saved.
    checkpointed: AtomicU64,
    /// Whether the estate has forgotten or recalled something since.
    has_new_horizon: AtomicBool,
    unrecorded_loss: parking_lot::Mutex<Option<Arc<Loss>>>,
}

/// A row of the `latest` table.
struct StoredRow {
    subject: Uuid,
    /// The commit that wrote it.
    revision: i64,
    row: Row,
}

impl Store {
    /// Restores the projections from the checkpoint and the log's tail.
    pub async fn open(database: Database, clock: Clock, retention: Span) -> Result<Self, StoreError> {
        let head = Head::read(&database, &mut *database.pool.acquire().await?, &clock).await?;
        let estate = checkpoint::load(&database).await?.unwrap_or_default();
        let store = Self {
            database,
            clock,
            retention,
            checkpointed: AtomicU64::new(estate.link.position),
            has_new_horizon: AtomicBool::new(false),
            state: Default::default(),
            folding: Mutex::new(()),
            unpublished: Default::default(),
            computing: watch::Sender::new(0),
            writing: Mutex::new(()),
            changes: watch::Sender::new(()),
            head_read: SingleFlight::default(),
            unrecorded_loss: Default::default(),
        };
        let estate =
            store.fold_until(estate, head.position.cast_unsigned(), store.forgetting(), |_| ()).await?;
        store
            .update(|state| (state.estate, state.generation, state.revision) = (estate, head.generation, -1));
        store.catch_up().await?;
        Ok(store)
    }

    /// The state as of the last catch-up. It stays as it is, and a commit made meanwhile copies what it changes.
    pub fn state(&self) -> Arc<WorkspaceState> {
        Arc::clone(&self.state.lock())
    }

    /// Wakes whenever the state has changed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Folds whatever any process has committed.
    pub async fn catch_up(&self) -> Result<(), StoreError> {
        self.head_read.share(self.read_to_head()).await?;
        if self.unrecorded_loss.lock().is_some() {
            // Opening a write records it. A database that takes none can still be read.
            drop(self.write().await);
        }
        Ok(())
    }

    async fn read_to_head(&self) -> Result<(), StoreError> {
        let read = async {
            let seen = Seen::of(&self.state());
            let connection = &mut *self.database.pool.acquire().await?;
            let head = Head::read(&self.database, connection, &self.clock).await?;
            self.catch_up_to(&head, &seen, connection).await
        };
        match read.await {
            Err(StoreError::Rewound) => Box::pin(self.reload()).await,
            outcome => outcome,
        }
    }

    async fn catch_up_to(
        &self,
        head: &Head,
        seen: &Seen,
        connection: &mut AnyConnection,
    ) -> Result<(), StoreError> {
        head.check(seen, connection).await?;
        let revision = self.state().revision;
        if head.revision <= revision || self.unpublished.lock().as_deref() == Some(head.commit_id()) {
            return Ok(());
        }
        let (rows, end) = (read_rows(connection, revision).await?, head.position.cast_unsigned());
        loop {
            let link = self.state().estate.link;
            let records = verify_and_decode(link, &read_page(connection, link.position, end).await?)?;
            if records.last().map_or(link, |last| last.link).position >= end {
                return self.publish(&records, rows, Some(head)).await;
            }
            self.publish(&records, Vec::new(), None).await?;
        }
    }
}

/// Parses a column that holds an id or a word.
pub fn parse_column<T: FromStr<Err: Display>>(text: &str) -> Result<T, StoreError> {
    text.parse().map_err(|error: T::Err| StoreError::Row(error.to_string()))
}

/// Runs work on the whole estate, which takes too long for a thread that serves connections.
async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    spawn_cpu(work).await.expect("work on the projections does not panic")
}

/// The next events after the position `after`. Empty only once `until` is reached.
async fn read_page(
    connection: &mut AnyConnection,
    after: u64,
    until: u64,
) -> Result<Vec<SealedRecord>, StoreError> {
    if after >= until {
        return Ok(Vec::new());
    }
    let query = sqlx::query(
        "SELECT position, workspace_id, recorded_at, actor, body, hash FROM events
         WHERE position > $1 AND position <= $2 ORDER BY position",
    )
    .bind(after.cast_signed())
    .bind(until.min(after + PAGE).cast_signed())
    .try_map(sealed_record);
    let sealed: Vec<SealedRecord> = with_timeout(query.fetch_all(connection)).await?;
    if sealed.is_empty() {
        return Err(LogError::Missing(after + 1).into());
    }
    Ok(sealed)
}

/// Reads a row of the `events` table.
pub fn sealed_record(row: AnyRow) -> sqlx::Result<SealedRecord> {
    Ok(SealedRecord {
        position: row.try_get("position")?,
        workspace_id: row.try_get("workspace_id")?,
        recorded_at: row.try_get("recorded_at")?,
        actor: row.try_get("actor")?,
        body: row.try_get("body")?,
        hash: row.try_get("hash")?,
    })
}

/// Fails unless the records continue the hash chain from `link`.
fn verify_and_decode(mut link: Link, sealed: &[SealedRecord]) -> Result<Vec<Record>, LogError> {
    let open = |sealed: &SealedRecord| sealed.open(link).inspect(|record| link = record.link);
    sealed.iter().map(open).collect()
}

async fn read_rows(connection: &mut AnyConnection, after: i64) -> Result<Vec<StoredRow>, StoreError> {
    let query = sqlx::query_as("SELECT kind, subject, revision, body FROM latest WHERE revision > $1");
    let stored: Vec<(String, String, i64, String)> =
        with_timeout(query.bind(after).fetch_all(connection)).await?;
    // During an upgrade, a newer server on the same database may write kinds of its own.
    let known = stored.into_iter().filter(|(kind, ..)| Row::KINDS.contains(&kind.as_str()));
    known
        .map(|(_, subject, revision, body)| {
            let subject = parse_column(&subject)?;
            Ok(StoredRow { subject, revision, row: serde_json::from_str(&body)? })
        })
        .collect()
}
