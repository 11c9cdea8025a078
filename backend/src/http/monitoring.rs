//! Health routes and Prometheus metrics.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use super::{Answer, Shared};
use crate::access::agent_tokens;
use crate::views::{self, configuration, delivery, hygiene};

pub async fn health() -> &'static str {
    "ok\n"
}

/// Ready while the database answers and the whole log can be read.
pub async fn readiness(State(app): Shared) -> Answer<&'static str> {
    app.store.catch_up().await?;
    Ok("ready\n")
}

pub async fn metrics(State(app): Shared) -> Answer<impl IntoResponse> {
    let (with_token, own) = (agent_tokens::holders(&app.store).await?, Arc::clone(&app));
    let text = app.read_board(move |lens, board| {
        let findings = hygiene::findings(lens, &own.settings.allowed_registries);
        views::metrics::render(
            lens,
            board,
            &findings,
            &configuration::agents(lens, &with_token),
            &delivery::delivery(lens, board, own.horizon()),
        )
    });
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text.await?))
}
