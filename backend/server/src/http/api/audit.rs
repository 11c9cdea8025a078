//! The audit trail, as JSON or as a CSV download.

use axum::Json;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use goliash_shared::api::{AuditFormat, AuditQuery, TOTAL_COUNT_HEADER};
use goliash_shared::time::Timestamp;

use crate::audit;
use crate::failure::Failure;
use crate::http::extract::Query;
use crate::http::{Answer, Shared};
use crate::threads::blocking;

pub async fn list(app: Shared, Query(query): Query<AuditQuery>) -> Answer<Response> {
    let format = query.format;
    let (entries, total) = audit::read(&app.store, query).await?;
    let count = [(TOTAL_COUNT_HEADER, total)];
    if format != Some(AuditFormat::Csv) {
        return Ok((count, Json(entries)).into_response());
    }
    let now = Timestamp::from_seconds(app.now().seconds()).to_string().replace(['-', ':'], "");
    let disposition = format!("attachment; filename=\"goliash-audit-{now}.csv\"");
    let download = [(CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()), (CONTENT_DISPOSITION, disposition)];
    let body = blocking(|| audit::csv(entries)).await?.map_err(|error| Failure::Bug(error.to_string()))?;
    Ok((count, download, body).into_response())
}
