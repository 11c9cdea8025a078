//! The log's proof and export, and backups.

use axum::Json;
use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use goliash_shared::api::{LogVerdict, LogVerifyQuery};
use goliash_store::archive;
use tokio_util::io::ReaderStream;

use super::Who;
use crate::audit;
use crate::failure::Failure;
use crate::http::extract::Query;
use crate::http::{Answer, Shared};
use crate::proof;

pub async fn verify(app: Shared, Query(query): Query<LogVerifyQuery>) -> Answer<Json<LogVerdict>> {
    proof::verify(&app.store.database, query).await.map(Json)
}

pub async fn export(app: Shared) -> Answer<Response> {
    let lines = archive::export(app.store.database.clone()).await?;
    let headers = [
        (CONTENT_TYPE, "application/x-ndjson"),
        (CONTENT_DISPOSITION, "attachment; filename=\"goliash-log.jsonl\""),
    ];
    Ok((headers, Body::from_stream(lines)).into_response())
}

/// It holds hashes of passwords and tokens, but not the key to channels' and targets' secrets.
pub async fn backup(app: Shared, who: Who) -> Answer<Response> {
    let copy = async {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("goliash.db");
        archive::backup(&app.store.database, &path).await?;
        // An open file outlives its folder.
        let file = tokio::fs::File::open(path).await?;
        anyhow::Ok((file.metadata().await?.len(), file))
    };
    let (length, file) =
        copy.await.map_err(|error| Failure::Unavailable(format!("the backup failed: {error:#}")))?;
    // A database that takes no more writes is the one most in need of a backup.
    if let Err(error) = audit::note_alone(&app.store, &who.actor, "took a backup of", "the database").await {
        tracing::warn!("the backup that {} took is not on the audit trail: {error}", who.actor);
    }
    let headers = [
        (CONTENT_TYPE, "application/vnd.sqlite3"),
        (CONTENT_DISPOSITION, "attachment; filename=\"goliash.db\""),
    ];
    Ok((headers, [(CONTENT_LENGTH, length)], Body::from_stream(ReaderStream::new(file))).into_response())
}
