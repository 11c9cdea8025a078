//! Which of a repository's numberings is the live one. The names `3.9.0` and `2025.1.0` do not say whether it
//! moved to calendar versions or away from them; `latest` and build dates do.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::facts::FactReader;
use super::list::{Entry, TagList};
use super::strays::{SERIES, is_step};
use super::tag::{Scheme, Tag};
use crate::time::{Span, Timestamp};

/// How many other numberings facts are asked about.
const MAX_EXAMINED: usize = 3;
/// An old numbering gets patches for a while, so being built a little earlier does not make one a leftover.
const LEFTOVER_AGE: Span = Span::days(90);
/// Lower numbers take over only when the running ones have been silent this long.
const ABANDONED_AGE: Span = Span::days(365);

/// The numberings beside the running tag's own, ordered by scheme and first number.
#[derive(Default)]
pub(super) struct Numberings<'a>(Vec<Numbering<'a>>);

/// Releases of one scheme whose first numbers lie close together.
struct Numbering<'a> {
    scheme: Scheme,
    majors: RangeInclusive<u64>,
    newest: &'a Entry,
    oldest: &'a Entry,
    versions: usize,
    status: Status,
}

/// Where another numbering stands beside the running tag's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Undecided,
    /// It came before, or runs beside the releases.
    Leftover,
    /// It was built later.
    Later,
    /// `latest` follows it.
    Latest,
}

impl<'a> Numberings<'a> {
    /// `releases` are those of the running flavour, newest first.
    pub fn new(list: &TagList, running: &Tag, releases: &[&'a Entry], facts: &mut FactReader<'_>) -> Self {
        let (own, mut others): (Vec<_>, Vec<_>) =
            split(running, releases).into_iter().partition(|it| it.holds(running));
        let Some(own) = own.first().filter(|_| !running.may_be_hash()) else { return Self::default() };
        others.retain(|other| own.may_give_way_to(other));
        if others.is_empty() {
            return Self::default();
        }
        match list.is_latest(own.newest, facts) {
            Some(true) => others.iter_mut().for_each(|other| other.status = Status::Leftover),
            own_is_latest => {
                let mut largest: Vec<_> = others.iter_mut().collect();
                largest.sort_by_key(|other| Reverse(other.versions));
                for other in largest.into_iter().take(MAX_EXAMINED) {
                    let is_latest = list.is_latest(other.newest, facts).filter(|_| own_is_latest.is_some());
                    let status = is_latest.and_then(|is_latest| own.status_of(other, is_latest, facts));
                    other.status = status.unwrap_or(Status::Undecided);
                }
            }
        }
        Self(others)
    }

    /// `None` for the running tag's own numbering, and for those that cannot follow it.
    pub fn status(&self, tag: &Tag) -> Option<Status> {
        self.find(tag).map(|other| other.status)
    }

    /// A leap in the numbers together with another build suffix may as well be an old scheme as a new one.
    pub fn needs_facts(&self, tag: &Tag, running: &Tag) -> bool {
        self.find(tag).is_some_and(|other| {
            other.status == Status::Undecided && other.newest.tag.suffix != running.suffix
        })
    }

    /// Orders tags before their numbers do. It is 0 unless facts show that the tag's numbering took over.
    pub fn generation(&self, tag: &Tag) -> u8 {
        match self.status(tag) {
            Some(Status::Latest) => 2,
            Some(Status::Later) => 1,
            _ => 0,
        }
    }

    /// The newest tag of each numbering that may have taken over.
    pub fn possible_successors(&self) -> impl Iterator<Item = &'a Entry> {
        self.0.iter().rev().filter(|other| other.status != Status::Leftover).map(|other| other.newest)
    }

    fn find(&self, tag: &Tag) -> Option<&Numbering<'a>> {
        let at = self
            .0
            .partition_point(|other| (other.scheme, *other.majors.end()) < (tag.scheme, tag.numbers[0]));
        self.0.get(at).filter(|other| other.holds(tag))
    }
}

impl Numbering<'_> {
    fn holds(&self, tag: &Tag) -> bool {
        self.scheme == tag.scheme && self.majors.contains(&tag.numbers[0])
    }

    /// Numbers normally rise, so lower ones matter only below calendar versions, or below a smaller group of tags.
    fn may_give_way_to(&self, other: &Self) -> bool {
        match (self.newest.tag.year(), other.newest.tag.year()) {
            (Some(own), Some(other)) => other >= own,
            (Some(_), None) | (None, Some(_)) => true,
            (None, None) => self.is_below(other) || other.versions > self.versions.max(SERIES),
        }
    }

    fn is_below(&self, other: &Self) -> bool {
        self.majors.end() < other.majors.start()
    }

    /// `None` when the facts do not tell.
    fn status_of(&self, other: &Self, is_latest: bool, facts: &mut FactReader<'_>) -> Option<Status> {
        // Nightly builds are often tagged by date, and `latest` too. They replace releases only if they began later.
        if let Some(began) = day(&other.oldest.tag).filter(|_| self.scheme == Scheme::Numbers) {
            return Some(if began > facts.built(&self.newest.name)? {
                Status::Later
            } else {
                Status::Leftover
            });
        }
        let rises = self.scheme == other.scheme && self.is_below(other);
        if is_latest && rises {
            return Some(Status::Latest);
        }
        let (own, built) = (facts.built(&self.newest.name), facts.built(&other.newest.name));
        let (own, built) = (own?, built?);
        if built > own + ABANDONED_AGE || (rises && built > own) {
            Some(if is_latest { Status::Latest } else { Status::Later })
        } else {
            (!is_latest && built < own - LEFTOVER_AGE).then_some(Status::Leftover)
        }
    }
}

fn split<'a>(running: &Tag, releases: &[&'a Entry]) -> Vec<Numbering<'a>> {
    let key = |tag: &Tag| (tag.scheme, tag.numbers[0]);
    let majors: BTreeSet<_> = releases.iter().map(|entry| &entry.tag).chain([running]).map(key).collect();
    let majors: Vec<_> = majors.into_iter().collect();
    let mut sorted = releases.to_vec();
    sorted.sort_by_key(|entry| Reverse(entry.tag.scheme));

    let runs = majors.chunk_by(|low, high| {
        low.0 == high.0 && (low.0 != Scheme::Numbers || is_step(running, low.1, high.1))
    });
    let numbering = |run: &[(Scheme, u64)]| {
        let (low, high) = (run[0], run[run.len() - 1]);
        let start = sorted.partition_point(|entry| key(&entry.tag) > high);
        let members = &sorted[start..sorted.partition_point(|entry| key(&entry.tag) >= low)];
        Some(Numbering {
            scheme: low.0,
            majors: low.1..=high.1,
            newest: members.first()?,
            oldest: members.last()?,
            versions: members.chunk_by(|a, b| a.tag.numbers == b.tag.numbers).count(),
            status: Status::Undecided,
        })
    };
    runs.filter_map(numbering).collect()
}

/// The day that a tag such as `20240708` or `2024-07-08` names.
fn day(tag: &Tag) -> Option<Timestamp> {
    let (year, month, day) = match (tag.scheme, &tag.numbers[..]) {
        (Scheme::Stamp(digits), [stamp, ..]) => {
            let date = stamp / 10_u64.pow(digits as u32 - 8);
            (date / 10_000, date / 100 % 100, date % 100)
        }
        (Scheme::Date, [year, month, rest @ ..]) => (*year, *month, rest.first().copied().unwrap_or(1)),
        _ => return None,
    };
    format!("{year}-{month:02}-{day:02}").parse().ok()
}
