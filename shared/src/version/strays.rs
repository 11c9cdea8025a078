//! Numbers that look like versions until they are seen beside the repository's other tags.

use std::collections::{BTreeMap, BTreeSet};

use super::order::are_near;
use super::tag::{Scheme, Tag};
use super::tokens::is_unix_time;

/// So many releases close together are a series, however far they are from the rest.
pub(super) const SERIES: usize = 3;

/// The first numbers above the running one that no releases lead up to, such as a lone `20.04.1` after
/// `5.1.2`. `peers` are the tags with the running tag's scheme and prefix.
pub(super) fn stray_majors(running: &Tag, peers: &[&Tag], any_precision: bool) -> BTreeSet<u64> {
    let mut strays = BTreeSet::new();
    if running.scheme != Scheme::Numbers {
        return strays;
    }
    let mut releases: Vec<&[u64]> = Vec::new();
    let mut precisions: BTreeMap<u64, BTreeSet<usize>> = BTreeMap::new();
    for &tag in peers.iter().chain([&running]) {
        let is_release = any_precision || tag.numbers.len() == running.numbers.len() || tag.drops_zeros();
        if is_release {
            releases.push(&tag.numbers);
        }
        if tag.suffix == running.suffix {
            precisions.entry(tag.numbers[0]).or_default().insert(tag.numbers.len());
        }
    }
    let releases: BTreeSet<&[u64]> = releases.into_iter().collect();
    let mut counts: BTreeMap<u64, usize> = BTreeMap::new();
    releases.iter().for_each(|numbers| *counts.entry(numbers[0]).or_default() += 1);
    // Real releases often have tags of several precisions, such as `17` and `17.2`.
    let has_aliases = |major: &u64| precisions.get(major).is_some_and(|precisions| precisions.len() > 1);
    let is_alias = peers.iter().any(|tag| running.is_short_for(tag));
    let majors: Vec<u64> = counts.keys().copied().collect();

    let mut trusted = 0;
    for run in majors.chunk_by(|&low, &high| is_step(running, low, high)) {
        let count: usize = run.iter().map(|major| counts[major]).sum();
        // With few releases to go by, a leap is only odd when it is huge.
        let is_modest = count >= trusted && !running.may_be_hash() && run[0] / 3 < running.numbers[0];
        if run[0] <= running.numbers[0]
            || run.iter().any(has_aliases)
            || (!is_alias && count >= SERIES)
            || is_modest
        {
            trusted += count;
        } else {
            strays.extend(run);
        }
    }
    strays
}

/// Whether one first number can plausibly be the next after another.
pub(super) fn is_step(running: &Tag, low: u64, high: u64) -> bool {
    match running.numbers.len() {
        1 if running.may_be_hash() => are_near(low, high),
        1 => high - low <= low.max(10),
        _ => high - low <= (low / 2).max(6),
    }
}

/// The lengths at which all-digit tags are commit hashes: the repository has hashes of that length, and
/// the numbers do not lie together as a counter's would.
pub(super) fn hash_widths<'a>(
    hash_lengths: impl Iterator<Item = usize>,
    tags: impl Iterator<Item = &'a Tag>,
) -> BTreeSet<usize> {
    let mut numbers: BTreeMap<usize, BTreeSet<u64>> =
        hash_lengths.map(|length| (length, BTreeSet::new())).collect();
    for tag in tags.filter(|tag| tag.is_single_number() && tag.hash.is_none()) {
        if let Some(numbers) = numbers.get_mut(&tag.width) {
            numbers.insert(tag.numbers[0]);
        }
    }
    let counts = |numbers: &BTreeSet<u64>| {
        let numbers: Vec<u64> = numbers.iter().copied().collect();
        let is_dense = |run: &[u64]| run.len() >= SERIES && run[run.len() - 1] - run[0] <= run[0] / 100;
        let is_one_run = numbers.len() >= SERIES && are_near(numbers[0], numbers[numbers.len() - 1]);
        is_one_run
            || matches!(numbers[..], [low, high] if high - low <= low / 1000)
            || numbers.iter().copied().all(is_unix_time)
            || numbers.windows(SERIES).filter(|run| is_dense(run)).count() * 2 > numbers.len()
    };
    numbers.into_iter().filter(|(_, numbers)| !counts(numbers)).map(|(width, _)| width).collect()
}
