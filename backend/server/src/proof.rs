//! Checks the whole log against its hash chain.

use goliash_core::log::{Link, LogError};
use goliash_core::refusal::Refusal;
use goliash_shared::api::{LogVerdict, LogVerifyQuery};
use goliash_store::Database;
use goliash_store::archive::{head_position, page_after};
use tokio::sync::Semaphore;

use crate::failure::Failure;

/// For whatever folds the log to an earlier position. Each holds a second copy of the projections.
pub(crate) static REPRODUCING: Semaphore = Semaphore::const_new(1);
/// As many digits as an export's file name has.
const SHORTEST_HASH: usize = 12;

pub async fn verify(database: &Database, query: LogVerifyQuery) -> Result<LogVerdict, Failure> {
    let noted = noted(query)?;
    let verdict = |link: Link, fault: Option<String>| LogVerdict {
        position: link.position,
        hash: hex::encode(link.hash),
        fault,
    };
    let end = head_position(database).await?.max(noted.as_ref().map_or(0, |(position, _)| *position));
    let mut link = Link::default();
    loop {
        let page = page_after(database, link.position).await?;
        for record in &page {
            let next = match record.check(link) {
                Ok(next) => next,
                Err(error) => return Ok(verdict(link, Some(error.to_string()))),
            };
            // Whoever can write the database can also compute a new chain, but not change a hash kept elsewhere.
            if noted.as_ref().is_some_and(|(position, hash)| {
                *position == next.position && !hex::encode(next.hash).starts_with(hash)
            }) {
                let fault = format!(
                    "event {} has another hash than the one given, so the log up to it was rewritten, or is another log",
                    next.position
                );
                return Ok(verdict(Link::default(), Some(fault)));
            }
            link = next;
        }
        if page.is_empty() {
            return Ok(verdict(
                link,
                (link.position < end).then(|| LogError::Missing(link.position + 1).to_string()),
            ));
        }
    }
}

fn noted(query: LogVerifyQuery) -> Result<Option<(u64, String)>, Refusal> {
    let is_hash = |hash: &str| {
        (SHORTEST_HASH..=64).contains(&hash.len()) && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    match (query.position, query.hash.map(|hash| hash.trim().to_ascii_lowercase())) {
        (None, None) => Ok(None),
        (Some(position @ 1..), Some(hash)) if is_hash(&hash) => Ok(Some((position, hash))),
        (None | Some(0), _) => {
            Err(Refusal::invalid("position", "give the position that the hash belongs to; the first is 1"))
        }
        (Some(_), _) => Err(Refusal::invalid(
            "hash",
            format!("give that event's hash, or at least its first {SHORTEST_HASH} digits"),
        )),
    }
}
