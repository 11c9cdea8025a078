//! Versions that reached an environment without passing the one before it, or that were rolled back.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use goliash_shared::api::{VersionWarning, WarningKind, WarningsQuery};
use goliash_shared::git::hash_in_tag;
use goliash_shared::image::is_moving_tag;
use goliash_shared::time::{Span, Timestamp};
use goliash_shared::version;

use crate::decide::names;
use crate::drift::{self, CellInput, UpstreamComparison};
use crate::estate::{
    Entry, EnvironmentId, Estate, Gap, HistoryKind, ImageId, ImageView, PRESENT, ServiceId, TargetIndex,
    WorkloadAt, WorkloadId,
};
use crate::lines::{self, LineFinder, LineMembers};
use crate::refusal::Refusal;
use crate::state::EstateAt;

/// How long a rollback is held against a version.
const ROLLBACK_MEMORY: Span = Span::days(90);

/// Each workload's leaving an image, perhaps for an earlier one.
type Departures<'a> = HashMap<WorkloadId, Vec<(&'a Entry, ImageId)>>;

pub fn list(view: &EstateAt<'_>, query: &WarningsQuery) -> Result<Vec<VersionWarning>, Refusal> {
    let estate = view.estate;
    let service = query
        .service
        .as_ref()
        .map(|name| names::service(estate, name).map_err(|refusal| refusal.in_field("service")));
    let environment = query
        .environment
        .as_ref()
        .map(|name| names::environment(estate, name).map_err(|refusal| refusal.in_field("environment")));
    let (service, environment) = (service.transpose()?, environment.transpose()?);
    let mut found =
        of_services(view, estate.service_ids_by_name().filter(|id| service.is_none_or(|only| only == *id)));
    found.retain(|warning| {
        environment.is_none_or(|id| estate.config.environment_name(id) == warning.environment)
    });
    Ok(found)
}

pub fn of_services(
    view: &EstateAt<'_>,
    services: impl IntoIterator<Item = ServiceId>,
) -> Vec<VersionWarning> {
    let (estate, services) = (view.estate, Vec::from_iter(services));
    let (departures, mut found) = (departures(view, &services), Vec::new());
    for id in services {
        let mut finder = LineFinder::new(estate);
        for line in lines::of_service(estate, id, PRESENT) {
            let mut cells = drift::cells(&line, |seen| view.is_stale(seen));
            cells.retain(|cell| !cell.only_declares());
            let comparison = UpstreamComparison::new(&line, view.now);
            let judge = Judge { view, line: &line, comparison, members: finder.members(id, &line.name) };
            for pair in cells.windows(2) {
                found.extend(judge.warnings(&pair[0], &pair[1], &departures));
            }
        }
    }
    found
}

fn departures<'a>(view: &EstateAt<'a>, services: &[ServiceId]) -> Departures<'a> {
    let members = services.iter().flat_map(|id| &view.estate.service(*id).members);
    let mut found: Departures<'a> = members.map(|id| (*id, Vec::new())).collect();
    for entry in view.estate.history_since(view.now - ROLLBACK_MEMORY) {
        if let HistoryKind::VersionChanged { workload, from: left, .. }
        | HistoryKind::RolloutAbandoned { workload, to: left, .. } = entry.kind
        {
            found.entry(workload).and_modify(|own| own.push((entry, left)));
        }
    }
    found
}

struct Judge<'a, 'b> {
    view: &'b EstateAt<'a>,
    line: &'b LineMembers<'a>,
    comparison: UpstreamComparison<'a>,
    members: Rc<Vec<WorkloadAt<'a>>>,
}

/// An image that had started in a workload, and since when the workload had that revision.
struct Sighting<'a> {
    at: Timestamp,
    target: TargetIndex,
    image: ImageView<'a>,
}

