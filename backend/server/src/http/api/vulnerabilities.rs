//! What scanners have found, how much they have covered, and uploads of their reports.

use axum::Json;
use axum::extract::{FromRequest, Request, State};
use axum::response::{IntoResponse, Response};
use goliash_core::views::vulnerabilities;
use goliash_shared::api::{
    ScanCoverage, ScanImport, ScanImportQuery, TOTAL_COUNT_HEADER, VulnerabilityQuery,
};

use super::{Created, Who, created};
use crate::failure::Failure;
use crate::http::body::REPORTS;
use crate::http::extract::Query;
use crate::http::operation::Operation;
use crate::http::signature::Described;
use crate::http::{Answer, Shared};
use crate::scans::{self, Upload};
use crate::threads::blocking;

pub async fn list(State(app): Shared, Query(query): Query<VulnerabilityQuery>) -> Answer<Response> {
    let moment = app.moment("at", query.at)?;
    let (page, total) = app.read_whole(moment, move |view| vulnerabilities::list(view, &query)).await??;
    blocking(move || ([(TOTAL_COUNT_HEADER, total)], Json(page)).into_response()).await
}

pub async fn coverage(
    State(app): Shared,
    Query(query): Query<VulnerabilityQuery>,
) -> Answer<Json<ScanCoverage>> {
    let moment = app.moment("at", query.at)?;
    Ok(Json(app.read_whole(moment, move |view| vulnerabilities::coverage(view, &query)).await??))
}

pub async fn import(
    State(app): Shared,
    who: Who,
    Query(query): Query<ScanImportQuery>,
    upload: Upload,
) -> Answer<Created<ScanImport>> {
    Ok(created(scans::import(&app, &who.actor, upload, query.digest.as_deref()).await?))
}

impl<S: Sync> FromRequest<S> for Upload {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Answer<Self> {
        REPORTS.read(request, |file| Self::read(&file)).await
    }
}

impl Described for Upload {
    fn describe(operation: &mut Operation<'_>) {
        operation.body::<serde_json::Map<String, serde_json::Value>>();
    }
}
