//! The tags that show which releases exist, whether or not they could be offered.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::list::{Entry, TagList};
use super::strays::SERIES;
use super::tag::{Scheme, Tag};
use super::words::{self, Stage};

/// The difference between two `YYYYMMDD` numbers a year apart.
const STAMP_YEAR: u64 = 10_000;

/// The releases of the running tag's program in every flavour and form, newest first. Builds of branches and
/// commits are left out, and so are other programs that share the repository.
pub(super) fn releases<'a>(list: &'a TagList, running: &Tag) -> Vec<&'a Entry> {
    let mut releases: Vec<&Entry> = (list.entries.iter())
        .filter(|entry| entry.tag.stage == Stage::Release && !list.is_hash(&entry.tag))
        .filter(|entry| is_comparable(&entry.tag, running))
        .collect();
    let mut flavours: BTreeMap<_, Vec<&Tag>> = BTreeMap::new();
    for entry in &releases {
        flavours.entry(flavour(&entry.tag)).or_default().push(&entry.tag);
    }
    let own = flavours.get(&flavour(running)).into_iter().flatten().copied().chain([running]);
    let own: BTreeSet<&[u64]> = own.map(|tag| &tag.numbers[..]).collect();
    flavours.retain(|_, tags| is_released(tags, running, &own));
    releases.retain(|entry| flavours.contains_key(&flavour(&entry.tag)));

    // Only the next long-term release follows one, though others come out in between.
    let long_term: HashSet<&[u64]> = (releases.iter().map(|entry| &entry.tag))
        .filter(|tag| tag.words().any(words::names_long_term))
        .map(|tag| &tag.numbers[..])
        .collect();
    if long_term.contains(&running.numbers[..]) {
        releases.retain(|Entry { tag, .. }| {
            tag.numbers[0] != running.numbers[0] || long_term.contains(&tag.numbers[..])
        });
    }
    releases
}

/// The numbers of the short tags that could stand for these entries.
pub(super) fn short_forms<'a>(entries: impl Iterator<Item = &'a Entry>) -> HashSet<&'a [u64]> {
    entries
        .flat_map(|Entry { tag, .. }| (1..tag.numbers.len()).map(|length| &tag.numbers[..length]))
        .collect()
}

fn flavour(tag: &Tag) -> (&str, &str, bool) {
    (&tag.prefix, &tag.flavour, tag.hash.is_some())
}

fn is_comparable(tag: &Tag, running: &Tag) -> bool {
    if tag.may_be_hash() != running.may_be_hash()
        || (tag.scheme == Scheme::System) != (running.scheme == Scheme::System)
    {
        return false;
    }
    // Only this major version or the next is more than a counter.
    if tag.may_count_builds_beside(running) {
        return matches!(tag.numbers[0].checked_sub(running.numbers[0]), Some(0 | 1));
    }
    // `jammy-20240911` and `noble-20241118` are built on different days, but not years apart while both live.
    let is_year_later = running.scheme == Scheme::Stamp(8)
        && tag.scheme == running.scheme
        && tag.numbers[0] > running.numbers[0] + STAMP_YEAR;
    tag.prefix == running.prefix || !(running.prefix_matters || tag.prefix_matters) || is_year_later
}

/// Whether the tags of one flavour are releases. `own` holds the versions of the running flavour.
fn is_released(tags: &[&Tag], running: &Tag, own: &BTreeSet<&[u64]>) -> bool {
    let first = tags[0];
    let later = tags.partition_point(|tag| tag.numbers > running.numbers);
    let later_versions = tags[..later].chunk_by(|a, b| a.numbers == b.numbers).count();
    let is_no_release = |word: &str| {
        words::names_preview(word)
            || words::names_attachment(word)
            || words::names_branch(word.trim_end_matches(|c: char| c.is_ascii_digit()))
    };
    if first.words().any(|word| is_no_release(word) && running.words().all(|own| own != word)) {
        return false;
    }
    if first.hash.is_some() && running.hash.is_none() {
        // Builds of commits run ahead of the releases, unless they have replaced them.
        return first.scheme == running.scheme && later == tags.len() && later_versions >= SERIES;
    }
    // `pg16.8-ts2.19.3` continues `pg16.4-ts2.17.2`.
    let is_name = |word: &&str| !word.starts_with(|c: char| c.is_ascii_digit());
    let has_same_words = first.words().filter(is_name).eq(running.words().filter(is_name));
    // A branch's name has several words and turns up with one version.
    has_same_words
        || (first.words().count() <= 1 && first.prefix.split_terminator('-').all(words::names_stable))
        || first.words().any(|word| words::code_name(word).is_some())
        || tags.iter().any(|tag| own.contains(&tag.numbers[..]))
        || (first.prefix == running.prefix && (later_versions > 1 || first.words().any(words::is_system)))
        || later_versions >= SERIES
}
