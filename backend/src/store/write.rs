//! The one way to write: lock the head, fold the tail, decide, append, commit, and only then publish.

use goliash_shared::time::Timestamp;
use indexmap::IndexMap;
use sqlx::{Any, AnyConnection, AssertSqlSafe, Transaction};
use tokio::sync::MutexGuard;
use uuid::Uuid;

use super::{Head, Row, Store, StoreError, patiently, placeholders};
use crate::log::event::Event;
use crate::log::{Link, Record, SealedRecord};

/// Each count of rows is a prepared statement of its own, and a connection keeps a hundred.
const ROWS_PER_STATEMENT: usize = 24;

/// A transaction that holds the head lock. While it lives, [`Store::state`] is exactly the log's end.
/// Dropping it changes nothing. Make no network call while holding one.
pub struct Write<'a> {
    store: &'a Store,
    transaction: Transaction<'static, Any>,
    head: Head,
    link: Link,
    now: Timestamp,
    appended: Vec<(SealedRecord, Record)>,
    rows: IndexMap<(Uuid, &'static str), Row>,
    _turn: MutexGuard<'a, ()>,
}

impl Store {
    pub async fn write(&self) -> Result<Write<'_>, StoreError> {
        let (turn, mut transaction, head) = patiently(async {
            let turn = self.writing.lock().await;
            let mut transaction = self.database.begin().await?;
            // An update takes the row lock on both databases, where `FOR UPDATE` would suit only one.
            let head: Head = sqlx::query_as(
                "UPDATE log_head SET revision = revision + 1 RETURNING position, revision, generation",
            )
            .fetch_one(&mut *transaction)
            .await?;
            Ok((turn, transaction, head))
        })
        .await?;
        self.catch_up_to(Head { revision: head.revision - 1, ..head }, &mut transaction).await?;
        let state = self.state();
        if state.estate.link.position != head.position.cast_unsigned() || state.revision >= head.revision {
            return Err(StoreError::Replaced);
        }
        // Servers' clocks differ, and the configuration's timeline must not run backwards.
        let now = self.clock.now().max(state.estate.recorded_at.unwrap_or(Timestamp::MIN));
        let link = state.estate.link;
        Ok(Write {
            store: self,
            transaction,
            head,
            link,
            now,
            appended: Vec::new(),
            rows: IndexMap::new(),
            _turn: turn,
        })
    }
}

impl Write<'_> {
    /// The time that its events will carry.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// For ordinary tables that must change together with the log.
    pub fn connection(&mut self) -> &mut AnyConnection {
        &mut self.transaction
    }

    pub fn append(&mut self, actor: &str, events: impl IntoIterator<Item = Event>) {
        for event in events {
            let (sealed, link) = SealedRecord::seal(self.link, self.now, actor, &event);
            self.link = link;
            self.appended.push((sealed, Record { link, recorded_at: self.now, event }));
        }
    }

    pub fn put(&mut self, subject: Uuid, row: Row) {
        self.rows.insert((subject, row.kind()), row);
    }

    /// Returns once the write is durable and visible to reads.
    pub async fn commit(mut self) -> Result<(), StoreError> {
        let (sealed, records): (Vec<_>, Vec<_>) = self.appended.into_iter().unzip();
        insert_events(&mut self.transaction, &sealed).await?;
        if !records.is_empty() {
            let advance =
                sqlx::query("UPDATE log_head SET position = $1").bind(self.link.position.cast_signed());
            advance.execute(&mut *self.transaction).await?;
        }
        let revision = self.head.revision;
        let rows: Vec<_> =
            self.rows.into_iter().map(|((subject, _), row)| (subject, revision, row)).collect();
        upsert_rows(&mut self.transaction, &rows).await?;
        self.transaction.commit().await?;
        self.store.absorb(&records, rows, revision)
    }
}

pub async fn insert_events(
    connection: &mut AnyConnection,
    records: &[SealedRecord],
) -> Result<(), StoreError> {
    for records in records.chunks(ROWS_PER_STATEMENT) {
        let mut insert = sqlx::query(AssertSqlSafe(format!(
            "INSERT INTO events (position, workspace_id, recorded_at, actor, body, hash) VALUES {}",
            placeholders(records.len(), 6)
        )));
        for record in records {
            insert = insert.bind(record.position).bind(record.workspace_id).bind(record.recorded_at);
            insert = insert.bind(&record.actor).bind(&record.body).bind(&record.hash);
        }
        insert.execute(&mut *connection).await?;
    }
    Ok(())
}

/// No two rows may have the same subject and kind.
pub async fn upsert_rows(
    connection: &mut AnyConnection,
    rows: &[(Uuid, i64, Row)],
) -> Result<(), StoreError> {
    for rows in rows.chunks(ROWS_PER_STATEMENT) {
        let mut upsert = sqlx::query(AssertSqlSafe(format!(
            "INSERT INTO latest (kind, subject, revision, body) VALUES {}
             ON CONFLICT (kind, subject) DO UPDATE SET revision = excluded.revision, body = excluded.body",
            placeholders(rows.len(), 4)
        )));
        for (subject, revision, row) in rows {
            let body = serde_json::to_string(row)?;
            upsert = upsert.bind(row.kind()).bind(subject.to_string()).bind(revision).bind(body);
        }
        upsert.execute(&mut *connection).await?;
    }
    Ok(())
}