impl<'a> Judge<'a, '_> {
    fn warnings(
        &self,
        earlier: &CellInput<'a>,
        cell: &CellInput<'a>,
        departures: &Departures<'_>,
    ) -> Vec<VersionWarning> {
        let config = &self.view.estate.config;
        let [before, here] = [earlier, cell].map(|cell| config.environment_name(cell.environment));
        let running =
            cell.running.iter().filter(|count| count.running > 0 || count.version == cell.running[0].version);
        let mut images: Vec<(ImageView<'a>, bool)> =
            running.map(|count| (count.items[0].0.image(count.items[0].1), false)).collect();
        let next = earlier
            .images()
            .next()
            .filter(|next| images.iter().all(|(own, _)| own.version() != next.version()));
        images.extend(
            next.filter(|_| drift::behind(&self.comparison, cell, earlier).is_some())
                .map(|next| (next, true)),
        );

        let mut found = Vec::new();
        for (image, waiting) in images {
            // A tag that moves is no one version.
            let Some(tag) = image.tag.filter(|tag| !is_moving_tag(tag)) else { continue };
            let line = self.line;
            let warning = |kind, at, detail| VersionWarning {
                service: line.service.name.clone(),
                component: line.name.component().map(str::to_owned),
                app: line.name.app.clone().filter(|_| line.name.split),
                environment: here.to_owned(),
                version: tag.to_owned(),
                kind,
                waiting,
                at,
                detail,
            };
            if !waiting && let Some(at) = self.skipped(image, earlier, cell) {
                let detail = format!("{tag} reached {here} without having run in {before}.");
                found.push(warning(WarningKind::SkippedEnvironment, at, detail));
            }
            if let Some((at, place)) =
                self.rolled_back(image, [earlier.environment, cell.environment], departures)
            {
                let verb = if waiting { "waits for" } else { "runs in" };
                let place = if place == here { "there".to_owned() } else { format!("in {place}") };
                found.push(warning(
                    WarningKind::RolledBack,
                    at,
                    format!("{tag} {verb} {here}, but was rolled back {place} before."),
                ));
            }
        }
        found
    }

    /// The last time that the version was taken back in one of the environments, and where.
    fn rolled_back(
        &self,
        image: ImageView<'a>,
        environments: [EnvironmentId; 2],
        departures: &Departures<'_>,
    ) -> Option<(Timestamp, &'a str)> {
        let estate = self.view.estate;
        let is_it = estate.catalog.is_version(image.version());
        let own = self.members.iter().flat_map(|seen| &departures[&seen.id]).filter(|(_, left)| is_it(*left));
        let rollbacks = own.filter_map(|(entry, _)| {
            let (workload, at) = entry.workload()?;
            let seen = estate.reported_workload_at(workload, at)?;
            let went_back = match entry.kind {
                HistoryKind::VersionChanged { to, .. } => {
                    estate.is_rollback(entry)
                        || order(estate, estate.catalog.image(to), image) == Some(Ordering::Less)
                }
                // One that a later version overtook was not taken back.
                HistoryKind::RolloutAbandoned { kept, .. } => {
                    order(estate, estate.catalog.image(kept), image) != Some(Ordering::Greater)
                }
                _ => false,
            };
            let is_here = seen.placement.environment.is_some_and(|id| environments.contains(&id));
            (went_back && is_here && !seen.target.only_declares()).then_some((at, seen.environment()?))
        });
        rollbacks.max()
    }

    /// When the version reached `cell`, if the earlier environment was observed for long enough to show that it never
    /// ran there.
    fn skipped(
        &self,
        image: ImageView<'a>,
        earlier: &CellInput<'a>,
        cell: &CellInput<'a>,
    ) -> Option<Timestamp> {
        let estate = self.view.estate;
        if earlier.images().any(|other| self.may_be_same(image, other)) {
            return None;
        }
        let before = self.sightings(earlier.environment);
        // Newest first, since a version has mostly run there shortly before.
        if before.iter().rev().any(|seen| self.may_be_same(image, seen.image)) {
            return None;
        }
        let here = self.sightings(cell.environment);
        let first = here.iter().position(|seen| seen.image.version() == image.version())?;
        let arrived = here[first].at;
        // What a target ran when it was first read may have come at any time.
        estate.targets[here[first].target].began_at.filter(|began| *began < arrived)?;
        let replaced = here[..first].iter().rfind(|seen| seen.at < arrived).map(|seen| seen.image);
        let is_older = |other: ImageView<'a>| match order(estate, other, image) {
            Some(order) => order.is_lt(),
            None => replaced.is_some_and(|replaced| replaced.version() == other.version()),
        };
        let built_at =
            self.comparison.source(image).and_then(|source| source.repository?.built_at(image.tag?));

        let mut by_target: BTreeMap<TargetIndex, Vec<&WorkloadAt<'a>>> = BTreeMap::new();
        for (seen, _) in earlier.running.iter().flat_map(|count| &count.items) {
            by_target.entry(seen.workload.target).or_default().push(seen);
        }
        let was_observed = |(index, workloads): (&TargetIndex, &Vec<&WorkloadAt<'a>>)| {
            // The version can have run there only after it was built, or after the last older one had come.
            let older = || {
                before
                    .iter()
                    .filter(|seen| seen.target == *index && seen.at <= arrived && is_older(seen.image))
            };
            let last = older().next_back().map(|seen| seen.image.version());
            let start = older().find(|seen| Some(seen.image.version()) == last).map(|seen| seen.at);
            start.or(built_at).is_some_and(|start| {
                workloads.iter().all(|seen| self.was_observed(seen, Gap { from: start, until: arrived }))
            })
        };
        by_target.iter().all(was_observed).then_some(arrived)
    }

    fn was_observed(&self, seen: &WorkloadAt<'_>, period: Gap) -> bool {
        let id = self.view.estate.targets.get_index(seen.workload.target).map(|(id, _)| id);
        let report = id.and_then(|id| self.view.latest.reports.get(id));
        let mut gaps = seen.target.gaps.iter().chain(&seen.workload.gaps);
        seen.target
            .began_at
            .is_some_and(|began| began.max(self.view.estate.retention.whole_from()) <= period.from)
            && report.is_some_and(|report| report.collected_at >= period.until)
            && !seen.target.missed.contains_key(&seen.id)
            && gaps.all(|gap| gap.until <= period.from || gap.from >= period.until)
    }

    /// All that the line has run in an environment, oldest first.
    fn sightings(&self, environment: EnvironmentId) -> Vec<Sighting<'a>> {
        let (estate, mut found) = (self.view.estate, Vec::new());
        for WorkloadAt { id, workload, .. } in self.members.iter().filter(|seen| !seen.target.only_declares())
        {
            if workload.placements.iter().all(|placement| placement.environment != Some(environment)) {
                continue;
            }
            let moments = workload
                .revisions
                .iter()
                .map(|one| one.at)
                .chain(workload.placements.iter().map(|one| one.at));
            for (at, seen) in moments.filter_map(|at| Some((at, estate.reported_workload_at(*id, at)?))) {
                if seen.placement.environment == Some(environment) {
                    let started = seen
                        .main_runs()
                        .filter(|run| run.running > 0 || seen.revision.trouble(run).is_none());
                    found.extend(started.map(|run| Sighting {
                        at,
                        target: workload.target,
                        image: seen.image(run),
                    }));
                }
            }
        }
        found.sort_by_key(|seen| seen.at);
        found
    }

    /// Whether `other` may be the same build: under another tag, for another environment, or behind a tag that moves.
    fn may_be_same(&self, image: ImageView<'a>, other: ImageView<'a>) -> bool {
        let whole = |image: ImageView<'a>| {
            Some(self.view.estate.upstreams.whole_image(image.repository, image.digest?))
        };
        let (Some(own), Some(tag)) = (self.comparison.tag(image), self.comparison.tag(other)) else {
            return true;
        };
        let is_same_build = match (hash_in_tag(own), hash_in_tag(tag)) {
            (Some(one), Some(other)) => one.starts_with(&other) || other.starts_with(&one),
            _ => version::release_name(own) == version::release_name(tag),
        };
        let may_stand_for = |short: &str, long: &str| {
            version::is_floating(short)
                && version::numbers(short)
                    .is_none_or(|short| version::numbers(long).is_some_and(|long| long.starts_with(&short)))
        };
        is_same_build
            || may_stand_for(tag, own)
            || may_stand_for(own, tag)
            || whole(image).is_some_and(|digest| Some(digest) == whole(other))
            || order(self.view.estate, image, other) == Some(Ordering::Equal)
    }
}

/// By their tags, or else by their commits' ancestry.
fn order(estate: &Estate, one: ImageView<'_>, other: ImageView<'_>) -> Option<Ordering> {
    let (first, second) = (one.tag?, other.tag?);
    let by_ancestry =
        |image: ImageView<'_>| estate.upstreams.ancestry(image.repository, first, second)?.order();
    version::compare(first, second).or_else(|| by_ancestry(one)).or_else(|| by_ancestry(other))
}
