//! Finds the registry's digest of the image that each container runs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bollard::errors::Error;
use bollard::models::{ContainerSummary, ImageInspect};
use futures::{StreamExt, stream};
use goliash_host::Host;
use goliash_host::errors::describe;
use goliash_host::fetch::CONCURRENCY;
use goliash_registry::{Access, Registries};
use goliash_shared::image::{ImageRef, is_digest};
use goliash_shared::protocol::{RegistryCheck, RunningImage};
use tokio::time::timeout;

use super::digest_cache::Digests;
use super::engine::{Engine, explain, status_of};
use crate::collectors::Collection;

/// The snapshot waits this long at most for a registry to choose among an image's digests.
const REGISTRY_TIMEOUT: Duration = Duration::from_secs(15);

/// A container's image, under the name that the container was started from.
pub struct LocalImage {
    id: String,
    name: ImageRef,
}

impl LocalImage {
    pub fn of(container: &ContainerSummary) -> Option<Self> {
        Some(Self { id: container.image_id.clone()?, name: container.image.as_ref()?.parse().ok()? })
    }

    /// An image that was pushed to several repositories has a digest in each.
    pub fn key(&self) -> String {
        format!("{}@{}", self.name.repository(), self.id)
    }

    async fn digest(&self, host: &Host, engine: &Engine) -> Result<Option<String>, Error> {
        let candidates = self.candidates(engine.api.inspect_image(&self.id).await?);
        if candidates.len() > 1
            && let Ok(Some(best)) = timeout(REGISTRY_TIMEOUT, self.ask_registry(host, &candidates)).await
        {
            return Ok(Some(best));
        }
        Ok(candidates.into_iter().next())
    }

    fn candidates(&self, image: ImageInspect) -> BTreeSet<String> {
        // Only the containerd store gives a descriptor. It derives `RepoDigests` from tags, which move away.
        if let Some(digest) = image.descriptor.and_then(|own| own.digest).filter(|digest| is_digest(digest)) {
            return [digest].into();
        }
        let entries =
            image.repo_digests.into_iter().flatten().filter_map(|entry| entry.parse::<ImageRef>().ok());
        entries
            .filter(|entry| entry.repository() == self.name.repository())
            .filter_map(|entry| entry.digest)
            .collect()
    }

    /// The candidate that the tag points to now, else one that a release points to.
    ///
    /// An index that is pushed again for other platforms gives one local image several digests. Only the engine
    /// knows that they are the same here, and the registry may have no tag left for any but one.
    async fn ask_registry(&self, host: &Host, candidates: &BTreeSet<String>) -> Option<String> {
        let tag = self.name.effective_tag().filter(|_| self.name.digest.is_none())?;
        let registries = Registries::new(host.clone()).ok()?;
        let mut check = RegistryCheck {
            repository: self.name.repository(),
            digests_of: vec![tag.to_owned()],
            ..RegistryCheck::default()
        };
        let listed = registries.check(&check, Access::Credentials).await.ok()?.tags;
        let current = listed.into_iter().find(|listed| listed.name == tag).and_then(|listed| listed.digest);
        if let Some(current) = current.filter(|digest| candidates.contains(digest)) {
            return Some(current);
        }
        let image = |digest: &String| RunningImage { tag: Some(tag.to_owned()), digest: digest.clone() };
        check.resolve = candidates.iter().map(image).collect();
        let resolved = registries.check(&check, Access::Credentials).await.ok()?.resolved;
        resolved.into_iter().find(|resolved| resolved.tag.is_some()).map(|resolved| resolved.digest)
    }
}

/// The digests of the containers' images. One that is already `known` stands.
pub async fn find(
    host: &Host,
    engine: &Engine,
    containers: &[ContainerSummary],
    mut known: Digests,
    collection: &mut Collection,
) -> Digests {
    let mut images: BTreeMap<String, LocalImage> =
        containers.iter().filter_map(LocalImage::of).map(|image| (image.key(), image)).collect();
    known.retain(|key, _| images.remove(key).is_some());
    let read = |(key, image): (String, LocalImage)| async move { (key, image.digest(host, engine).await) };
    let mut replies = stream::iter(images).map(read).buffer_unordered(CONCURRENCY);
    while let Some((key, reply)) = replies.next().await {
        match reply {
            Ok(digest) => known.extend(digest.map(|digest| (key, digest))),
            Err(error) => {
                let problems = match status_of(&error) {
                    // An image can be removed by force while its containers run.
                    Some(404) => continue,
                    Some(403) => &mut collection.notes,
                    _ => &mut collection.gaps,
                };
                problems.push(describe(&explain(error, "read image digests", "IMAGES")));
            }
        }
    }
    known
}
