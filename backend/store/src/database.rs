//! Opens SQLite or PostgreSQL behind one pool, so that each statement is written once.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use sqlx::any::AnyPoolOptions;
use sqlx::{Any, AnyPool, Connection, Executor, Transaction};
use tokio::time::timeout;

use super::pooler;

const MAX_CONNECTIONS: u32 = 8;
const QUERY_TIMEOUT: Duration = Duration::from_secs(15);
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(10);
/// Any number that other programs on the same PostgreSQL are unlikely to lock.
const LOCK_MIGRATIONS: &str =
    "SET LOCAL idle_in_transaction_session_timeout = 0; SELECT pg_advisory_xact_lock(7106221130)";

/// `synchronous = FULL` makes a commit survive a power cut, not just a crash. Without the size limit, the
/// write-ahead log would stay as large as a checkpoint once made it.
const SQLITE_SETUP: &str =
    "PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA journal_size_limit = 8388608";

/// A server that vanishes while it holds the head lock must not hold up the others for long. Nothing is set for the
/// session, which a connection pooler would hand to other clients.
const POSTGRES_BEGIN: &str =
    "BEGIN; SET LOCAL synchronous_commit = on; SET LOCAL idle_in_transaction_session_timeout = '15s'";

#[derive(Clone)]
pub struct Database {
    pub pool: AnyPool,
    /// For the transactions that lock the log's head, of which a process has one at a time.
    writers: AnyPool,
    /// As it was named. None for PostgreSQL.
    pub sqlite_file: Option<PathBuf>,
    /// An older release made it, and it was opened without migrating it.
    pub is_read_only: bool,
}

/// What to do with a database that an older release made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Upgrade {
    Migrate,
    /// An older server may still be running on it, so it is at most read.
    Refuse,
    /// For a new copy of such a database: the migrations up to this one.
    To(i64),
}

impl Database {
    /// `location` is a file path or a `postgres://` URL. An empty database gets its tables either way.
    pub async fn open(location: &str, upgrade: Upgrade) -> anyhow::Result<Self> {
        sqlx::any::install_default_drivers();
        let file = Self::file(location)?;
        let url = file.as_deref().map_or_else(|| Ok(location.trim().to_owned()), sqlite_url)?;
        let is_sqlite = file.is_some();
        let options = AnyPoolOptions::new()
            .max_connections(MAX_CONNECTIONS)
            .acquire_timeout(ACQUIRE_TIMEOUT)
            .test_before_acquire(!is_sqlite)
            .after_connect(move |connection, _| {
                Box::pin(async move {
                    if is_sqlite { connection.execute(SQLITE_SETUP).await.map(drop) } else { Ok(()) }
                })
            });
        // The URL of a PostgreSQL server holds its password, so it is never part of a message.
        let name =
            file.map_or_else(|| "the PostgreSQL database".to_owned(), |file| file.display().to_string());
        let probe = async {
            if !is_sqlite {
                return pooler::probe(&url).await;
            }
            sqlx::AnyConnection::connect(&url).await?.execute("SELECT count(*) FROM sqlite_schema").await?;
            Ok(())
        };
        probe.await.with_context(|| format!("cannot open {name}"))?;
        let readers = options.clone();
        let writers = if is_sqlite {
            // A second connection would lose its cached pages whenever the first had written.
            options.max_connections(1)
        } else {
            // sqlx rolls a dropped transaction back as the connection returns, with no timeout of its own.
            // The next writer takes the other connection meanwhile.
            options.max_connections(2).after_release(|connection, _| {
                Box::pin(async move { with_timeout(connection.ping()).await.map(|()| true) })
            })
        };
        let connect = |is_read_only: bool| {
            let (pool, writers) = (readers.clone().connect_lazy(&url)?, writers.clone().connect_lazy(&url)?);
            anyhow::Ok(Self { pool, writers, sqlite_file: Self::file(location)?, is_read_only })
        };
        // A SQLite connection that was open during a migration can describe a table by its old columns.
        let first = connect(false)?;
        let is_current = first.prepare(upgrade).await.with_context(|| format!("cannot use {name}"));
        first.close().await;
        connect(!is_current?)
    }

    /// The SQLite file that `location` names, or None for PostgreSQL.
    pub fn file(location: &str) -> anyhow::Result<Option<PathBuf>> {
        let location = location.trim();
        let scheme = location.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        // It may hold a password, so the message does not repeat it.
        if !matches!(scheme.as_deref(), Some("postgres" | "postgresql")) && is_connection_string(location) {
            bail!(
                "the database is given as a connection string that Goliash does not read; write it as \
                 postgres://user:password@host:5432/name, or give the path of a SQLite file"
            );
        }
        match location.split_once("://").map(|(scheme, rest)| (scheme.to_ascii_lowercase(), rest)) {
            Some((scheme, _)) if scheme == "postgres" || scheme == "postgresql" => Ok(None),
            Some((scheme, path)) if scheme == "sqlite" => Ok(Some(path.into())),
            Some((scheme, _)) => {
                bail!("{scheme}:// is not a database Goliash can use; give a file path or a postgres:// URL")
            }
            None => Ok(Some(location.into())),
        }
    }

