//! One image, as far as its commit is concerned.

use goliash_shared::git::{GitRepository, commit_hash, hash_in_tag};
use goliash_shared::image::{DOCKER_HUB, is_tag, original_repository};
use goliash_shared::protocol::ImageLabels;
use goliash_shared::version;

use crate::drift::UpstreamComparison;
use crate::estate::{Estate, ImageView};
use crate::log::event::Digest;
use crate::log::published::Origin;

#[derive(Debug, Clone, PartialEq)]
pub struct Build {
    /// The image's.
    pub repository: String,
    /// As people read it.
    pub version: String,
    /// Its tag, or the release behind it. None for a tag that moves, which names no commit.
    pub fixed_tag: Option<String>,
    pub digest: Option<Digest>,
}

impl Build {
    pub fn of<'a>(comparison: &UpstreamComparison<'a>, image: ImageView<'a>) -> Self {
        // `2.4` is a release of its own, unless the registry has a `2.4.1`.
        let is_fixed = |tag: &&str| {
            !version::is_floating(tag)
                || (version::numbers(tag).is_some()
                    && comparison.offer(image).is_none_or(|offer| !offer.is_short))
        };
        Self {
            repository: image.repository.to_owned(),
            version: image.version().to_string(),
            fixed_tag: comparison.tag(image).filter(is_fixed).map(str::to_owned),
            digest: image.digest.filter(|_| image.is_readable()).cloned(),
        }
    }

    /// What its labels are read by.
    pub fn reference(&self) -> Option<String> {
        self.digest.as_ref().map(Digest::to_string).or_else(|| self.fixed_tag.clone())
    }

    pub fn origin<'a>(&self, estate: &'a Estate) -> Option<&'a Origin> {
        estate.upstreams.origins.get(&self.repository)?.get(&self.reference()?)
    }

    /// The commit that its tag names.
    pub fn hash(&self) -> Option<String> {
        hash_in_tag(self.fixed_tag.as_deref()?)
    }

    pub fn is_same_image(&self, other: &Self, estate: &Estate) -> bool {
        let whole = |build: &Self| {
            Some(estate.upstreams.whole_image(&build.repository, build.digest.as_ref()?).clone())
        };
        whole(self).is_some_and(|own| Some(own) == whole(other))
    }
}

/// What the log keeps of an image's labels, which are anyone's text.
pub fn origin_of(labels: &ImageLabels) -> Origin {
    let source = labels.source.as_deref().and_then(GitRepository::parse);
    Origin {
        source: source.map(|GitRepository { host, path }| (host, path)),
        revision: labels.revision.as_deref().and_then(commit_hash),
        version: labels.version.clone().filter(|name| is_tag(name) && version::numbers(name).is_some()),
    }
}

/// Whether reading one of the repository's images may spend Docker Hub's quota, also through a cache.
pub fn counts_as_hub_pull(repository: &str) -> bool {
    let is_on_hub = |name: &str| name.split('/').next() == Some(DOCKER_HUB);
    is_on_hub(repository) || original_repository(repository).is_some_and(|original| is_on_hub(&original))
}
