//! The transaction that holds the head lock.
//!
//! sqlx's own sends `BEGIN` and `COMMIT` by themselves. Those two round trips would be a fifth of a snapshot's time.

use sqlx::any::AnyArguments;
use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyConnection, AssertSqlSafe, Executor, FromRow};

use super::{Database, Head, with_timeout};

/// An update takes the row lock on both databases, where `FOR UPDATE` would suit only one.
const LOCK: &str = "UPDATE log_head SET revision = revision + 1 RETURNING position, revision, generation";

/// Dropping it rolls back.
pub(super) struct HeadLock {
    /// None once committed.
    connection: Option<PoolConnection<Any>>,
    is_sqlite: bool,
}

pub(super) type Statement = (String, AnyArguments);

impl HeadLock {
    pub async fn take(database: &Database) -> sqlx::Result<(Self, Head)> {
        let is_sqlite = database.is_sqlite();
        // Made before the first statement, so that a caller who gives up during it leaves nothing open.
        let mut lock = Self { connection: Some(database.writers.acquire().await?), is_sqlite };
        let opening = AssertSqlSafe(format!("{}; {LOCK}", database.opening()));
        // PostgreSQL takes two statements only unprepared, and SQLite is slower without its prepared ones.
        let rows = match is_sqlite {
            true => lock.connection().fetch_all(sqlx::query(opening)).await?,
            false => lock.connection().fetch_all(sqlx::raw_sql(opening)).await?,
        };
        Ok((lock, Head::from_row(rows.first().ok_or(sqlx::Error::RowNotFound)?)?))
    }

    pub fn connection(&mut self) -> &mut AnyConnection {
        self.connection.as_mut().expect("only a commit takes the connection")
    }

    /// Runs `statements`, and commits.
    pub async fn commit(mut self, mut statements: Vec<Statement>) -> sqlx::Result<()> {
        match statements.last_mut().filter(|_| self.is_sqlite) {
            Some((last, _)) => last.push_str("; COMMIT"),
            None => statements.push(("COMMIT".to_owned(), AnyArguments::default())),
        }
        execute(self.connection(), statements).await?;
        self.connection = None;
        Ok(())
    }
}

impl Drop for HeadLock {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take() else { return };
        tokio::spawn(async move {
            if with_timeout(connection.execute("ROLLBACK")).await.is_err() {
                connection.close_on_drop();
            }
        });
    }
}

pub(super) async fn execute(connection: &mut AnyConnection, statements: Vec<Statement>) -> sqlx::Result<()> {
    for (text, arguments) in statements {
        sqlx::query_with(AssertSqlSafe(text), arguments).execute(&mut *connection).await?;
    }
    Ok(())
}
