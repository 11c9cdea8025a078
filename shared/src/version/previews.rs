//! Previews under stable-looking tags that only digests show, such as `5.45.2` for `devel`.

use super::facts::FactReader;
use super::list::{Entry, TagList};
use super::tag::Tag;
use super::words::Stage;

/// How many pre-releases, and how many moving tags of each kind, a tag's digest is compared with.
const MAX_COMPARED: usize = 4;
/// How far down a line of development releases is followed.
const MAX_LINE: usize = 12;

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
