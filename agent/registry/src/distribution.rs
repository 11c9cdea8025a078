//! The reads of the OCI distribution API.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use goliash_host::fetch::Reply;
use goliash_shared::image::is_digest;
use goliash_shared::protocol::null_as_empty;
use reqwest::Method;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::pace::{header, next_link};
use super::resolve::{Head, Manifests};
use super::session::{Refused, Session};

/// Without the index types a registry quietly serves one platform's manifest, which has another digest.
pub const MANIFEST_TYPES: [&str; 4] = [
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.v2+json",
];
/// The most that ECR takes.
const PAGE_SIZE: usize = 1000;
/// Registries that cap a page do so at a multiple of this, so such a page may not be the last.
const COMMON_CAP: usize = 50;
const MAX_TAGS: usize = 500_000;
const MAX_TAG_LENGTH: usize = 128;
const SOURCE: &str = "org.opencontainers.image.source";

/// An index or one platform's manifest.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    #[serde(deserialize_with = "null_as_empty")]
    manifests: Vec<Descriptor>,
    config: Option<Descriptor>,
    #[serde(deserialize_with = "null_as_empty")]
    annotations: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Descriptor {
    digest: String,
}

impl Manifest {
    pub fn platforms(self) -> Vec<String> {
        self.manifests
            .into_iter()
            .map(|platform| platform.digest)
            .filter(|digest| is_digest(digest))
            .collect()
    }
}

impl Session<'_> {
    /// Every tag. Part of a list is an error, since the newest tag can be on any page.
    pub async fn tags(&mut self) -> Result<BTreeSet<String>> {
        #[derive(Deserialize)]
        struct Page {
            name: Option<String>,
            tags: Option<Vec<String>>,
        }
        let first = self.url(&format!("tags/list?n={PAGE_SIZE}"))?;
        let (mut url, mut visited, mut tags) = (first.clone(), BTreeSet::new(), BTreeSet::new());
        let mut has_links = false;
        loop {
            ensure!(visited.insert(url.clone()), "its pages of tags run in a circle");
            let (reply, answered) = match self.request(Method::GET, url, "application/json").await {
                // The repository is there and readable, so this is no reason to try other credentials.
                Err(error) if visited.len() > 1 && error.is::<Refused>() => {
                    bail!("a later page of tags failed: {error}")
                }
                other => other?,
            };
            let page = serde_json::from_slice::<Page>(&reply.body).ok();
            let page = page.filter(|page| page.name.is_some() || page.tags.is_some());
            let page = page.context("its answer is not a list of tags")?.tags.unwrap_or_default();
            let (known, last) = (tags.len(), page.last().filter(|_| page.len() % COMMON_CAP == 0).cloned());
            // Nothing longer is a tag, and a list of such could fill the memory within the count.
            tags.extend(page.into_iter().filter(|tag| tag.len() <= MAX_TAG_LENGTH));
            ensure!(
                tags.len().max(visited.len() * COMMON_CAP) <= MAX_TAGS,
                "it has more than {MAX_TAGS} tags"
            );
            url = match (next_link(&reply), last) {
                (Some(link), _) => {
                    has_links = true;
                    let next = answered.join(link).ok().filter(|next| next.origin() == answered.origin());
                    next.context("its link to the next page of tags leads to another host")?
                }
                (None, Some(last)) if tags.len() > known && !has_links => {
                    let mut next = first.clone();
                    next.query_pairs_mut().append_pair("last", &last);
                    if visited.contains(&next) {
                        return Ok(tags);
                    }
                    next
                }
                (None, _) => return Ok(tags),
            };
        }
    }

    /// The image's `org.opencontainers.image.source`, from an annotation or a label. This counts as a pull.
    pub async fn source(&mut self, tag: &str) -> Result<Option<String>> {
        let mut manifest = self.manifest(tag).await?;
        if let Some(first) = manifest.manifests.first().filter(|_| !manifest.annotations.contains_key(SOURCE))
        {
            ensure!(is_digest(&first.digest), "its index names no valid digest");
            manifest = self.manifest(&first.digest).await?;
        }
        if let Some(source) = manifest.annotations.remove(SOURCE) {
            return Ok(Some(source));
        }
        let Some(config) = manifest.config.filter(|config| is_digest(&config.digest)) else {
            return Ok(None);
        };
        let (blob, _) =
            self.request(Method::GET, self.url(&format!("blobs/{}", config.digest))?, "*/*").await?;
        let config: serde_json::Value = serde_json::from_slice(&blob.body).unwrap_or_default();
        Ok(config["config"]["Labels"][SOURCE].as_str().map(str::to_owned))
    }

    /// Empty when the registry has no such manifest.
    async fn manifest(&mut self, reference: &str) -> Result<Manifest> {
        let Some(reply) = self.manifest_reply(Method::GET, reference).await? else {
            return Ok(Manifest::default());
        };
        serde_json::from_slice(&reply.body).ok().context("its answer is not a manifest")
    }

    async fn manifest_reply(&mut self, method: Method, reference: &str) -> Result<Option<Reply>> {
        match self
            .request(method, self.url(&format!("manifests/{reference}"))?, &MANIFEST_TYPES.join(", "))
            .await
        {
            Err(error) if error.is::<Refused>() => Ok(None),
            other => Ok(Some(other?.0)),
        }
    }
}

impl Manifests for Session<'_> {
    async fn head(&mut self, reference: &str) -> Result<Option<Head>> {
        let Some(reply) = self.manifest_reply(Method::HEAD, reference).await? else { return Ok(None) };
        let kind = header(&reply, "content-type").unwrap_or_default();
        let is_index = MANIFEST_TYPES.iter().position(|known| kind.starts_with(known)).map(|place| place < 2);
        let digest = match header(&reply, "docker-content-digest").filter(|digest| is_digest(digest)) {
            Some(digest) => digest.to_owned(),
            None if is_digest(reference) => reference.to_owned(),
            None => match self.manifest_reply(Method::GET, reference).await? {
                Some(reply) => format!("sha256:{}", hex::encode(Sha256::digest(&reply.body))),
                None => return Ok(None),
            },
        };
        Ok(Some(Head { digest, is_index }))
    }

    async fn platforms(&mut self, index: &str) -> Result<Vec<String>> {
        Ok(self.manifest(index).await?.platforms())
    }
}
