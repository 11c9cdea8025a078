//! Finds the exact version behind a running digest, and the index behind one platform's manifest.
//!
//! Asking for a tag's digest is free. Reading an index counts as a pull, so it is done only for a digest that
//! may be a platform's, and only for a few indexes.

use std::collections::HashMap;

use anyhow::Result;
use goliash_shared::protocol::{Resolved, RunningImage};
use goliash_shared::version::{TagList, exact_version, is_exact};

use crate::manifests::{Head, Manifests, Tags};

const MAX_CANDIDATES: usize = 80;
const MAX_INDEXES: usize = 12;

/// Caches the registry's answers for one check.
pub struct Resolver<'a, M> {
    registry: &'a mut M,
    tags: &'a Tags,
    list: TagList,
    heads: HashMap<String, Option<Head>>,
    indexes: HashMap<String, Vec<String>>,
}

impl<'a, M: Manifests> Resolver<'a, M> {
    pub fn new(registry: &'a mut M, tags: &'a Tags) -> Self {
        Self {
            registry,
            tags,
            list: TagList::new(tags.keys()),
            heads: HashMap::new(),
            indexes: HashMap::new(),
        }
    }

    /// `running` is every image of the repository that is in question, `image` among them.
    pub async fn resolve(&mut self, image: &RunningImage, running: &[RunningImage]) -> Result<Resolved> {
        let tag = image.tag.as_deref().unwrap_or("latest");
        let candidates = self.candidates(tag);
        let siblings = running.iter().filter(|other| other.tag == image.tag && other.digest != image.digest);
        let siblings: Vec<String> = siblings.map(|other| other.digest.clone()).collect();

        let mut exact = self.exact_tag(tag, &image.digest, &candidates).await?;
        let mut index = None;
        if (exact.is_none() && !candidates.is_empty()) || !siblings.is_empty() {
            // An index that runs comes first: a platform's manifest can be in several, and is then no retag.
            let own_tag = image.tag.iter().cloned();
            let references: Vec<String> =
                siblings.into_iter().chain(own_tag).chain(candidates.iter().cloned()).collect();
            index = self.index_of(&image.digest, &references).await?;
        }
        if let Some(index) = index.as_ref().filter(|_| exact.is_none()) {
            exact = self.exact_tag(tag, index, &candidates).await?;
        }
        let resolved = Resolved { digest: image.digest.clone(), tag: exact, index, outdated: false };
        self.refresh(image, resolved).await
    }

    /// Asks whether the tag of an image that matches no release has moved. That can happen with no new tag.
    pub async fn refresh(&mut self, image: &RunningImage, mut resolved: Resolved) -> Result<Resolved> {
        let is_open = resolved.tag.is_none() && !resolved.outdated;
        if let Some(tag) = image.tag.as_deref().filter(|tag| is_open && !self.candidates(tag).is_empty()) {
            let own = resolved.index.as_ref().unwrap_or(&image.digest);
            resolved.outdated = self.head(tag).await?.is_some_and(|now| now.digest != *own);
        }
        Ok(resolved)
    }

    /// The releases that a moving or short tag may stand for.
    fn candidates(&self, tag: &str) -> Vec<String> {
        let candidates = if is_exact(tag) { Vec::new() } else { self.list.exact_candidates(tag) };
        candidates.into_iter().take(MAX_CANDIDATES).map(str::to_owned).collect()
    }

    async fn exact_tag(&mut self, tag: &str, digest: &str, candidates: &[String]) -> Result<Option<String>> {
        if candidates.is_empty() {
            return Ok(None);
        }
        let listed = self.tags.iter().filter(|(_, own)| own.as_deref() == Some(digest));
        if let Some(exact) = exact_version(tag, listed.map(|(name, _)| name.as_str())) {
            return Ok(Some(exact.to_owned()));
        }
        for candidate in candidates {
            if self.head(candidate).await?.is_some_and(|head| head.digest == digest) {
                return Ok(Some(candidate.clone()));
            }
        }
        Ok(None)
    }

    async fn index_of(&mut self, digest: &str, references: &[String]) -> Result<Option<String>> {
        if self.head(digest).await?.is_some_and(|head| head.is_index == Some(true)) {
            return Ok(None);
        }
        for reference in references {
            let Some(head) = self.head(reference).await?.filter(|head| head.is_index != Some(false)) else {
                continue;
            };
            if !self.indexes.contains_key(&head.digest) && self.indexes.len() < MAX_INDEXES {
                let platforms = self.registry.platforms(&head.digest).await?;
                self.indexes.insert(head.digest.clone(), platforms);
            }
            if self
                .indexes
                .get(&head.digest)
                .is_some_and(|platforms| platforms.iter().any(|own| own == digest))
            {
                return Ok(Some(head.digest));
            }
        }
        Ok(None)
    }

    async fn head(&mut self, reference: &str) -> Result<Option<Head>> {
        if let Some(Some(digest)) = self.tags.get(reference) {
            return Ok(Some(Head { digest: digest.clone(), is_index: None }));
        }
        if !self.heads.contains_key(reference) {
            let head = self.registry.head(reference).await?;
            self.heads.insert(reference.to_owned(), head);
        }
        Ok(self.heads[reference].clone())
    }
}
