//! The browser's way to the identity provider, and back.

use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::HeaderName;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_shared::api::SignInFault;
use goliash_shared::time::Span;
use serde::Deserialize;

use super::extract::Query;
use super::visitor::Visitor;
use super::{Answer, Shared, auth};
use crate::access::oidc::{Flow, Oidc, Rejection};
use crate::access::{Secret, sign_ins};
use crate::app::App;
use crate::failure::Failure;

#[derive(Deserialize)]
pub struct Start {
    /// The page to open once signed in.
    #[serde(default)]
    next: String,
}

#[derive(Deserialize)]
pub struct Return {
    #[serde(default)]
    state: String,
    code: Option<String>,
    #[serde(default)]
    error: String,
    #[serde(default)]
    error_description: String,
}

pub async fn start(State(app): Shared, visitor: Visitor, Query(start): Query<Start>) -> Answer<Response> {
    let flow = Flow::new(&start.next, app.now());
    Ok(match provider(&app)?.begin(&flow, &callback_url(&visitor)).await {
        Ok(page) => {
            let cookie = flow_cookie(&visitor, &flow, &flow.cookie(), Flow::LIFETIME);
            ([cookie], Redirect::to(page.as_str())).into_response()
        }
        Err(rejection) => reject(rejection, flow.page()),
    })
}

pub async fn callback(
    State(app): Shared,
    visitor: Visitor,
    headers: HeaderMap,
    Query(answer): Query<Return>,
) -> Answer<Response> {
    let (oidc, jar) = (provider(&app)?, CookieJar::from_headers(&headers));
    let flows: Vec<Flow> = jar.iter().filter_map(|cookie| Flow::from_cookie(cookie.value())).collect();
    let own = flows.iter().find(|flow| flow.state() == answer.state);
    let page = own.or(flows.last()).map_or("/", Flow::page).to_owned();
    // Before the state is checked, since some providers leave it out of a refusal.
    let Some(code) = answer.code else {
        let fault = if answer.error == "access_denied" { SignInFault::Denied } else { SignInFault::Provider };
        let reason = format!("the provider said {} {}", answer.error, answer.error_description);
        return Ok(reject(Rejection::new(fault, reason), &page));
    };
    let Some(flow) = flows.into_iter().find(|flow| flow.may_resume(&answer.state, app.now())) else {
        return Ok(auth::back_to_login(SignInFault::Expired, &page));
    };
    // It writes though it is a GET, so a browser that hangs up must not cancel it.
    let finish = tokio::spawn(async move {
        let spent = flow_cookie(&visitor, &flow, "", Span::seconds(0));
        match sign_in(&app, &oidc, &visitor, &flow, &code).await {
            Ok(cookie) => {
                let cookies = AppendHeaders([auth::sign_in_cookie(&visitor, cookie), spent]);
                (cookies, Redirect::to(flow.page())).into_response()
            }
            Err(rejection) => ([spent], reject(rejection, flow.page())).into_response(),
        }
    });
    finish.await.map_err(|error| Failure::Bug(error.to_string()))
}

async fn sign_in(
    app: &App,
    oidc: &Oidc,
    visitor: &Visitor,
    flow: &Flow,
    code: &str,
) -> Result<Secret, Rejection> {
    let user_id = oidc.finish(&app.store, &app.settings.sign_in, flow, &callback_url(visitor), code).await?;
    Ok(sign_ins::begin(&app.store, Some(&user_id)).await?)
}

fn provider(app: &App) -> Result<Oidc, Refusal> {
    let reason = "this server has no identity provider; GOLIASH_OIDC_ISSUER names one";
    let settings =
        app.settings.sign_in.oidc.clone().ok_or_else(|| Refusal::new(RefusalKind::NotFound, reason))?;
    Ok(Oidc { settings, host: app.settings.host.clone() })
}

/// A forged `Host` gains nothing, since a provider returns only to the addresses registered with it.
fn callback_url(visitor: &Visitor) -> String {
    format!("{}/auth/oidc/callback", visitor.base_url)
}

/// Each flow has its own, so that two tabs can sign in at once.
fn flow_cookie(visitor: &Visitor, flow: &Flow, value: &str, lifetime: Span) -> (HeaderName, String) {
    visitor.set_cookie(&format!("goliash_oidc_{}", &flow.state()[..8]), value, "/auth/oidc", lifetime)
}

fn reject(rejection: Rejection, page: &str) -> Response {
    // Quoted, since part of it comes from outside.
    tracing::warn!("a single sign-on failed: {:?}", rejection.reason);
    auth::back_to_login(rejection.fault, page)
}
