//! The one way to write: lock the head, fold the tail, decide, append, commit, and only then publish.

use goliash_shared::time::Timestamp;
use sqlx::{Any, AnyConnection, Transaction};
use tokio::sync::MutexGuard;
use uuid::Uuid;

use super::{Head, Row, Store, StoreError};
use crate::log::event::Event;
use crate::log::{Link, Record, SealedRecord};

/// A transaction that holds the head lock. While it lives, [`Store::state`] is exactly the log's end.
/// Dropping it changes nothing. Make no network call while holding one.
pub struct Write<'a> {
    store: &'a Store,
    transaction: Transaction<'static, Any>,
    head: Head,
    link: Link,
    now: Timestamp,
    appended: Vec<(SealedRecord, Record)>,
    rows: Vec<(Uuid, i64, Row)>,
    _turn: MutexGuard<'a, ()>,
}

impl Store {
    pub async fn write(&self) -> Result<Write<'_>, StoreError> {
        let turn = self.writing.lock().await;
        let mut transaction = self.database.begin().await?;
        // An update takes the row lock on both databases, where `FOR UPDATE` would suit only one.
        let head: Head = sqlx::query_as(
            "UPDATE log_head SET revision = revision + 1 RETURNING position, revision, generation",
        )
        .fetch_one(&mut *transaction)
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
            rows: Vec::new(),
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
        self.rows.push((subject, self.head.revision, row));
    }

    /// Returns once the write is durable and visible to reads.
    pub async fn commit(mut self) -> Result<(), StoreError> {
        let (sealed, records): (Vec<_>, Vec<_>) = self.appended.into_iter().unzip();
        for record in sealed {
            insert_event(&mut self.transaction, record).await?;
        }
        if !records.is_empty() {
            let advance =
                sqlx::query("UPDATE log_head SET position = $1").bind(self.link.position.cast_signed());
            advance.execute(&mut *self.transaction).await?;
        }
        for (subject, revision, row) in &self.rows {
            upsert_row(&mut self.transaction, *subject, *revision, row).await?;
        }
        self.transaction.commit().await?;
        self.store.absorb(&records, self.rows, self.head.revision)
    }
}

pub async fn insert_event(connection: &mut AnyConnection, record: SealedRecord) -> Result<(), StoreError> {
    sqlx::query(
        "INSERT INTO events (position, workspace_id, recorded_at, actor, body, hash)
         VALUES ($1, $2, $3, $4, $5, $6)",
    )
    .bind(record.position)
    .bind(record.workspace_id)
    .bind(record.recorded_at)
    .bind(record.actor)
    .bind(record.body)
    .bind(record.hash)
    .execute(connection)
    .await?;
    Ok(())
}

pub async fn upsert_row(
    connection: &mut AnyConnection,
    subject: Uuid,
    revision: i64,
    row: &Row,
) -> Result<(), StoreError> {
    sqlx::query(
        "INSERT INTO latest (kind, subject, revision, body) VALUES ($1, $2, $3, $4)
         ON CONFLICT (kind, subject) DO UPDATE SET revision = excluded.revision, body = excluded.body",
    )
    .bind(row.kind())
    .bind(subject.to_string())
    .bind(revision)
    .bind(serde_json::to_string(row)?)
    .execute(connection)
    .await?;
    Ok(())
}
