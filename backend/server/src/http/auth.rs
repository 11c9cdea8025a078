//! Signing in and out, by password or by link, and the first owner's setup.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::{HeaderName, RETRY_AFTER};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Json};
use axum_extra::extract::CookieJar;
use goliash_core::refusal::RefusalKind;
use goliash_shared::api::{
    Acceptance, AuthStatus, Invitation, Login, Me, PasswordChange, Setup, SignInFault,
};
use goliash_shared::time::Span;
use serde::Deserialize;

use super::extract::{Payload, Query};
use super::visitor::Visitor;
use super::{Answer, Shared};
use crate::access::{ATTEMPT_WINDOW, AccountId, Credential, Principal, Secret, accounts, links, sign_ins};
use crate::app::App;
use crate::failure::Failure;

const COOKIE: &str = "goliash_sign_in";

#[derive(Deserialize)]
pub struct Link {
    #[serde(default)]
    token: String,
}

pub async fn status(State(app): Shared) -> Answer<Json<AuthStatus>> {
    Ok(Json(AuthStatus {
        needs_setup: accounts::needs_setup(&app.store).await?,
        password_login: app.settings.sign_in.password_login,
        oidc: app.settings.sign_in.oidc.is_some(),
    }))
}

pub async fn me(State(app): Shared, Extension(who): Extension<Principal>) -> Answer<Json<Me>> {
    let has_password =
        app.settings.sign_in.password_login && accounts::has_password(&app.store, &who).await?;
    Ok(Json(Me { name: who.name, role: who.role, has_password }))
}

/// Lets the page refuse a wrong setup link before its form is filled in.
pub async fn check_setup(State(app): Shared, Query(link): Query<Link>) -> Answer<StatusCode> {
    let connection = &mut *app.store.database.pool.acquire().await?;
    accounts::check_setup_link(connection, &Secret::presented(&link.token)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn set_up(
    State(app): Shared,
    visitor: Visitor,
    Payload(request): Payload<Setup>,
) -> Answer<Response> {
    signed_in(app.clone(), &visitor, accounts::set_up(&app.store, &app.settings.sign_in, request).await).await
}

pub async fn log_in(
    State(app): Shared,
    visitor: Visitor,
    Payload(request): Payload<Login>,
) -> Answer<Response> {
    app.settings.sign_in.require_passwords()?;
    signed_in(app.clone(), &visitor, accounts::verify(&app.store, request, visitor.address).await).await
}

pub async fn log_out(State(app): Shared, visitor: Visitor, headers: HeaderMap) -> Answer<Response> {
    if let Some(cookie) = cookie(&headers) {
        sign_ins::end(&app.store, &cookie).await?;
    }
    Ok((StatusCode::NO_CONTENT, [visitor.set_cookie(COOKIE, "", "/", Span::seconds(0))]).into_response())
}

pub async fn change_password(
    State(app): Shared,
    Extension(who): Extension<Principal>,
    visitor: Visitor,
    headers: HeaderMap,
    Payload(change): Payload<PasswordChange>,
) -> Answer<Response> {
    app.settings.sign_in.require_passwords()?;
    let changed =
        accounts::change_password(&app.store, &who, cookie(&headers).as_ref(), change, visitor.address).await;
    Ok(changed.map_or_else(refuse, |()| StatusCode::NO_CONTENT.into_response()))
}

pub async fn invitation(State(app): Shared, Query(link): Query<Link>) -> Answer<Json<Invitation>> {
    links::describe(&app.store, &app.settings.sign_in, &Secret::presented(&link.token)).await.map(Json)
}

pub async fn accept(
    State(app): Shared,
    visitor: Visitor,
    Payload(request): Payload<Acceptance>,
) -> Answer<Response> {
    signed_in(app.clone(), &visitor, links::accept(&app.store, &app.settings.sign_in, request).await).await
}

/// The link that `goliash try` and `goliash demo` print.
pub async fn follow_link(State(app): Shared, visitor: Visitor, Query(link): Query<Link>) -> Answer<Response> {
    if app.local_link.get() != Some(&Secret::presented(&link.token).hash()) {
        return Ok(back_to_login(SignInFault::Link, "/"));
    }
    let cookie = sign_ins::begin(&app.store, None).await?;
    Ok(([sign_in_cookie(&visitor, cookie)], Redirect::to("/")).into_response())
}

pub fn cookie(headers: &HeaderMap) -> Option<Secret> {
    CookieJar::from_headers(headers).get(COOKIE).map(|cookie| Secret::presented(cookie.value()))
}

pub fn sign_in_cookie(visitor: &Visitor, cookie: Secret) -> (HeaderName, String) {
    visitor.set_cookie(COOKIE, &cookie.reveal(), "/", sign_ins::LIFETIME)
}

/// `page` is where the person was going.
pub fn back_to_login(fault: SignInFault, page: &str) -> Response {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    query.append_pair("error", fault.as_str()).extend_pairs((page != "/").then_some(("next", page)));
    Redirect::to(&format!("/login?{}", query.finish())).into_response()
}

/// `checked` is the id of the account whose credentials were valid.
async fn signed_in(app: Arc<App>, visitor: &Visitor, checked: Answer<AccountId>) -> Answer<Response> {
    let user_id = match checked {
        Ok(user_id) => user_id,
        Err(failure) => return Ok(refuse(failure)),
    };
    let cookie = sign_ins::begin(&app.store, Some(&user_id)).await?;
    let who = Credential::SignIn(cookie.clone()).check(&app.store).await?;
    Ok(([sign_in_cookie(visitor, cookie)], me(State(app), Extension(who)).await?).into_response())
}

/// The limit on attempts lasts longer than other overloads do.
fn refuse(failure: Failure) -> Response {
    let is_limited = matches!(&failure, Failure::Refused(refusal) if refusal.kind == RefusalKind::Overloaded);
    (is_limited.then_some([(RETRY_AFTER, ATTEMPT_WINDOW.as_seconds())]), failure).into_response()
}
