//! Short tags that stand for a preview, as `5.0` does for `5.0.0-beta.5`. Names alone show these.

use std::collections::{BTreeMap, HashSet};

use super::tag::Tag;
use super::words::Stage;

/// How many earlier release lines show the repository's habits.
const RECENT_LINES: usize = 3;

/// A flavour, or `None` for any, and the numbers of a short tag.
type Key<'a> = (Option<(&'a str, &'a str, &'a [u64])>, &'a [u64]);

/// The positions of the short tags that have only pre-releases beneath them.
pub(super) fn named_previews(all: &[&Tag]) -> Vec<usize> {
    let tags = || all.iter().copied();
    let (releases, prereleases): (Vec<&Tag>, Vec<&Tag>) = tags().partition(|tag| tag.stage == Stage::Release);
    if prereleases.is_empty() {
        return Vec::new();
    }
    // Each line with releases beneath it, and whether they start at `.0`.
    let mut lines: BTreeMap<(usize, &[u64]), bool> = BTreeMap::new();
    for tag in &releases {
        for length in 1..tag.numbers.len() {
            *lines.entry((length, &tag.numbers[..length])).or_default() |= opens_line(&tag.numbers[length..]);
        }
    }
    let full_lengths: HashSet<_> = releases
        .iter()
        .flat_map(|tag| keys(tag, 0).map(|(flavour, _)| (flavour, tag.numbers.len())))
        .collect();
    let mut above_prerelease = HashSet::new();
    for tag in prereleases {
        let (numbers, length) = (&tag.numbers[..], tag.numbers.len());
        // Where no release has more numbers, `3.0` is what follows `3.0.0-rc1`.
        let has_short_tags =
            |length: usize| lines.range((length, &[][..])..(length + 1, &[][..])).next().is_some();
        let opened = (1..length).filter(|&short| opens_line(&numbers[short..]) && has_short_tags(short));
        above_prerelease.extend(opened.flat_map(|short| keys(tag, short)));
        // `6.0` stands for `6.0-alpha1` where a recent line started with a tag such as `5.0.0`.
        let mut recent = lines.range((length, &[][..])..(length, numbers)).rev().take(RECENT_LINES);
        if recent.any(|((_, line), has_zero)| *has_zero && (length > 1 || line[0] + 1 == numbers[0])) {
            let has_full_tags = |(flavour, _): &Key<'_>| full_lengths.contains(&(*flavour, length + 1));
            above_prerelease.extend(keys(tag, length).into_iter().filter(has_full_tags));
        }
    }
    let mut above_release = HashSet::new();
    for tag in releases.into_iter().filter(|tag| !above_prerelease.contains(&(None, &tag.numbers[..]))) {
        above_release.extend((1..tag.numbers.len()).flat_map(|length| keys(tag, length)));
    }
    let is_preview = |tag: &Tag| {
        let has_only_prereleases =
            |key: &Key<'_>| above_prerelease.contains(key) && !above_release.contains(key);
        tag.stage == Stage::Release && keys(tag, tag.numbers.len()).iter().any(has_only_prereleases)
    };
    tags().enumerate().filter(|(_, tag)| is_preview(tag)).map(|(at, _)| at).collect()
}

fn keys(tag: &Tag, length: usize) -> [Key<'_>; 2] {
    [Some((&*tag.prefix, &*tag.flavour, &*tag.base)), None].map(|flavour| (flavour, &tag.numbers[..length]))
}

/// The line `2.5` opens with `2.5.0` or `2.5.100`. A `2.5.1-rc1` follows a release.
fn opens_line(last_numbers: &[u64]) -> bool {
    last_numbers.iter().all(|number| matches!(number, 0 | 100))
}
