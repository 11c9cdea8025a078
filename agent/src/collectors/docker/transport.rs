//! The connection that bollard sends its requests over.
//!
//! bollard's own transports know no proxy, take certificates only from files, limit no reply and leave the API
//! version out of the path.

use anyhow::{Context, Result};
use goliash_host::credentials::Destination;
use goliash_host::fetch::{self, Backoff, MAX_API_REPLY_BYTES, REQUEST_TIMEOUT};
use goliash_host::{CONNECT_TIMEOUT, Host, USER_AGENT, credentials};
use http::{HeaderValue, Request, Response, Uri, header};
use http_body_util::Empty;
use hyper::body::{Bytes, Incoming};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::time::{sleep, timeout};
use tower::ServiceExt;

#[derive(Clone)]
pub struct Transport {
    /// The scheme, the host and any path that comes before the API's own.
    base: String,
    authorization: Option<HeaderValue>,
    route: Route,
}

#[derive(Clone)]
enum Route {
    #[cfg(unix)]
    Socket(String),
    Direct(HttpsConnector<HttpConnector>),
    /// HTTPS through a proxy's CONNECT.
    Tunnel(HttpsConnector<Tunnel<HttpsConnector<HttpConnector>>>),
    /// Plain HTTP, which a proxy forwards itself.
    Forward(HttpsConnector<HttpConnector>, Intercept),
}

impl Transport {
    #[cfg(unix)]
    pub fn unix_socket(path: &str) -> Self {
        Self { base: "http://docker".to_owned(), authorization: None, route: Route::Socket(path.to_owned()) }
    }

    pub async fn network(host: &Host, engine: &Destination, client_cert_ref: &str) -> Result<Self> {
        let base = fetch::public_address(&engine.url);
        // reqwest turns an address's user and password into a header.
        let unsent =
            host.http_client()?.get(engine.url.clone()).build().map_err(reqwest::Error::without_url)?;
        let authorization = unsent.headers().get(header::AUTHORIZATION).cloned();
        let tls = credentials::tls_config(host, client_cert_ref, engine).await?;
        let with_tls =
            || HttpsConnectorBuilder::new().with_tls_config(tls.clone()).https_or_http().enable_http1();
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        let direct = with_tls().wrap_connector(tcp);
        let route = match host.proxy_for(&base.parse()?) {
            None => Route::Direct(direct),
            Some(proxy) if base.starts_with("http://") => Route::Forward(direct, proxy),
            Some(proxy) => {
                let tunnel = Tunnel::new(proxy.uri().clone(), direct);
                let tunnel = proxy.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth);
                Route::Tunnel(with_tls().wrap_connector(tunnel))
            }
        };
        Ok(Self { base, authorization, route })
    }

    /// The same, with `prefix` before every path.
    pub fn below(self, prefix: &str) -> Self {
        Self { base: self.base + prefix, ..self }
    }

    /// Only a GET can be sent, so nothing that goes through here can change the engine.
    pub async fn get(&self, path_and_query: &str) -> Result<Response<Incoming>> {
        let uri: Uri = format!("{}{path_and_query}", self.base).parse()?;
        let mut backoff = Backoff::default();
        loop {
            let response = timeout(REQUEST_TIMEOUT, self.send(&uri)).await;
            let response =
                response.with_context(|| format!("no answer in {} seconds", REQUEST_TIMEOUT.as_secs()))??;
            match backoff.delay_after(response.status(), response.headers()) {
                Some(delay) => sleep(delay).await,
                None => return Ok(response),
            }
        }
    }

    async fn send(&self, uri: &Uri) -> Result<Response<Incoming>> {
        let mut request = Request::get(uri.path_and_query().map_or("/", |path| path.as_str()))
            .header(header::HOST, uri.authority().map_or("", |authority| authority.as_str()))
            .header(header::USER_AGENT, USER_AGENT);
        if let Some(authorization) = &self.authorization {
            request = request.header(header::AUTHORIZATION, authorization);
        }
        match self.route.clone() {
            #[cfg(unix)]
            Route::Socket(path) => exchange(tokio::net::UnixStream::connect(path).await?, request).await,
            Route::Direct(connector) => {
                let stream = connector.oneshot(uri.clone()).await.map_err(anyhow::Error::from_boxed)?;
                exchange(TokioIo::new(stream), request).await
            }
            Route::Tunnel(connector) => {
                let stream = connector.oneshot(uri.clone()).await.map_err(anyhow::Error::from_boxed)?;
                exchange(TokioIo::new(stream), request).await
            }
            Route::Forward(connector, proxy) => {
                let stream =
                    connector.oneshot(proxy.uri().clone()).await.map_err(anyhow::Error::from_boxed)?;
                let mut request = request.uri(uri);
                if let Some(credentials) = proxy.basic_auth() {
                    request = request.header(header::PROXY_AUTHORIZATION, credentials);
                }
                exchange(TokioIo::new(stream), request).await
            }
        }
    }
}

/// bollard reads a body to its end, so the limits on size and time are put on the connection, which serves one request.
async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Send + 'static,
    request: http::request::Builder,
) -> Result<Response<Incoming>> {
    let (reader, writer) = tokio::io::split(stream);
    let limited = tokio::io::join(reader.take(MAX_API_REPLY_BYTES as u64), writer);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(limited)).await?;
    tokio::spawn(timeout(REQUEST_TIMEOUT, connection));
    Ok(sender.send_request(request.body(Empty::<Bytes>::new())?).await?)
}
