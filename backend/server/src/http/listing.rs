//! What every JSON read gains without its handler's help: an ETag, and for a list, paging.

use axum::body::{Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, ETAG};
use axum::http::{StatusCode, Uri};
use axum::middleware::Next;
use axum::response::Response;
use goliash_shared::api::TOTAL_COUNT_HEADER;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::RawValue;
use url::form_urlencoded;

use super::{Answer, caching, extract};
use crate::encoded::Encoded;
use crate::failure::Failure;
use crate::threads::blocking;

#[derive(Default, Deserialize, JsonSchema)]
pub struct Paging {
    /// How many items to give at most. The header X-Total-Count says how many there are.
    limit: Option<usize>,
    /// How many items to skip.
    offset: Option<usize>,
}

/// `is_paged` is for lists whose handler does not page by itself.
pub async fn finish(State(is_paged): State<bool>, mut request: Request, next: Next) -> Answer<Response> {
    let paging = is_paged.then(|| take_paging(&mut request)).transpose()?;
    let asked = request.headers().clone();
    let (mut parts, body) = next.run(request).await.into_parts();
    let is_json = parts.headers.get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    if parts.status != StatusCode::OK || !is_json || parts.headers.contains_key(ETAG) {
        return Ok(Response::from_parts(parts, body));
    }
    let whole = to_bytes(body, usize::MAX).await.map_err(bug)?;
    blocking(move || {
        let body = match paging {
            Some(paging) => {
                let (page, total) = paging.cut(&whole).map_err(bug)?;
                parts.headers.insert(TOTAL_COUNT_HEADER, total.into());
                page
            }
            None => whole,
        };
        let mut response = caching::tagged(&asked, &Encoded::new(body));
        parts.headers.remove(CONTENT_LENGTH);
        response.headers_mut().extend(parts.headers);
        Ok(response)
    })
    .await?
}

/// Removes the paging from the query, since handlers refuse what they do not know.
fn take_paging(request: &mut Request) -> Answer<Paging> {
    let query = request.uri().query().unwrap_or_default();
    let paging = extract::query(query)?;
    let others =
        form_urlencoded::parse(query.as_bytes()).filter(|(key, _)| key != "limit" && key != "offset");
    let others = form_urlencoded::Serializer::new(String::new()).extend_pairs(others).finish();
    *request.uri_mut() = Uri::try_from(format!("{}?{others}", request.uri().path())).map_err(bug)?;
    Ok(paging)
}

impl Paging {
    fn cut(&self, list: &[u8]) -> serde_json::Result<(Bytes, usize)> {
        let items: Vec<&RawValue> = serde_json::from_slice(list)?;
        let page: Vec<_> =
            items.iter().skip(self.offset.unwrap_or(0)).take(self.limit.unwrap_or(usize::MAX)).collect();
        Ok((serde_json::to_vec(&page)?.into(), items.len()))
    }
}

fn bug(error: impl ToString) -> Failure {
    Failure::Bug(error.to_string())
}
