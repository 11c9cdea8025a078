//! Where a request comes from and what it was sent to, as far as the proxies in between are trusted.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, FromRequestParts};
use axum::http::header::{HeaderName, SET_COOKIE};
use axum::http::request::Parts;
use goliash_shared::time::Span;

use crate::app::App;

pub struct Visitor {
    /// None for a request from this process.
    pub address: Option<IpAddr>,
    /// The server's address in the visitor's browser, with no `/` at its end.
    pub base_url: String,
}

impl FromRequestParts<Arc<App>> for Visitor {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Infallible> {
        let values = |name: &str| {
            let lines = parts.headers.get_all(name).iter().map(|line| line.to_str().unwrap_or_default());
            lines.flat_map(|line| line.split(',')).map(str::trim).collect::<Vec<_>>()
        };
        let proxies = usize::from(app.settings.sign_in.trusted_proxies);
        // Each proxy appends its peer, so whatever stands further left is the visitor's own claim.
        let forwarded = |name: &str| values(name).into_iter().rev().take(proxies).next_back();
        let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip());
        let address = forwarded("x-forwarded-for").and_then(|text| {
            text.parse().or_else(|_| text.parse().map(|socket: SocketAddr| socket.ip())).ok()
        });
        let base_url = app.settings.public_url.clone().unwrap_or_else(|| {
            let is_https =
                forwarded("x-forwarded-proto").is_some_and(|scheme| scheme.eq_ignore_ascii_case("https"));
            let host = forwarded("x-forwarded-host").or(values("host").pop()).unwrap_or("localhost");
            format!("{}://{host}", if is_https { "https" } else { "http" })
        });
        Ok(Self { address: address.or(peer), base_url })
    }
}

impl Visitor {
    /// `Lax` rather than `Strict`, so that a link from a chat, or the way back from the identity provider, has it.
    pub fn set_cookie(&self, name: &str, value: &str, path: &str, lifetime: Span) -> (HeaderName, String) {
        let (seconds, secure) =
            (lifetime.as_seconds(), if self.base_url.starts_with("https:") { "; Secure" } else { "" });
        (
            SET_COOKIE,
            format!("{name}={value}; Path={path}; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"),
        )
    }
}
