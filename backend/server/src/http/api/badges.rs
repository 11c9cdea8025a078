//! Badges, and their pictures.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use goliash_shared::api::{Badge, IssuedBadge, NewBadge};

use super::{Created, Who, created};
use crate::access::{Secret, badges};
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};

pub async fn list(app: Shared) -> Answer<Json<Vec<Badge>>> {
    badges::list(&app.store).await.map(Json)
}

pub async fn create(
    app: Shared,
    who: Who,
    Payload(request): Payload<NewBadge>,
) -> Answer<Created<IssuedBadge>> {
    badges::create(&app, &who.actor, request).await.map(created)
}

pub async fn revoke(app: Shared, who: Who, Named(name): Named) -> Answer<StatusCode> {
    badges::revoke(&app.store, &who.actor, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn picture(app: Shared, Named(file): Named) -> Answer<Response> {
    let svg = badges::svg(&app, &Secret::presented(file.trim_end_matches(".svg"))).await?;
    let headers = [
        (CONTENT_TYPE, "image/svg+xml; charset=utf-8"),
        // Git hosts' image proxies would otherwise show an old version for hours.
        (CACHE_CONTROL, "no-cache, no-store, max-age=0"),
        (CONTENT_SECURITY_POLICY, "default-src 'none'"),
    ];
    Ok((headers, svg).into_response())
}
