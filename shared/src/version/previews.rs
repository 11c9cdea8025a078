//! Previews under stable-looking tags: `5.0` for `5.0.0-beta.5`, or `5.45.2` for `devel`.

use std::collections::{BTreeMap, HashSet};

use super::facts::FactReader;
use super::list::{Entry, TagList};
use super::tag::Tag;
use super::words::Stage;

/// How many pre-releases, and how many moving tags of each kind, a tag's digest is compared with.
const MAX_COMPARED: usize = 4;
/// How far down a line of development releases is followed.
const MAX_LINE: usize = 12;
/// How many earlier release lines show the repository's habits.
const RECENT_LINES: usize = 3;

/// A flavour, or `None` for any, and the numbers of a short tag.
type Key<'a> = (Option<(&'a str, &'a str, &'a [u64])>, &'a [u64]);

/// The positions of the short tags that have only pre-releases beneath them.
pub(super) fn named_previews(entries: &[Entry]) -> Vec<usize> {
    let tags = || entries.iter().map(|entry| &entry.tag);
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

/// The previews that digests have shown.
#[derive(Default)]
pub(super) struct Previews<'a>(Vec<Scope<'a>>);

enum Scope<'a> {
    /// Every version that starts with these numbers.
    Line(&'a [u64]),
    Version(&'a [u64]),
    /// The tag's version, in its flavour only.
    Flavour(&'a Tag),
}

impl<'a> Previews<'a> {
    pub fn contains(&self, entry: &Entry) -> bool {
        let tag = &entry.tag;
        let is_within = |scope: &Scope<'_>| match *scope {
            Scope::Line(numbers) => tag.numbers.starts_with(numbers),
            Scope::Version(numbers) => tag.numbers == numbers,
            Scope::Flavour(other) => tag.numbers == other.numbers && tag.is_same_variant(other),
        };
        entry.is_preview || self.0.iter().any(is_within)
    }

    /// Returns whether the digests show the entry to be a preview, which is then contained.
    pub fn examine(
        &mut self,
        list: &'a TagList,
        entry: &'a Entry,
        running: &Tag,
        facts: &mut FactReader<'_>,
    ) -> bool {
        self.0.extend(find(list, entry, running, facts).unwrap_or_default());
        if self.contains(entry) {
            return true;
        }
        // A short tag is a preview when all the tags beneath it are.
        let tag = &entry.tag;
        let is_beneath = |other: &Tag| {
            tag.is_short_for(other) && other.stage == Stage::Release && other.is_same_variant(tag)
        };
        let mut beneath = list.entries.iter().filter(|other| is_beneath(&other.tag)).peekable();
        let Some(newest) = beneath.peek().copied() else { return false };
        if !self.contains(newest) {
            self.0.extend(find(list, newest, running, facts).unwrap_or_default());
        }
        let is_preview = beneath.all(|other| self.contains(other));
        if is_preview {
            self.0.push(Scope::Flavour(tag));
        }
        is_preview
    }
}

/// `None` for a release, and while digests are missing.
fn find<'a>(
    list: &'a TagList,
    entry: &'a Entry,
    running: &Tag,
    facts: &mut FactReader<'_>,
) -> Option<Vec<Scope<'a>>> {
    let tag = &entry.tag;
    let prereleases = || {
        let is_before =
            |other: &Tag| other.stage != Stage::Release && other.numbers.starts_with(&tag.numbers);
        list.entries.iter().filter(move |other| is_before(&other.tag))
    };
    let own: Vec<&Entry> =
        prereleases().filter(|other| other.tag.is_same_variant(tag)).take(MAX_COMPARED).collect();
    let own_names: Vec<&str> = own.iter().map(|other| other.name.as_str()).collect();

    // A flavour without moving tags of its own is judged by the release's plain tag.
    let with_channels = |entry: &'a Entry| Some((entry, list.moving.of(&entry.name, &entry.tag)?));
    let choices: Vec<_> =
        [Some(entry), list.plain(tag)].into_iter().flatten().filter_map(with_channels).collect();
    let followed = choices.iter().find(|(_, channels)| !channels.preview.is_empty());

    let is_prerelease = facts.share_image(&[&entry.name], &own_names);
    let is_development = followed.map_or(Some(false), |(entry, channels)| {
        facts.share_image(&[&entry.name], &names(&channels.preview))
    });
    let (is_prerelease, is_development) = (is_prerelease?, is_development?);
    if !is_prerelease && !is_development {
        return None;
    }
    // A promoted release candidate keeps its digest, and `beta` rests on a release until the next beta.
    for (entry, channels) in &choices {
        if facts.share_image(&[&entry.name], &names(&channels.stable))? {
            return None;
        }
    }
    if let Some((entry, channels)) = followed.filter(|_| is_development) {
        return development_line(list, entry, running, &names(&channels.stable), facts);
    }
    // A flavour that was dropped at an early pre-release says nothing about the others.
    let is_last = prereleases().next()?.tag.release() == own.first()?.tag.release();
    Some(vec![if is_last { Scope::Version(&tag.numbers) } else { Scope::Flavour(tag) }])
}

/// `devel` marks only its newest tag. Those before it in its line are previews too, down to one that is stable.
fn development_line<'a>(
    list: &'a TagList,
    newest: &'a Entry,
    running: &Tag,
    stable: &[&str],
    facts: &mut FactReader<'_>,
) -> Option<Vec<Scope<'a>>> {
    let tag = &newest.tag;
    if tag.numbers.len() < 3 || stable.is_empty() {
        return Some(vec![Scope::Line(&tag.numbers)]);
    }
    let line = &tag.numbers[..tag.numbers.len() - 1];
    let mut members: Vec<&Entry> = (list.entries.iter())
        .filter(|other| other.tag.stage == Stage::Release && other.tag.is_same_variant(tag))
        .filter(|other| other.tag.numbers.len() == tag.numbers.len() && other.tag.numbers.starts_with(line))
        .filter(|other| other.tag.numbers <= tag.numbers)
        .collect();
    members.dedup_by_key(|member| &member.tag.numbers);
    let is_whole = members.len() <= MAX_LINE;
    members.truncate(MAX_LINE);

    let stable = facts.digests(stable)?;
    let digests = facts.digests(&members.iter().map(|member| member.name.as_str()).collect::<Vec<_>>())?;
    match digests.iter().position(|digest| stable.contains(digest)) {
        Some(release) => {
            Some(members[..release].iter().map(|member| Scope::Line(&member.tag.numbers)).collect())
        }
        // Whoever runs the development line is offered its next release.
        None if running.numbers.starts_with(line) => None,
        None => Some(vec![Scope::Line(if is_whole { line } else { &tag.numbers })]),
    }
}

fn names(tags: &[String]) -> Vec<&str> {
    tags.iter().take(MAX_COMPARED).map(String::as_str).collect()
}
