//! API tokens.

use axum::Json;
use axum::http::StatusCode;
use goliash_shared::api::{ApiToken, IssuedToken, NewApiToken};

use super::{Created, Who, created};
use crate::access::api_tokens;
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};

pub async fn list(app: Shared) -> Answer<Json<Vec<ApiToken>>> {
    api_tokens::list(&app.store).await.map(Json)
}

pub async fn create(
    app: Shared,
    who: Who,
    Payload(request): Payload<NewApiToken>,
) -> Answer<Created<IssuedToken>> {
    api_tokens::create(&app.store, &who, request).await.map(created)
}

pub async fn revoke(app: Shared, who: Who, Named(name): Named) -> Answer<StatusCode> {
    api_tokens::revoke(&app.store, &who.actor, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}
