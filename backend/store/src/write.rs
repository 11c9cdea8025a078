//! The one way to write: lock the head, fold the tail, decide, append, commit, and only then publish.

use std::sync::Arc;

use goliash_core::estate::{ClockTrack, is_ahead};
use goliash_core::log::event::Event;
use goliash_core::log::incident::{Correction, Incident};
use goliash_core::log::{Link, RECOVERY, Record, SealedRecord};
use goliash_core::state::{Check, Row, ScanStatus};
use goliash_shared::time::{Span, Timestamp};
use indexmap::IndexMap;
use sha2::{Digest, Sha256};
use sqlx::any::AnyArguments;
use sqlx::{Any, AnyConnection, Arguments, AssertSqlSafe, Encode, Transaction, Type};
use tokio::sync::MutexGuard;
use uuid::Uuid;

use super::{Head, Seen, Store, StoreError, StoredRow, placeholders, with_timeout};

/// Each count of rows is a prepared statement of its own, and a connection keeps a hundred.
const ROWS_PER_STATEMENT: usize = 24;
/// How closely the clock's track follows it. Every write would otherwise store one more row.
const TRACK_PRECISION: Span = Span::minutes(1);

/// A transaction that holds the head lock. While it lives, [`Store::state`] is exactly the log's end.
/// Dropping it rolls back. Make no network call while holding one.
pub struct Write<'a> {
    store: &'a Store,
    transaction: Transaction<'static, Any>,
    /// As its commit will leave it, but for the position.
    head: Head,
    link: Link,
    now: Timestamp,
    /// The time that its events carry. It stands still while the clock is behind the log.
    recorded_at: Timestamp,
    appended: Vec<(SealedRecord, Record)>,
    rows: IndexMap<(Uuid, &'static str), Row>,
    _writing: MutexGuard<'a, ()>,
}

impl Store {
    pub async fn write(&self) -> Result<Write<'_>, StoreError> {
        if self.database.is_read_only {
            return Err(StoreError::Outdated);
        }
        let mut write = match self.lock().await {
            Err(StoreError::Rewound) => {
                self.head_read.share(self.read_to_head()).await?;
                self.lock().await?
            }
            locked => locked?,
        };
        // Decisions read only what is committed, so these get a commit of their own.
        let loss = self.unrecorded_loss.lock().clone();
        let is_corrected = write.follow_clock();
        if let Some(loss) = &loss {
            let (events, rows) = loss.record(&self.state());
            write.append(RECOVERY, events);
            rows.into_iter().for_each(|(subject, row)| write.put(subject, row));
        }
        if is_corrected || loss.is_some() {
            write.commit().await?;
            self.unrecorded_loss.lock().take_if(|own| loss.is_some_and(|loss| Arc::ptr_eq(own, &loss)));
            write = self.lock().await?;
        }
        Ok(write)
    }

    async fn lock(&self) -> Result<Write<'_>, StoreError> {
        let lock = async {
            let writing = self.writing.lock().await;
            let seen = Seen::of(&self.state());
            let mut transaction = self.database.begin_append().await?;
            let heads = Head::lock(&self.database, &mut transaction, &self.clock).await?;
            Ok::<_, StoreError>((writing, seen, transaction, heads))
        };
        let (writing, seen, mut transaction, (last, head)) = with_timeout(lock).await?;
        self.catch_up_to(&last, &seen, &mut transaction).await?;
        let (state, now) = (self.state(), self.clock.now());
        if state.estate.link.position != head.position.cast_unsigned() {
            return Err(StoreError::Rewound);
        }
        // The configuration's timeline must not run backwards.
        let track = state.latest.clock_track(&state.estate);
        let held = track.reached.filter(|reached| is_ahead(*reached, now)).or(state.estate.clock.reached);
        Ok(Write {
            store: self,
            transaction,
            head,
            link: state.estate.link,
            now,
            recorded_at: held.map_or(now, |held| held.max(now)),
            appended: Vec::new(),
            rows: IndexMap::new(),
            _writing: writing,
        })
    }
}

