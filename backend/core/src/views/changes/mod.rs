//! Updates as an entry for each thing that a person would edit.
//!
//! A [`Pool`] starts with every plain line and sidecar. Each kind of entry has a file that makes [`Draft`]s and
//! claims from the pool what moves with them. Images come last, and take what is left.

mod charts;
mod draft;
mod images;
mod judged_sidecar;
mod platforms;
mod pool;
pub mod put_offs;
mod sidecars;
mod vulnerable;

use goliash_shared::api::{Change, Unchecked};
use goliash_shared::time::Timestamp;

use super::Board;
use crate::state::EstateAt;
pub use draft::Draft;
pub use pool::Pool;

pub struct Changes {
    /// Most urgent first, and the acknowledged ones last.
    pub entries: Vec<Change>,
    /// By kind and name, each once.
    pub unchecked: Vec<Unchecked>,
}

pub fn all(view: &EstateAt<'_>, board: &Board) -> Changes {
    let mut pool = Pool::new(view, board);
    let mut drafts: Vec<Draft> = Vec::new();
    drafts.extend(platforms::entries(view, &mut pool));
    drafts.extend(charts::entries(view, &mut pool));
    drafts.extend(images::entries(view, &mut pool));
    drafts.extend(sidecars::entries(view, &mut pool));
    vulnerable::mark(view, board, &mut drafts);

    let put_offs = put_offs::InForce::new(view);
    let mut entries: Vec<Change> =
        drafts.into_iter().filter_map(|draft| draft.finish(&board.environments, &put_offs)).collect();
    entries.sort_by_cached_key(|one| {
        let longest_first = one.waiting_since().or(one.behind_since).unwrap_or(Timestamp::MAX);
        (
            one.acknowledged,
            one.urgency,
            one.eol.clone(),
            one.vulnerabilities.is_empty(),
            longest_first,
            one.title.to_lowercase(),
        )
    });
    let mut unchecked = pool.unchecked;
    unchecked.sort_by_cached_key(|one| (one.kind, one.name.clone()));
    unchecked.dedup_by(|one, before| (one.kind, &one.name) == (before.kind, &before.name));
    Changes { entries, unchecked }
}
