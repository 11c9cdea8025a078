//! Health routes and Prometheus metrics.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::extract::{MatchedPath, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use goliash_core::views::metrics::ServerFigures;
use goliash_core::views::{self, configuration, delivery, hygiene};
use tokio::time::{Instant, timeout};

use super::problem::problem;
use super::{Answer, Shared};
use crate::access::agent_tokens;
use crate::failure::Failure;

/// Within the time that a probe waits.
const READINESS_TIMEOUT: Duration = Duration::from_secs(2);

pub async fn health() -> &'static str {
    "ok\n"
}

/// Ready while the database answers, the log can be read, and the server is not about to stop.
pub async fn readiness(State(app): Shared) -> Answer<Response> {
    if app.draining.is_cancelled() {
        return Ok(problem(StatusCode::SERVICE_UNAVAILABLE, "the server is about to stop".to_owned(), None));
    }
    let too_slow = |_| Failure::Unavailable("the database does not answer in time".to_owned());
    timeout(READINESS_TIMEOUT, app.store.catch_up()).await.map_err(too_slow)??;
    Ok("ready\n".into_response())
}

/// Logs the route rather than the URL, which can hold a token.
pub async fn log_request(request: Request, next: Next) -> Response {
    let (method, route, started) =
        (request.method().clone(), request.extensions().get::<MatchedPath>().cloned(), Instant::now());
    let response = next.run(request).await;
    let (route, status) = (route.as_ref().map_or("/", MatchedPath::as_str), response.status().as_u16());
    tracing::debug!(%method, route, status, seconds = started.elapsed().as_secs_f64(), "answered");
    response
}

pub async fn metrics(State(app): Shared) -> Answer<impl IntoResponse> {
    let (with_token, own) = (agent_tokens::holders(&app.store).await?, Arc::clone(&app));
    let waiting = sqlx::query_scalar("SELECT COUNT(*) FROM notification_deliveries WHERE due_at IS NOT NULL");
    let server = ServerFigures {
        is_leader: app.is_leader.load(Ordering::Relaxed),
        checkpointed_at: app.store.checkpointed_at().await?,
        ingest_errors: app.ingest_errors.load(Ordering::Relaxed),
        outbox_depth: waiting.fetch_one(&app.store.database.pool).await?,
    };
    let text = app.read_board(move |view, board| {
        let findings = hygiene::findings(view, &own.settings.allowed_registries);
        views::metrics::render(
            view,
            board,
            &findings,
            &configuration::agents(view, &with_token),
            &delivery::delivery(view, board, own.horizon()),
            &server,
        )
    });
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text.await?))
}
