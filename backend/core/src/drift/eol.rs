//! `eol` drift: a version's release cycle has ended, or ends soon and there is a longer-lived one.

use goliash_shared::api::{ReleaseCycle, Support};
use goliash_shared::protocol::{LAMBDA_PRODUCT, LAMBDA_RUNTIME_PREFIX};
use goliash_shared::time::{Span, Timestamp};
use goliash_shared::version;

use super::cell::{CellInput, Finding};
use super::comparison::UpstreamComparison;
use crate::estate::{ImageView, Version};
use crate::log::published::Cycle;

const EOL_WARNING: Span = Span::days(60);

/// The release cycles of an image's product.
struct Calendar<'a> {
    cycles: &'a [Cycle],
    /// For a Lambda base image, its language.
    runtime: Option<&'a str>,
    now: Timestamp,
}

pub fn find<'a>(comparison: &UpstreamComparison<'a>, cell: &CellInput<'a>) -> Option<Finding> {
    let images = cell.running.iter().flat_map(|count| {
        count.items.chunk_by(|one, next| one.1.image == next.1.image).map(|same| same[0].0.image(same[0].1))
    });
    Finding::oldest(images.filter_map(|image| of_image(comparison, image)))
}

pub fn of_image<'a>(comparison: &UpstreamComparison<'a>, image: ImageView<'a>) -> Option<Finding> {
    let (running, calendar) = (comparison.tag(image)?, Calendar::of(comparison, image)?);
    let cycle = calendar.cycle(running)?;
    match calendar.support(&cycle) {
        Support::Ended => {}
        Support::EndsSoon if calendar.has_longer_lived_successor(&cycle) => {}
        Support::EndsSoon | Support::Supported => return None,
    }
    let offer = comparison.offer(image).unwrap_or_default();
    let newer: Vec<&String> = offer.survey.newer.iter().rev().chain(&offer.survey.beyond_pin).collect();
    let way_out = calendar.way_out(&cycle, &newer).map(|tag| Version::Tag(tag));
    let mut finding = Finding::moving_to(Version::Tag(running), way_out, None);
    finding.detail.eol = cycle.ends.map(day);
    finding.not_before =
        cycle.ends.map(|day| day - EOL_WARNING).max(comparison.estate.upstreams.cycles_changed_at);
    Some(finding)
}

pub fn cycle<'a>(comparison: &UpstreamComparison<'a>, image: ImageView<'a>) -> Option<ReleaseCycle> {
    let calendar = Calendar::of(comparison, image)?;
    let cycle = calendar.cycle(comparison.tag(image)?)?;
    Some(ReleaseCycle { eol: cycle.ends.map(day), support: calendar.support(&cycle), name: cycle.name })
}

/// The cycle of a version that is no image's tag.
pub(super) fn cycle_in(cycles: &[Cycle], version: &str, now: Timestamp) -> Option<Cycle> {
    Calendar { cycles, runtime: None, now }.cycle(version)
}

pub fn support(ends: Option<Timestamp>, has_ended: bool, now: Timestamp) -> Support {
    match ends {
        Some(day) if now >= day + Span::days(1) => Support::Ended,
        Some(day) if now >= day - EOL_WARNING => Support::EndsSoon,
        None if has_ended => Support::Ended,
        _ => Support::Supported,
    }
}

impl<'a> Calendar<'a> {
    fn of(comparison: &UpstreamComparison<'a>, image: ImageView<'a>) -> Option<Self> {
        let known = &comparison.estate.upstreams.cycles;
        let product = (!known.is_empty()).then(|| comparison.product(image))??;
        let runtime =
            image.repository.strip_prefix(LAMBDA_RUNTIME_PREFIX).filter(|_| product == LAMBDA_PRODUCT);
        Some(Self { cycles: known.get(product)?, runtime, now: comparison.now })
    }

    fn support(&self, cycle: &Cycle) -> Support {
        support(cycle.ends, cycle.has_ended, self.now)
    }

    fn cycle(&self, tag: &str) -> Option<Cycle> {
        if let Some(family) = self.runtime {
            return runtime_of(self.cycles, family, tag).cloned();
        }
        let listed = cycle_of(self.cycles, tag);
        self.unlisted_and_ended(tag, listed).or(listed.cloned())
    }

