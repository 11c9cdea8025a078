//! People, their roles and their links.

use axum::Json;
use axum::http::StatusCode;
use goliash_shared::api::{IssuedLink, NewUser, User, UserChange};

use super::{Created, Who, created};
use crate::access::links::Link;
use crate::access::people;
use crate::app::App;
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};

pub async fn list(app: Shared) -> Answer<Json<Vec<User>>> {
    people::list(&app.store, &app.settings.sign_in).await.map(Json)
}

pub async fn invite(
    app: Shared,
    who: Who,
    Payload(request): Payload<NewUser>,
) -> Answer<Created<IssuedLink>> {
    Ok(issued(&app, people::invite(&app.store, &who, request).await?))
}

pub async fn change(
    app: Shared,
    who: Who,
    Named(email): Named,
    Payload(change): Payload<UserChange>,
) -> Answer<Json<User>> {
    people::change(&app.store, &app.settings.sign_in, &who, &email, change).await.map(Json)
}

pub async fn delete(app: Shared, who: Who, Named(email): Named) -> Answer<StatusCode> {
    people::remove(&app.store, &app.settings.sign_in, &who, &email).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn link(app: Shared, who: Who, Named(email): Named) -> Answer<Created<IssuedLink>> {
    Ok(issued(&app, people::new_link(&app.store, &who, &email).await?))
}

fn issued(app: &App, Link { email, token, expires_at }: Link) -> Created<IssuedLink> {
    let base = app.settings.public_url.as_deref().unwrap_or_default();
    created(IssuedLink { email, link: format!("{base}/invitation?token={}", token.reveal()), expires_at })
}
