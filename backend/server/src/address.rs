//! Reads the server's address, and writes those of its routes and pages.

use anyhow::{Result, anyhow};
use serde::Serialize;
use url::{Url, form_urlencoded};

/// An `http` or `https` URL to which a path can be appended.
pub fn web_address(typed: &str) -> Result<String> {
    let url = Url::parse(typed.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| anyhow!("{typed:?} is not a URL that starts with https:// or http://"))?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

/// The route of one item of a collection, whatever its name holds.
pub fn item(collection: &str, name: &str) -> String {
    // A form writes a space as `+`, which a path does not read as one.
    format!(
        "{collection}/{}",
        form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>().replace('+', "%20")
    )
}

pub fn with_query(route: &str, query: &impl Serialize) -> Result<String> {
    Ok(format!("{route}?{}", serde_urlencoded::to_string(query)?))
}
