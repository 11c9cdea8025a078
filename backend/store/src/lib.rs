//! Keeps one process's projections in step with the database that it shares with others.

pub mod archive;
mod checkpoint;
mod database;
mod exports;
mod labels;
mod leader;
mod rebuild;
pub mod single_flight;
mod write;

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use goliash_core::log::{Link, LogError, Record, SealedRecord};
use goliash_core::state::{Row, WorkspaceState};
use goliash_host::clock::Clock;
use goliash_host::threads::spawn_cpu;
use parking_lot::{RwLock, RwLockReadGuard};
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
    #[error(
        "the log is shorter than this process has seen it, so the database was replaced; restart Goliash"
    )]
    Replaced,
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
    state: RwLock<WorkspaceState>,
    /// This process's writers queue here, rather than in the database.
    writing: Mutex<()>,
    changes: watch::Sender<()>,
    head_read: SingleFlight<Result<(), StoreError>>,
    /// The position of the last checkpoint that this process read or saved.
    checkpointed: AtomicU64,
}

#[derive(Debug, Clone, Copy, sqlx_macros::FromRow)]
struct Head {
    position: i64,
    revision: i64,
    generation: i64,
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
    pub async fn open(database: Database, clock: Clock) -> Result<Self, StoreError> {
        let generation = read_head(&mut *database.pool.acquire().await?).await?.generation;
        let estate = checkpoint::load(&database).await?.unwrap_or_default();
        let store = Self {
            database,
            clock,
            checkpointed: AtomicU64::new(estate.link.position),
            state: RwLock::new(WorkspaceState {
                estate,
                generation,
                revision: -1,
                ..WorkspaceState::default()
            }),
            writing: Mutex::new(()),
            changes: watch::Sender::new(()),
            head_read: SingleFlight::default(),
        };
        store.catch_up().await?;
        Ok(store)
    }

    /// The state as of the last catch-up. Do not hold it across an await.
    pub fn state(&self) -> RwLockReadGuard<'_, WorkspaceState> {
        self.state.read()
    }

    /// Like [`Self::state`], but None while a commit is being folded.
    pub fn try_state(&self) -> Option<RwLockReadGuard<'_, WorkspaceState>> {
        self.state.try_read()
    }

    /// Wakes whenever the state has changed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Folds whatever any process has committed.
    pub async fn catch_up(&self) -> Result<(), StoreError> {
        self.head_read.share(self.read_to_head()).await
    }

    async fn read_to_head(&self) -> Result<(), StoreError> {
        let mut connection = self.database.pool.acquire().await?;
        let head = with_timeout(read_head(&mut connection)).await?;
        self.catch_up_to(head, &mut connection).await
    }

    async fn catch_up_to(&self, head: Head, connection: &mut AnyConnection) -> Result<(), StoreError> {
        let revision = self.state().revision;
        if head.revision <= revision {
            return Ok(());
        }
        let mut rows = read_rows(connection, revision).await?;
        loop {
            let link = self.state().estate.link;
            let records = verify_and_decode(
                link,
                &read_page(connection, link.position, head.position.cast_unsigned()).await?,
            )?;
            let reached =
                records.last().map_or(link, |last| last.link).position >= head.position.cast_unsigned();
            if reached {
                return self.publish(&records, std::mem::take(&mut rows), head.revision);
            }
            self.publish(&records, Vec::new(), revision)?;
        }
    }

    /// Makes committed work visible to reads. Several tasks may publish the same commit, so known events are skipped.
    fn publish(&self, records: &[Record], rows: Vec<StoredRow>, revision: i64) -> Result<(), StoreError> {
        let mut state = self.state.write();
        for record in records {
            if record.link.position == state.estate.link.position + 1 {
                state.estate.apply(record)?;
            }
        }
        for StoredRow { subject, revision, row } in rows {
            state.latest.absorb(subject, revision, row);
        }
        state.revision = state.revision.max(revision);
        drop(state);
        self.changes.send_replace(());
        Ok(())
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

async fn read_head(connection: &mut AnyConnection) -> sqlx::Result<Head> {
    sqlx::query_as("SELECT position, revision, generation FROM log_head").fetch_one(connection).await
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
    let sealed: Vec<SealedRecord> = sqlx::query(
        "SELECT position, workspace_id, recorded_at, actor, body, hash FROM events
         WHERE position > $1 AND position <= $2 ORDER BY position",
    )
    .bind(after.cast_signed())
    .bind(until.min(after + PAGE).cast_signed())
    .try_map(sealed_record)
    .fetch_all(connection)
    .await?;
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
    let stored: Vec<(String, String, i64, String)> =
        sqlx::query_as("SELECT kind, subject, revision, body FROM latest WHERE revision > $1")
            .bind(after)
            .fetch_all(connection)
            .await?;
    // During an upgrade, a newer server on the same database may write kinds of its own.
    let known = stored.into_iter().filter(|(kind, ..)| Row::KINDS.contains(&kind.as_str()));
    known
        .map(|(_, subject, revision, body)| {
            let subject = parse_column(&subject)?;
            Ok(StoredRow { subject, revision, row: serde_json::from_str(&body)? })
        })
        .collect()
}
