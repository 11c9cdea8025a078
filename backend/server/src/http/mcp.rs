//! The Model Context Protocol over HTTP. It keeps no session, so any server can answer any request.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use futures::FutureExt;
use goliash_shared::api::Problem;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tower::ServiceExt;

use super::Shared;
use super::extract::Message;
use crate::access::Credential;
use crate::mcp::Mcp;

/// The routes that the tools call, with their guards.
#[derive(Clone)]
pub struct Api(pub Router);

pub async fn serve(
    State(app): Shared,
    Extension(api): Extension<Api>,
    Extension(credential): Extension<Credential>,
    parts: Parts,
    Message(message): Message<Value>,
) -> Response {
    let mcp = Mcp::new(move |route| api.clone().get(credential.clone(), route).boxed());
    // A page on another site has no token, so the host needs no check.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_allowed_origins(app.settings.public_url.as_deref().and_then(origin))
        .enforce_origin_validation()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let service =
        StreamableHttpService::new(move || Ok(mcp.clone()), Arc::new(NeverSessionManager::default()), config);
    service.handle(Request::from_parts(parts, Body::from(message.to_string()))).await.into_response()
}

fn origin(address: &str) -> Option<String> {
    let url = url::Url::parse(address).ok()?;
    Some(format!("{}://{}:{}", url.scheme(), url.host()?, url.port_or_known_default()?))
}

impl Api {
    async fn get(self, credential: Credential, route: String) -> anyhow::Result<Value> {
        let request =
            Request::builder().uri(format!("/api/v1/{route}")).extension(credential).body(Body::empty())?;
        let (parts, body) = self.0.oneshot(request).await?.into_parts();
        let body = to_bytes(body, usize::MAX).await?;
        match parts.status.is_success() {
            true => Ok(crate::threads::blocking(move || serde_json::from_slice(&body)).await??),
            false => Err(serde_json::from_slice::<Problem>(&body)?.into()),
        }
    }
}