    /// Rewrites the files in which overwritten rows linger.
    pub async fn erase_old_rows(&self) -> sqlx::Result<()> {
        let statement =
            if self.is_sqlite() { "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)" } else { "VACUUM FULL latest" };
        sqlx::raw_sql(statement).execute(&self.pool).await.map(drop)
    }

    pub(super) async fn close(&self) {
        tokio::join!(self.pool.close(), self.writers.close());
    }

    pub(super) fn is_sqlite(&self) -> bool {
        self.sqlite_file.is_some()
    }

    /// On SQLite this takes the write lock at once, since a lock upgraded later fails instead of waiting.
    fn begin_statement(&self) -> &'static str {
        if self.is_sqlite() { "BEGIN IMMEDIATE" } else { POSTGRES_BEGIN }
    }

    /// For a transaction that writes.
    pub async fn begin(&self) -> sqlx::Result<Transaction<'static, Any>> {
        self.pool.begin_with(self.begin_statement()).await
    }

    /// For the transaction that locks the log's head.
    pub(super) async fn begin_append(&self) -> sqlx::Result<Transaction<'static, Any>> {
        self.writers.begin_with(self.begin_statement()).await
    }

    /// Reads everything as of one moment, and blocks no writer.
    pub async fn begin_snapshot(&self) -> sqlx::Result<Transaction<'static, Any>> {
        self.pool
            .begin_with(if self.is_sqlite() {
                "BEGIN"
            } else {
                "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
            })
            .await
    }

    /// The number of its last migration. None for an empty database, which has no such table.
    pub(super) async fn migration(&self) -> Option<i64> {
        let query = sqlx::query_scalar("SELECT version FROM _sqlx_migrations ORDER BY version DESC LIMIT 1");
        query.fetch_one(&self.pool).await.ok()
    }

    /// Whether it now has every migration.
    async fn prepare(&self, upgrade: Upgrade) -> anyhow::Result<bool> {
        let mut migrator = match self.is_sqlite() {
            true => sqlx_macros::migrate!("../../migrations/sqlite"),
            false => sqlx_macros::migrate!("../../migrations/postgres"),
        };
        let known = migrator.iter().map(|migration| migration.version).max().unwrap_or_default();
        let wanted = match (self.migration().await, upgrade) {
            (Some(applied), _) if applied == known => return Ok(true),
            (Some(applied), _) if applied > known => {
                bail!("a newer version of Goliash wrote it; upgrade this one")
            }
            // Every read works on the tables of every release so far. Once one does not, it must be refused here.
            (Some(_), Upgrade::Refuse) => return Ok(false),
            (_, Upgrade::To(version)) => version,
            _ => known,
        };
        // All in one transaction. The migrator's own lock lasts for a session, and SQLite has none.
        let mut transaction = self.begin().await?;
        if !self.is_sqlite() {
            transaction.execute(LOCK_MIGRATIONS).await?;
        }
        migrator.set_locking(false).run_direct(Some(wanted), &mut *transaction, false).await?;
        transaction.commit().await?;
        Ok(wanted == known)
    }
}

/// A database that is cut off sends no error, and would otherwise be waited for without end.
pub async fn with_timeout<T, E: From<sqlx::Error>>(call: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    timeout(QUERY_TIMEOUT, call).await.map_err(|late| sqlx::Error::Io(late.into()))?
}

/// `($1, $2), ($3, $4)` for two rows of two values.
pub fn placeholders(rows: usize, width: usize) -> String {
    let tuple = |row: usize| {
        (1..=width).map(|column| format!("${}", row * width + column)).collect::<Vec<String>>().join(", ")
    };
    format!("({})", (0..rows).map(tuple).collect::<Vec<String>>().join("), ("))
}

/// `host=… password=…`, `Server=…;Pwd=…`, or a URL whose scheme is missing or mistyped.
fn is_connection_string(location: &str) -> bool {
    const KEYS: &str =
        "host hostaddr port dbname user username password passfile sslmode service server database uid pwd";
    let lower = location.to_ascii_lowercase();
    let before_each_equals = lower.rsplit('=').skip(1);
    let mut keys = before_each_equals
        .filter_map(|text| text.trim_end().rsplit([' ', '\t', '\n', ';', ',', '?', '&', '"', '\'']).next());
    let bare = lower.strip_prefix("sqlite://").unwrap_or(&lower);
    // A Windows path has a colon after its drive.
    let has_login = bare.rsplit_once('@').is_some_and(|(login, _)| {
        login.rsplit_once(':').is_some_and(|(user, rest)| user.len() > 1 || !rest.starts_with(['\\', '/']))
    });
    keys.any(|key| KEYS.split(' ').any(|known| known == key))
        || (has_login
            && !bare
                .split_once("://")
                .is_some_and(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric())))
        || ["postgres:", "postgresql:"].iter().any(|start| lower.starts_with(start))
}

/// Creates the file if need be, readable by its owner alone, as it holds password hashes.
fn sqlite_url(path: &Path) -> anyhow::Result<String> {
    if !path.exists() {
        let mut options = std::fs::OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options
            .create(true)
            .append(true)
            .open(path)
            .with_context(|| format!("cannot create {}", path.display()))?;
    }
    let url = url::Url::from_file_path(path.canonicalize()?)
        .map_err(|()| anyhow!("{} is not a file path", path.display()))?;
    Ok(format!("sqlite://{}", url.path()))
}
