//! The reads that sum up the estate.

use std::ops::Deref;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use goliash_core::estate::PRESENT;
use goliash_core::state::EstateAt;
use goliash_core::views::{self, by_target, history, past, services};
use goliash_shared::api::{
    Drift, EventQuery, Finding, InventoryFormat, MatrixQuery, Places, Timeline, TimelineQuery,
};

use crate::encoded::Encoded;
use crate::http::extract::Query;
use crate::http::{Answer, Shared, caching};
use crate::threads::{blocking, blocking_if};

pub async fn matrix(
    State(app): Shared,
    headers: HeaderMap,
    Query(query): Query<MatrixQuery>,
) -> Answer<Response> {
    match (app.moment("at", query.at)?, query.targets_of) {
        (moment, Some(environment)) => {
            let reader = Arc::clone(&app);
            let opened = move |view: &EstateAt<'_>| {
                let board = view.is_present().then(|| reader.board(view));
                by_target::matrix(view, board.as_deref().map(Deref::deref), &environment)
                    .map(|own| Encoded::json(&own))
            };
            let matrix = app.read_whole(moment, opened).await??;
            blocking(move || caching::tagged(&headers, &matrix)).await
        }
        (PRESENT, None) => {
            let board = app.current_board().await?;
            let is_ready = board.is_compressed();
            blocking_if(!is_ready, move || caching::tagged(&headers, board.encoded())).await
        }
        (moment, None) => {
            let matrix = app.read_whole(moment, |view| Encoded::json(&past::matrix(view))).await?;
            blocking(move || caching::tagged(&headers, &matrix)).await
        }
    }
}

pub async fn events(State(app): Shared, Query(query): Query<EventQuery>) -> Answer<Response> {
    let horizon = app.horizon();
    if query.format != Some(InventoryFormat::Csv) {
        return Ok(Json(app.read(move |view| history::events(view, &query, horizon)).await??).into_response());
    }
    let events = app.read_whole(PRESENT, move |view| history::events(view, &query, horizon)).await??;
    super::download::csv("events", &history::CSV_HEADER, events.into_iter().map(history::csv_fields)).await
}

pub async fn timeline(State(app): Shared, Query(query): Query<TimelineQuery>) -> Answer<Json<Timeline>> {
    let horizon = app.horizon();
    Ok(Json(app.read(move |view| history::timeline(view, &query, horizon)).await??))
}

pub async fn places(State(app): Shared) -> Answer<Json<Places>> {
    let horizon = app.horizon();
    app.read(move |view| Json(history::places(view.estate, horizon))).await
}

pub async fn hygiene(State(app): Shared) -> Answer<Json<Vec<Finding>>> {
    let allowed = app.settings.allowed_registries.clone();
    app.read(move |view| Json(views::hygiene::findings(view, &allowed))).await
}

pub async fn drifts(State(app): Shared) -> Answer<Json<Vec<Drift>>> {
    app.read_board(|_, board| Json(services::drifts(board))).await
}
