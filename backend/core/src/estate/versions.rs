//! What counts as one version, and which of several is the primary.

use std::cmp::Ordering;
use std::fmt;

use goliash_shared::api::version_label;
use goliash_shared::time::Timestamp;
use goliash_shared::version;

use super::ImageView;
use crate::log::event::Digest;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Version<'a> {
    Tag(&'a str),
    /// A reference with a digest and no tag.
    Pin(&'a Digest),
    Unknown,
}

impl<'a> ImageView<'a> {
    pub fn version(&self) -> Version<'a> {
        let pin = self.digest.filter(|_| self.is_readable()).map(Version::Pin);
        self.tag.map(Version::Tag).or(pin).unwrap_or(Version::Unknown)
    }
}

impl<'a> Version<'a> {
    pub fn tag(self) -> Option<&'a str> {
        match self {
            Self::Tag(tag) => Some(tag),
            Self::Pin(_) | Self::Unknown => None,
        }
    }

    /// `v1.2.0` and `1.2.0` are one release.
    pub fn is_same_release(self, other: Self) -> bool {
        let bare = |tag| {
            str::strip_prefix(tag, 'v')
                .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
                .unwrap_or(tag)
        };
        self == other || self.tag().zip(other.tag()).is_some_and(|(one, other)| bare(one) == bare(other))
    }

    /// The order that the tags themselves give, if any.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        version::compare(self.tag()?, other.tag()?)
    }
}

impl fmt::Display for Version<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digest = if let Self::Pin(digest) = self { Some(digest.to_string()) } else { None };
        formatter.write_str(version_label(self.tag(), digest.as_deref()))
    }
}

/// Replicas counted by version. `T` is what the caller keeps of each counted item.
#[derive(Debug)]
pub struct Tally<'a, T>(Vec<VersionCount<'a, T>>);

#[derive(Debug)]
pub struct VersionCount<'a, T> {
    pub version: Version<'a>,
    pub running: u32,
    pub first_seen: Timestamp,
    pub items: Vec<T>,
}

impl<T> Default for Tally<'_, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'a, T> Tally<'a, T> {
    pub fn add(&mut self, version: Version<'a>, running: u32, first_seen: Timestamp, item: T) {
        match self.0.iter_mut().find(|count| count.version == version) {
            Some(count) => {
                count.running = count.running.saturating_add(running);
                count.first_seen = count.first_seen.min(first_seen);
                count.items.push(item);
            }
            None => self.0.push(VersionCount { version, running, first_seen, items: vec![item] }),
        }
    }

    /// Most replicas first. A tie goes to the version that was there before, so that a rollout changes the
    /// primary only once it has the majority, and then to the older version.
    pub fn ranked(self) -> Vec<VersionCount<'a, T>> {
        let mut counts = self.0;
        let rank = |count: &VersionCount<'a, T>| (std::cmp::Reverse(count.running), count.first_seen);
        counts.sort_by_key(|count| (rank(count), count.version));
        // Tags have only a partial order, which a sort may not be given.
        for index in 1..counts.len() {
            let (first, other) = (&counts[0], &counts[index]);
            if rank(first) == rank(other) && other.version.compare(first.version) == Some(Ordering::Less) {
                counts.swap(0, index);
            }
        }
        counts
    }
}
