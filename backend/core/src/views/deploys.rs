//! Groups the workloads' changes into deploys: one version's arrival in one environment, however many targets it reaches.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use goliash_shared::image::is_moving_tag;
use goliash_shared::time::Timestamp;

use crate::estate::{
    Entry, Estate, HistoryKind, ImageView, ServiceId, TargetIndex, Version, WorkloadAt, WorkloadId,
};
use crate::lines::{LineFinder, LineName};
use crate::log::event::Digest;

pub type LineKey = (ServiceId, Rc<LineName>);

#[derive(Clone, Copy)]
pub struct Deploy<'a> {
    pub at: Timestamp,
    version: Version<'a>,
    digest: Option<&'a Digest>,
    /// The environment has had the version before.
    pub is_return: bool,
    pub is_retag: bool,
}

impl<'a> Deploy<'a> {
    /// A moving tag is one release only while its digest stays.
    pub fn release(&self) -> (Version<'a>, Option<&'a Digest>) {
        (self.version, self.digest.filter(|_| self.version.tag().is_some_and(is_moving_tag)))
    }
}

/// One line in one environment.
#[derive(Default)]
struct Stage<'a> {
    deploys: Vec<Deploy<'a>>,
    /// The last arrival of each version, whether or not it counts as a deploy.
    waves: HashMap<Version<'a>, Wave<'a>>,
}

struct Wave<'a> {
    digest: Option<&'a Digest>,
    /// The workloads that have moved on from it since, by target, namespace and name.
    left_by: Vec<(TargetIndex, Option<&'a str>, &'a str)>,
}

/// By line and environment, oldest first.
pub fn since(estate: &Estate, since: Timestamp) -> BTreeMap<(LineKey, &str), Vec<Deploy<'_>>> {
    let (mut stages, mut finder) = (BTreeMap::<_, Stage<'_>>::new(), LineFinder::new(estate));
    for entry in &estate.history[estate.history.partition_point(|entry| entry.at < since)..] {
        let (workload, from, to) = match entry.kind {
            HistoryKind::Deployed { workload, to } => (workload, None, to),
            HistoryKind::VersionChanged { workload, from, to } => (workload, Some(from), to),
            _ => continue,
        };
        let seen = estate
            .reported_workload_at(workload, entry.at)
            .filter(|seen| !seen.target.only_declares() && !estate.changed_no_image(entry.kind));
        let Some((seen, service)) = seen.and_then(|seen| Some((seen, seen.service?))) else { continue };
        let Some((line, environment)) = finder.line(&seen, entry.at).zip(seen.environment()) else {
            continue;
        };
        let stage = stages.entry(((service, line), environment)).or_default();
        stage.arrive(&seen, from.map(|id| estate.catalog.image(id)), estate.catalog.image(to), entry);
    }
    stages.into_iter().map(|(key, stage)| (key, stage.deploys)).collect()
}

impl<'a> Stage<'a> {
    fn arrive(
        &mut self,
        seen: &WorkloadAt<'a>,
        from: Option<ImageView<'a>>,
        to: ImageView<'a>,
        entry: &Entry,
    ) {
        let (version, digest, at) = (to.version(), to.digest, entry.at);
        let workload = (seen.workload.target, seen.namespace(), seen.name());
        let is_retag = from.is_some_and(|from| from.version() == version);
        if let Some(from) = from.filter(|_| !is_retag) {
            let wave =
                self.waves.entry(from.version()).or_insert(Wave { digest: from.digest, left_by: Vec::new() });
            wave.left_by.push(workload);
        }
        let known = self.waves.get(&version);
        let is_new = match known {
            Some(wave) if is_retag => wave.digest != digest,
            Some(wave) if wave.left_by.is_empty() => false,
            Some(_) if from.is_none() => !was_there(seen, version, at),
            // Otherwise a region is catching up.
            Some(wave) => wave.left_by.contains(&workload) || seen.estate.is_rollback(entry.kind),
            None => is_retag || !was_there(seen, version, at),
        };
        if is_new {
            self.deploys.push(Deploy {
                at,
                version,
                digest,
                is_return: known.is_some() && !is_retag,
                is_retag,
            });
        }
        if is_new || !self.waves.contains_key(&version) {
            self.waves.insert(version, Wave { digest, left_by: Vec::new() });
        }
    }
}

/// Whether the version is the last that one of the service's workloads ran in that environment before `at`.
fn was_there(seen: &WorkloadAt<'_>, version: Version<'_>, at: Timestamp) -> bool {
    let (estate, repository) = (seen.estate, seen.primary_image().map(|image| image.repository));
    let last_run = |id: &WorkloadId| {
        let revisions = estate.workload(*id).revisions.back_from(at.just_before());
        revisions
            .filter_map(|revision| estate.reported_workload_at(*id, revision.at))
            .find(WorkloadAt::has_started)
    };
    let members = seen.service.iter().flat_map(|service| &estate.service(*service).members);
    // One that has gone counts only if it is this one, made anew.
    let is_relevant = |other: &WorkloadAt<'_>| {
        (other.placement.environment, other.target.only_declares()) == (seen.placement.environment, false)
            && (other.name() == seen.name() || estate.workload_at(other.id, at.just_before()).is_some())
    };
    let mut images =
        members.filter_map(last_run).filter(is_relevant).filter_map(|other| other.primary_image());
    images.any(|image| image.version() == version && Some(image.repository) == repository)
}
