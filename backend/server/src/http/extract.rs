//! Reads bodies, queries and paths, and names the field at fault when it cannot.

use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use goliash_core::refusal::Refusal;
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use super::Answer;
use super::body::{DELIVERIES, ORDINARY};
use crate::failure::Failure;
use crate::json;

/// A JSON body of the API, in which an unknown key is an error at any depth.
pub struct Payload<T>(pub T);

/// A JSON body from an agent, which may be of a newer release and send more.
pub struct Message<T>(pub T);

/// The same, with a snapshot's higher limits.
pub struct Delivery<T>(pub T);

/// A query string, in which an empty value counts as absent, as forms send it.
pub struct Query<T>(pub T);

/// The variable part of a route's path, or a tuple of them.
pub struct Named<T = String>(pub T);

impl<S: Sync, T: DeserializeOwned + Send + 'static> FromRequest<S> for Payload<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Answer<Self> {
        ORDINARY.read(request, |text| json::strictly(&text)).await.map(Self)
    }
}

impl<S: Sync, T: DeserializeOwned + Send + 'static> FromRequest<S> for Message<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Answer<Self> {
        ORDINARY.read(request, |text| json::leniently(&text)).await.map(Self)
    }
}

impl<S: Sync, T: DeserializeOwned + Send + 'static> FromRequest<S> for Delivery<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Answer<Self> {
        DELIVERIES.read(request, |text| json::leniently(&text)).await.map(Self)
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        query(parts.uri.query().unwrap_or_default()).map(Self)
    }
}

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Named<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Answer<Self> {
        let Path(name) = Path::from_request_parts(parts, state).await.map_err(Refusal::unreadable)?;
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
