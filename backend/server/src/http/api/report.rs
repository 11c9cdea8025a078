//! The audit report for a period.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use axum::Json;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use goliash_core::refusal::Refusal;
use goliash_shared::api::{ReportFiles, ReportFormat, ReportManifest, ReportQuery};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{Who, exposure};
use crate::failure::Failure;
use crate::http::extract::{Delivery, Query};
use crate::http::{Answer, Shared};
use crate::report;
use crate::threads::blocking;

pub async fn make(State(app): Shared, who: Who, Query(query): Query<ReportQuery>) -> Answer<Response> {
    let (from, to) = exposure::period(&app, &Some(query.from), &query.to)?;
    let from = from.ok_or_else(|| Refusal::invalid("from", "it is required"))?;
    let (manifest, files) = report::make(&app, &who.actor, from, to, query.environment).await?;
    if query.format == Some(ReportFormat::Json) {
        return blocking(|| Json(ReportFiles { files }).into_response()).await;
    }
    let archive = blocking(|| zipped(files)).await?.map_err(|error| Failure::Bug(error.to_string()))?;
    let [from, to] = [manifest.from, manifest.to].map(|moment| moment.to_string()[..10].to_owned());
    let disposition = format!("attachment; filename=\"goliash-report-{from}-to-{to}.zip\"");
    Ok(([(CONTENT_TYPE, "application/zip".to_owned()), (CONTENT_DISPOSITION, disposition)], archive)
        .into_response())
}

pub async fn verify(
    State(app): Shared,
    Delivery(manifest): Delivery<ReportManifest>,
) -> Answer<Json<ReportManifest>> {
    Ok(Json(report::reproduce(&app, manifest).await?))
}

fn zipped(files: BTreeMap<String, String>) -> zip::result::ZipResult<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        archive.start_file(name, SimpleFileOptions::default())?;
        archive.write_all(text.as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}
