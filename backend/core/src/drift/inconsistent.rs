//! `inconsistent` drift: two targets of a cell share no version.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::api::DriftDetail;

use super::cell::{CellInput, Finding};
use super::comparison::UpstreamComparison;
use crate::estate::Version;

/// A rollout inside one target still shares the old one.
pub fn find<'a>(comparison: &UpstreamComparison<'a>, cell: &CellInput<'a>) -> Option<Finding> {
    /// A version as it is tagged, and the release behind it where that is known.
    type Running<'a> = (Version<'a>, Option<Version<'a>>);
    let mut by_target: BTreeMap<&str, Vec<Running<'a>>> = BTreeMap::new();
    for count in cell.running.iter().filter(|count| count.version != Version::Unknown) {
        for (seen, run) in &count.items {
            let versions = by_target.entry(&seen.target.name).or_default();
            let running = (count.version, comparison.exact(seen.image(run)).map(Version::Tag));
            if !versions.contains(&running) {
                versions.push(running);
            }
        }
    }
    let agree = |&(one, one_exact): &Running<'_>, &(other, other_exact): &Running<'_>| {
        one_exact.unwrap_or(one).is_same_release(other_exact.unwrap_or(other))
            || (one.is_same_release(other) && one_exact.and(other_exact).is_none())
    };
    let share = |one: &[Running<'_>], other: &[Running<'_>]| {
        one.iter().any(|own| other.iter().any(|theirs| agree(own, theirs)))
    };
    let distinct: BTreeSet<&Vec<Running<'a>>> = by_target.values().collect();
    if distinct.iter().all(|one| distinct.iter().all(|other| share(one, other))) {
        return None;
    }
    let labels = |(target, versions): (&str, Vec<Running<'_>>)| {
        (target.to_owned(), versions.iter().map(|(tag, exact)| exact.unwrap_or(*tag).to_string()).collect())
    };
    let targets = by_target.into_iter().map(labels).collect();
    let running = comparison.primary_release(cell).to_string();
    Some(Finding { detail: DriftDetail { running, targets, ..DriftDetail::default() }, not_before: None })
}
