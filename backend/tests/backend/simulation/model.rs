//! A naive model: it keeps every snapshot and every rule edit, and looks through them all for each answer.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::time::{Span, Timestamp};

pub const TARGETS: [(&str, &str); 4] =
    [("dev", "dev"), ("staging", "staging"), ("prod", "prod"), ("prod-us", "prod")];
/// The first has a service label. Rules map the others.
pub const WORKLOADS: [&str; 3] = ["api", "web", "worker"];
/// All run one program, so that a service is one line.
pub const REPOSITORY: &str = "ghcr.io/acme/app";
pub const FRESH: Span = Span::minutes(15);

/// Replicas by tag, for each workload.
pub type Running = BTreeMap<&'static str, BTreeMap<u32, u32>>;
/// A workload on a target, by its index.
type Place = (usize, &'static str);

#[derive(Clone)]
pub struct Kept {
    pub at: Timestamp,
    pub complete: bool,
    /// The database lost a snapshot that came after it.
    pub lost_next: bool,
    pub running: Running,
}

#[derive(Default)]
pub struct Model {
    /// The snapshots that counted, by target.
    pub snapshots: [Vec<Kept>; TARGETS.len()],
    /// When a workload's rule was set or deleted.
    pub rules: Vec<(Timestamp, &'static str, Option<&'static str>)>,
    pub order: Vec<&'static str>,
}

/// `dev` reports none, and `prod-us` has another image under tag 3.
pub fn digest_seed(target: usize, tag: u32) -> Option<u8> {
    (target > 0).then_some(if (target, tag) == (3, 3) { 99 } else { tag as u8 })
}

fn places() -> impl Iterator<Item = Place> {
    (0..TARGETS.len()).flat_map(|target| WORKLOADS.map(|name| (target, name)))
}

impl Model {
    /// The newest snapshot up to `moment` that held the workload, unless a complete one has lacked it since.
    fn workload_at(&self, (target, name): Place, moment: Timestamp) -> Option<&Kept> {
        let is_telling =
            |kept: &&Kept| kept.at <= moment && (kept.complete || kept.running.contains_key(name));
        self.snapshots[target].iter().rfind(is_telling).filter(|kept| kept.running.contains_key(name))
    }

    fn tags(&self, place: Place, moment: Timestamp) -> BTreeMap<u32, u32> {
        self.workload_at(place, moment).map(|kept| kept.running[place.1].clone()).unwrap_or_default()
    }

    fn service(&self, place: Place, moment: Timestamp) -> Option<&'static str> {
        let mapped = |at: Timestamp| match place.1 {
            "api" => Some("api"),
            name => self.rules.iter().rfind(|rule| rule.0 <= at && rule.1 == name)?.2,
        };
        mapped(moment).or_else(|| {
            let moments = self.snapshots[place.0]
                .iter()
                .map(|kept| kept.at)
                .chain(self.rules.iter().map(|rule| rule.0));
            let present: BTreeSet<Timestamp> =
                moments.filter(|at| self.workload_at(place, *at).is_some()).collect();
            let mut changes: Vec<Timestamp> = present.into_iter().collect();
            changes.dedup_by_key(|at| mapped(*at));
            let lasted = |index: &usize| {
                changes.get(index + 1).is_none_or(|next| *next >= changes[*index] + Span::days(1))
            };
            let first = (0..changes.len())
                .filter(lasted)
                .map(|index| changes[index])
                .find(|at| mapped(*at).is_some())?;
            mapped(first).filter(|_| moment < first)
        })
    }

    fn first_seen(&self, place: Place, tag: u32, moment: Timestamp) -> Timestamp {
        let earlier = self.snapshots[place.0].iter().rev().map(|kept| kept.at).filter(|at| *at <= moment);
        earlier.take_while(|at| self.tags(place, *at).contains_key(&tag)).last().unwrap()
    }

    /// Most replicas, then the one that came first, then the older.
    fn primary(&self, places: &[Place], moment: Timestamp) -> Option<u32> {
        let mut totals: BTreeMap<u32, (u32, Timestamp)> = BTreeMap::new();
        for (place, (tag, running)) in
            places.iter().flat_map(|place| self.tags(*place, moment).into_iter().map(|count| (*place, count)))
        {
            let total = totals.entry(tag).or_insert((0, Timestamp::MAX));
            *total = (total.0 + running, total.1.min(self.first_seen(place, tag, moment)));
        }
        totals
            .into_iter()
            .min_by_key(|(tag, (running, since))| (u32::MAX - running, *since, *tag))
            .map(|(tag, _)| tag)
    }

    /// By service and environment.
    fn cells(&self, moment: Timestamp) -> BTreeMap<(&'static str, &'static str), Vec<Place>> {
        let mut cells: BTreeMap<_, Vec<Place>> = BTreeMap::new();
        for place in places().filter(|place| self.workload_at(*place, moment).is_some()) {
            if let Some(service) = self.service(place, moment) {
                cells.entry((service, TARGETS[place.0].1)).or_default().push(place);
            }
        }
        cells
    }

    pub fn inventory(&self, moment: Timestamp) -> BTreeSet<String> {
        let mut rows = BTreeSet::new();
        for place @ (target, name) in places() {
            let Some(kept) = self.workload_at(place, moment) else { continue };
            let last = self.snapshots[target].iter().rfind(|last| last.at <= moment).unwrap();
            let stale =
                moment > kept.at + FRESH || [kept, last].iter().any(|one| one.lost_next && moment > one.at);
            let service = self.service(place, moment).unwrap_or("-");
            for (tag, running) in &kept.running[name] {
                let first_seen = self.first_seen(place, *tag, moment);
                rows.insert(format!(
                    "{} {name} {service} {tag} {running} {first_seen} {stale}",
                    TARGETS[target].0
                ));
            }
        }
        rows
    }

    /// Replicas by service, environment and tag.
    pub fn matrix(&self, moment: Timestamp) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::new();
        for ((service, environment), places) in self.cells(moment) {
            for (tag, running) in places.iter().flat_map(|place| self.tags(*place, moment)) {
                *counts.entry(format!("{service} {environment} {tag}")).or_default() += u64::from(running);
            }
        }
        counts
    }

    /// It ran two versions for half an hour, by the time that its target was last due to report or its record was lost.
    fn is_stuck(&self, place: Place, now: Timestamp) -> bool {
        let times = || self.snapshots[place.0].iter().rev().map(|kept| kept.at);
        let since = times().take_while(|at| self.tags(place, *at).len() > 1).last();
        let last = self.snapshots[place.0].last().unwrap();
        let observed_until = if last.lost_next { last.at } else { last.at + FRESH };
        since.is_some_and(|since| since + Span::minutes(30) <= now.min(observed_until))
    }

    pub fn drifts(&self, now: Timestamp) -> BTreeSet<String> {
        let (cells, mut drifts) = (self.cells(now), BTreeSet::new());
        for ((service, environment), places) in &cells {
            let primary = self.primary(places, now).unwrap();
            let before = self.order.iter().take_while(|earlier| *earlier != environment);
            let earlier = before.filter_map(|earlier| cells.get(&(*service, *earlier))).last();
            if let Some(other) =
                earlier.and_then(|earlier| self.primary(earlier, now)).filter(|other| *other > primary)
            {
                drifts.insert(format!("{service} {environment} env {primary} {other}"));
            }
            if places.iter().any(|place| self.is_stuck(*place, now)) {
                drifts.insert(format!("{service} {environment} rollout"));
            }
            let on = |target: usize| -> BTreeSet<u32> {
                places
                    .iter()
                    .filter(|place| place.0 == target)
                    .flat_map(|place| self.tags(*place, now).into_keys())
                    .collect()
            };
            if places.iter().any(|one| places.iter().any(|other| on(one.0).is_disjoint(&on(other.0)))) {
                drifts.insert(format!("{service} {environment} inconsistent {primary} -"));
            }
        }
        drifts
    }

    pub fn hygiene(&self, now: Timestamp) -> BTreeSet<String> {
        let mut digests: BTreeMap<String, BTreeSet<Option<u8>>> = BTreeMap::new();
        for (place, tag) in
            places().flat_map(|place| self.tags(place, now).into_keys().map(move |tag| (place, tag)))
        {
            digests.entry(format!("{REPOSITORY}:{tag}")).or_default().insert(digest_seed(place.0, tag));
        }
        let findings = digests.iter().flat_map(|(image, digests)| {
            let kinds =
                [("unpinned", digests.contains(&None)), ("retagged", digests.iter().flatten().count() > 1)];
            kinds.into_iter().filter(|(_, applies)| *applies).map(move |(kind, _)| format!("{kind} {image}"))
        });
        findings.collect()
    }

    pub fn history(&self) -> BTreeSet<String> {
        let mut events = BTreeSet::new();
        for place @ (target, name) in places() {
            // A workload that is back within minutes was never away.
            let is_restarting = |at: &Timestamp| {
                let times = || self.snapshots[target].iter().map(|kept| kept.at);
                let is_there = |at: &Timestamp| self.workload_at(place, *at).is_some();
                let last_there = times().filter(|own| own <= at).rfind(is_there);
                let left = last_there.and_then(|last| times().find(|own| *own > last));
                let back = times().filter(|own| own > at).find(is_there);
                !is_there(at) && left.zip(back).is_some_and(|(left, back)| back < left + FRESH)
            };
            let times: Vec<Timestamp> =
                self.snapshots[target].iter().map(|kept| kept.at).filter(|at| !is_restarting(at)).collect();
            for pair in times.windows(2) {
                let (before, at) = (pair[0], pair[1]);
                let (change, seen_at) = match (self.primary(&[place], before), self.primary(&[place], at)) {
                    (None, Some(to)) => (format!("deployed - {to}"), at),
                    (Some(from), None) => (format!("removed {from} -"), at.just_before()),
                    (Some(from), Some(to)) if from != to => (format!("version_changed {from} {to}"), at),
                    _ => continue,
                };
                let service = self.service(place, seen_at).unwrap_or("-");
                events.insert(format!("{at} {} {name} {service} {change}", TARGETS[target].0));
            }
        }
        events
    }
}
