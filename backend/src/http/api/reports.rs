//! The reads that sum up the estate.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use goliash_shared::api::{
    Application, Drift, EventQuery, Finding, HistoryEvent, MatrixQuery, Timeline, TimelineQuery,
};

use crate::encoded::Encoded;
use crate::estate::PRESENT;
use crate::failure::blocking;
use crate::http::extract::Query;
use crate::http::{Answer, Shared, caching};
use crate::views::{self, history, past_matrix, services};

pub async fn matrix(
    State(app): Shared,
    headers: HeaderMap,
    Query(query): Query<MatrixQuery>,
) -> Answer<Response> {
    // Encoded after the read, so that writers do not wait for it.
    match app.moment("at", query.at)? {
        PRESENT => {
            let board = app.read_board(|_, board| Arc::clone(board)).await?;
            blocking(move || caching::tagged(&headers, board.encoded())).await
        }
        moment => {
            let matrix = app.read_at(moment, past_matrix).await?;
            blocking(move || caching::tagged(&headers, &Encoded::json(&matrix))).await
        }
    }
}

pub async fn events(State(app): Shared, Query(query): Query<EventQuery>) -> Answer<Json<Vec<HistoryEvent>>> {
    let horizon = app.horizon();
    Ok(Json(app.read(move |lens| history::events(lens, &query, horizon)).await??))
}

pub async fn timeline(State(app): Shared, Query(query): Query<TimelineQuery>) -> Answer<Json<Timeline>> {
    let horizon = app.horizon();
    Ok(Json(app.read(move |lens| history::timeline(lens, &query, horizon)).await??))
}

pub async fn hygiene(State(app): Shared) -> Answer<Json<Vec<Finding>>> {
    let allowed = app.settings.allowed_registries.clone();
    app.read(move |lens| Json(views::hygiene::findings(lens, &allowed))).await
}

pub async fn drifts(State(app): Shared) -> Answer<Json<Vec<Drift>>> {
    app.read_board(|_, board| Json(services::drifts(board))).await
}

pub async fn applications(State(app): Shared) -> Answer<Json<Vec<Application>>> {
    app.read_board(|_, board| Json(services::applications(board))).await
}
