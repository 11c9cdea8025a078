//! Chooses the tag to offer from a repository's tags.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::family::Family;
use super::strays::{hash_widths, stray_majors};
use super::tag::Tag;
use super::tokens::hash_lengths;
use super::verdict::{Reason, Verdict};
use super::words::Stage;

/// The part of a service's version policy that decides which tags are accepted.
#[derive(Clone, Copy, Default)]
pub struct Policy<'a> {
    /// Higher first numbers are reported in [`Survey::beyond_pin`] only.
    pub pin_major: Option<u64>,
    pub prerelease: bool,
    /// Replaces the rule that flavour and precision must be the running tag's.
    pub filter: Option<&'a dyn Fn(&str) -> bool>,
}

/// A repository's tags, read once for any number of running tags.
#[derive(Debug, Clone)]
pub struct TagList {
    /// The tags that carry a version, newest first.
    pub(super) entries: Vec<Entry>,
    hash_widths: BTreeSet<usize>,
}

#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub name: String,
    pub tag: Tag,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Survey {
    pub standing: Standing,
    /// Every accepted version above the running one, oldest first, in one spelling each.
    pub newer: Vec<String>,
    /// The newest tag, when only the pinned major keeps it from being accepted.
    pub beyond_pin: Option<String>,
    /// The same flavour on a newer base system, when only that has the newest version.
    pub newer_base: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// The running tag has no version, or the list has nothing to compare it with.
    #[default]
    Unknown,
    Current,
    Behind,
}

impl Survey {
    /// The tag to offer.
    pub fn newest(&self) -> Option<&str> {
        self.newer.last().map(String::as_str)
    }
}

impl TagList {
    pub fn new(tags: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut entries = Vec::new();
        let mut lengths = BTreeSet::new();
        for name in tags {
            let name = name.as_ref();
            match Tag::parse(name) {
                Some(tag) => entries.push(Entry { name: name.to_owned(), tag }),
                None => lengths.extend(hash_lengths(name)),
            }
        }
        entries.sort_by(|a, b| b.tag.rank(&a.tag).then_with(|| a.name.cmp(&b.name)));
        entries.dedup_by(|a, b| a.name == b.name);
        let hash_widths = hash_widths(lengths.into_iter(), entries.iter().map(|entry| &entry.tag));
        Self { entries, hash_widths }
    }

    /// The tags that carry a version.
    pub fn newest_first(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    /// Where a running tag stands. It need not be in the list any more.
    pub fn survey(&self, running: &str, policy: &Policy) -> Survey {
        let Some(judge) = Judge::new(self, running, policy) else { return Survey::default() };
        let judged = judge.newer_tags();
        let with = |wanted: &'static [Reason]| {
            judged.iter().filter(move |(_, reason)| wanted.contains(reason)).map(|&(entry, _)| entry)
        };
        let newer: Vec<&Entry> = with(&[Reason::Offered, Reason::Superseded]).collect();
        let standing = if !newer.is_empty() {
            Standing::Behind
        } else if self.entries.iter().any(|entry| judge.mismatch(entry).is_none()) {
            Standing::Current
        } else {
            Standing::Unknown
        };

        let newest = newer.first().map_or(&judge.running, |entry| &entry.tag);
        let newer_base = with(&[Reason::OtherBase])
            .filter(|entry| entry.tag.base > newest.base && entry.tag.release() > newest.release())
            .filter(|entry| judge.objection(&entry.tag).is_none())
            .max_by_key(|entry| {
                (entry.tag.release(), &entry.tag.base, &entry.tag.builds, judge.likeness(entry))
            });
        Survey {
            standing,
            newer: newer.iter().rev().map(|entry| entry.name.clone()).collect(),
            beyond_pin: with(&[Reason::Pinned]).next().map(|entry| entry.name.clone()),
            newer_base: newer_base.map(|entry| entry.name.clone()),
        }
    }

    /// A verdict on every tag whose numbers are above the running tag's, highest first.
    pub fn explain(&self, running: &str, policy: &Policy) -> Vec<Verdict> {
        let judged = Judge::new(self, running, policy).map(|judge| judge.newer_tags()).unwrap_or_default();
        judged.into_iter().map(|(entry, reason)| Verdict::new(&entry.name, reason, running)).collect()
    }

    pub(super) fn is_hash(&self, tag: &Tag) -> bool {
        tag.is_single_number() && tag.hash.is_none() && self.hash_widths.contains(&tag.width)
    }
}