    /// Not every cycle is listed. One that is not has ended if the next listed one has.
    fn unlisted_and_ended(&self, tag: &str, listed: Option<&Cycle>) -> Option<Cycle> {
        let numbers = version::numbers(tag)?;
        // A listed cycle with fewer numbers than its neighbours, such as `2` beside `2.462`, only gathers the rest.
        let depth = listed.map_or(Some(0), |cycle| Some(numbers_of(cycle)?.len()))?;
        let numbered = self.cycles.iter().filter_map(|cycle| Some((numbers_of(cycle)?, cycle)));
        let later = numbered
            .filter(|(own, _)| *own > numbers && own.len() > depth && own.starts_with(&numbers[..depth]));
        // A short tag runs the last release beneath it.
        let beneath = later
            .clone()
            .filter(|(own, _)| own.starts_with(&numbers))
            .max_by(|one, other| one.0.cmp(&other.0));
        let (next_numbers, next) = beneath.or_else(|| later.min_by(|one, other| one.0.cmp(&other.0)))?;
        let name = numbers
            .iter()
            .take(next_numbers.len().max(numbers.len().min(2)))
            .map(u64::to_string)
            .collect::<Vec<_>>()
            .join(".");
        let is_known_to_end = listed.is_some_and(|cycle| cycle.ends.is_some() || cycle.has_ended);
        (self.support(next) == Support::Ended && !is_known_to_end).then_some(Cycle {
            name,
            codename: None,
            ends: None,
            has_ended: true,
        })
    }

    /// An older cycle with long-term support is nothing to move to.
    fn has_longer_lived_successor(&self, own: &Cycle) -> bool {
        let is_successor = |other: &&Cycle| match (self.runtime, numbers_of(own).zip(numbers_of(other))) {
            (Some(family), _) => other.name.starts_with(family),
            (None, Some((own, other))) => other > own,
            (None, None) => true,
        };
        self.cycles.iter().filter(is_successor).any(|other| self.outlives(other, own))
    }

    fn outlives(&self, other: &Cycle, own: &Cycle) -> bool {
        self.support(other) != Support::Ended && (other.ends.is_none() || other.ends > own.ends)
    }

    /// The first of `newer` that is supported for long, else the first that lasts longer than `own`.
    fn way_out<'t>(&self, own: &Cycle, newer: &[&'t String]) -> Option<&'t String> {
        let first = |fits: &dyn Fn(&Cycle) -> bool| {
            newer.iter().copied().find(|tag| self.cycle(tag).is_none_or(|cycle| fits(&cycle)))
        };
        first(&|cycle| self.support(cycle) == Support::Supported)
            .or_else(|| first(&|cycle| self.outlives(cycle, own)))
    }
}

pub fn day(moment: Timestamp) -> String {
    moment.to_string().chars().take_while(|letter| *letter != 'T').collect()
}

fn numbers_of(cycle: &Cycle) -> Option<Vec<u64>> {
    cycle.name.split('.').map(|part| part.parse().ok()).collect()
}

/// The cycle that the tag starts by naming (`bookworm-slim`), or the longest whose numbers start its version.
fn cycle_of<'a>(cycles: &'a [Cycle], tag: &str) -> Option<&'a Cycle> {
    fn first_word(text: &str) -> &str {
        text.split(['-', ' ']).next().unwrap_or_default()
    }
    let is_named = |cycle: &&Cycle| {
        cycle.codename.as_deref().is_some_and(|name| first_word(name).eq_ignore_ascii_case(first_word(tag)))
    };
    cycles.iter().find(is_named).or_else(|| {
        let numbers = version::numbers(tag)?;
        let numbered = cycles.iter().filter_map(|cycle| Some((numbers_of(cycle)?, cycle)));
        numbered
            .filter(|(own, _)| numbers.starts_with(own))
            .max_by_key(|(own, _)| own.len())
            .map(|(_, cycle)| cycle)
    })
}

