//! Which images were in use, and when.

use std::fmt;

use goliash_shared::protocol::kind;
use goliash_shared::time::Timestamp;

use crate::estate::{Estate, ImageId, PRESENT, Revision, Run, Workload, WorkloadAt};
use crate::log::event::Digest;

/// How far back a scheduled workload's last digest is looked for. Each of its runs takes two or three revisions.
const REVISIONS_SEARCHED: usize = 8;

/// What makes two images one: the digest that stands for all platforms, or failing that the name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ImageKey<'a> {
    Digest(&'a Digest),
    Name(&'a str, Option<&'a str>),
}

/// An unbroken stretch in which a workload used an image. The next may follow at once.
pub struct Use {
    pub image: ImageId,
    pub from: Timestamp,
    /// [`PRESENT`] while it lasts.
    pub until: Timestamp,
}

impl<'a> ImageKey<'a> {
    pub fn of(estate: &'a Estate, id: ImageId) -> Self {
        let image = estate.catalog.image(id);
        image
            .digest
            .map_or(Self::Name(image.repository, image.tag), |own| Self::Digest(estate.scans.whole(own)))
    }

    pub fn digest(self) -> Option<&'a Digest> {
        match self {
            Self::Digest(digest) => Some(digest),
            Self::Name(..) => None,
        }
    }
}

/// Such as `docker.io/library/redis:7.2`.
pub struct ImageName<'a>(pub &'a Estate, pub ImageId);

impl fmt::Display for ImageName<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let image = self.0.catalog.image(self.1);
        match (image.tag, image.digest) {
            (Some(tag), _) => write!(formatter, "{}:{tag}", image.repository),
            (None, Some(digest)) => write!(formatter, "{}@{digest}", image.repository),
            (None, None) => formatter.write_str(image.repository),
        }
    }
}

/// Init containers, scheduled work and crash loops run between two snapshots, so they count without a replica.
pub fn is_in_use(estate: &Estate, workload: &Workload, revision: Revision<'_>, run: &Run) -> bool {
    let starts_now_and_then = |index: u32| {
        let profile = &workload.profiles[index as usize];
        let is_active = || revision.runs.iter().any(|other| other.running > 0 || revision.pending(other) > 0);
        estate.catalog.text(profile.kind) == kind::CRONJOB
            || (profile.init.contains(&run.container) && is_active())
    };
    let keeps_crashing = || {
        let reason = revision.trouble(run).and_then(|trouble| trouble.reason.as_deref());
        reason.is_some_and(|reason| !reason.contains("Image") && !reason.contains("Rejected"))
    };
    run.running > 0 || keeps_crashing() || revision.profile.is_some_and(starts_now_and_then)
}

/// The images that a workload uses, each with its run.
pub fn images_of<'a>(seen: &WorkloadAt<'a>) -> impl Iterator<Item = (&'a Run, ImageId)> + use<'a> {
    let WorkloadAt { estate, workload, revision, target, .. } = *seen;
    let runs = revision
        .runs
        .iter()
        .filter(move |run| !target.only_declares() && is_in_use(estate, workload, revision, run));
    runs.map(move |run| (run, identified(estate, workload, revision, run)))
}

/// What a workload used from `from` to `to`, newest first, and one for each revision.
pub fn between<'a>(
    estate: &'a Estate,
    workload: &'a Workload,
    from: Timestamp,
    to: Timestamp,
) -> impl Iterator<Item = Use> {
    let target = &estate.targets[workload.target];
    let (end, mut next) = (target.deleted_at.unwrap_or(PRESENT), PRESENT);
    let revisions = workload.revisions.iter().rev().filter(move |_| !target.only_declares());
    revisions
        .map(move |revision| (revision, std::mem::replace(&mut next, revision.at).min(end)))
        .take_while(move |(_, until)| *until > from)
        .filter(move |(revision, _)| revision.at <= to)
        .flat_map(move |(revision, until)| {
            let runs = revision.runs.iter().filter(move |run| is_in_use(estate, workload, revision, run));
            runs.map(move |run| Use {
                image: identified(estate, workload, revision, run),
                from: revision.at,
                until,
            })
        })
}

/// A container that is idle reports no digest, and will most likely start again with the one that it last had.
fn identified(estate: &Estate, workload: &Workload, revision: Revision<'_>, run: &Run) -> ImageId {
    let image = estate.catalog.image(run.image);
    if image.digest.is_some() || run.running > 0 {
        return run.image;
    }
    let earlier = workload.revisions.back_from(revision.at).take(REVISIONS_SEARCHED).flat_map(|one| one.runs);
    let has_its_digest = |id: &ImageId| {
        let other = estate.catalog.image(*id);
        other.digest.is_some() && (other.repository, other.tag) == (image.repository, image.tag)
    };
    earlier.map(|run| run.image).find(has_its_digest).unwrap_or(run.image)
}
