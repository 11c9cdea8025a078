//! Conditional and precompressed answers.

use axum::http::header::{
    ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, ETAG, IF_NONE_MATCH, VARY,
};
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};

use crate::encoded::Encoded;

/// 304 when the client has this body already.
pub fn tagged(request: &HeaderMap, encoded: &Encoded) -> Response {
    let headers =
        [(ETAG, encoded.etag.as_str()), (CACHE_CONTROL, "private, no-cache"), (VARY, "accept-encoding")];
    // A proxy that compresses marks the tag as weak.
    let bare = |tag: &str| tag.trim_start_matches("W/").trim_matches('"').to_owned();
    if listed(request, IF_NONE_MATCH).any(|tag| bare(tag) == bare(&encoded.etag)) {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    let json = [(CONTENT_TYPE, "application/json")];
    match accepts(request, "gzip") {
        true => (headers, json, [(CONTENT_ENCODING, "gzip")], encoded.gzip().clone()).into_response(),
        false => (headers, json, encoded.body.clone()).into_response(),
    }
}

pub fn accepts(request: &HeaderMap, encoding: &str) -> bool {
    listed(request, ACCEPT_ENCODING).any(|entry| {
        let (name, weight) = entry.split_once(';').unwrap_or((entry, ""));
        name.trim().eq_ignore_ascii_case(encoding)
            && weight.trim().trim_start_matches("q=").parse() != Ok(0.0)
    })
}

fn listed(request: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let values = request.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    values.flat_map(|value| value.split(',')).map(str::trim)
}