impl Write<'_> {
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// Keeps the clock's track, and says whether a step back has shown earlier times to be wrong.
    fn follow_clock(&mut self) -> bool {
        let state = self.store.state();
        let mut track = state.latest.clock_track(&state.estate);
        if let Some(correction) = track.correction(self.now) {
            self.correct_clock(correction);
            return true;
        }
        if state.latest.clock.is_none()
            || track.reached.is_none_or(|reached| self.now >= reached + TRACK_PRECISION)
        {
            track.advance(self.now);
            self.put(Uuid::nil(), Row::Clock(track));
        }
        false
    }

    pub(crate) fn correct_clock(&mut self, correction: Correction) {
        let ahead = Span::seconds(correction.ahead_micros / 1_000_000);
        tracing::warn!("the clock was {ahead} ahead; what was written meanwhile is dated anew");
        self.recorded_at = self.now;
        self.append(RECOVERY, [Event::Incident(Incident::ClockCorrected(correction))]);
        self.put(Uuid::nil(), Row::Clock(ClockTrack::starting_at(self.now)));
    }

    /// For ordinary tables that must change together with the log.
    pub fn connection(&mut self) -> &mut AnyConnection {
        &mut self.transaction
    }

    pub fn append(&mut self, actor: &str, events: impl IntoIterator<Item = Event>) {
        for event in events {
            let (sealed, link) = SealedRecord::seal(self.link, self.recorded_at, actor, &event);
            self.link = link;
            self.appended.push((sealed, Record { link, recorded_at: self.recorded_at, event }));
        }
    }

    pub fn put(&mut self, subject: Uuid, row: Row) {
        self.rows.insert((subject, row.kind()), row);
    }

    pub fn put_check(&mut self, check: Check) {
        self.put(subject_of(&check.subject), Row::Check(Box::new(check)));
    }

    pub fn put_scan(&mut self, status: ScanStatus) {
        self.put(subject_of(&status.digest), Row::Scan(Box::new(status)));
    }

    /// Returns once the write is durable and visible to reads.
    pub async fn commit(mut self) -> Result<(), StoreError> {
        let (sealed, records): (Vec<_>, Vec<_>) = self.appended.into_iter().unzip();
        self.store.state().estate.preflight(&records)?;
        let revision = self.head.revision;
        let rows: Vec<_> =
            self.rows.into_iter().map(|((subject, _), row)| StoredRow { subject, revision, row }).collect();
        let commit = async {
            insert_events(&mut self.transaction, &sealed).await?;
            if !records.is_empty() {
                let advance =
                    sqlx::query("UPDATE log_head SET position = $1").bind(self.link.position.cast_signed());
                advance.execute(&mut *self.transaction).await?;
            }
            upsert_rows(&mut self.transaction, &rows).await?;
            Ok::<_, StoreError>(self.transaction.commit().await?)
        };
        let _unpublished = Unpublished::note(self.store, &self.head);
        with_timeout(commit).await?;
        self.store.publish(&records, rows, Some(&self.head)).await
    }
}

/// While it lives, reads need not wait for that commit to be folded.
struct Unpublished<'a>(&'a Store);

impl<'a> Unpublished<'a> {
    fn note(store: &'a Store, head: &Head) -> Self {
        *store.unpublished.lock() = Some(head.commit_id().to_owned());
        Self(store)
    }
}

impl Drop for Unpublished<'_> {
    fn drop(&mut self) {
        *self.0.unpublished.lock() = None;
    }
}

fn subject_of(name: &str) -> Uuid {
    let hash = Sha256::digest(name);
    Uuid::from_bytes(std::array::from_fn(|index| hash[index]))
}

pub async fn insert_events(
    connection: &mut AnyConnection,
    records: &[SealedRecord],
) -> Result<(), StoreError> {
    for records in records.chunks(ROWS_PER_STATEMENT) {
        let mut values = AnyArguments::default();
        for record in records {
            bind(&mut values, record.position)?;
            bind(&mut values, record.workspace_id)?;
            bind(&mut values, record.recorded_at)?;
            bind(&mut values, &record.actor)?;
            bind(&mut values, &record.body)?;
            bind(&mut values, &record.hash)?;
        }
        let insert = format!(
            "INSERT INTO events (position, workspace_id, recorded_at, actor, body, hash) VALUES {}",
            placeholders(records.len(), 6)
        );
        sqlx::query_with(AssertSqlSafe(insert), values).execute(&mut *connection).await?;
    }
    Ok(())
}

/// No two rows may have the same subject and kind.
pub(crate) async fn upsert_rows(
    connection: &mut AnyConnection,
    rows: &[StoredRow],
) -> Result<(), StoreError> {
    for rows in rows.chunks(ROWS_PER_STATEMENT) {
        let mut values = AnyArguments::default();
        for StoredRow { subject, revision, row } in rows {
            bind(&mut values, row.kind())?;
            bind(&mut values, subject.to_string())?;
            bind(&mut values, revision)?;
            bind(&mut values, serde_json::to_string(row)?)?;
        }
        let upsert = format!(
            "INSERT INTO latest (kind, subject, revision, body) VALUES {}
             ON CONFLICT (kind, subject) DO UPDATE SET revision = excluded.revision, body = excluded.body",
            placeholders(rows.len(), 4)
        );
        sqlx::query_with(AssertSqlSafe(upsert), values).execute(&mut *connection).await?;
    }
    Ok(())
}

fn bind<'a>(values: &mut AnyArguments, value: impl Encode<'a, Any> + Type<Any>) -> sqlx::Result<()> {
    values.add(value).map_err(sqlx::Error::Encode)
}
