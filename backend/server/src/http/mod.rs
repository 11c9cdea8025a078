//! The HTTP interface: the JSON API, the agent protocol, sign-in, health, metrics and the UI.

mod agent;
mod api;
mod auth;
mod body;
mod caching;
mod connections;
mod extract;
mod guard;
mod listing;
mod mcp;
mod monitoring;
mod oidc;
mod openapi;
mod operation;
mod problem;
mod route;
mod routes;
mod signature;
mod ui;
mod visitor;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, Method};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use tower_http::CompressionLevel;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::compression::CompressionLayer;
use tower_http::set_header::SetResponseHeaderLayer;

pub use connections::serve;
pub use guard::Access;
pub use route::Route;
pub use routes::routes;

use crate::app::App;
use crate::failure::Failure;

type Shared = State<Arc<App>>;
/// What a handler returns.
type Answer<T> = Result<T, Failure>;

pub fn router(app: &Arc<App>) -> Router {
    let mut router = Router::new();
    for route in routes() {
        let is_paged = openapi::needs_paging(&route);
        let Route { method, path, access, mut handler, .. } = route;
        if method == Method::GET {
            handler = handler.route_layer(middleware::from_fn_with_state(is_paged, listing::finish));
        }
        let guard = middleware::from_fn_with_state((Arc::clone(app), access), guard::admit);
        router = router.route(path, handler.route_layer(guard));
    }
    let header = |name, value| SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value));
    let bug = |_| Failure::Bug("a request's handler panicked".to_owned()).into_response();
    let api = mcp::Api(router.clone().with_state(Arc::clone(app)));
    router
        .layer(Extension(api))
        .fallback(ui::serve)
        .method_not_allowed_fallback(problem::wrong_method)
        .layer(CatchPanicLayer::custom(bug))
        .layer(middleware::from_fn(finish_writes))
        .layer(middleware::from_fn(monitoring::log_request))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
        .layer(header(CACHE_CONTROL, "no-store"))
        .layer(header(X_CONTENT_TYPE_OPTIONS, "nosniff"))
        // Setup and sign-in links carry their token in the address.
        .layer(header(REFERRER_POLICY, "same-origin"))
        .with_state(Arc::clone(app))
}

/// A client that hangs up cancels its request, which must not leave a transaction half begun.
async fn finish_writes(mut request: Request, next: Next) -> Response {
    if request.method().is_safe() {
        return next.run(request).await;
    }
    let share = body::BudgetShare::default();
    request.extensions_mut().insert(share.clone());
    let finished = tokio::spawn(async move { (next.run(request).await, share).0 }).await;
    finished.unwrap_or_else(|error| Failure::Bug(error.to_string()).into_response())
}
