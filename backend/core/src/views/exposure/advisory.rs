//! The images in which a scan has found an advisory, and how many others could have it unseen.

use std::collections::{BTreeSet, HashSet};

use goliash_shared::api::Certainty;
use goliash_shared::time::Timestamp;
use rayon::prelude::*;

use crate::estate::{Estate, ImageView, Name, PRESENT, same_name};
use crate::log::event::Digest;
use crate::scans::coverage;
use crate::scans::uses::{self, ImageKey};
use crate::state::EstateAt;

pub struct Affected<'a> {
    pub id: String,
    pub repositories: BTreeSet<Name>,
    digests: HashSet<&'a Digest>,
    /// The repositories and tags that those have run under.
    names: HashSet<(&'a str, Option<&'a str>)>,
}

/// How far the scans reach.
pub struct Coverage {
    pub sentence: String,
    /// How many images are in use at the period's end, and could have the advisory unseen.
    pub unscanned_in_use: usize,
}

impl<'a> Affected<'a> {
    pub fn by(estate: &'a Estate, id: String) -> Self {
        let (scans, wanted) = (&estate.scans, estate.scans.named(&id));
        let has_it = |digest: &&Digest| {
            let mut findings = scans.records[*digest].iter().flat_map(|record| scans.findings(record));
            !wanted.is_empty() && findings.any(|(finding, _)| wanted.contains(&finding.advisory))
        };
        let digests: HashSet<&Digest> =
            scans.records.keys().filter(has_it).flat_map(|one| scans.digests_of(one)).collect();
        let (mut repositories, mut names) = (BTreeSet::new(), HashSet::new());
        for id in estate.catalog.image_ids().filter(|_| !digests.is_empty()) {
            let image = estate.catalog.image(id);
            if image.digest.is_some_and(|digest| digests.contains(digest)) {
                repositories.insert(estate.catalog.repository(id));
                names.insert((image.repository, image.tag));
            }
        }
        Self { id, repositories, digests, names }
    }

    pub fn certainty(&self, image: ImageView<'_>) -> Option<Certainty> {
        match image.digest {
            Some(digest) => self.digests.contains(digest).then_some(Certainty::Yes),
            None => self.names.contains(&(image.repository, image.tag)).then_some(Certainty::Unknown),
        }
    }

    /// `searched` are the repositories that were asked about.
    pub fn coverage(
        &self,
        view: &EstateAt<'_>,
        (from, to): (Timestamp, Timestamp),
        environment: Option<&str>,
        searched: Option<&BTreeSet<Name>>,
    ) -> Coverage {
        let (estate, to) = (view.estate, if to >= view.now { PRESENT } else { to });
        let is_there =
            |id| environment.is_none_or(|wanted| same_name(estate.config.environment_name(id), wanted));
        let workloads = (0..estate.workloads.len())
            .into_par_iter()
            .map(|index| &estate.workloads[index])
            .filter(|workload| {
                environment.is_none()
                    || workload.placements.iter().filter_map(|one| one.environment).any(is_there)
            });
        let used = workloads.flat_map_iter(|workload| uses::between(estate, workload, from, to));
        let mut images: Vec<_> = used
            .filter(|one| searched.is_none_or(|all| all.contains(&estate.catalog.repository(one.image))))
            .map(|one| (one.image, one.until != PRESENT && one.until <= to))
            .collect();
        images.par_sort_unstable();
        images.dedup_by_key(|(image, _)| *image);
        let mut images: Vec<_> =
            images.par_iter().map(|(id, is_gone)| (ImageKey::of(estate, *id), *is_gone)).collect();
        images.par_sort_unstable();
        images.dedup_by_key(|(key, _)| *key);
        // An old scan that found it has answered the question.
        let is_open = |key: ImageKey<'_>| {
            coverage::lack(view, key).is_some() && !key.digest().is_some_and(|own| self.digests.contains(own))
        };
        let open: Vec<bool> =
            images.par_iter().filter(|(key, _)| is_open(*key)).map(|(_, is_gone)| *is_gone).collect();
        let counted = coverage::summary(images.len() - open.len(), images.len());
        let unscanned_in_use = open.iter().filter(|is_gone| !**is_gone).count();
        let sentence = match (open.len(), unscanned_in_use) {
            (0, _) => format!("{counted}."),
            (_, 0) => format!("{counted}; it may have been in the others, which are gone."),
            (_, running) => format!("{counted}; it may be in the others, {running} of them still in use."),
        };
        Coverage { sentence, unscanned_in_use }
    }
}
