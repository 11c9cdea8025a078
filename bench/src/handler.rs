//! The least that taking in a snapshot can be: parse its JSON, and make one durable write.

use std::path::PathBuf;

use anyhow::Result;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::post;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use clap::Args;
use goliash_shared::protocol::Snapshot;
use sqlx::SqlitePool;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use tokio::net::TcpListener;

#[derive(Args)]
pub struct Flags {
    #[arg(long)]
    database: PathBuf,
    #[arg(long)]
    port: u16,
}

pub async fn run(flags: Flags) -> Result<()> {
    let options = SqliteConnectOptions::new()
        .filename(flags.database)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full);
    // SQLite has one writer at a time, and more connections would only sleep on its lock.
    let pool =
        SqlitePoolOptions::new().max_connections(1).test_before_acquire(false).connect_with(options).await?;
    let create =
        "CREATE TABLE IF NOT EXISTS seen (target TEXT PRIMARY KEY, snapshot TEXT, at INTEGER) WITHOUT ROWID";
    sqlx::query(create).execute(&pool).await?;
    let listener =
        TcpListener::bind(("127.0.0.1", flags.port)).await?.tap_io(|stream| drop(stream.set_nodelay(true)));
    Ok(axum::serve(listener, Router::new().route("/agent/v1/snapshot", post(take)).with_state(pool)).await?)
}

async fn take(State(pool): State<SqlitePool>, Json(snapshot): Json<Snapshot>) -> StatusCode {
    let write = sqlx::query("INSERT OR REPLACE INTO seen VALUES ($1, $2, $3)")
        .bind(snapshot.target_id)
        .bind(snapshot.snapshot_id)
        .bind(snapshot.collected_at.micros());
    write.execute(&pool).await.map_or(StatusCode::SERVICE_UNAVAILABLE, |_| StatusCode::ACCEPTED)
}
