//! Where an image ran, and what was not observed.

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use goliash_core::estate::PRESENT;
use goliash_core::refusal::Refusal;
use goliash_core::views::{exposure, gaps, inventory};
use goliash_shared::api::{ExposureQuery, GapQuery, InventoryFormat, Unobserved};
use goliash_shared::time::Timestamp;

use super::download;
use crate::app::App;
use crate::http::extract::Query;
use crate::http::{Answer, Shared};
use crate::threads::blocking;

pub async fn find(State(app): Shared, Query(query): Query<ExposureQuery>) -> Answer<Response> {
    let ((from, to), horizon, format) = (period(&app, &query.from, &query.to)?, app.horizon(), query.format);
    let found = app
        .read_whole(PRESENT, move |view| {
            exposure::find(view, &query, (from, to.unwrap_or(view.now)), horizon)
        })
        .await??;
    match format {
        Some(InventoryFormat::Csv) => {
            download::csv("exposure", &exposure::CSV_HEADER, found.rows.into_iter().map(exposure::csv_fields))
                .await
        }
        _ => blocking(|| Json(found).into_response()).await,
    }
}

pub async fn unobserved(State(app): Shared, Query(query): Query<GapQuery>) -> Answer<Json<Vec<Unobserved>>> {
    let ((from, to), horizon) = (period(&app, &query.from, &query.to)?, app.horizon());
    app.read_whole(PRESENT, move |view| {
        let environment = query.environment.as_deref();
        inventory::check_environment(view.estate, environment)?;
        Ok(Json(gaps::including_doubts(view, from.unwrap_or(horizon), to.unwrap_or(view.now), environment)))
    })
    .await?
}

pub(super) fn period(
    app: &App,
    from: &Option<String>,
    to: &Option<String>,
) -> Result<(Option<Timestamp>, Option<Timestamp>), Refusal> {
    let now = app.now();
    let read = |field: &str, typed: &Option<String>| {
        let at = typed.as_deref().map(|typed| Timestamp::parse_relative(typed, now)).transpose();
        let at = at.map_err(|error| Refusal::invalid(field, error))?;
        app.moment(field, at).map(|_| at)
    };
    match (read("from", from)?, read("to", to)?) {
        (Some(from), Some(to)) if to < from => Err(Refusal::invalid("to", "it must not be before `from`")),
        period => Ok(period),
    }
}
