//! What both kinds of registry can say about a repository's images.

use std::collections::BTreeMap;

use anyhow::Result;
use goliash_shared::image::is_digest;
use goliash_shared::protocol::null_as_empty;
use goliash_shared::time::Timestamp;
use serde::Deserialize;

/// Each tag, with its digest where the list gives it.
pub type Tags = BTreeMap<String, Option<String>>;

#[derive(Clone)]
pub struct Head {
    pub digest: String,
    /// Not every registry says.
    pub is_index: Option<bool>,
}

/// A reference is a tag or a digest. `None` means that the registry has no such thing, or does not say.
pub trait Manifests {
    /// This pulls the manifest only from a registry that sends no digest header.
    fn head(&mut self, reference: &str) -> impl Future<Output = Result<Option<Head>>> + Send;

    /// The digest of a tag that was listed without one. This never pulls.
    fn digest(&mut self, tag: &str) -> impl Future<Output = Result<Option<String>>> + Send;

    /// Whether this is a pull-through cache, which lists only what it holds.
    fn is_cache(&mut self, listed: &Tags) -> impl Future<Output = Result<bool>> + Send;

    /// The digests that an index lists.
    fn platforms(&mut self, index: &str) -> impl Future<Output = Result<Vec<String>>> + Send;

    /// This counts as a pull.
    fn manifest(&mut self, reference: &str) -> impl Future<Output = Result<Option<Manifest>>> + Send;

    /// The configuration of one platform's image, by that blob's digest.
    fn config(&mut self, digest: &str) -> impl Future<Output = Result<serde_json::Value>> + Send;

    /// When the image was built or pushed. This may count as a pull.
    fn created_at(&mut self, reference: &str) -> impl Future<Output = Result<Option<Timestamp>>> + Send;
}

/// An index or one platform's manifest.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    #[serde(deserialize_with = "null_as_empty")]
    manifests: Vec<Descriptor>,
    config: Option<Descriptor>,
    #[serde(deserialize_with = "null_as_empty")]
    pub annotations: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Descriptor {
    digest: String,
    platform: Option<Platform>,
}

#[derive(Deserialize)]
struct Platform {
    os: Option<String>,
}

impl Manifest {
    /// The digest of an index's first image. Attestations are listed too, under the platform `unknown`.
    pub fn first_image(&self) -> Option<String> {
        let is_image = |entry: &&Descriptor| {
            is_digest(&entry.digest)
                && entry.platform.as_ref().is_none_or(|platform| platform.os.as_deref() != Some("unknown"))
        };
        self.manifests.iter().find(is_image).map(|entry| entry.digest.clone())
    }

    /// The digest of one platform's configuration.
    pub fn config(&self) -> Option<&str> {
        self.config.as_ref().map(|config| config.digest.as_str()).filter(|digest| is_digest(digest))
    }

    pub fn platforms(self) -> Vec<String> {
        self.manifests
            .into_iter()
            .map(|platform| platform.digest)
            .filter(|digest| is_digest(digest))
            .collect()
    }
}
