//! Copies every table between databases of either kind. A backup is always a SQLite file that Goliash can run on.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use futures::TryStreamExt;
use goliash_core::log::Link;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Row};

use super::head_position;
use crate::{Database, Upgrade, placeholders, read_page};

/// Values in one statement, well within what either database takes.
const VALUES_PER_INSERT: usize = 1000;
/// A copy has its own migration history, and no server leads it yet.
const NOT_COPIED: [&str; 2] = ["_sqlx_migrations", "leader"];

struct Table {
    name: String,
    /// Pairs of a name and a SQLite type.
    columns: Vec<(String, String)>,
}

/// Writes the database as of one moment to `file`, which must be new, while others go on writing. Fails unless the
/// log in the copy is whole. Gives its last event.
pub async fn backup(source: &Database, file: &Path) -> Result<Link> {
    let copy = copy_to(source, file).await?;
    let link = check_log(&copy).await;
    close(copy).await?;
    link
}

/// The copy is in the source's own format, so that the release which wrote it can still run on it.
pub(super) async fn copy_to(source: &Database, file: &Path) -> Result<Database> {
    let migration = source.migration().await.context("cannot read the database's format")?;
    let copy = Database::open(&file.display().to_string(), Upgrade::To(migration)).await?;
    copy_tables(source, &copy, &tables(&copy).await?).await?;
    Ok(copy)
}

/// Moves the write-ahead log into the file, which then stands alone.
pub(super) async fn close(copy: Database) -> Result<()> {
    sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(&copy.pool).await?;
    copy.close().await;
    Ok(())
}

async fn check_log(database: &Database) -> Result<Link> {
    let (end, mut link) = (head_position(database).await?, Link::default());
    while link.position < end {
        let page = read_page(&mut *database.pool.acquire().await?, link.position, end).await?;
        link = page.iter().try_fold(link, |link, record| record.check(link))?;
    }
    Ok(link)
}

/// Fills an empty database from a backup, all of it or none.
pub async fn restore(file: &Path, destination: &Database) -> Result<()> {
    // An older backup is migrated on its way in, and must itself stay as it is.
    let folder = tempfile::tempdir()?;
    let working = folder.path().join("backup.db");
    std::fs::copy(file, &working).with_context(|| format!("cannot read {}", file.display()))?;
    let source = open(&working).await?;
    check_log(&source).await.context("the backup is damaged")?;
    copy_tables(&source, destination, &tables(&source).await?).await
}

pub(super) async fn open(file: &Path) -> Result<Database> {
    Database::open(&file.display().to_string(), Upgrade::Migrate).await
}

/// In the order they were created, which puts each after those it refers to.
async fn tables(sqlite: &Database) -> Result<Vec<Table>> {
    let query = sqlx::query_scalar(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid",
    );
    let names: Vec<String> = query.fetch_all(&sqlite.pool).await?;
    let mut tables = Vec::new();
    for name in names.into_iter().filter(|name| !NOT_COPIED.contains(&name.as_str())) {
        let columns = sqlx::query_as("SELECT name, type FROM pragma_table_info($1)")
            .bind(&name)
            .fetch_all(&sqlite.pool)
            .await?;
        tables.push(Table { name, columns });
    }
    Ok(tables)
}

async fn copy_tables(source: &Database, destination: &Database, tables: &[Table]) -> Result<()> {
    let (mut reading, mut writing) = (source.begin_snapshot().await?, destination.begin().await?);
    let used =
        "SELECT position + (SELECT count(*) FROM users) + (SELECT count(*) FROM api_tokens) FROM log_head";
    let used: i64 = sqlx::query_scalar(used).fetch_one(&mut *writing).await?;
    ensure!(used == 0, "the database holds events, people or tokens already; restore into an empty one");
    for table in tables {
        // The migrations seed some tables. The log is empty already, and its triggers refuse a delete.
        if table.name != "events" {
            sqlx::raw_sql(AssertSqlSafe(format!("DELETE FROM {}", quoted(&table.name))))
                .execute(&mut *writing)
                .await?;
        }
        let select = AssertSqlSafe(format!("SELECT {} FROM {}", table.column_list(), quoted(&table.name)));
        let mut batches =
            sqlx::query(select).fetch(&mut *reading).try_chunks(VALUES_PER_INSERT / table.columns.len());
        while let Some(rows) = batches.try_next().await.map_err(|error| error.1)? {
            table
                .insert(&mut writing, &rows)
                .await
                .with_context(|| format!("cannot copy the table {}", table.name))?;
        }
    }
    Ok(writing.commit().await?)
}

impl Table {
    fn column_list(&self) -> String {
        self.columns.iter().map(|(name, _)| quoted(name)).collect::<Vec<String>>().join(", ")
    }

    async fn insert(&self, connection: &mut AnyConnection, rows: &[AnyRow]) -> sqlx::Result<()> {
        let values = placeholders(rows.len(), self.columns.len());
        let mut insert = sqlx::query(AssertSqlSafe(format!(
            "INSERT INTO {} ({}) VALUES {values}",
            quoted(&self.name),
            self.column_list()
        )));
        for row in rows {
            for (index, (_, kind)) in self.columns.iter().enumerate() {
                insert = match kind.as_str() {
                    "TEXT" => insert.bind(row.try_get::<Option<String>, _>(index)?),
                    "BLOB" => insert.bind(row.try_get::<Option<Vec<u8>>, _>(index)?),
                    _ => insert.bind(row.try_get::<Option<i64>, _>(index)?),
                };
            }
        }
        insert.execute(connection).await.map(drop)
    }
}

/// The names come from a file's own schema.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
