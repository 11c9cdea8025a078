//! The reads of the OCI distribution API.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use goliash_host::fetch::Reply;
use goliash_shared::image::is_digest;
use goliash_shared::time::Timestamp;
use goliash_shared::version::TagList;
use reqwest::{Method, StatusCode};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

use super::http::{header, next_link};
use super::manifests::{Head, Manifest, Manifests, Tags};
use super::session::{Refused, Session, UnexpectedStatus};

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
const MAX_UNLISTED_PROBES: usize = 3;
const MAX_TAG_LENGTH: usize = 128;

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
                // ECR Public takes only its own tokens as `last`, and links to every page that there is.
                Err(error) if visited.len() > 1 && !has_links && is_method_not_allowed(&error) => {
                    return Ok(tags);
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
                    next_page(&answered, link)
                        .context("its link to the next page of tags leads to another host")?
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
        let digest = match content_digest(&reply) {
            Some(digest) => digest.to_owned(),
            None if is_digest(reference) => reference.to_owned(),
            None => match self.manifest_reply(Method::GET, reference).await? {
                Some(reply) => format!("sha256:{}", hex::encode(Sha256::digest(&reply.body))),
                None => return Ok(None),
            },
        };
        Ok(Some(Head { digest, is_index }))
    }

    async fn digest(&mut self, tag: &str) -> Result<Option<String>> {
        let reply = self.manifest_reply(Method::HEAD, tag).await?;
        Ok(reply.as_ref().and_then(content_digest).map(str::to_owned))
    }

    async fn is_cache(&mut self, listed: &Tags) -> Result<bool> {
        let mut unlisted = TagList::new(listed.keys()).likely_neighbours();
        unlisted.retain(|tag| !listed.contains_key(tag));
        for tag in unlisted.iter().take(MAX_UNLISTED_PROBES) {
            if self.manifest_reply(Method::HEAD, tag).await?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn platforms(&mut self, index: &str) -> Result<Vec<String>> {
        Ok(self.manifest(index).await?.unwrap_or_default().platforms())
    }

    async fn manifest(&mut self, reference: &str) -> Result<Option<Manifest>> {
        let Some(reply) = self.manifest_reply(Method::GET, reference).await? else { return Ok(None) };
        serde_json::from_slice(&reply.body).ok().context("its answer is not a manifest").map(Some)
    }

    async fn config(&mut self, digest: &str) -> Result<serde_json::Value> {
        let (blob, _) = self.request(Method::GET, self.url(&format!("blobs/{digest}"))?, "*/*").await?;
        Ok(serde_json::from_slice(&blob.body).unwrap_or_default())
    }

    async fn created_at(&mut self, reference: &str) -> Result<Option<Timestamp>> {
        let mut manifest = self.manifest(reference).await?.unwrap_or_default();
        if let Some(image) = manifest.first_image() {
            manifest = self.manifest(&image).await?.unwrap_or_default();
        }
        let Some(config) = manifest.config() else { return Ok(None) };
        Ok(self.config(config).await?["created"].as_str().and_then(|date| date.parse().ok()))
    }
}

/// Artifactory drops the repository's key from a link's path, and Nexus puts its own base URL in front of it.
/// So a link to a list of tags gives only its query, which goes to the address that answered.
fn next_page(answered: &Url, link: &str) -> Option<Url> {
    let link = answered.join(link).ok()?;
    if link.path().ends_with("/tags/list") && link.query().is_some() {
        let mut next = answered.clone();
        next.set_query(link.query());
        return Some(next);
    }
    (link.origin() == answered.origin()).then_some(link)
}

fn is_method_not_allowed(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<UnexpectedStatus>()
        .is_some_and(|error| error.status == StatusCode::METHOD_NOT_ALLOWED)
}

fn content_digest(reply: &Reply) -> Option<&str> {
    header(reply, "docker-content-digest").filter(|digest| is_digest(digest))
}
