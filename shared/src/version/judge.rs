//! Decides what becomes of each tag that looks newer than the running one.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use super::facts::FactReader;
use super::family::Family;
use super::forms::{Forms, form};
use super::list::{Entry, TagList};
use super::numbering::{Numberings, Status};
use super::policy::Policy;
use super::previews::Previews;
use super::published::{releases, short_forms};
use super::strays::stray_majors;
use super::tag::Tag;
use super::verdict::Reason;
use super::words::{self, Stage};

/// How many tags in turn may prove to be previews before the next is taken at its word.
const MAX_PREVIEWS: usize = 8;

/// Every tag that looks newer than the running one, newest first, with what became of it.
pub(super) type Judged<'a> = Vec<(&'a Entry, Reason)>;

/// Holds what the whole list says about one running tag.
pub(super) struct Judge<'a> {
    pub list: &'a TagList,
    pub policy: &'a Policy<'a>,
    pub running: Tag,
    pub running_name: &'a str,
    pub numberings: Numberings<'a>,
    pub family: Family,
    /// In every flavour and form that the policy lets count, newest first.
    releases: Vec<&'a Entry>,
    /// Stray first numbers among the tags with the running tag's count of numbers, and among all releases.
    family_strays: BTreeSet<u64>,
    release_strays: BTreeSet<u64>,
    previews: Previews<'a>,
    /// The earliest stage that is accepted.
    earliest: Stage,
    /// A filter that the running tag fails asks for another kind of tag, perhaps numbered anew.
    leaves_scheme: bool,
}

impl<'a> Judge<'a> {
    /// `None` when the running tag carries no version.
    pub fn new(
        list: &'a TagList,
        running_name: &'a str,
        policy: &'a Policy<'a>,
        facts: &mut FactReader<'_>,
    ) -> Option<Self> {
        let running = list.parse(running_name)?;
        let has_filter = policy.filter.is_some();
        let leaves_scheme = policy.filter.is_some_and(|filter| !filter(running_name));
        let peers: Vec<&Tag> = (list.entries.iter().map(|entry| &entry.tag))
            .filter(|tag| tag.scheme == running.scheme && !list.is_hash(tag))
            .filter(|tag| tag.prefix == running.prefix || has_filter)
            .collect();
        let mut releases = releases(list, &running);
        releases.retain(|entry| !leaves_scheme && policy.filter.is_none_or(|filter| filter(&entry.name)));
        let in_scheme: Vec<&Tag> =
            releases.iter().map(|entry| &entry.tag).filter(|tag| tag.scheme == running.scheme).collect();
        let in_flavour: Vec<&Entry> = (releases.iter().copied())
            .filter(|entry| !entry.is_preview && (has_filter || entry.tag.has_same_flavour(&running)))
            .filter(|entry| !entry.tag.may_count_builds_beside(&running))
            .collect();
        let runs_preview = list
            .numbered(&running.numbers)
            .iter()
            .any(|entry| entry.is_preview && entry.name == running_name);
        // Someone who tries a release candidate has not asked for nightly builds.
        let earliest = match running.stage {
            _ if policy.prerelease => Stage::Development,
            stage @ (Stage::Development | Stage::Release) if !runs_preview => stage,
            _ => Stage::Alpha,
        };
        Some(Self {
            list,
            policy,
            running_name,
            numberings: Numberings::new(list, &running, &in_flavour, facts),
            family: Family::of(&running, &peers),
            family_strays: stray_majors(&running, &peers, has_filter),
            release_strays: stray_majors(&running, &in_scheme, true),
            releases,
            previews: Previews::default(),
            earliest,
            leaves_scheme,
            running,
        })
    }

    /// Judges the tags, and again each time that digests show a deciding one to be a preview.
    pub fn judge(&mut self, facts: &mut FactReader<'_>) -> Judged<'a> {
        let mut judged = self.newer_tags();
        if self.accepts_previews() {
            return judged;
        }
        for reason in [Reason::Offered, Reason::Pinned] {
            for _ in 0..MAX_PREVIEWS {
                let later = || if reason == Reason::Offered { self.later_release() } else { None };
                let Some(deciding) = first(&judged, reason).or_else(later) else { break };
                if !self.previews.examine(self.list, deciding, &self.running, facts) {
                    break;
                }
                judged = self.newer_tags();
            }
        }
        judged
    }

    /// The tags that the policy accepts in the running tag's own form, older ones too, newest first.
    pub fn accepted(&self) -> impl Iterator<Item = &'a Entry> {
        self.list
            .entries
            .iter()
            .filter(|entry| self.mismatch(entry).is_none() && self.objection(entry).is_none())
    }

