//! What an exposure is asked about: repositories and versions of them, an advisory, or both.

use std::collections::BTreeSet;

use goliash_shared::api::{Certainty, ExposureQuery};
use goliash_shared::image::ImageRef;
use goliash_shared::scan::advisory_id;
use goliash_shared::version::Range;

use super::advisory::Affected;
use crate::estate::{Estate, ImageView, Name};
use crate::lines::image_name;
use crate::refusal::Refusal;
use crate::views::image_filter::typed_image;

pub struct Search<'a> {
    estate: &'a Estate,
    pub repositories: BTreeSet<Name>,
    /// Those that are left out, although their names hold the text or end as it does.
    pub similar: BTreeSet<Name>,
    range: Option<Range>,
    /// One that is no version, such as `latest`.
    tag: Option<String>,
    digest: Option<String>,
    pub affected: Option<Affected<'a>>,
    /// What was asked, in words.
    pub subject: String,
}

impl<'a> Search<'a> {
    pub fn new(estate: &'a Estate, query: &ExposureQuery) -> Result<Self, Refusal> {
        let filled = |value: &Option<String>| {
            value.as_deref().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
        };
        let no_id = || Refusal::invalid("vulnerability", "give an advisory's id, such as CVE-2025-1974");
        let id =
            filled(&query.vulnerability).map(|typed| advisory_id(&typed).ok_or_else(no_id)).transpose()?;
        let affected = id.map(|id| Affected::by(estate, id));
        match (filled(&query.image), filled(&query.version), affected) {
            (Some(image), version, affected) => {
                let search = Self::of_image(estate, &image, version)?;
                let subject =
                    affected.iter().fold(search.subject, |image, one| format!("{} in {image}", one.id));
                Ok(Self { affected, subject, ..search })
            }
            (None, None, Some(affected)) => Ok(Self {
                estate,
                repositories: affected.repositories.clone(),
                similar: BTreeSet::new(),
                range: None,
                tag: None,
                digest: None,
                subject: affected.id.clone(),
                affected: Some(affected),
            }),
            (None, Some(_), Some(_)) => {
                Err(Refusal::invalid("image", "name the image that the versions are of"))
            }
            (None, _, None) => Err(Refusal::invalid(
                "image",
                "name an image, such as ingress-nginx/controller, or a vulnerability",
            )),
        }
    }

    fn of_image(estate: &'a Estate, typed: &str, version: Option<String>) -> Result<Self, Refusal> {
        let image = typed_image(typed)?;
        let (rest, digest) =
            image.split_once('@').map_or((&*image, None), |(rest, digest)| (rest, Some(digest.to_owned())));
        let tagged = rest.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
        let (name, tag) = tagged.map_or((rest, None), |(name, tag)| (name, Some(tag.to_owned())));
        if tag.is_some() && version.is_some() {
            return Err(Refusal::invalid("version", "the image has a tag already; give one or the other"));
        }
        let range = version
            .as_deref()
            .map(str::parse)
            .transpose()
            .map_err(|error| Refusal::invalid("version", error))?;
        let range = range.or_else(|| tag.as_deref()?.parse().ok());

        let whole = name.parse::<ImageRef>().ok().map(|reference| reference.repository());
        // A mirror has the same path under another registry, or has it flattened.
        let has_registry = |(first, _): &(&str, &str)| first.contains(['.', ':']);
        let path = name.split_once('/').filter(has_registry).map_or(name, |(_, path)| path);
        let path = path.trim_start_matches("library/");
        let (flattened, last) = (path.replace('/', "-"), image_name(path));
        let all: BTreeSet<Name> = estate
            .workloads
            .iter()
            .flat_map(|workload| &workload.repositories)
            .map(|(_, repository)| *repository)
            .collect();
        let text = |repository: &Name| estate.catalog.text(*repository).to_lowercase();
        let ends_so = |repository: &Name| {
            let text = text(repository);
            let ends_in = |end: &str| {
                text.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('/'))
            };
            Some(&text) == whole.as_ref() || ends_in(path) || ends_in(&flattened)
        };
        let (named, others): (BTreeSet<Name>, BTreeSet<Name>) = all.into_iter().partition(ends_so);
        let (holding, others): (BTreeSet<Name>, BTreeSet<Name>) =
            others.into_iter().partition(|repository| text(repository).contains(path));
        let (repositories, mut similar) = if named.is_empty() { (holding, named) } else { (named, holding) };
        similar.extend(others.into_iter().filter(|repository| image_name(&text(repository)) == last));
        let subject = version.iter().fold(typed.to_owned(), |image, version| format!("{image} {version}"));
        Ok(Self {
            estate,
            repositories,
            similar,
            tag: tag.filter(|_| range.is_none()),
            range,
            digest,
            affected: None,
            subject,
        })
    }

    /// For an image of one of its repositories. None when it surely is not meant.
    pub fn certainty(&self, image: ImageView<'_>) -> Option<Certainty> {
        let by_scan =
            self.affected.as_ref().map_or(Some(Certainty::Yes), |affected| affected.certainty(image))?;
        Some(by_scan.max(self.by_version(image)?))
    }

    fn by_version(&self, image: ImageView<'_>) -> Option<Certainty> {
        let upstreams = &self.estate.upstreams;
        let by_digest = |wanted: &String| {
            let own = image.digest?;
            Some(
                [own, upstreams.whole_image(image.repository, own)]
                    .iter()
                    .any(|digest| digest.to_string().starts_with(wanted)),
            )
        };
        let by_range = |range: &Range| {
            let release =
                || upstreams.repositories.get(image.repository)?.images.get(image.digest?)?.tag.as_deref();
            image.tag.and_then(|tag| range.contains(tag)).or_else(|| range.contains(release()?))
        };
        let by_tag = |wanted: &String| image.tag.map(|tag| tag.eq_ignore_ascii_case(wanted));
        // A digest says more than the tag beside it.
        let by_version = self.range.as_ref().map(by_range).or_else(|| self.tag.as_ref().map(by_tag));
        match (self.digest.as_ref().map(by_digest), by_version) {
            (Some(Some(false)), _) | (None | Some(None), Some(Some(false))) => None,
            (Some(Some(true)), _) | (None, None | Some(Some(true))) => Some(Certainty::Yes),
            _ => Some(Certainty::Unknown),
        }
    }
}
