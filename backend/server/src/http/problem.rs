//! Every error leaves as `application/problem+json`.

use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use goliash_core::refusal::RefusalKind;
use goliash_shared::api::Problem;
use goliash_store::StoreError;

use crate::failure::Failure;

const RETRY_AFTER_SECONDS: u32 = 2;

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Self::Refused(refusal) = self else {
            tracing::error!("a request failed: {self}");
            return match self {
                // A driver's message can name hosts and accounts, and some routes answer anyone.
                Self::Store(StoreError::Database(_)) => problem(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "the database failed; the server's log says why".to_owned(),
                    None,
                ),
                Self::Store(_) | Self::Unavailable(_) => {
                    problem(StatusCode::SERVICE_UNAVAILABLE, self.to_string(), None)
                }
                _ => problem(StatusCode::INTERNAL_SERVER_ERROR, self.to_string(), None),
            };
        };
        let status = match refusal.kind {
            RefusalKind::Invalid => StatusCode::BAD_REQUEST,
            RefusalKind::Unauthenticated => StatusCode::UNAUTHORIZED,
            RefusalKind::Forbidden => StatusCode::FORBIDDEN,
            RefusalKind::NotFound => StatusCode::NOT_FOUND,
            RefusalKind::Conflict => StatusCode::CONFLICT,
            RefusalKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            RefusalKind::TooSlow => StatusCode::REQUEST_TIMEOUT,
            RefusalKind::Overloaded => StatusCode::TOO_MANY_REQUESTS,
        };
        problem(status, refusal.to_string(), refusal.field)
    }
}

pub async fn wrong_method(method: Method) -> Response {
    problem(StatusCode::METHOD_NOT_ALLOWED, format!("this route does not take {method}"), None)
}

pub fn problem(status: StatusCode, detail: String, field: Option<String>) -> Response {
    let title = status.canonical_reason().unwrap_or_default().to_owned();
    let body = Json(Problem { status: status.as_u16(), title, detail, field });
    let mut response = (status, [(CONTENT_TYPE, "application/problem+json")], body).into_response();
    let advice = match status {
        StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
            Some((RETRY_AFTER, RETRY_AFTER_SECONDS.into()))
        }
        _ => None,
    };
    response.headers_mut().extend(advice);
    response
}
