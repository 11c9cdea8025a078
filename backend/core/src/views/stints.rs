//! When a version was present on one line in one environment.

use goliash_shared::time::Timestamp;

use super::deploys::LineKey;
use crate::estate::{PRESENT, Version, WorkloadAt};
use crate::lines::LineFinder;

/// An unbroken time in which some workload had the version, started or not.
#[derive(Clone, Copy)]
pub struct Stint {
    pub from: Timestamp,
    /// [`PRESENT`] while it lasts.
    pub until: Timestamp,
    /// It was there when its target first reported, so its arrival was not seen.
    pub is_baseline: bool,
}

/// One workload's part in a stint.
struct Part<'a> {
    stint: Stint,
    name: &'a str,
    was_created: bool,
    was_removed: bool,
}

/// Oldest first. A workload that is made anew with the same version breaks none.
pub fn of<'a>(
    finder: &mut LineFinder<'a>,
    ((service, line), environment): (&LineKey, &str),
    version: &str,
) -> Vec<Stint> {
    let members = finder.members(*service, line);
    let here =
        members.iter().filter(|seen| seen.environment() == Some(environment) && !seen.target.only_declares());
    let mut parts: Vec<Part<'_>> = here.flat_map(|seen| parts_of(seen, version)).collect();
    parts.sort_by_key(|part| part.stint.from);
    parts.dedup_by(|next, kept| {
        let is_made_anew = kept.was_removed && next.was_created && kept.name == next.name;
        let continues = next.stint.from <= kept.stint.until || is_made_anew;
        if continues && next.stint.until > kept.stint.until {
            (kept.stint.until, kept.name, kept.was_removed) = (next.stint.until, next.name, next.was_removed);
        }
        continues
    });
    parts.into_iter().map(|part| part.stint).collect()
}

pub fn is_labelled(version: Version<'_>, label: &str) -> bool {
    version.tag().map_or_else(|| version.to_string() == label, |tag| tag == label)
}

fn parts_of<'a>(seen: &WorkloadAt<'a>, version: &str) -> Vec<Part<'a>> {
    let (mut parts, mut existed, mut had_it) = (Vec::<Part<'a>>::new(), false, false);
    for revision in seen.workload.revisions.iter() {
        let exists = revision.profile.is_some();
        let has_it = exists
            && WorkloadAt { revision, ..*seen }
                .main_images()
                .any(|image| is_labelled(image.version(), version));
        if has_it && !had_it {
            let (from, until) = (revision.at, seen.target.deleted_at.unwrap_or(PRESENT));
            let stint = Stint { from, until, is_baseline: Some(from) == seen.target.began_at };
            parts.push(Part { stint, name: seen.name(), was_created: !existed, was_removed: true });
        } else if let Some(last) = parts.last_mut().filter(|_| had_it && !has_it) {
            (last.stint.until, last.was_removed) = (revision.at, !exists);
        }
        (existed, had_it) = (exists, has_it);
    }
    parts
}
