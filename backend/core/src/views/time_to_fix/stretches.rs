//! Which images each service used in each environment, and from when to when.

use std::collections::BTreeMap;

use goliash_shared::time::{Span, Timestamp};

use crate::estate::{EnvironmentId, Estate, ImageId, Name, ServiceId, WorkloadAt, WorkloadId, same_name};
use crate::scans::uses;

/// A vulnerability that is back within this time was not fixed, so its deadline runs on.
pub(super) const SHORTEST_FIX: Span = Span::days(1);

/// What a report is asked for.
pub struct Scope<'a> {
    pub from: Timestamp,
    pub to: Timestamp,
    pub environment: Option<&'a str>,
}

impl Scope<'_> {
    pub(super) fn takes(&self, environment: Option<&str>) -> bool {
        self.environment.is_none_or(|wanted| environment.is_some_and(|own| same_name(own, wanted)))
    }
}

/// One workload's unbroken use of one image in one place.
#[derive(Clone, Copy)]
pub struct Stretch<'a> {
    pub seen: WorkloadAt<'a>,
    pub image: ImageId,
    pub from: Timestamp,
    pub until: Timestamp,
    /// It ends only since the workload was mapped anew, and the image runs on.
    pub is_remapped: bool,
}

impl Stretch<'_> {
    pub(super) fn place(&self) -> Place {
        (self.seen.placement.environment, self.seen.service.ok_or(self.seen.id))
    }
}

/// An environment, and a service or else a workload.
pub(super) type Place = (Option<EnvironmentId>, Result<ServiceId, WorkloadId>);

/// All that was used up to the period's end, by place. A deadline may have begun to run long before the period.
pub fn stretches<'a>(estate: &'a Estate, scope: &Scope<'_>) -> Vec<Vec<Stretch<'a>>> {
    let of_workload = |id: WorkloadId| {
        let workload = estate.workload(id);
        let mut all: Vec<_> = uses::between(estate, workload, Timestamp::MIN, scope.to).collect();
        all.sort_by_key(|one| (one.image, one.from));
        all.dedup_by(|next, kept| {
            let continues = next.image == kept.image && next.from <= kept.until;
            kept.until = if continues { kept.until.max(next.until) } else { kept.until };
            continues
        });
        all.into_iter().flat_map(move |one| {
            let moves = workload
                .placements
                .iter()
                .map(|place| place.at)
                .filter(|at| one.from < *at && *at < one.until);
            let edges: Vec<Timestamp> = [one.from].into_iter().chain(moves).chain([one.until]).collect();
            let stretch = |edges: &[Timestamp]| {
                let seen = estate.reported_workload_at(id, edges[0])?;
                Some(Stretch {
                    seen,
                    image: one.image,
                    from: edges[0],
                    until: edges[1],
                    is_remapped: edges[1] < one.until,
                })
            };
            edges.windows(2).filter_map(stretch).collect::<Vec<_>>()
        })
    };
    let mut by_place: BTreeMap<Place, Vec<Stretch<'a>>> = BTreeMap::new();
    for one in estate.workload_ids().flat_map(of_workload) {
        if one.from <= scope.to && scope.takes(one.seen.environment()) {
            by_place.entry(one.place()).or_default().push(one);
        }
    }
    by_place.into_values().collect()
}

/// For each place, the one that it continues under a new name, and when that ended: the place that its workload
/// had in the same environment, or a service that stopped running a repository there about when this one began to.
pub(super) fn predecessors(places: &[Vec<Stretch<'_>>]) -> Vec<Option<(usize, Timestamp)>> {
    let mut uses: BTreeMap<(EnvironmentId, Name), BTreeMap<usize, (Timestamp, Timestamp)>> = BTreeMap::new();
    for (index, place) in places.iter().enumerate() {
        for Stretch { seen, image, from, until, .. } in place.iter().filter(|one| one.seen.service.is_some())
        {
            let repository = |image: ImageId| seen.estate.catalog.repository(image);
            let is_main = seen.main_runs().any(|run| repository(run.image) == repository(*image));
            if let Some(environment) = seen.placement.environment.filter(|_| is_main) {
                let all = uses.entry((environment, repository(*image))).or_default();
                let span = all.entry(index).or_insert((*from, *until));
                *span = (span.0.min(*from), span.1.max(*until));
            }
        }
    }
    let mut left: BTreeMap<(WorkloadId, Timestamp), usize> = BTreeMap::new();
    for (index, place) in places.iter().enumerate() {
        left.extend(place.iter().filter(|one| one.is_remapped).map(|one| ((one.seen.id, one.until), index)));
    }
    let before_remap = |one: &Stretch<'_>| {
        let earlier = *left.get(&(one.seen.id, one.from))?;
        let (was, is) = (places[earlier][0].place(), one.place());
        (was != is && was.0 == is.0).then_some((earlier, one.from))
    };
    let mut found: Vec<_> = places.iter().map(|place| place.iter().find_map(before_remap)).collect();
    for all in uses.values() {
        for (index, &(began, _)) in all {
            let handed_over = all.iter().filter(|(_, (from, until))| {
                *from < began && (began - SHORTEST_FIX..=began + SHORTEST_FIX).contains(until)
            });
            let nearest = handed_over.min_by_key(|(_, (_, until))| (*until - began).as_seconds().abs());
            found[*index] = found[*index].or(nearest.map(|(earlier, (_, until))| (*earlier, *until)));
        }
    }
    found
}
