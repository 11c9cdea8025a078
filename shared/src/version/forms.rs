//! Continues a family after the repository has changed how it writes its tags: `9.6.24` to `18.6`, or
//! `5.1.4-r3-ls453` to `5.2.0_v2.0.12-ls454`.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::list::{Entry, TagList};
use super::published::short_forms;
use super::strays::SERIES;
use super::tag::{Role, Scheme, Tag};

const MAX_MINOR_STEP: u64 = 3;

/// A scheme, a count of numbers, a build suffix, and whether there is a commit hash.
pub(super) type Form<'a> = (Scheme, usize, &'a str, bool);

pub(super) fn form(tag: &Tag) -> Form<'_> {
    (tag.scheme, tag.numbers.len(), &tag.suffix, tag.hash.is_some())
}

/// The releases of the running flavour on its base system.
pub(super) struct Forms<'a> {
    list: &'a TagList,
    /// Newest first, without the short tags that stand for others.
    pub full: Vec<&'a Entry>,
}

impl<'a> Forms<'a> {
    pub fn new(list: &'a TagList, mut releases: Vec<&'a Entry>) -> Self {
        let short = short_forms(releases.iter().copied());
        releases.retain(|entry| !short.contains(&entry.tag.numbers[..]));
        Self { list, full: releases }
    }

    /// The form that continues the family. `last` is the family's newest tag, and `later` the acceptable ones
    /// after it, newest first. While the family still has something to offer, it takes more to leave it.
    pub fn successor(&self, last: &Tag, later: &[&'a Entry], has_offer: bool) -> Option<Form<'a>> {
        let later = || later.iter().map(|entry| &entry.tag);
        let mut versions: BTreeMap<Form<'a>, HashSet<&[u64]>> = BTreeMap::new();
        for tag in later() {
            versions.entry(form(tag)).or_default().insert(&tag.numbers);
        }
        // A form that was in use beside the family has not replaced it.
        let concurrent: BTreeSet<Form<'_>> = (self.full.iter().map(|entry| &entry.tag))
            .filter(|tag| tag.numbers[0] == last.numbers[0])
            .filter(|tag| tag.numbers <= last.numbers || last.is_short_for(tag))
            .map(form)
            .collect();
        let continues = |tag: &&Tag| {
            let (is_new, count) = (!concurrent.contains(&form(tag)), versions[&form(tag)].len());
            if has_offer {
                // A line with updates of its own, such as `8u392`, is kept up beside its successors.
                is_new && count >= SERIES && !last.is_single_number() && self.is_full(tag, last)
            } else if skips_minors(last, tag) {
                count >= SERIES
            } else if tag.numbers.len() < last.numbers.len() && self.has_zero_release(last) {
                // Had `9.0` been released, there would be a `9.0.0`.
                count > 1
            } else {
                tag.suffix == last.suffix || has_named_counters(tag) || (is_new && count > 1)
            }
        };
        let newest = later().find(continues)?;
        let distance = |tag: &&Tag| (tag.suffix != last.suffix, tag.builds.len().abs_diff(last.builds.len()));
        later().filter(|tag| tag.numbers == newest.numbers).filter(continues).min_by_key(distance).map(form)
    }

    /// Whether the tag's line has both `8.5` and `8.5.0`.
    fn has_zero_release(&self, tag: &Tag) -> bool {
        let line = &tag.numbers[..tag.numbers.len() - 1];
        [line, &[line, &[0]].concat()].iter().all(|numbers| !self.list.numbered(numbers).is_empty())
    }

    /// A tag with fewer numbers than the family's may be a short tag, unless it has a short tag of its own.
    fn is_full(&self, tag: &Tag, last: &Tag) -> bool {
        let shorter = self.list.numbered(&tag.numbers[..tag.numbers.len() - 1]);
        tag.numbers.len() >= last.numbers.len() || shorter.iter().any(|entry| entry.tag.is_same_variant(tag))
    }
}

/// `11.28` does not follow `11.0.2`: its second number counts something else.
fn skips_minors(last: &Tag, tag: &Tag) -> bool {
    match (&last.numbers[..], &tag.numbers[..]) {
        ([major, from, _, ..], [same, to]) => major == same && to.saturating_sub(*from) > MAX_MINOR_STEP,
        _ => false,
    }
}

/// A bare number, as in `10.4.0-153456`, may count the builds that lead up to a release.
fn has_named_counters(tag: &Tag) -> bool {
    tag.builds.iter().all(|build| build.role == Role::Counter && !build.marker.is_empty())
}
