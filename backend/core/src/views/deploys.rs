//! Groups the workloads' changes into deploys: one version's arrival in one environment, however many targets it reaches.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use goliash_shared::image::is_moving_tag;
use goliash_shared::time::Timestamp;
use indexmap::IndexMap;
use rayon::prelude::*;

use crate::collections::FastMap;
use crate::estate::{
    Entry, Estate, HistoryKind, ImageId, ImageView, ServiceId, TargetIndex, Version, WorkloadAt,
};
use crate::lines::{LineFinder, LineName};
use crate::log::event::Digest;

pub type LineKey = (ServiceId, Rc<LineName>);

#[derive(Clone, Copy)]
pub struct Deploy<'a> {
    pub at: Timestamp,
    pub version: Version<'a>,
    digest: Option<&'a Digest>,
    /// The environment has had the version before.
    pub is_return: bool,
    pub is_retag: bool,
}

impl<'a> Deploy<'a> {
    /// `v2.0` and `2.0` are one release, and a moving tag is one only while its digest stays.
    pub fn release(&self) -> (Version<'a>, Option<&'a Digest>) {
        let bare = self
            .version
            .tag()
            .and_then(|tag| tag.strip_prefix('v'))
            .filter(|rest| rest.starts_with(|first: char| first.is_ascii_digit()));
        (
            bare.map_or(self.version, Version::Tag),
            self.digest.filter(|_| self.version.tag().is_some_and(is_moving_tag)),
        )
    }
}

/// One line in one environment.
#[derive(Default)]
struct Stage<'a> {
    deploys: Vec<Deploy<'a>>,
    /// The last arrival of each version, whether or not it counts as a deploy.
    waves: FastMap<Version<'a>, Wave<'a>>,
    /// The images that a retag has replaced.
    replaced: Vec<&'a Digest>,
}

struct Wave<'a> {
    digest: Option<&'a Digest>,
    /// The workloads that have moved on from it since.
    left_by: HashSet<Mover<'a>, foldhash::fast::RandomState>,
    /// Whether any has, or was removed with it.
    was_left: bool,
}

/// A workload's target, namespace and name, which stay when it is made anew.
type Mover<'a> = (TargetIndex, Option<&'a str>, &'a str);

impl<'a> Wave<'a> {
    fn of(digest: Option<&'a Digest>) -> Self {
        Self { digest, left_by: HashSet::default(), was_left: false }
    }
}

/// A workload's entry in the history that may be a deploy, or end one.
struct Move<'a> {
    seen: WorkloadAt<'a>,
    moment: Timestamp,
    from: Option<ImageId>,
    to: Option<ImageId>,
}

impl<'a> Move<'a> {
    fn of(estate: &'a Estate, entry: &Entry) -> Option<Self> {
        let (from, to) = match entry.kind {
            HistoryKind::Deployed { to, .. } => (None, Some(to)),
            HistoryKind::VersionChanged { from, to, .. } => (Some(from), Some(to)),
            HistoryKind::Removed { from, .. } | HistoryKind::Departed { from, .. } => (Some(from), None),
            _ => return None,
        };
        let (workload, moment) = entry.workload()?;
        let seen =
            estate.reported_workload_at(workload, moment).filter(|seen| !seen.target.only_declares())?;
        Some(Self { seen, moment, from, to })
    }
}

/// By line and environment, oldest first.
pub fn since(estate: &Estate, since: Timestamp) -> BTreeMap<(LineKey, &str), Vec<Deploy<'_>>> {
    let (entries, mut finder) = (Vec::from_iter(estate.history_since(since)), LineFinder::new(estate));
    let (keys, indexes): (Vec<_>, Vec<_>) = by_stage(estate, &entries, &mut finder).into_iter().unzip();
    let members: Vec<_> = keys.iter().map(|((service, line), _)| finder.members(*service, line)).collect();
    let members: Vec<&[WorkloadAt<'_>]> = members.iter().map(|own| own.as_slice()).collect();
    let deploys = indexes.into_par_iter().zip(members).map(|(mut indexes, members)| {
        indexes.sort_unstable();
        let mut stage = Stage::default();
        indexes.into_iter().for_each(|index| stage.follow(estate, entries[index], members));
        stage.deploys
    });
    keys.into_iter().zip(deploys.collect::<Vec<_>>()).collect()
}

