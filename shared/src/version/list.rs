//! A repository's tags, parsed and sorted.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::{FactReader, TagFacts};
use super::moving::MovingTags;
use super::order::LETTER_B;
use super::short_previews::named_previews;
use super::strays::hash_widths;
use super::tag::{Letters, Tag};
use super::tokens::hash_lengths;
use super::words::Stage;

/// A repository's tags, read once for any number of running tags.
#[derive(Debug, Clone)]
pub struct TagList {
    /// The tags that carry a version, newest first.
    pub(super) entries: Vec<Entry>,
    pub(super) moving: MovingTags,
    pub(super) facts: BTreeMap<String, TagFacts>,
    hash_widths: BTreeSet<usize>,
    letters: Letters,
}

#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub name: String,
    pub tag: Tag,
    /// A short tag with only pre-releases beneath it.
    pub is_preview: bool,
}

impl TagList {
    pub fn new(tags: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut entries = Vec::new();
        let mut lengths = BTreeSet::new();
        let mut moving = MovingTags::default();
        for name in tags {
            let name = name.as_ref();
            match Tag::parse(name) {
                Some(tag) => entries.push(Entry { name: name.to_owned(), tag, is_preview: false }),
                None if hash_lengths(name).next().is_some() => lengths.extend(hash_lengths(name)),
                None => moving.add(name),
            }
        }
        let letters = meaning_of_letters(&entries);
        for entry in
            entries.iter_mut().filter(|entry| letters == Letters::Words && entry.tag.letter.is_some())
        {
            if let Some(tag) = Tag::parse_with(&entry.name, letters) {
                entry.tag = tag;
            }
        }
        entries.sort_by(|a, b| b.tag.rank(&a.tag).then_with(|| a.name.cmp(&b.name)));
        entries.dedup_by(|a, b| a.name == b.name);
        for at in named_previews(&entries.iter().map(|entry| &entry.tag).collect::<Vec<_>>()) {
            entries[at].is_preview = true;
        }
        let hash_widths = hash_widths(lengths.into_iter(), entries.iter().map(|entry| &entry.tag));
        Self { entries, moving, facts: BTreeMap::new(), hash_widths, letters }
    }

    /// The list with these facts added, as by [`Self::add_facts`].
    pub fn with_facts(mut self, facts: impl IntoIterator<Item = (impl Into<String>, TagFacts)>) -> Self {
        for (tag, facts) in facts {
            self.add_facts(tag, facts);
        }
        self
    }

    /// Answers a survey's question. A field that is `None` leaves what is known.
    pub fn add_facts(&mut self, tag: impl Into<String>, facts: TagFacts) {
        let known = self.facts.entry(tag.into()).or_default();
        known.digest = facts.digest.or(known.digest.take());
        known.built = facts.built.or(known.built);
    }

    /// The tags that carry a version.
    pub fn newest_first(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    /// Reads a tag as the list's own were read. `None` when it carries no version.
    pub(super) fn parse(&self, name: &str) -> Option<Tag> {
        Tag::parse_with(name, self.letters).filter(|tag| !self.is_hash(tag))
    }

    pub(super) fn is_hash(&self, tag: &Tag) -> bool {
        tag.is_single_number() && tag.hash.is_none() && self.hash_widths.contains(&tag.width)
    }

    /// The entries with these numbers, at any stage and in any flavour.
    pub(super) fn numbered(&self, numbers: &[u64]) -> &[Entry] {
        let start = self.entries.partition_point(|entry| *entry.tag.numbers > *numbers);
        let end = self.entries.partition_point(|entry| *entry.tag.numbers >= *numbers);
        &self.entries[start..end]
    }

    /// The tag of the same release without a flavour, which is the one that `latest` or `devel` would follow.
    pub(super) fn plain(&self, tag: &Tag) -> Option<&Entry> {
        let is_plain = |other: &Tag| other.stage == Stage::Release && other.words().next().is_none();
        (self.numbered(&tag.numbers).iter())
            .filter(|entry| is_plain(&entry.tag) && entry.tag.fixes == tag.fixes)
            .min_by_key(|entry| !entry.tag.builds.is_empty())
    }

    /// Whether `latest` is the entry's release. `None` while digests are missing.
    pub(super) fn is_latest(&self, entry: &Entry, facts: &mut FactReader<'_>) -> Option<bool> {
        let names = [entry, self.plain(&entry.tag).unwrap_or(entry)].map(|entry| entry.name.as_str());
        facts.share_image(self.moving.latest().as_slice(), &names)
    }
}

/// Releases run through the alphabet from `a`. A later letter that is the only one is a beta (`b`), or a flavour
/// if it comes back with several versions.
fn meaning_of_letters(entries: &[Entry]) -> Letters {
    let mut lettered = entries.iter().map(|entry| &entry.tag).filter(|tag| tag.letter.is_some());
    let Some(first) = lettered.next() else { return Letters::Releases };
    let is_only_letter = lettered.clone().all(|tag| tag.letter == first.letter);
    let comes_back = first.letter > Some(LETTER_B) && lettered.any(|tag| tag.numbers != first.numbers);
    if is_only_letter && (first.letter == Some(LETTER_B) || comes_back) {
        Letters::Words
    } else {
        Letters::Releases
    }
}
