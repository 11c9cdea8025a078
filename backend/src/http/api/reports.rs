//! The reads that sum up the estate.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use goliash_shared::api::{
    Application, Drift, EventQuery, Finding, HistoryEvent, MatrixQuery, Timeline, TimelineQuery,
};

use crate::encoded::Encoded;
use crate::estate::PRESENT;
use crate::http::extract::Query;
use crate::http::{Answer, Shared, caching};
use crate::threads::{blocking, blocking_if};
use crate::views::{self, history, past, services};

pub async fn matrix(
    State(app): Shared,
    headers: HeaderMap,
    Query(query): Query<MatrixQuery>,
) -> Answer<Response> {
    match app.moment("at", query.at)? {
        PRESENT => {
            let board = app.current_board().await?;
            let is_ready = board.already_encoded().is_some_and(Encoded::is_compressed);
            blocking_if(!is_ready, move || caching::tagged(&headers, board.encoded())).await
        }
        moment => {
            let matrix = app.read_whole(moment, past::encoded_matrix).await?;
            blocking(move || caching::tagged(&headers, &matrix)).await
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
