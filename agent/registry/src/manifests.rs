//! What both kinds of registry can say about a repository's images.

use std::collections::BTreeMap;

use anyhow::Result;
use goliash_shared::time::Timestamp;

use crate::distribution::Manifest;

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
