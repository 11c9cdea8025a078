//! Measures a service's images against its repository and its product's release cycles.

use std::cell::OnceCell;
use std::cmp::Ordering;

use goliash_shared::api::{DriftDetail, Jump, ReleaseCycle, Support};
use goliash_shared::protocol::{LAMBDA_PRODUCT, LAMBDA_RUNTIME_PREFIX};
use goliash_shared::time::{Span, Timestamp};
use goliash_shared::version::{self, Standing, TagList};

use super::lines;
use crate::estate::{Estate, ImageView, Offer, Policy, Repository, WorkloadAt};
use crate::log::published::Cycle;

const EOL_WARNING: Span = Span::days(60);
const MAX_CACHED_OFFERS: usize = 1024;
/// The `eol` of a policy that turns the lookup off.
pub const NO_PRODUCT: &str = "none";

pub struct UpstreamComparison<'a> {
    estate: &'a Estate,
    pub policy: &'a Policy,
    /// The policy's repository, or else `most_used`.
    pub name: Option<&'a str>,
    most_used: Option<&'a str>,
    pub repository: Option<&'a Repository>,
    now: Timestamp,
    list: OnceCell<TagList>,
}

/// What a cell's images come to.
#[derive(Default)]
pub struct Measure {
    /// Each drift comes with the earliest moment that it can have opened.
    pub upstream: Option<(DriftDetail, Timestamp)>,
    pub eol: Option<(DriftDetail, Timestamp)>,
    /// Every image could be compared with the repository.
    pub is_known: bool,
}

