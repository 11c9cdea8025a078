//! Signing in and out, and the first owner's setup.

use axum::Json;
use axum::extract::State;
use axum::http::header::{HeaderName, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use goliash_shared::api::{AuthStatus, Login, Setup};
use goliash_shared::time::Span;
use serde::Deserialize;

use super::extract::{Payload, Query};
use super::{Answer, Shared};
use crate::access::{Credential, Secret, accounts, sign_ins};
use crate::app::App;

const COOKIE: &str = "goliash_sign_in";

#[derive(Deserialize)]
pub struct Link {
    token: Option<String>,
}

pub async fn status(State(app): Shared) -> Answer<Json<AuthStatus>> {
    Ok(Json(AuthStatus { needs_setup: accounts::needs_setup(&app.store).await? }))
}

pub async fn set_up(State(app): Shared, Payload(request): Payload<Setup>) -> Answer<Response> {
    signed_in(&app, &accounts::set_up(&app.store, request).await?).await
}

pub async fn log_in(State(app): Shared, Payload(request): Payload<Login>) -> Answer<Response> {
    signed_in(&app, &accounts::verify(&app.store, request).await?).await
}

pub async fn log_out(State(app): Shared, headers: HeaderMap) -> Answer<Response> {
    if let Some(cookie) = cookie(&headers) {
        sign_ins::end(&app.store, &cookie).await?;
    }
    Ok((StatusCode::NO_CONTENT, set_cookie(&app, "", Span::seconds(0))).into_response())
}

/// The link that `goliash try` and `goliash demo` print.
pub async fn follow_link(State(app): Shared, Query(link): Query<Link>) -> Answer<Response> {
    let shown = link.token.map(|token| Secret::presented(&token).hash());
    if shown.is_none() || shown.as_ref() != app.local_link.get() {
        return Ok(Redirect::to("/login?error=link").into_response());
    }
    let cookie = sign_ins::begin(&app.store, None).await?;
    Ok((set_cookie(&app, &cookie.reveal(), sign_ins::LIFETIME), Redirect::to("/")).into_response())
}

pub fn cookie(headers: &HeaderMap) -> Option<Secret> {
    CookieJar::from_headers(headers).get(COOKIE).map(|cookie| Secret::presented(cookie.value()))
}

async fn signed_in(app: &App, user_id: &str) -> Answer<Response> {
    let cookie = sign_ins::begin(&app.store, Some(user_id)).await?;
    let me = Credential::SignIn(cookie.clone()).check(&app.store).await?.me();
    Ok((set_cookie(app, &cookie.reveal(), sign_ins::LIFETIME), Json(me)).into_response())
}

/// `Lax` rather than `Strict`, so that a link from a chat opens signed in.
fn set_cookie(app: &App, value: &str, lifetime: Span) -> [(HeaderName, String); 1] {
    let is_https = app.settings.public_url.as_ref().is_some_and(|url| url.starts_with("https:"));
    let (seconds, secure) = (lifetime.as_seconds(), if is_https { "; Secure" } else { "" });
    [(SET_COOKIE, format!("{COOKIE}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"))]
}
