//! Admits a request to a route, or refuses it before its body is read.

use std::sync::Arc;

use axum::RequestExt;
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::middleware::Next;
use axum::response::Response;
use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_shared::api::Role;
use uuid::Uuid;

use super::extract::Named;
use super::{Answer, auth};
use crate::access::locks::Lock;
use crate::access::{Credential, Secret, agent_tokens, enrolments, unauthenticated};
use crate::app::App;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Public,
    Agent,
    /// An enrolment token, even one that has ended.
    Enrolment,
    /// A display link's token, in the path.
    Display,
    /// This role or a higher one.
    Role(Role),
}

/// The agent whose token the request carried.
#[derive(Clone, Copy)]
pub struct Caller(pub Uuid);

pub async fn admit(
    State((app, access)): State<(Arc<App>, Access)>,
    mut request: Request,
    next: Next,
) -> Answer<Response> {
    let token = bearer(request.headers());
    // A browser sends cookies by itself, but never a token.
    if !request.method().is_safe() && token.is_none() {
        refuse_other_origins(&app, request.headers())?;
    }
    match access {
        Access::Public => {}
        Access::Agent => {
            let token = token.ok_or_else(|| {
                unauthenticated("send the agent's token as `Authorization: Bearer glsh_agent_…`")
            })?;
            let agent = agent_tokens::check(&app.store, &token).await?;
            request.extensions_mut().insert(Caller(agent));
        }
        Access::Enrolment => {
            let enrolment = enrolments::check(&app.store, token).await?;
            request.extensions_mut().insert(enrolment);
        }
        Access::Display => {
            let Named::<String>(token) = request.extract_parts().await?;
            let credential = Credential::Display(Secret::presented(&token));
            app.identify(&credential).await?;
            request.extensions_mut().insert(credential);
        }
        Access::Role(role) => {
            let credential = credential(&request)?;
            let principal = app.identify(&credential).await?;
            principal.require(role)?;
            if !request.method().is_safe() && !matches!(credential, Credential::Bootstrap) {
                let lock =
                    Lock::new(request.method().as_str(), request.uri().path().trim_start_matches("/api/v1/"));
                lock.refuse_if_held(&app.store).await?;
            }
            request.extensions_mut().insert(principal);
            request.extensions_mut().insert(credential);
        }
    }
    Ok(next.run(request).await)
}

pub fn credential(request: &Request) -> Answer<Credential> {
    let attached = request.extensions().get::<Credential>().cloned();
    attached
        .or_else(|| bearer(request.headers()).map(Credential::Bearer))
        .or_else(|| auth::cookie(request.headers()).map(Credential::SignIn))
        .ok_or_else(|| unauthenticated("sign in, or send an API token as `Authorization: Bearer glsh_api_…`"))
}

fn bearer(headers: &HeaderMap) -> Option<Secret> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| Secret::presented(token))
}

/// Browsers say where a request comes from: all with `Origin`, and on HTTPS also with `Sec-Fetch-Site`,
/// which a proxy that rewrites `Host` cannot upset.
fn refuse_other_origins(app: &App, headers: &HeaderMap) -> Result<(), Refusal> {
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let is_ours = |origin: &str| {
        let host = origin.split_once("://").map(|(_, host)| host);
        (host.is_some() && host == header(HOST.as_str()))
            || app.settings.public_url.as_deref() == Some(origin)
    };
    match (header("sec-fetch-site"), header(ORIGIN.as_str())) {
        (Some("same-origin" | "none"), _) | (None, None) => Ok(()),
        (None, Some(origin)) if is_ours(origin) => Ok(()),
        _ => Err(Refusal::new(
            RefusalKind::Forbidden,
            "this request comes from another site; if a proxy changes the address, set GOLIASH_PUBLIC_URL",
        )),
    }
}