/// Holds what the whole list says about one running tag.
struct Judge<'a> {
    list: &'a TagList,
    policy: &'a Policy<'a>,
    running: Tag,
    running_name: &'a str,
    family: Family,
    strays: BTreeSet<u64>,
    /// A filter that the running tag fails asks for another kind of tag, perhaps numbered anew.
    leaves_scheme: bool,
}

impl<'a> Judge<'a> {
    fn new(list: &'a TagList, running_name: &'a str, policy: &'a Policy<'a>) -> Option<Self> {
        let running = Tag::parse(running_name).filter(|tag| !list.is_hash(tag))?;
        let peers: Vec<&Tag> = (list.entries.iter().map(|entry| &entry.tag))
            .filter(|tag| tag.scheme == running.scheme && !list.is_hash(tag))
            .filter(|tag| tag.prefix == running.prefix || policy.filter.is_some())
            .collect();
        Some(Self {
            list,
            policy,
            running_name,
            family: Family::of(&running, &peers),
            strays: stray_majors(&running, &peers, policy.filter.is_some()),
            leaves_scheme: policy.filter.is_some_and(|filter| !filter(running_name)),
            running,
        })
    }

    /// Every tag that looks newer than the running one, highest first, with what became of it.
    fn newer_tags(&self) -> Vec<(&'a Entry, Reason)> {
        let mut judged: Vec<_> = (self.list.entries.iter())
            .filter(|entry| self.looks_newer(&entry.tag))
            .map(|entry| {
                let reason = self.mismatch(entry).or_else(|| self.objection(&entry.tag));
                (entry, reason.unwrap_or(Reason::Superseded))
            })
            .collect();

        let is_release = |reason: Reason| matches!(reason, Reason::Superseded | Reason::Pinned);
        for spellings in judged.chunk_by_mut(|(a, _), (b, _)| a.tag.rank(&b.tag).is_eq()) {
            let mut accepted: Vec<_> =
                spellings.iter_mut().filter(|(_, reason)| is_release(*reason)).collect();
            accepted.sort_by_key(|(entry, _)| Reverse(self.likeness(entry)));
            for (_, reason) in accepted.into_iter().skip(1) {
                *reason = Reason::OtherSpelling;
            }
        }
        if let Some((_, reason)) = judged.iter_mut().find(|(_, reason)| *reason == Reason::Superseded) {
            *reason = Reason::Offered;
        }
        judged
    }

    fn looks_newer(&self, tag: &Tag) -> bool {
        let running = &self.running;
        let builds_compare = || tag.has_same_markers(running) && tag.base == running.base;
        !running.is_short_for(tag)
            && (tag.release() > running.release() || (tag.rank(running).is_gt() && builds_compare()))
    }

    /// Why the tag is not of the kind that the service runs.
    fn mismatch(&self, entry: &Entry) -> Option<Reason> {
        let tag = &entry.tag;
        if self.policy.filter.is_some_and(|filter| !filter(&entry.name)) {
            Some(Reason::Filtered)
        } else if self.list.is_hash(tag) {
            Some(Reason::CommitHash)
        } else if tag.scheme != self.running.scheme && !self.leaves_scheme {
            Some(Reason::OtherScheme)
        } else if self.policy.filter.is_none() {
            self.family.difference(&self.running, tag)
        } else {
            None
        }
    }

    /// Why a newer tag of the right kind is not accepted.
    fn objection(&self, tag: &Tag) -> Option<Reason> {
        // Someone who tries a release candidate has not asked for nightly builds.
        let earliest = match self.running.stage {
            _ if self.policy.prerelease => Stage::Development,
            stage @ (Stage::Development | Stage::Release) => stage,
            _ => Stage::Alpha,
        };
        if self.strays.contains(&tag.numbers[0]) && !self.leaves_scheme {
            Some(Reason::Stray)
        } else if tag.stage < earliest {
            Some(Reason::Prerelease)
        } else {
            self.policy.pin_major.filter(|&pin| tag.numbers[0] > pin).map(|_| Reason::Pinned)
        }
    }

    /// Among tags of one version, the one written most like the running tag is the highest.
    fn likeness(&self, entry: &Entry) -> impl Ord + use<> {
        let (tag, running) = (&entry.tag, &self.running);
        (
            self.family.difference(running, tag).is_none(),
            tag.hash.is_some() == running.hash.is_some(),
            tag.has_v == running.has_v,
            Reverse(punctuation(&entry.name) != punctuation(self.running_name)),
            Reverse(entry.name.len()),
        )
    }
}

fn punctuation(name: &str) -> String {
    name.chars().filter(char::is_ascii_punctuation).collect()
}
