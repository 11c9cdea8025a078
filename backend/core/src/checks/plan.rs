//! What needs checking, worked out from what runs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use goliash_shared::protocol::{RegistryCheck, RunningImage};
use goliash_shared::time::Timestamp;
use goliash_shared::version;
use uuid::Uuid;

use crate::estate::{Estate, ImageView, PRESENT, WorkloadAt};
use crate::log::event::Digest;
use crate::state::{ANONYMOUS, Check, SERVER};
use crate::views::{NO_PRODUCT, UpstreamComparison};

const MAX_IMAGES_PER_CHECK: usize = 100;

#[derive(Default)]
pub struct Plan {
    pub repositories: BTreeMap<String, Arc<CheckSpec>>,
    /// The repositories whose product on endoflife.date is wanted.
    pub to_match: BTreeSet<String>,
    /// The products that policies name.
    pub named_products: BTreeSet<String>,
}

/// One repository's check, however many services share it.
#[derive(Clone, Default)]
pub struct CheckSpec {
    pub repository: String,
    /// None, when only the `retagged` finding needs the repository.
    pub services: BTreeSet<String>,
    /// The agents whose targets have it, and [`SERVER`] for targets with no agent.
    pub holders: BTreeSet<Uuid>,
    pub resolve: BTreeSet<RunningImage>,
}

impl Plan {
    pub fn of(estate: &Estate) -> Self {
        let mut plan = Self::default();
        for id in estate.service_ids().filter(|id| !estate.service(*id).deleted) {
            let (service, workloads) =
                (estate.service(id), estate.workloads_of(id, PRESENT).collect::<Vec<_>>());
            let yardstick = UpstreamComparison::new(estate, &service.policy, &workloads, Timestamp::MIN);
            let Some(name) = yardstick.name else { continue };
            let images = || workloads.iter().flat_map(|seen| seen.main_runs().map(|run| seen.image(run)));
            match service.policy.definition.eol.as_deref() {
                Some(NO_PRODUCT) => {}
                product => {
                    plan.named_products.extend(product.map(str::to_owned));
                    let running: BTreeSet<&str> =
                        images().filter(ImageView::is_readable).map(|image| image.repository).collect();
                    plan.to_match.extend(running.into_iter().chain([name]).map(str::to_owned));
                }
            }
            let spec = plan.spec(name);
            spec.services.insert(service.name.clone());
            spec.holders.extend(workloads.iter().map(holder));
            let is_unresolved = |image: &ImageView<'_>| {
                image.digest.is_some()
                    && image.tag.is_none_or(version::is_floating)
                    && yardstick.exact(*image).is_none()
            };
            spec.resolve.extend(
                images()
                    .filter(is_unresolved)
                    .filter(|image| yardstick.covers(*image))
                    .filter_map(running_image),
            );
        }
        plan.add_retag_suspects(estate);
        plan
    }

    /// One tag with several digests may be one image seen from several platforms.
    fn add_retag_suspects(&mut self, estate: &Estate) {
        let mut uses: BTreeMap<(&str, &str), Vec<(ImageView<'_>, Uuid)>> = BTreeMap::new();
        for seen in estate.workloads_at(PRESENT).filter(|seen| !seen.target.only_declares()) {
            for image in
                seen.revision.runs.iter().filter(|run| !seen.is_ignored(run)).map(|run| seen.image(run))
            {
                if let Some(tag) = image.tag.filter(|_| image.digest.is_some()) {
                    uses.entry((image.repository, tag)).or_default().push((image, holder(&seen)));
                }
            }
        }
        for ((repository, _), uses) in uses {
            let digests = uses.iter().filter_map(|(image, _)| image.digest);
            let images: BTreeSet<&Digest> =
                digests.map(|digest| estate.upstreams.whole_image(repository, digest)).collect();
            if images.len() > 1 {
                let spec = self.spec(repository);
                spec.holders.extend(uses.iter().map(|(_, holder)| holder));
                spec.resolve.extend(uses.iter().filter_map(|(image, _)| running_image(*image)));
            }
        }
    }

    fn spec(&mut self, repository: &str) -> &mut CheckSpec {
        let new = || Arc::new(CheckSpec { repository: repository.to_owned(), ..CheckSpec::default() });
        Arc::make_mut(self.repositories.entry(repository.to_owned()).or_insert_with(new))
    }
}

impl CheckSpec {
    pub fn request(&self, check: Option<&Check>) -> RegistryCheck {
        RegistryCheck {
            repository: self.repository.clone(),
            credentials_ref: self.repository.split('/').next().map(str::to_owned),
            digests_of: Vec::new(),
            dates_of: Vec::new(),
            resolve: self.resolve.iter().take(MAX_IMAGES_PER_CHECK).cloned().collect(),
            source_of: check.and_then(|check| check.source_of.clone()),
            requested_at: check.and_then(|check| check.requested_at),
        }
    }

    /// What makes a check due at once if the last one did not cover it.
    pub fn subjects(&self) -> impl Iterator<Item = &str> {
        let named =
            self.services.iter().chain(self.resolve.iter().map(|image| &image.digest)).map(String::as_str);
        named.chain(self.holders.contains(&SERVER).then_some("/server"))
    }

    /// The server asks a public registry anonymously, and leaves the rest to those who run the image.
    pub fn checkers(&self, is_open: bool, check: Option<&Check>) -> Vec<Uuid> {
        let is_handed_over = check.is_some_and(|check| check.handed_over) && !self.holders.is_empty();
        if is_open && !is_handed_over { vec![ANONYMOUS] } else { self.holders.iter().copied().collect() }
    }
}

fn holder(seen: &WorkloadAt<'_>) -> Uuid {
    seen.target.agent.unwrap_or(SERVER)
}

fn running_image(image: ImageView<'_>) -> Option<RunningImage> {
    Some(RunningImage { tag: image.tag.map(str::to_owned), digest: image.digest?.to_string() })
}
