//! One workload through time: what it ran, and where that belonged.
//!
//! The two are kept apart because they follow different clocks. Revisions carry the collector's time, and a
//! replayed buffer can date them before a rule that the log already holds.

use goliash_shared::api::AppOrigin;
use goliash_shared::time::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Catalog, EnvironmentId, ImageId, Name, Revision, Revisions, Run, ServiceId, TargetIndex};
use crate::log::event::Digest;
use crate::mapping::MappedBy;

/// A mapping that is undone or replaced within this time was a mistake.
pub const CORRECTION_PERIOD: Span = Span::days(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct WorkloadId(pub u32);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Workload {
    pub target: TargetIndex,
    pub profiles: Vec<Profile>,
    pub revisions: Revisions,
    /// Every pair of container and repository that it ever had.
    pub repositories: Vec<(Name, Name)>,
    /// Oldest first, each lasting until the next.
    pub placements: Vec<Placement>,
    /// When incomplete snapshots had missed it for long enough to be stale.
    pub gaps: Vec<Gap>,
    /// The platform's id of its latest template.
    pub template: Option<Box<str>>,
    /// For the last revision's images that have no digest, the same with the one that was last reported.
    pub(super) lost_digests: Box<[ImageId]>,
}

/// The part of a workload that rarely changes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    pub kind: Name,
    pub name: Name,
    pub namespace: Option<Name>,
    pub labels: Box<[(Name, Name)]>,
    pub namespace_labels: Box<[(Name, Name)]>,
    /// Containers' names, the likeliest main one first, each with whether it is a helper.
    pub ranking: Box<[(Name, bool)]>,
    /// The names of its init containers.
    pub init: Box<[Name]>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    pub at: Timestamp,
    /// None for a preview.
    pub environment: Option<EnvironmentId>,
    pub service: Option<(ServiceId, MappedBy)>,
    /// The container that carries the version. None when nothing worth tracking is left.
    pub main: Option<Name>,
    /// Pairs of container name and repository.
    pub ignored: Box<[(Name, Name)]>,
    pub app: Option<App>,
    /// What stands in for a `part-of` label that turns out to mean something else.
    pub fallback_app: Option<App>,
    pub owner: Option<Name>,
    pub namespace_owner: Option<Name>,
}

/// An application's name as the workload gives it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct App {
    pub name: Name,
    pub origin: AppOrigin,
    pub label: Option<Name>,
}

/// A stretch of time with no fresh data.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Gap {
    pub from: Timestamp,
    pub until: Timestamp,
}

impl Gap {
    pub fn length(&self) -> Span {
        self.until - self.from
    }

    /// Keeps `gaps` oldest first, joining those that overlap.
    pub(crate) fn add_to(self, gaps: &mut Vec<Gap>) {
        let overlapping = gaps.partition_point(|gap| gap.until <= self.from)
            ..gaps.partition_point(|gap| gap.from < self.until);
        let overlapping = overlapping.start..overlapping.end.max(overlapping.start);
        let join =
            |one: Gap, other: &Gap| Gap { from: one.from.min(other.from), until: one.until.max(other.until) };
        let joined = gaps[overlapping.clone()].iter().fold(self, join);
        gaps.splice(overlapping, [joined]);
    }

    /// Whether one of `gaps`, oldest first, holds `moment`.
    pub fn any_holds(gaps: &[Gap], moment: Timestamp) -> bool {
        let begun = gaps.partition_point(|gap| gap.from < moment);
        gaps[..begun].last().is_some_and(|gap| moment < gap.until)
    }
}

impl Placement {
    /// The service in whose lines it counts. A preview counts in none.
    pub fn shown_service(&self) -> Option<ServiceId> {
        self.environment.and(self.service).map(|(service, _)| service)
    }

    pub(super) fn same_place(&self, other: &Self) -> bool {
        *self == Self { at: self.at, ..other.clone() }
    }
}

impl Workload {
    /// The revision in force at `moment`, with its profile, if the workload existed then.
    pub fn revision_at(&self, moment: Timestamp) -> Option<(Revision<'_>, &Profile)> {
        let revision = self.revisions.at(moment)?;
        Some((revision, &self.profiles[revision.profile? as usize]))
    }

    pub fn placement_at(&self, moment: Timestamp) -> Option<&Placement> {
        self.placements[..self.placements.partition_point(|placement| placement.at <= moment)].last()
    }

    /// When it was first mapped, and to what. With `skips_mistakes`, a mapping that soon ended does not count.
    pub(super) fn first_mapping(&self, skips_mistakes: bool) -> Option<(Timestamp, ServiceId)> {
        let service = |placement: &Placement| placement.service.map(|(service, _)| service);
        let mut changes = self
            .placements
            .chunk_by(|one, next| service(one) == service(next))
            .map(|same| &same[0])
            .peekable();
        while let Some(first) = changes.next() {
            let is_mistake =
                skips_mistakes && changes.peek().is_some_and(|next| next.at < first.at + CORRECTION_PERIOD);
            if let Some(service) = service(first).filter(|_| !is_mistake) {
                return Some((first.at, service));
            }
        }
        None
    }

    pub fn first_seen(&self, run: &Run) -> Timestamp {
        self.revisions.get(run.first_revision as usize).at
    }

    /// The digest of `run`, a run of the last revision, or else the last one reported during its unbroken run.
    ///
    /// An idle scheduled workload reports no digest, which must not hide a retag between two of its runs.
    pub(super) fn last_known_digest<'a>(&self, run: &Run, catalog: &'a Catalog) -> Option<&'a Digest> {
        catalog
            .image(run.image)
            .digest
            .or_else(|| catalog.image(self.with_digest(run.image, catalog)?).digest)
    }

    /// Adds a revision, and remembers the digests that it lacks.
    pub(super) fn revise(&mut self, revision: Revision<'_>, catalog: &Catalog) {
        let lacking = revision.runs.iter().filter(|run| catalog.image(run.image).digest.is_none());
        self.lost_digests = lacking.filter_map(|run| self.with_digest(run.image, catalog)).collect();
        self.revisions.push(revision);
    }

    fn with_digest(&self, id: ImageId, catalog: &Catalog) -> Option<ImageId> {
        let (image, last) = (catalog.image(id), self.revisions.last()?);
        let mut known = last.runs.iter().map(|run| run.image).chain(self.lost_digests.iter().copied());
        known.find(|other| {
            let other = catalog.image(*other);
            other.digest.is_some() && (other.repository, other.tag) == (image.repository, image.tag)
        })
    }
}
