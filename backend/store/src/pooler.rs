//! Finds out at the start whether a connection pooler stands before PostgreSQL in a way that cannot work.

use anyhow::Result;
use sqlx::{AnyConnection, Connection};

const STARTUP_PARAMETER: &str = "extra_float_digits";
/// PostgreSQL's codes for a prepared statement that exists already, and for one that does not.
const STATEMENT_ERRORS: [&str; 2] = ["42P05", "26000"];

pub async fn probe(url: &str) -> Result<()> {
    let connect = || AnyConnection::connect(url);
    let attempt = async {
        // Each gives its first statement the same name, which fails if they are handed one session in turn.
        let mut connections = [connect().await?, connect().await?];
        for connection in &mut connections {
            sqlx::query("SELECT $1").bind(1_i64).execute(connection).await?;
        }
        for connection in connections {
            connection.close().await?;
        }
        Ok(())
    };
    attempt.await.map_err(|error: sqlx::Error| match advice(&error) {
        Some(advice) => anyhow::Error::new(error).context(advice),
        None => error.into(),
    })
}

fn advice(error: &sqlx::Error) -> Option<&'static str> {
    let error = error.as_database_error()?;
    if error.message().contains(STARTUP_PARAMETER) {
        return Some("add `ignore_startup_parameters = extra_float_digits` to PgBouncer's settings");
    }
    STATEMENT_ERRORS.contains(&&*error.code()?).then_some(
        "a pooler shares sessions between clients; use `pool_mode = session`, or PgBouncer 1.21 or later with \
         `max_prepared_statements`",
    )
}
