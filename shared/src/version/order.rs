//! The order of two tags, with no tag list to consult.

use std::cmp::Ordering;

use super::tag::{Build, Role, Scheme, Tag};
use super::tokens::is_unix_time;
use super::words::Stage;
use crate::api::Jump;

pub(super) const LETTER_B: u64 = 2;

/// Which of two tags of one service is newer, whatever their flavours.
///
/// `None` when the names do not say: commit hashes, moving tags, branches, different schemes, or a short
/// tag beside a version it may stand for (`16` and `16.4`).
pub fn compare(a: &str, b: &str) -> Option<Ordering> {
    order(&Tag::parse(a)?, &Tag::parse(b)?)
}

/// The size of the step between two tags, in either direction. `None` when they are the same version or
/// carry none.
pub fn jump(from: &str, to: &str) -> Option<Jump> {
    let (from, to) = (Tag::parse(from)?, Tag::parse(to)?);
    // A tag list can order more than two tags alone can, so this does not insist on `order`.
    if from.scheme != to.scheme || from.may_be_hash() != to.may_be_hash() {
        return None;
    }
    match from.first_difference(&to) {
        Some(0) if from.may_be_hash() && !are_near(from.numbers[0], to.numbers[0]) => None,
        Some(0) => Some(Jump::Major),
        Some(1) => Some(Jump::Minor),
        Some(_) => Some(Jump::Patch),
        None if from.is_short_for(&to) || to.is_short_for(&from) => None,
        None => {
            let rebuilt = (from.has_same_markers(&to) && from.builds != to.builds) || from.is_rebased(&to);
            (rebuilt || from.release() != to.release()).then_some(Jump::Patch)
        }
    }
}

/// Whether a tag names one release. Any other (`latest`, `16`, `1.27`) is worth resolving by its digest.
pub fn is_exact(tag: &str) -> bool {
    // In `17-3.5` the second number is the line of another program, and the tag moves with both.
    let counts =
        |build: &Build| build.role == Role::Counter && !(build.marker.is_empty() && build.numbers.len() == 2);
    Tag::parse(tag).is_some_and(|tag| {
        tag.numbers.len() > 2
            || tag.drops_zeros()
            || tag.hash.is_some()
            || !tag.stage_counter.is_empty()
            || !tag.fixes.is_empty()
            || tag.builds.iter().any(counts)
    })
}

fn order(a: &Tag, b: &Tag) -> Option<Ordering> {
    if !count_alike(a, b) || a.is_short_for(b) || b.is_short_for(a) {
        return None;
    }
    // Only a tag list tells whether `2.0b` is a beta of `2.0` or its second fix.
    if a.numbers == b.numbers
        && matches!((a.letter, b.letter), (Some(LETTER_B), None) | (None, Some(LETTER_B)))
    {
        return None;
    }
    match a.release().cmp(&b.release()).then(order_builds_if_tied(a, b)?) {
        Ordering::Equal if a.hash != b.hash => None,
        ordering => Some(ordering),
    }
}

fn order_builds_if_tied(a: &Tag, b: &Tag) -> Option<Ordering> {
    if a.release() != b.release() {
        return Some(Ordering::Equal);
    }
    // A counter starts again on a new base system, so the base comes first.
    if a.is_rebased(b) {
        return Some(a.base.cmp(&b.base));
    }
    if a.builds == b.builds {
        return Some(Ordering::Equal);
    }
    if !a.has_same_markers(b) || a.base != b.base {
        return None;
    }
    let (left, right) = a.builds.iter().zip(&b.builds).find(|(left, right)| left.numbers != right.numbers)?;
    let ends_the_tag = a.suffix.ends_with("#-") && b.suffix.ends_with("#-");
    let counts = |role| role == Role::Counter || (role == Role::LikelyCounter && ends_the_tag);
    (counts(left.role) && counts(right.role)).then(|| left.numbers.cmp(&right.numbers))
}

/// Whether the numbers of two tags measure the same thing.
fn count_alike(a: &Tag, b: &Tag) -> bool {
    if a.scheme != b.scheme {
        return false;
    }
    // `main-41` and `develop-97` are two series, and so are `ops-41-login` and `ops-97-search`.
    if (a.prefix_matters || b.prefix_matters) && a.prefix != b.prefix {
        return false;
    }
    if a.is_single_number() && b.is_single_number() && !a.prefix.is_empty() && a.suffix != b.suffix {
        return false;
    }
    let Some(at) = a.first_difference(b) else { return true };
    let (left, right) = (a.numbers[at], b.numbers[at]);
    match (a.is_single_number() && !a.drops_zeros(), b.is_single_number() && !b.drops_zeros()) {
        (true, true) => !(a.may_be_hash() || b.may_be_hash()) || are_near(left, right),
        // `15` beside `16.4` is a major version, but `168` beside `1.41.3` is a build counter.
        (true, false) | (false, true) => left.abs_diff(right) <= 4 && left.min(right) > 0,
        (false, false) if at == 0 => a.scheme == Scheme::System || (left >= 1000) == (right >= 1000),
        (false, false) => is_date_sized(left) == is_date_sized(right),
    }
}

pub(super) fn is_date_sized(number: u64) -> bool {
    number >= 10_000_000
}

/// Long counters lie close together, where commit hashes that happen to be all digits scatter.
pub(super) fn are_near(a: u64, b: u64) -> bool {
    let (low, high) = (a.min(b), a.max(b));
    high - low <= low / 10 || (is_unix_time(low) && is_unix_time(high) && high / 2 < low)
}

impl Tag {
    /// Everything that orders two tags, apart from their builds.
    pub(super) fn release(&self) -> impl Ord + '_ {
        (&self.numbers, self.stage, &self.stage_counter, &self.fixes)
    }

    /// A total order, which is the order of releases within a family.
    pub(super) fn rank(&self, other: &Self) -> Ordering {
        self.release().cmp(&other.release()).then_with(|| self.builds.cmp(&other.builds))
    }

    pub(super) fn may_be_hash(&self) -> bool {
        self.is_single_number() && self.width >= 6 && self.numbers[0] >= 10_000
    }

    /// Beside dotted versions, a lone number is often a build counter.
    pub(super) fn may_count_builds_beside(&self, other: &Self) -> bool {
        self.is_single_number() && !other.is_single_number() && !self.drops_zeros()
    }

    /// `16` is short for `16.4`.
    pub(super) fn is_short_for(&self, other: &Self) -> bool {
        self.numbers.len() < other.numbers.len()
            && other.numbers.starts_with(&self.numbers)
            && !(self.drops_zeros() && other.drops_zeros())
    }

    /// Whether the tag may move to the other: `16` to `16.4`, but never `1.21rc2` to the release `1.21.0`.
    pub(super) fn may_follow(&self, other: &Self) -> bool {
        self.is_short_for(other) && (self.stage == Stage::Release || other.stage != Stage::Release)
    }

    /// Whether the two are one flavour on different releases of its base system.
    fn is_rebased(&self, other: &Self) -> bool {
        self.has_same_flavour(other) && self.base != other.base
    }

    pub(super) fn has_same_markers(&self, other: &Self) -> bool {
        self.builds.iter().map(|build| &build.marker).eq(other.builds.iter().map(|build| &build.marker))
    }

    fn first_difference(&self, other: &Self) -> Option<usize> {
        self.numbers.iter().zip(&other.numbers).position(|(left, right)| left != right)
    }
}
