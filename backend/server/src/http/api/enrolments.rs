//! Enrolment tokens.

use axum::Json;
use axum::http::StatusCode;
use goliash_shared::api::{Enrolment, IssuedToken, NewEnrolment};

use super::{Created, Who, created};
use crate::access::enrolments;
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};

pub async fn list(app: Shared) -> Answer<Json<Vec<Enrolment>>> {
    enrolments::list(&app.store).await.map(Json)
}

pub async fn create(
    app: Shared,
    who: Who,
    Payload(request): Payload<NewEnrolment>,
) -> Answer<Created<IssuedToken>> {
    enrolments::create(&app.store, &who.actor, request).await.map(created)
}

pub async fn revoke(app: Shared, who: Who, Named(name): Named) -> Answer<StatusCode> {
    enrolments::revoke(&app.store, &who.actor, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}
