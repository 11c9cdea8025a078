//! Reads bodies, queries and paths, and names the field at fault when it cannot.

use std::fmt::Display;
use std::io::Read;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, FromRequestParts, Path, Request};
use axum::http::StatusCode;
use axum::http::header::CONTENT_ENCODING;
use axum::http::request::Parts;
use flate2::read::MultiGzDecoder;
use goliash_shared::protocol::{MAX_SNAPSHOT_INFLATED_BYTES, MAX_SNAPSHOT_SENT_BYTES};
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use super::Answer;
use crate::failure::{Failure, blocking};
use crate::json;
use crate::refusal::{Refusal, RefusalKind};

const MAX_BODY_BYTES: usize = 1 << 20;

/// A JSON body of the API, in which an unknown key is an error at any depth.
pub struct Payload<T>(pub T);

/// A JSON body from an agent, which may be of a newer release and send more.
pub struct Message<T>(pub T);

/// The same, with a snapshot's higher limits.
pub struct Delivery<T>(pub T);

/// A query string, in which an empty value counts as absent, as forms send it.
pub struct Query<T>(pub T);

/// The one variable part of a route's path.
pub struct Named(pub String);

impl<S: Sync, T: DeserializeOwned + Send + 'static> FromRequest<S> for Payload<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Answer<Self> {
        body(request, MAX_BODY_BYTES, MAX_BODY_BYTES, json::strictly).await.map(Self)
    }
}

impl<S: Sync, T: DeserializeOwned + Send + 'static> FromRequest<S> for Message<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Answer<Self> {
        body(request, MAX_BODY_BYTES, MAX_BODY_BYTES, json::leniently).await.map(Self)
    }
}

impl<S: Sync, T: DeserializeOwned + Send + 'static> FromRequest<S> for Delivery<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Answer<Self> {
        body(request, MAX_SNAPSHOT_SENT_BYTES, MAX_SNAPSHOT_INFLATED_BYTES, json::leniently).await.map(Self)
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        query(parts.uri.query().unwrap_or_default()).map(Self)
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Named {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Answer<Self> {
        let Path(name) = Path::from_request_parts(parts, state).await.map_err(invalid)?;
        Ok(Self(name))
    }
}

pub fn query<T: DeserializeOwned>(query: &str) -> Answer<T> {
    let mut tidy = form_urlencoded::Serializer::new(String::new());
    for (key, value) in form_urlencoded::parse(query.as_bytes()) {
        let value = value.trim();
        let flag = ["true", "false"].into_iter().find(|flag| flag.eq_ignore_ascii_case(value));
        if !value.is_empty() {
            tidy.append_pair(&key, flag.unwrap_or(value));
        }
    }
    let tidy = tidy.finish();
    let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(tidy.as_bytes()));
    serde_path_to_error::deserialize(pairs)
        .map_err(|error| json::at_fault(error.path(), error.inner()).into())
}

async fn body<T: Send + 'static>(
    mut request: Request,
    sent_limit: usize,
    inflated_limit: usize,
    parse: fn(&[u8]) -> Result<T, Refusal>,
) -> Answer<T> {
    let encoding = request.headers().get(CONTENT_ENCODING).map(|value| value.as_bytes().to_ascii_lowercase());
    let is_gzip = match encoding.as_deref() {
        None | Some(b"identity") => false,
        Some(b"gzip" | b"x-gzip") => true,
        Some(_) => return Err(invalid("the only Content-Encoding that Goliash reads is gzip").into()),
    };
    DefaultBodyLimit::max(sent_limit).apply(&mut request);
    let sent = Bytes::from_request(request, &()).await.map_err(|rejection| match rejection.status() {
        StatusCode::PAYLOAD_TOO_LARGE => too_large("the body", sent_limit),
        _ => invalid(rejection),
    })?;
    Ok(blocking(move || parse(&if is_gzip { inflate(&sent, inflated_limit)? } else { sent })).await??)
}

fn inflate(sent: &[u8], limit: usize) -> Result<Bytes, Refusal> {
    let mut body = Vec::new();
    let read = MultiGzDecoder::new(sent).take(limit as u64 + 1).read_to_end(&mut body);
    match read.map_err(|error| invalid(format!("the body is not valid gzip: {error}")))? {
        length if length > limit => Err(too_large("the inflated body", limit)),
        _ => Ok(body.into()),
    }
}

fn invalid(reason: impl Display) -> Refusal {
    Refusal::new(RefusalKind::Invalid, reason)
}

fn too_large(what: &str, limit: usize) -> Refusal {
    Refusal::new(RefusalKind::TooLarge, format!("{what} is over the limit of {} MiB", limit >> 20))
}
