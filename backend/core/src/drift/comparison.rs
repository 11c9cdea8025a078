//! Compares each of a line's images with its own repository.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use goliash_shared::api::Jump;
use goliash_shared::image::{frozen, original_repository};
use goliash_shared::time::Timestamp;
use goliash_shared::version::{self, TagList};

use super::cell::{CellInput, Count, is_older};
use crate::estate::{Estate, ImageView, NONE, Offer, Policy, Repository, Run, Tally, Version, WorkloadAt};
use crate::lines::{LineMembers, most_common};

const MAX_CACHED_OFFERS: usize = 1024;
/// It keeps whole copies of other registries' repositories, and is no cache.
const COMPLETE_MIRROR: &str = "public.ecr.aws/";

pub struct UpstreamComparison<'a> {
    pub estate: &'a Estate,
    pub policy: Policy,
    pub now: Timestamp,
    /// By the repository that runs.
    sources: BTreeMap<&'a str, Source<'a>>,
}

/// The repository whose tags an image is compared with.
pub struct Source<'a> {
    pub name: String,
    /// A copy or an archive, while the original has never answered. It can show that an image is behind.
    pub stand_in: Option<String>,
    /// The tags of the one or the other.
    pub repository: Option<&'a Repository>,
    /// Why those cannot show that there is nothing newer.
    pub incomplete: Option<String>,
    list: OnceCell<Arc<TagList>>,
}

impl<'a> Source<'a> {
    /// `is_named` when a person chose the repository, which is then no cache whatever its name.
    fn new(estate: &'a Estate, own: &str, is_named: bool) -> Self {
        let copied = original_repository(own).filter(|_| !is_named && !own.starts_with(COMPLETE_MIRROR));
        let archive = frozen(copied.as_deref().unwrap_or(own));
        let name = archive
            .as_ref()
            .and_then(|archive| archive.moved_to.clone())
            .or(copied)
            .unwrap_or_else(|| own.to_owned());
        let known =
            |name: &str| estate.upstreams.repositories.get(name).filter(|known| !known.tags.is_empty());
        let stand_in = (name != own && known(&name).is_none()).then(|| own.to_owned());
        let incomplete = match (&stand_in, archive) {
            (Some(_), None) => Some(format!(
                "This is a copy of {name}, whose own tags are not known. A cache lists only what it holds."
            )),
            (_, Some(archive)) if stand_in.is_some() || archive.moved_to.is_none() => {
                Some(archive.to_string())
            }
            _ => None,
        };
        let repository = estate.upstreams.repositories.get(stand_in.as_ref().unwrap_or(&name));
        Self { name, stand_in, repository, incomplete, list: OnceCell::new() }
    }

    /// The repositories to check.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.stand_in)
    }

    /// The one whose tags are used.
    pub fn in_use(&self) -> &str {
        self.stand_in.as_ref().filter(|_| self.repository.is_some()).unwrap_or(&self.name)
    }

    pub fn list(&self) -> &TagList {
        self.list.get_or_init(|| {
            self.repository.map_or_else(|| TagList::new([""; 0]).into(), Repository::tag_list)
        })
    }
}

impl<'a> UpstreamComparison<'a> {
    pub fn new(line: &LineMembers<'a>, now: Timestamp) -> Self {
        Self::with_policy(line, line.policy(), now)
    }

    pub fn with_policy(line: &LineMembers<'a>, policy: Policy, now: Timestamp) -> Self {
        let images = line.workloads.iter().flat_map(WorkloadAt::main_images);
        Self::of_images(line.workloads[0].estate, images, policy, now)
    }

    pub fn of_images(
        estate: &'a Estate,
        images: impl Iterator<Item = ImageView<'a>>,
        policy: Policy,
        now: Timestamp,
    ) -> Self {
        let (mut sources, named) = (BTreeMap::new(), policy.definition.repository.as_deref());
        for image in images.filter(|image| image.is_readable() && named != Some(NONE)) {
            let new = || Source::new(estate, named.unwrap_or(image.repository), named.is_some());
            sources.entry(image.repository).or_insert_with(new);
        }
        Self { estate, policy, now, sources }
    }

