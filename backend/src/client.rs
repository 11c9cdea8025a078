//! A client of the JSON API, in this process or over HTTP.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use axum::Router;
use axum::body::{Body, Bytes, to_bytes};
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, Request, Response};
use goliash_server::access::Credential;
use goliash_server::app::App;
use goliash_shared::api::Problem;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::timeout;
use tower::ServiceExt;

/// For a remote server to begin its answer. A long one, such as a rebuild's, may then take its time.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);

pub enum Client {
    Local(Arc<App>, Router, Credential),
    Remote { http: reqwest::Client, url: String, token: String },
}

impl Client {
    pub fn local(app: &Arc<App>) -> Self {
        Self::Local(Arc::clone(app), goliash_server::http::router(app), Credential::CommandLine)
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        self.call(Method::GET, route, Value::Null).await
    }

    pub async fn post<T: DeserializeOwned>(&self, route: &str, body: Value) -> Result<T> {
        self.call(Method::POST, route, body).await
    }

    pub async fn patch<T: DeserializeOwned>(&self, route: &str, body: Value) -> Result<T> {
        self.call(Method::PATCH, route, body).await
    }

    pub async fn delete(&self, route: &str) -> Result<()> {
        self.call(Method::DELETE, route, Value::Null).await
    }

    /// An answer with no body reads as `null`.
    pub async fn call<T: DeserializeOwned>(&self, method: Method, route: &str, body: Value) -> Result<T> {
        let answer = whole(self.send(method, route, body).await?).await?;
        serde_json::from_slice(if answer.is_empty() { b"null" } else { &answer })
            .context("the answer is not what this version of Goliash expects")
    }

    pub async fn send(&self, method: Method, route: &str, body: Value) -> Result<Body> {
        Ok(self.respond(method, route, body).await?.into_body())
    }

    /// A successful answer. A refusal is an error that holds its [`Problem`].
    pub async fn respond(&self, method: Method, route: &str, body: Value) -> Result<Response<Body>> {
        self.exchange(method, route, if body.is_null() { Vec::new() } else { body.to_string().into() }).await
    }

    /// Posts a file as it is.
    pub async fn upload(&self, route: &str, file: Vec<u8>) -> Result<Value> {
        Ok(serde_json::from_slice(
            &whole(self.exchange(Method::POST, route, file).await?.into_body()).await?,
        )?)
    }

    async fn exchange(&self, method: Method, route: &str, body: Vec<u8>) -> Result<Response<Body>> {
        let path = format!("/api/v1/{route}");
        let answer = match self {
            Self::Local(_, router, credential) => {
                let request = Request::builder().method(method).uri(path).extension(credential.clone());
                router.clone().oneshot(request.body(Body::from(body))?).await?
            }
            Self::Remote { http, url, token } => {
                let request = http.request(method, format!("{url}{path}")).bearer_auth(token);
                let sent = timeout(
                    REQUEST_TIMEOUT,
                    request.header(CONTENT_TYPE, "application/json").body(body).send(),
                )
                .await;
                let response =
                    sent.context("the server does not answer")?.context("cannot reach the server")?;
                Response::from(response).map(Body::new)
            }
        };
        let status = answer.status();
        if status.is_success() {
            return Ok(answer);
        }
        Err(match serde_json::from_slice::<Problem>(&whole(answer.into_body()).await?) {
            Ok(problem) => problem.into(),
            Err(_) => anyhow!("the server answered {status}, and not as Goliash does; check GOLIASH_URL"),
        })
    }
}

async fn whole(body: Body) -> Result<Bytes> {
    to_bytes(body, usize::MAX).await.context("the answer broke off")
}
