//! Display links, and what one opens.

use axum::Json;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use goliash_shared::api::{DisplayLink, IssuedToken, NewDisplayLink};

use super::{Created, Who, created};
use crate::access::{Secret, displays};
use crate::failure::Failure;
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared, ui};

pub async fn list(app: Shared) -> Answer<Json<Vec<DisplayLink>>> {
    displays::list(&app.store).await.map(Json)
}

pub async fn create(
    app: Shared,
    who: Who,
    Payload(request): Payload<NewDisplayLink>,
) -> Answer<Created<IssuedToken>> {
    displays::create(&app.store, &who.actor, &request.name).await.map(created)
}

pub async fn revoke(app: Shared, who: Who, Named(name): Named) -> Answer<StatusCode> {
    displays::revoke(&app.store, &who.actor, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn status(app: Shared, Named(token): Named) -> Answer<Json<DisplayLink>> {
    displays::check(&app.store, &Secret::presented(&token)).await.map(Json)
}

/// The page holds no data, and says by itself that a link has ended or that the server is failing.
pub async fn page(app: Shared, headers: HeaderMap, Named(token): Named) -> Answer<Response> {
    let is_unknown =
        matches!(displays::check(&app.store, &Secret::presented(&token)).await, Err(Failure::Refused(_)));
    Ok((if is_unknown { StatusCode::NOT_FOUND } else { StatusCode::OK }, ui::page(&app.settings, &headers)?)
        .into_response())
}