    /// None for an image that cannot be read, and when the policy names no upstream.
    pub fn source(&self, image: ImageView<'_>) -> Option<&Source<'a>> {
        self.sources.get(image.repository)
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source<'a>> {
        self.sources.values()
    }

    /// The repository that most of the images are compared with.
    pub fn usual_source(&self, images: impl Iterator<Item = ImageView<'a>>) -> Option<&str> {
        most_common(images.filter_map(|image| Some(self.source(image)?.in_use())))
    }

    /// The release behind a moving or short tag, or behind a pin.
    pub fn exact(&self, image: ImageView<'_>) -> Option<&'a str> {
        let images = &self.source(image)?.repository?.images;
        let own = images.get(image.digest?)?;
        let known = own.tag.as_deref().or_else(|| images.get(own.index.as_ref()?)?.tag.as_deref())?;
        let running = image.tag.map_or(Some("latest"), |tag| version::is_floating(tag).then_some(tag))?;
        version::exact_version(running, [known])
    }

    /// The tag that is compared.
    pub fn tag(&self, image: ImageView<'a>) -> Option<&'a str> {
        self.exact(image).or(image.tag)
    }

    /// None when there is no tag, or no list to compare it with.
    pub fn offer(&self, image: ImageView<'a>) -> Option<Arc<Offer>> {
        let (source, tag) = (self.source(image)?, self.tag(image)?);
        let known = source.repository?;
        let mut offers = known.offers.lock();
        if offers.len() > MAX_CACHED_OFFERS {
            offers.clear();
        }
        let offer = offers.entry(self.policy.survey_key(tag)).or_insert_with(|| {
            let mut survey = self.policy.survey(source.list(), tag);
            let safe = version::safe_step(tag, &survey.newer).map(str::to_owned);
            let behind_since = survey.newer.iter().filter_map(|tag| known.released_at(tag)).min();
            survey.newer.reverse();
            survey.newer.dedup_by_key(|tag| {
                version::numbers(tag).map(|numbers| numbers.into_iter().take(2).collect::<Vec<u64>>())
            });
            survey.newer.reverse();
            survey.newer.shrink_to_fit();
            let is_short = version::is_floating(tag) && !source.list().exact_candidates(tag).is_empty();
            Arc::new(Offer { survey, is_short, safe, behind_since })
        });
        Some(Arc::clone(offer))
    }

    /// The newest version that the policy accepts for any of the images, and when it was released.
    pub fn latest(&self, images: impl Iterator<Item = ImageView<'a>>) -> Option<(String, Option<Timestamp>)> {
        let newest = images.filter_map(|image| {
            let (source, offer) = (self.source(image)?, self.offer(image)?);
            // The last tag of a cache or an archive is not the newest there is, and a short tag is no release.
            let is_telling =
                offer.survey.newest().is_some() || (source.incomplete.is_none() && !offer.is_short);
            let tag = offer.survey.newest_accepted.clone().filter(|_| is_telling)?;
            let released_at = source.repository?.released_at(&tag);
            Some((tag, released_at))
        });
        newest.reduce(|best, other| if is_older(&best.0, &other.0) { other } else { best })
    }

    /// A step with no size, which a tag filter can ask for, is always tracked.
    pub fn tracks(&self, jump: Option<Jump>) -> bool {
        jump.is_none_or(|jump| jump >= self.policy.track())
    }

    /// The names under which endoflife.date may know an image.
    pub fn product_keys(&self, image: ImageView<'_>) -> Vec<String> {
        let original = original_repository(image.repository);
        let formerly =
            frozen(original.as_deref().unwrap_or(image.repository)).and_then(|archive| archive.formerly);
        let own = image.is_readable().then(|| image.repository.to_owned());
        self.source(image)
            .map(|source| source.name.clone())
            .into_iter()
            .chain(own)
            .chain(original)
            .chain(formerly)
            .collect()
    }

    /// An image's product on endoflife.date.
    pub fn product(&self, image: ImageView<'_>) -> Option<&str> {
        let matched =
            || self.product_keys(image).iter().find_map(|name| self.estate.upstreams.products.get(name));
        self.policy
            .definition
            .eol
            .as_ref()
            .or_else(matched)
            .map(String::as_str)
            .filter(|product| *product != NONE)
    }

    /// A tag's replicas by the release behind it, most first. Empty when none is known.
    pub fn by_release(&self, count: &Count<'a>) -> Vec<(Option<&'a str>, Count<'a>)> {
        let exact = |(seen, run): &(WorkloadAt<'a>, &'a Run)| self.exact(seen.image(run));
        if count.items.iter().all(|item| exact(item).is_none()) {
            return Vec::new();
        }
        let mut tally = Tally::default();
        for item @ (seen, run) in &count.items {
            tally.add(
                exact(item).map_or(Version::Unknown, Version::Tag),
                run.running,
                seen.workload.first_seen(run),
                *item,
            );
        }
        tally
            .ranked()
            .into_iter()
            .map(|part| (part.version.tag(), Count { version: count.version, ..part }))
            .collect()
    }

    /// A cell's primary version, as the release behind it where that is known.
    pub(super) fn primary_release(&self, cell: &CellInput<'a>) -> Version<'a> {
        let exact = self.by_release(&cell.running[0]).first().and_then(|(exact, _)| *exact);
        exact.map_or(cell.running[0].version, Version::Tag)
    }
}
