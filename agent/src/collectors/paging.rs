//! Lists that come a page at a time.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};

use super::Collection;

/// A page's items, and the token of the next.
pub type Page<T> = (Vec<T>, Option<String>);

pub struct Listed<T> {
    pub items: Vec<T>,
    pub is_complete: bool,
}

/// Follows tokens until there is none, however short a page is.
///
/// A failed first page is an error. A later one leaves a gap in `collection`.
pub async fn list<T, F>(
    what: &str,
    collection: &mut Collection,
    mut fetch: impl FnMut(Option<String>) -> F,
) -> Result<Listed<T>>
where
    F: Future<Output = Result<Page<T>>>,
{
    let (mut items, mut next) =
        fetch(None).await.map_err(|error| error.context(format!("cannot list {what}")))?;
    let mut seen = BTreeSet::new();
    while let Some(token) = next.filter(|token| !token.is_empty()) {
        let page = if seen.insert(token.clone()) {
            fetch(Some(token)).await
        } else {
            Err(anyhow!("a page came twice"))
        };
        let Some(page) =
            collection.or_gap(page.map_err(|error| error.context(format!("cannot list all {what}"))))
        else {
            return Ok(Listed { items, is_complete: false });
        };
        items.extend(page.0);
        next = page.1;
    }
    Ok(Listed { items, is_complete: true })
}
