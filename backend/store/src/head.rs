//! The one row that says where the log ends, and whether that end continues what a process has seen.

use goliash_core::log::Link;
use goliash_core::state::WorkspaceState;
use goliash_host::clock::Clock;
use goliash_host::process;
use goliash_shared::time::Timestamp;
use sqlx::{AnyConnection, AssertSqlSafe};
use uuid::Uuid;

use super::{Database, StoreError, with_timeout};

const ID_DIGITS: usize = 8;
const IDS_KEPT: usize = 64;

#[derive(Debug, Clone, sqlx_macros::FromRow)]
pub struct Head {
    pub position: i64,
    pub revision: i64,
    pub generation: i64,
    /// Absent from a database that has not been migrated.
    #[sqlx(default)]
    commit_ids: String,
    /// PostgreSQL's clock, which all processes follow so that they have one. On SQLite they share a machine.
    #[sqlx(default)]
    now: Option<i64>,
}

/// How far a process had come. It must be taken before the head is read, since other tasks move it on.
pub struct Seen {
    pub link: Link,
    pub revision: i64,
    commit_id: String,
}

impl Seen {
    pub fn of(state: &WorkspaceState) -> Self {
        Self { link: state.estate.link, revision: state.revision, commit_id: state.commit_id.clone() }
    }
}

impl Head {
    pub async fn read(
        database: &Database,
        connection: &mut AnyConnection,
        clock: &Clock,
    ) -> sqlx::Result<Self> {
        let query = format!("SELECT {} FROM log_head", columns(database));
        Self::fetch(sqlx::query_as(AssertSqlSafe(query)).fetch_one(connection), clock).await
    }

    /// Takes the lock for the next commit. Gives the head as it was, and as that commit will leave it.
    pub async fn lock(
        database: &Database,
        connection: &mut AnyConnection,
        clock: &Clock,
    ) -> sqlx::Result<(Self, Self)> {
        // An update takes the row lock on both databases, where `FOR UPDATE` would suit only one.
        let update = format!(
            "UPDATE log_head SET revision = revision + 1, commit_ids = substr($1 || commit_ids, 1, {}) RETURNING {}",
            ID_DIGITS * IDS_KEPT,
            columns(database)
        );
        let id = hex::encode(&Uuid::now_v7().as_bytes()[16 - ID_DIGITS / 2..]);
        let next =
            Self::fetch(sqlx::query_as(AssertSqlSafe(update)).bind(id).fetch_one(connection), clock).await?;
        let commit_ids = next.commit_ids[ID_DIGITS..].to_owned();
        Ok((Self { revision: next.revision - 1, commit_ids, ..next }, next))
    }

    pub fn commit_id(&self) -> &str {
        self.commit_ids.get(..ID_DIGITS).unwrap_or_default()
    }

    /// Fails if the database has gone back in time since `seen`, however far it has come again.
    pub async fn check(&self, seen: &Seen, connection: &mut AnyConnection) -> Result<(), StoreError> {
        let commits_since = self.revision - seen.revision;
        let has_commit = self.commit_ids.contains(&seen.commit_id) || commits_since >= IDS_KEPT as i64 - 1;
        let continues = commits_since >= 0
            && self.position.cast_unsigned() >= seen.link.position
            && has_commit
            && (commits_since == 0 || holds(connection, seen.link).await?);
        if continues { Ok(()) } else { Err(StoreError::Rewound) }
    }

    async fn fetch(query: impl Future<Output = sqlx::Result<Self>>, clock: &Clock) -> sqlx::Result<Self> {
        let asked_at = process::now();
        let head = with_timeout(query).await?;
        if let Some(now) = head.now {
            clock.follow(Timestamp::from_micros(now), asked_at);
        }
        Ok(head)
    }
}

/// Whether the log has that event.
pub async fn holds(connection: &mut AnyConnection, link: Link) -> sqlx::Result<bool> {
    let query =
        sqlx::query_scalar("SELECT hash FROM events WHERE position = $1").bind(link.position.cast_signed());
    let hash: Option<Vec<u8>> = with_timeout(query.fetch_optional(connection)).await?;
    Ok(hash.map_or(link.position == 0, |hash| hash == link.hash))
}

fn columns(database: &Database) -> &'static str {
    match database.is_sqlite() {
        true => "*",
        false => "*, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint AS now",
    }
}
