//! Serves the UI's files, and its one page at every address that no route has.

use std::sync::LazyLock;

use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::{CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, CONTENT_TYPE, VARY};
use axum::response::{IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use goliash_core::refusal::{Refusal, RefusalKind};
use regex::bytes::Regex;
use sha2::{Digest, Sha256};
use url::form_urlencoded;

use super::{Answer, Shared, caching, guard};
use crate::failure::Failure;
use crate::settings::{Settings, UiFile};

const PAGE: &str = "index.html";
const PUBLIC_PAGES: [&str; 3] = ["/login", "/setup", "/invitation"];
/// Programs call these, and want an error rather than a page.
const MACHINE_PREFIXES: [&str; 4] = ["/api/", "/agent/", "/auth/", "/.well-known/"];

struct File {
    plain: Bytes,
    brotli: Option<&'static [u8]>,
}

pub async fn serve(State(app): Shared, request: Request) -> Answer<Response> {
    let (path, is_read) = (request.uri().path().to_owned(), request.method().is_safe());
    let name = path.trim_start_matches('/');
    if let Some(file) = file(&app.settings, name).filter(|_| is_read && name != PAGE) {
        return Ok(asset(request.headers(), name, file));
    }
    let is_page = is_read && !MACHINE_PREFIXES.iter().any(|prefix| path.starts_with(prefix));
    let bare = path.trim_end_matches('/');
    if is_page && bare != path && (bare.starts_with("/display/") || PUBLIC_PAGES.contains(&bare)) {
        let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
        return Ok(Redirect::to(&format!("{bare}{query}")).into_response());
    }
    if !PUBLIC_PAGES.contains(&path.as_str()) {
        let (credential, address) = (guard::credential(&request), request.uri().path_and_query().cloned());
        match async { credential?.check(&app.store).await }.await {
            Err(Failure::Refused(_)) if is_page => {
                return Ok(to_login(address.as_ref().map_or("/", |own| own.as_str())));
            }
            // While the database is unavailable the page still loads, says so, and recovers by itself.
            Err(failure) if !is_page => return Err(failure),
            _ => {}
        }
    }
    if is_page {
        page(&app.settings, request.headers())
    } else {
        Err(Refusal::new(RefusalKind::NotFound, format!("there is no route {path}")).into())
    }
}

pub fn page(settings: &Settings, request: &HeaderMap) -> Answer<Response> {
    let missing =
        || Refusal::new(RefusalKind::NotFound, format!("the folder that GOLIASH_UI_DIR names has no {PAGE}"));
    let page = file(settings, PAGE).ok_or_else(missing)?;
    let headers = [
        (CONTENT_SECURITY_POLICY, policy(&page.plain)),
        (CONTENT_TYPE, "text/html; charset=utf-8".to_owned()),
    ];
    Ok((headers, packed(request, page)).into_response())
}

/// Changes with any file of the UI, since the page names each by its hash.
pub fn build_id(settings: &Settings) -> String {
    hex::encode(&Sha256::digest(file(settings, PAGE).map(|page| page.plain).unwrap_or_default())[..8])
}

fn file(settings: &Settings, name: &str) -> Option<File> {
    let Some(folder) = &settings.ui_dir else {
        let UiFile { plain, brotli, .. } = settings.ui.iter().find(|file| file.name == name)?;
        return Some(File { plain: Bytes::from_static(plain), brotli: Some(brotli) });
    };
    // Looked up in the listing, so that no name can lead out of the folder.
    let entry = folder.read_dir().ok()?.flatten().find(|entry| entry.file_name() == name)?;
    Some(File { plain: std::fs::read(entry.path()).ok()?.into(), brotli: None })
}

fn asset(request: &HeaderMap, name: &str, file: File) -> Response {
    let kind = mime_guess::from_path(name).first_raw().unwrap_or("application/octet-stream");
    let headers = [(CONTENT_TYPE, kind), (CACHE_CONTROL, "public, max-age=31536000, immutable")];
    (headers, packed(request, file)).into_response()
}

fn packed(request: &HeaderMap, file: File) -> Response {
    let vary = [(VARY, "accept-encoding")];
    match file.brotli.filter(|_| caching::accepts(request, "br")) {
        Some(packed) => (vary, [(CONTENT_ENCODING, "br")], packed).into_response(),
        None => (vary, file.plain).into_response(),
    }
}

fn to_login(address: &str) -> Response {
    let next: String = form_urlencoded::byte_serialize(address.as_bytes()).collect();
    Redirect::to(&if address == "/" { "/login".to_owned() } else { format!("/login?next={next}") })
        .into_response()
}

/// Only our own files may run, and the page's inline loader and styles by their hashes.
fn policy(page: &[u8]) -> String {
    static INLINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)<(script|style)[^>]*>(.*?)</(?:script|style)>").expect("the pattern is valid")
    });
    let [scripts, styles] = ["script", "style"].map(|element| {
        let own = INLINE.captures_iter(page).filter(|found| &found[1] == element.as_bytes());
        own.map(|found| format!(" 'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(&found[2]))))
            .collect::<String>()
    });
    format!(
        "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'{scripts}; style-src 'self'{styles}; \
         img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )
}