impl<'a> UpstreamComparison<'a> {
    /// `workloads` are all of the service's.
    pub fn new(estate: &'a Estate, policy: &'a Policy, workloads: &[WorkloadAt<'a>], now: Timestamp) -> Self {
        let most_used = lines::repository(workloads);
        let name = policy.definition.repository.as_deref().or(most_used);
        let repository = name.and_then(|name| estate.upstreams.repositories.get(name));
        Self { estate, policy, name, most_used, repository, now, list: OnceCell::new() }
    }

    /// Whether the repository's versions say anything about the image. A copy in another registry keeps its name,
    /// while the proxy beside an application is another program with numbers of its own.
    pub fn covers(&self, image: ImageView<'_>) -> bool {
        let last_name = |repository| str::rsplit(repository, '/').next();
        let names = [self.name, self.most_used].into_iter().flatten();
        image.is_readable() && names.map(last_name).any(|name| name == last_name(image.repository))
    }

    /// The release behind a moving or short tag, or behind a pin.
    pub fn exact(&self, image: ImageView<'_>) -> Option<&'a str> {
        let images = &self.repository?.images;
        let own = images.get(image.digest?)?;
        let known = own.tag.as_deref().or_else(|| images.get(own.index.as_ref()?)?.tag.as_deref())?;
        let running = image.tag.map_or(Some("latest"), |tag| version::is_floating(tag).then_some(tag))?;
        version::exact_version(running, [known])
    }

    /// The tag that is compared.
    pub fn tag(&self, image: ImageView<'a>) -> Option<&'a str> {
        self.exact(image).or(image.tag)
    }

    pub fn list(&self) -> &TagList {
        self.list.get_or_init(|| TagList::new(self.repository.iter().flat_map(|repository| &repository.tags)))
    }

    pub fn offer(&self, image: ImageView<'a>) -> Offer {
        let known = self.repository.zip(self.tag(image)).filter(|_| self.covers(image));
        let Some((repository, tag)) = known else { return Offer::default() };
        let mut offers = repository.offers.lock();
        if offers.len() > MAX_CACHED_OFFERS {
            offers.clear();
        }
        let offer = offers.entry(self.policy.offer_key(tag)).or_insert_with(|| {
            let mut survey = self.policy.survey(self.list(), tag);
            Offer { standing: survey.standing, newest: survey.newer.pop(), beyond_pin: survey.beyond_pin }
        });
        if offer.standing == Standing::Current && self.is_outdated(image) {
            Offer { standing: Standing::Unknown, ..offer.clone() }
        } else {
            offer.clone()
        }
    }

    /// `17` may be the newest tag of its kind, while what runs under it is some old `17.x`.
    pub fn is_outdated(&self, image: ImageView<'_>) -> bool {
        self.repository
            .zip(image.digest)
            .is_some_and(|(repository, digest)| repository.outdated.contains(digest))
            && image.tag.is_some_and(version::is_floating)
            && self.exact(image).is_none()
    }

    /// The newest accepted version for any of the images, which is one of their own when they are current.
    pub fn latest(&self, images: impl Iterator<Item = ImageView<'a>>) -> Option<String> {
        let newest = images.filter_map(|image| {
            let offer = self.offer(image);
            offer.newest.or_else(|| {
                self.tag(image).filter(|_| offer.standing == Standing::Current).map(str::to_owned)
            })
        });
        newest.reduce(|best, other| if is_older(&best, &other) { other } else { best })
    }

    /// A step with no size, which a tag filter can ask for, is always tracked.
    pub fn tracks(&self, jump: Option<Jump>) -> bool {
        jump.is_none_or(|jump| jump >= self.policy.track())
    }

    /// The service's product on endoflife.date.
    pub fn product(&self) -> Option<&'a str> {
        let matched = || {
            [self.name, self.most_used].into_iter().find_map(|name| self.estate.upstreams.products.get(name?))
        };
        self.policy
            .definition
            .eol
            .as_ref()
            .or_else(matched)
            .map(String::as_str)
            .filter(|product| *product != NO_PRODUCT)
    }

    pub fn cycle(&self, image: ImageView<'a>) -> Option<ReleaseCycle> {
        let cycle = self.cycle_of(image, self.tag(image)?)?;
        let eol = cycle.ends.map(|day| day.to_string().chars().take_while(|letter| *letter != 'T').collect());
        Some(ReleaseCycle {
            name: cycle.name.clone(),
            eol,
            support: support(cycle.ends, cycle.has_ended, self.now),
        })
    }

    pub fn measure(&self, images: &[ImageView<'a>]) -> Measure {
        let mut measure = Measure { is_known: !images.is_empty(), ..Measure::default() };
        // Of several versions with one kind of drift, the oldest speaks for the cell.
        let keep =
            |slot: &mut Option<(DriftDetail, Timestamp)>, detail: DriftDetail, since: Option<Timestamp>| {
                if slot.as_ref().is_none_or(|(kept, _)| is_older(&detail.running, &kept.running)) {
                    *slot = Some((detail, since.unwrap_or(Timestamp::MIN)));
                }
            };
        for image in images.iter().copied() {
            let offer = self.offer(image);
            measure.is_known &= offer.standing != Standing::Unknown;
            let Some(running) = self.tag(image) else { continue };
            let moving_to = |other: Option<&String>| DriftDetail {
                running: running.to_owned(),
                jump: other.and_then(|other| version::jump(running, other)),
                other: other.cloned(),
                ..DriftDetail::default()
            };
            let behind = moving_to(offer.newest.as_ref());
            if behind.other.is_some() && self.tracks(behind.jump) {
                keep(
                    &mut measure.upstream,
                    behind,
                    self.repository.and_then(|repository| repository.changed_at),
                );
            }
            let ending = |tag: &str| {
                let cycle = self.cycle_of(image, tag);
                cycle.filter(|cycle| support(cycle.ends, cycle.has_ended, self.now) != Support::Supported)
            };
            if let Some(cycle) = ending(running) {
                // A patch within a cycle that ends is no way out of it.
                let way_out = offer.newest.iter().chain(&offer.beyond_pin).find(|tag| ending(tag).is_none());
                let detail =
                    DriftDetail { eol: self.cycle(image).and_then(|cycle| cycle.eol), ..moving_to(way_out) };
                let since =
                    cycle.ends.map(|day| day - EOL_WARNING).max(self.estate.upstreams.cycles_changed_at);
                keep(&mut measure.eol, detail, since);
            }
        }
        measure
    }

    fn cycle_of(&self, image: ImageView<'_>, tag: &str) -> Option<&'a Cycle> {
        let upstreams = &self.estate.upstreams;
        let product = match self.covers(image) || self.policy.definition.eol.as_deref() == Some(NO_PRODUCT) {
            true => self.product()?,
            false => upstreams.products.get(image.repository)?,
        };
        let cycles = upstreams.cycles.get(product)?;
        match image.repository.strip_prefix(LAMBDA_RUNTIME_PREFIX) {
            Some(family) if product == LAMBDA_PRODUCT => runtime_of(cycles, family, tag),
            _ => cycle_of(cycles, tag),
        }
    }
}

pub fn support(ends: Option<Timestamp>, has_ended: bool, now: Timestamp) -> Support {
    match ends {
        Some(day) if now >= day + Span::days(1) => Support::Ended,
        Some(day) if now >= day - EOL_WARNING => Support::EndsSoon,
        None if has_ended => Support::Ended,
        _ => Support::Supported,
    }
}

pub fn is_older(one: &str, other: &str) -> bool {
    version::compare(one, other) == Some(Ordering::Less)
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
        let numbered = cycles.iter().filter_map(|cycle| {
            Some((cycle.name.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u64>>>()?, cycle))
        });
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
}