    /// The newest release after the running one, in any flavour and form. Failing that, a stray that may be one.
    pub fn later_release(&self) -> Option<&'a Entry> {
        let releases = || self.releases.iter().copied();
        // `3-buster` is only as new as the last release that was built on buster.
        let is_beneath = |tag: &Tag| self.running.may_follow(tag) && tag.is_same_variant(&self.running);
        let newest = releases().map(|entry| &entry.tag).find(|tag| is_beneath(tag)).unwrap_or(&self.running);
        let later = || releases().filter(|entry| self.follows(&entry.tag, newest));
        let short = short_forms(later());
        let with = |objection: Option<Reason>| {
            later()
                .find(|entry| !short.contains(&entry.tag.numbers[..]) && self.objection(entry) == objection)
        };
        with(None).or_else(|| with(Some(Reason::Stray)).filter(|stray| !self.is_above_pin(&stray.tag)))
    }

    /// The newest version on a newer base system, if that is newer than `newest`.
    pub fn newer_base(&self, judged: &Judged<'a>, newest: &Tag, ignores_pin: bool) -> Option<&'a Entry> {
        (judged.iter().filter(|(_, reason)| *reason == Reason::OtherBase).map(|&(entry, _)| entry))
            .filter(|entry| entry.tag.base > newest.base && self.place(&entry.tag) > self.place(newest))
            .filter(|entry| self.is_acceptable(entry, ignores_pin))
            .max_by_key(|entry| {
                (self.place(&entry.tag), &entry.tag.base, &entry.tag.builds, self.likeness(entry))
            })
    }

    pub fn is_above_pin(&self, tag: &Tag) -> bool {
        self.policy.pin_major.is_some_and(|pin| tag.numbers[0] > pin)
    }

    /// Among tags of one version, the one written most like the running tag is the highest.
    pub fn likeness(&self, entry: &Entry) -> impl Ord + use<> {
        let (tag, running) = (&entry.tag, &self.running);
        (
            self.family.difference(running, tag).is_none(),
            tag.hash.is_some() == running.hash.is_some(),
            tag.has_v == running.has_v,
            Reverse(punctuation(&entry.name) != punctuation(self.running_name)),
            Reverse(entry.name.len()),
        )
    }

    fn newer_tags(&self) -> Judged<'a> {
        let mut judged: Judged<'a> = (self.list.entries.iter())
            .filter(|entry| self.looks_newer(&entry.tag))
            .map(|entry| (entry, self.mismatch(entry).unwrap_or_else(|| self.admit(entry))))
            .collect();
        judged.sort_by_key(|(entry, _)| Reverse(self.numberings.generation(&entry.tag)));
        if self.policy.filter.is_none() {
            self.continue_family(&mut judged, false);
            if self.policy.pin_major.is_some() {
                self.continue_family(&mut judged, true);
            }
        }

        let is_release = |reason: Reason| matches!(reason, Reason::Superseded | Reason::Pinned);
        for spellings in judged.chunk_by_mut(|(a, _), (b, _)| a.tag.rank(&b.tag).is_eq()) {
            let mut accepted: Vec<_> =
                spellings.iter_mut().filter(|(_, reason)| is_release(*reason)).collect();
            accepted.sort_by_cached_key(|(entry, _)| Reverse(self.likeness(entry)));
            for (_, reason) in accepted.into_iter().skip(1) {
                *reason = Reason::OtherSpelling;
            }
        }
        if let Some((_, reason)) = judged.iter_mut().find(|(_, reason)| *reason == Reason::Superseded) {
            *reason = Reason::Offered;
        }
        judged
    }

    /// Admits the tags of the form, or else of the base system, that continues the family. With `beyond_pin` it
    /// does so only for those that the pin holds back.
    fn continue_family(&self, judged: &mut Judged<'a>, beyond_pin: bool) {
        let running = &self.running;
        let offer = first(judged, Reason::Pinned)
            .filter(|_| beyond_pin)
            .or_else(|| first(judged, Reason::Superseded));
        let last = offer.map_or(running, |entry| &entry.tag);
        let forms = Forms::new(
            self.list,
            self.releases.iter().copied().filter(|entry| entry.tag.is_same_variant(running)).collect(),
        );
        let may_continue = |entry: &Entry| {
            let tag = &entry.tag;
            let keeps_choices = self.family.difference(running, tag) == Some(Reason::OtherPrecision);
            self.follows(tag, last)
                && form(tag) != form(running)
                && (keeps_choices || !self.family.has_choices())
                && (tag.hash.is_none() || running.hash.is_some())
                && (!tag.is_single_number() || tag.drops_zeros())
                && !self.numberings.needs_facts(tag, running)
                && self.is_acceptable(entry, beyond_pin)
        };
        let mut later: Vec<&Entry> = forms.full.iter().copied().filter(|entry| may_continue(entry)).collect();
        let generation = |tag: &Tag| self.numberings.generation(tag);
        later.sort_by_key(|entry| Reverse(generation(&entry.tag)));
        let has_offer =
            offer.is_some() && later.first().is_none_or(|entry| generation(&entry.tag) == generation(last));

        let admitted: HashSet<&str> = if let Some(successor) = forms.successor(last, &later, has_offer) {
            later
                .iter()
                .filter(|entry| form(&entry.tag) == successor)
                .map(|entry| entry.name.as_str())
                .collect()
        } else if let Some(newest) = self.newer_base(judged, last, beyond_pin).filter(|_| offer.is_none()) {
            (judged
                .iter()
                .filter(|(entry, reason)| *reason == Reason::OtherBase && entry.tag.base == newest.tag.base))
            .map(|(entry, _)| entry.name.as_str())
            .collect()
        } else {
            return;
        };
        for (entry, reason) in judged.iter_mut().filter(|(entry, _)| admitted.contains(entry.name.as_str())) {
            if self.is_above_pin(&entry.tag) == beyond_pin {
                *reason = self.admit(entry);
            }
        }
    }

    /// Orders releases across numberings.
    fn place<'t>(&self, tag: &'t Tag) -> impl Ord + use<'t> {
        (self.numberings.generation(tag), tag.release())
    }

    /// Whether a release in any form is known to come after `last`.
    fn follows(&self, tag: &Tag, last: &Tag) -> bool {
        let by_generation = self.numberings.generation(tag).cmp(&self.numberings.generation(last));
        // A `-dev` or `-nightly` tag may be an edition of the release with its numbers, not a step towards it.
        let is_edition = last.stage == Stage::Development && tag.numbers.starts_with(&last.numbers);
        let by_numbers = tag.scheme == last.scheme
            && tag.release() > last.release()
            && !last.may_follow(tag)
            && !is_edition;
        by_generation.is_gt() || (by_generation.is_eq() && by_numbers)
    }

    fn looks_newer(&self, tag: &Tag) -> bool {
        let running = &self.running;
        let builds_compare = || tag.has_same_markers(running) && tag.base == running.base;
        let is_higher =
            || tag.release() > running.release() || (tag.rank(running).is_gt() && builds_compare());
        self.numberings.generation(tag) > 0 || (!running.may_follow(tag) && is_higher())
    }

    /// Why the tag is not of the kind that the service runs.
    pub fn mismatch(&self, entry: &Entry) -> Option<Reason> {
        let tag = &entry.tag;
        if self.policy.filter.is_some_and(|filter| !filter(&entry.name)) {
            Some(Reason::Filtered)
        } else if self.list.is_hash(tag) {
            Some(Reason::CommitHash)
        } else if tag.scheme != self.running.scheme
            && !self.leaves_scheme
            && self.numberings.generation(tag) == 0
        {
            Some(Reason::OtherScheme)
        } else if self.policy.filter.is_none() {
            self.family.difference(&self.running, tag)
        } else {
            None
        }
    }

    /// Why a newer tag of the right kind is not accepted.
    fn objection(&self, entry: &Entry) -> Option<Reason> {
        let tag = &entry.tag;
        let is_in_form = self.policy.filter.is_some()
            || tag.numbers.len() == self.running.numbers.len()
            || tag.drops_zeros();
        let strays = if is_in_form && (self.policy.filter.is_some() || tag.prefix == self.running.prefix) {
            &self.family_strays
        } else {
            &self.release_strays
        };
        if self.numberings.status(tag) == Some(Status::Leftover) {
            Some(Reason::Leftover)
        } else if strays.contains(&tag.numbers[0])
            && !self.leaves_scheme
            && self.numberings.generation(tag) == 0
        {
            Some(Reason::Stray)
        } else if tag.stage < self.earliest {
            Some(Reason::Prerelease)
        } else if !self.accepts_previews() && self.previews.contains(entry) {
            Some(Reason::Preview)
        } else {
            self.is_above_pin(tag).then_some(Reason::Pinned)
        }
    }

    fn accepts_previews(&self) -> bool {
        self.earliest != Stage::Release || self.running.words().any(words::names_preview)
    }

    fn admit(&self, entry: &Entry) -> Reason {
        self.objection(entry).unwrap_or(Reason::Superseded)
    }

    fn is_acceptable(&self, entry: &Entry, ignores_pin: bool) -> bool {
        self.objection(entry).is_none_or(|reason| ignores_pin && reason == Reason::Pinned)
    }
}

pub(super) fn first<'a>(judged: &Judged<'a>, wanted: Reason) -> Option<&'a Entry> {
    judged.iter().find(|(_, reason)| *reason == wanted).map(|&(entry, _)| entry)
}

fn punctuation(name: &str) -> String {
    name.chars().filter(char::is_ascii_punctuation).collect()
}
