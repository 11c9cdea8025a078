//! Which tags are of the running tag's own kind.

use std::collections::{BTreeMap, BTreeSet};

use super::order::is_date_sized;
use super::strays::SERIES;
use super::tag::{Role, Tag};
use super::verdict::Reason;
use super::words::Stage;

pub(super) struct Family {
    /// The positions among the running tag's builds that choose a variant rather than count.
    variants: Vec<usize>,
    /// A bare `-dev` that also has short tags is an edition of every release, not a stage before it.
    stage_is_flavour: bool,
}

impl Family {
    /// `peers` are the tags with the running tag's scheme and prefix.
    pub fn of(running: &Tag, peers: &[&Tag]) -> Self {
        let alike: Vec<&Tag> =
            peers.iter().copied().filter(|tag| tag.suffix == running.suffix).chain([running]).collect();
        let is_edition = |tag: &Tag| tag.stage == Stage::Development && tag.stage_counter.is_empty();
        let has_release = |edition: &Tag| {
            alike.iter().any(|tag| tag.stage == Stage::Release && tag.numbers == edition.numbers)
        };
        Self {
            variants: (0..running.builds.len()).filter(|&at| is_variant(running, at, &alike)).collect(),
            stage_is_flavour: is_edition(running)
                && alike.iter().any(|tag| {
                    is_edition(tag)
                        && (tag.is_short_for(running) || running.is_short_for(tag))
                        && has_release(tag)
                }),
        }
    }

    /// Whether the running tag chooses something with a number or a stage, which another form would lose.
    pub fn has_choices(&self) -> bool {
        self.stage_is_flavour || !self.variants.is_empty()
    }

    /// What sets a tag of the same scheme apart. `OtherBase` means that nothing else does.
    pub fn difference(&self, running: &Tag, tag: &Tag) -> Option<Reason> {
        let same_variant = |&at: &usize| tag.builds.get(at) == running.builds.get(at);
        let numbers = tag.numbers.iter().zip(&running.numbers);
        // `7.2-0.3` is short for `7.2-0.3.1`.
        let has_longer_build = (running.builds.iter().zip(&tag.builds))
            .any(|(own, other)| own.role == Role::LikelyVariant && other.numbers.len() > own.numbers.len());
        if !tag.has_same_flavour(running)
            || !self.variants.iter().all(same_variant)
            || (self.stage_is_flavour && tag.stage != running.stage)
        {
            Some(Reason::OtherFlavour)
        } else if tag.suffix != running.suffix {
            Some(Reason::OtherBuildSuffix)
        } else if has_longer_build || (tag.numbers.len() != running.numbers.len() && !running.drops_zeros()) {
            Some(Reason::OtherPrecision)
        } else if numbers.skip(1).any(|(&a, &b)| is_date_sized(a) != is_date_sized(b)) {
            Some(Reason::OtherScheme)
        } else if tag.hash.is_some() && running.hash.is_none() {
            Some(Reason::CommitBuild)
        } else {
            (tag.base != running.base).then_some(Reason::OtherBase)
        }
    }
}

/// A counter either starts again at 0 or 1 with each version, or never repeats. A variant's number comes
/// back with version after version.
fn is_variant(running: &Tag, at: usize, alike: &[&Tag]) -> bool {
    let role = running.builds[at].role;
    if role == Role::Counter || has_one_sequence(running, at, alike) {
        return false;
    }
    let mut versions: BTreeMap<&[u64], BTreeSet<&[u64]>> = BTreeMap::new();
    for tag in alike {
        if let Some(build) = tag.builds.get(at) {
            versions.entry(&build.numbers).or_default().insert(&tag.numbers);
        }
    }
    let repeats = versions.values().any(|versions| versions.len() > 1);
    let lowest = versions.keys().next().copied().unwrap_or_default();
    if role == Role::LikelyCounter {
        // Components that tags choose by a bare number, such as Java and Node.js, are at 8 or more.
        return repeats && lowest >= [8].as_slice();
    }
    let starts_over = matches!(lowest, [1] | [0, ..]);
    let has_one_version = alike.iter().all(|tag| tag.numbers == running.numbers);
    // A short tag follows the newest build, so it carries no counter.
    let is_on_short_tag =
        alike.iter().any(|tag| tag.is_short_for(running) && tag.builds.get(at) == running.builds.get(at));
    is_on_short_tag || (!starts_over && (repeats || (has_one_version && lowest < [100].as_slice())))
}

/// Whether a later counter numbers all builds in one sequence, as `ls` does in `5.2.1_v2.0.13-ls460`. The
/// number before it then only reports what was bundled. Variants built side by side would repeat the counter.
fn has_one_sequence(running: &Tag, at: usize, alike: &[&Tag]) -> bool {
    let last = running.builds.len() - 1;
    if at == last || running.builds[last].role != Role::Counter {
        return false;
    }
    let builds: BTreeSet<_> = (alike.iter())
        .filter_map(|tag| Some((&tag.builds.get(last)?.numbers, &tag.numbers, &tag.builds[at].numbers)))
        .collect();
    let builds: Vec<_> = builds.into_iter().collect();
    builds.len() >= SERIES && builds.windows(2).all(|pair| pair[0].0 != pair[1].0 && pair[0].2 <= pair[1].2)
}