/// Lambda's cycles are runtime ids: `nodejs20.x` for `nodejs:20`, and `java8.al2` for `java:8.al2.2024.05.01`.
fn runtime_of<'a>(cycles: &'a [Cycle], family: &str, tag: &str) -> Option<&'a Cycle> {
    let names_it = |cycle: &&Cycle| {
        let version =
            cycle.name.strip_prefix(family).map(|rest| rest.trim_start_matches('.').trim_end_matches(".x"));
        let rest =
            version.and_then(|version| tag.strip_prefix(if version.is_empty() { "alami" } else { version }));
        // Another base system makes another runtime.
        rest.is_some_and(|rest| rest.is_empty() || (rest.starts_with(['.', '-']) && !rest.starts_with(".al")))
    };
    cycles.iter().filter(names_it).max_by_key(|cycle| cycle.name.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cycles(names: &[&str]) -> Vec<Cycle> {
        let cycle = |text: &&str| {
            let (name, codename) =
                text.split_once('=').map_or((*text, None), |(name, code)| (name, Some(code.into())));
            Cycle { name: name.to_owned(), codename, ends: None, has_ended: false }
        };
        names.iter().map(cycle).collect()
    }

    #[test]
    fn a_tag_belongs_to_the_longest_cycle_that_starts_it_by_whole_numbers() {
        let cycles = cycles(&["7.2", "7.4", "8.1", "8.10", "9", "9.6", "22.04=Jammy Jellyfish"]);
        for (tag, cycle) in [
            ("8.10.1", Some("8.10")),
            ("v8.1.3-alpine3.20", Some("8.1")),
            ("9.6.24", Some("9.6")),
            ("9.1", Some("9")),
            ("22.04", Some("22.04")),
            ("jammy-20240808", Some("22.04")),
            ("8.1-jammy", Some("8.1")),
            ("7", None),
            ("latest", None),
        ] {
            assert_eq!(cycle_of(&cycles, tag).map(|cycle| cycle.name.as_str()), cycle, "{tag}");
        }
    }

    #[test]
    fn a_lambda_image_belongs_to_its_runtime() {
        let cycles = cycles(&[
            "nodejs20.x",
            "python3.1",
            "python3.12",
            "java8",
            "java8.al2",
            "dotnetcore3.1",
            "provided",
            "provided.al2",
        ]);
        for (family, tag, cycle) in [
            ("nodejs", "20", Some("nodejs20.x")),
            ("python", "3.12.2024.05.01-arm64", Some("python3.12")),
            ("java", "8", Some("java8")),
            ("java", "8.al2", Some("java8.al2")),
            ("java", "8.al2023", None),
            ("dotnet", "core3.1", Some("dotnetcore3.1")),
            ("provided", "alami", Some("provided")),
            ("provided", "al2023", None),
        ] {
            assert_eq!(
                runtime_of(&cycles, family, tag).map(|cycle| cycle.name.as_str()),
                cycle,
                "{family}:{tag}"
            );
        }
    }

    #[test]
    fn support_lasts_through_its_last_day_and_warns_sixty_days_before() {
        let ends = "2026-04-30".parse().ok();
        for (now, expected) in [
            ("2026-02-28 23:59", Support::Supported),
            ("2026-03-01", Support::EndsSoon),
            ("2026-04-30 23:59", Support::EndsSoon),
            ("2026-05-01", Support::Ended),
        ] {
            assert_eq!(support(ends, false, now.parse().unwrap()), expected, "{now}");
        }
    }

    #[test]
    fn an_unlisted_version_has_ended_when_the_next_listed_cycle_has() {
        let mut cycles = cycles(&["2", "2.346", "2.500", "5.0", "5.2", "8.16", "8.19", "9.0"]);
        [1, 3, 4, 5].into_iter().for_each(|index| cycles[index].has_ended = true);
        let calendar = Calendar { cycles: &cycles, runtime: None, now: Timestamp::from_seconds(0) };
        for (tag, cycle) in [
            ("1.9.0", None),
            ("2.303.3", Some(("2.303", true))),
            ("2.400", Some(("2", false))),
            ("4.0.14", Some(("4.0", true))),
            ("5", Some(("5", true))),
            ("8", None),
            ("8.11.4", Some(("8.11", true))),
            ("8.17.0", None),
            ("10.0.0", None),
        ] {
            let found = calendar.cycle(tag);
            assert_eq!(found.as_ref().map(|cycle| (cycle.name.as_str(), cycle.has_ended)), cycle, "{tag}");
        }
    }
}
