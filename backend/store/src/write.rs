//! The one way to write: lock the head, fold the tail, decide, append, commit, and only then publish.

use goliash_core::log::event::Event;
use goliash_core::log::{Link, Record, SealedRecord};
use goliash_core::state::{Check, Row};
use goliash_shared::time::Timestamp;
use indexmap::IndexMap;
use sha2::{Digest, Sha256};
use sqlx::any::AnyArguments;
use sqlx::{Any, AnyConnection, Arguments, AssertSqlSafe, Encode, Transaction, Type};
use tokio::sync::MutexGuard;
use uuid::Uuid;

use super::{Head, Store, StoreError, StoredRow, placeholders, with_timeout};

/// Each count of rows is a prepared statement of its own, and a connection keeps a hundred.
const ROWS_PER_STATEMENT: usize = 24;
/// An update takes the row lock on both databases, where `FOR UPDATE` would suit only one.
const LOCK_HEAD: &str =
    "UPDATE log_head SET revision = revision + 1 RETURNING position, revision, generation";

/// A transaction that holds the head lock. While it lives, [`Store::state`] is exactly the log's end.
/// Dropping it rolls back. Make no network call while holding one.
pub struct Write<'a> {
    store: &'a Store,
    transaction: Transaction<'static, Any>,
    head: Head,
    link: Link,
    now: Timestamp,
    appended: Vec<(SealedRecord, Record)>,
    rows: IndexMap<(Uuid, &'static str), Row>,
    _writing: MutexGuard<'a, ()>,
}

impl Store {
    pub async fn write(&self) -> Result<Write<'_>, StoreError> {
        if self.database.is_read_only {
            return Err(StoreError::Outdated);
        }
        let lock = async {
            let writing = self.writing.lock().await;
            let mut transaction = self.database.begin_append().await?;
            let head: Head = sqlx::query_as(LOCK_HEAD).fetch_one(&mut *transaction).await?;
            Ok::<_, StoreError>((writing, transaction, head))
        };
        let (writing, mut transaction, head) = with_timeout(lock).await?;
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
            _writing: writing,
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

    pub fn put_check(&mut self, check: Check) {
        let hash = Sha256::digest(&check.subject);
        self.put(Uuid::from_bytes(std::array::from_fn(|index| hash[index])), Row::Check(Box::new(check)));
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
            self.rows.into_iter().map(|((subject, _), row)| StoredRow { subject, revision, row }).collect();
        upsert_rows(&mut self.transaction, &rows).await?;
        self.transaction.commit().await?;
        self.store.publish(&records, rows, revision)
    }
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