/// The indexes of the entries of each line and environment.
fn by_stage<'a>(
    estate: &'a Estate,
    entries: &[&Entry],
    finder: &mut LineFinder<'a>,
) -> BTreeMap<(LineKey, &'a str), Vec<usize>> {
    // One workload at a time, so that its revisions stay in the processor's cache.
    let mut by_workload = IndexMap::<_, Vec<usize>, foldhash::fast::RandomState>::default();
    for (index, entry) in entries.iter().enumerate() {
        entry.workload().into_iter().for_each(|(id, _)| by_workload.entry(id).or_default().push(index));
    }
    let mut stages = BTreeMap::<_, Vec<usize>>::new();
    for indexes in by_workload.values() {
        let moves: Vec<_> =
            indexes.iter().filter_map(|at| Some((*at, Move::of(estate, entries[*at])?))).collect();
        let place = |Move { seen, .. }: &Move<'_>| {
            let repository = seen.main_runs().next().map(|run| estate.catalog.repository(run.image));
            (seen.placement.at, seen.service, repository)
        };
        for alike in moves.chunk_by(|(_, one), (_, next)| place(one) == place(next)) {
            let Move { seen, moment, .. } = &alike[0].1;
            let stage = seen.service.zip(finder.line(seen, *moment)).zip(seen.environment());
            if let Some(stage) = stage {
                stages.entry(stage).or_default().extend(alike.iter().map(|(index, _)| index));
            }
        }
    }
    stages
}

impl<'a> Stage<'a> {
    fn follow(&mut self, estate: &'a Estate, entry: &Entry, members: &[WorkloadAt<'a>]) {
        let counts = !estate.is_wavering(entry) && !estate.changed_no_image(entry.kind);
        let Some(Move { seen, from, to, .. }) = Move::of(estate, entry).filter(|_| counts) else { return };
        match [from, to].map(|image| image.map(|id| estate.catalog.image(id))) {
            [from, Some(to)] => self.arrive((&seen, members), from, to, entry),
            [from, None] => from.into_iter().for_each(|from| self.leave(from, None)),
        }
    }

    /// `mover` is the workload, unless it was removed.
    fn leave(&mut self, image: ImageView<'a>, mover: Option<Mover<'a>>) {
        let wave = self.waves.entry(image.version()).or_insert(Wave::of(image.digest));
        wave.left_by.extend(mover);
        wave.was_left = true;
    }

    fn arrive(
        &mut self,
        (seen, members): (&WorkloadAt<'a>, &[WorkloadAt<'a>]),
        from: Option<ImageView<'a>>,
        to: ImageView<'a>,
        entry: &Entry,
    ) {
        let (version, digest, at) = (to.version(), to.digest, entry.at);
        let workload = (seen.workload.target, seen.namespace(), seen.name());
        let is_retag = from.is_some_and(|from| from.version() == version);
        if let Some(from) = from.filter(|_| !is_retag) {
            self.leave(from, Some(workload));
        }
        let known = self.waves.get(&version);
        let is_new = match known {
            Some(wave) if is_retag => wave.digest != digest,
            Some(wave) if !wave.was_left => false,
            Some(_) if from.is_none() => !was_there(seen, members, version, at),
            // Otherwise a region is catching up.
            Some(wave) => {
                wave.left_by.contains(&workload)
                    || (!wave.left_by.is_empty() && seen.estate.is_rollback(entry))
            }
            None => is_retag || !was_there(seen, members, version, at),
        };
        if is_new {
            let is_return = if is_retag {
                digest.is_some_and(|own| self.replaced.contains(&own))
            } else {
                known.is_some()
            };
            self.replaced.extend(from.filter(|_| is_retag).and_then(|from| from.digest));
            self.deploys.push(Deploy { at, version, digest, is_return, is_retag });
        }
        if is_new || !self.waves.contains_key(&version) {
            self.waves.insert(version, Wave::of(digest));
        }
    }
}

/// Whether the version is the last that one of the line's `members` ran in that environment before `at`.
fn was_there(seen: &WorkloadAt<'_>, members: &[WorkloadAt<'_>], version: Version<'_>, at: Timestamp) -> bool {
    let (estate, repository) = (seen.estate, seen.primary_image().map(|image| image.repository));
    let last_run = |member: &WorkloadAt<'_>| {
        let revisions = member.workload.revisions.back_from(at.just_before());
        revisions
            .filter_map(|revision| estate.reported_workload_at(member.id, revision.at))
            .find(WorkloadAt::has_started)
    };
    let is_alike = |other: &WorkloadAt<'_>| {
        (other.placement.environment, other.target.only_declares()) == (seen.placement.environment, false)
            && other.primary_image().map(|image| image.repository) == repository
    };
    let (present, gone): (Vec<WorkloadAt<'_>>, Vec<WorkloadAt<'_>>) = members
        .iter()
        .filter(|member| {
            member.workload.placements.iter().any(|own| own.environment == seen.placement.environment)
        })
        .filter_map(last_run)
        .filter(is_alike)
        .partition(|other| estate.workload_at(other.id, at.just_before()).is_some());
    let has_it =
        |other: &WorkloadAt<'_>| other.primary_image().is_some_and(|image| image.version() == version);
    // One that has gone counts only if it is this one made anew, and no other has stood in for it.
    let had_a_stand_in = present
        .iter()
        .any(|other| (other.workload.target, other.namespace()) == (seen.workload.target, seen.namespace()));
    present.iter().any(has_it)
        || (!had_a_stand_in && gone.iter().any(|other| other.name() == seen.name() && has_it(other)))
}
