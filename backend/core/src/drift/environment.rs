//! `env` drift: the primary version is older than the earlier environment's.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use goliash_shared::time::Timestamp;
use goliash_shared::version;

use super::cell::{CellInput, Finding};
use super::comparison::UpstreamComparison;
use crate::estate::{Estate, ImageView, Run, Version, WorkloadAt, WorkloadId};

pub fn find<'a>(
    comparison: &UpstreamComparison<'a>,
    cell: &CellInput<'a>,
    earlier: &CellInput<'a>,
) -> Option<Finding> {
    let (own, other) = (comparison.primary_release(cell), comparison.primary_release(earlier));
    let by_build = || {
        let built_at = |image: ImageView<'a>| comparison.source(image)?.repository?.built_at(image.tag?);
        let [own, other] = undated_pair(comparison.estate, cell, earlier)?;
        Some(built_at(own)?.cmp(&built_at(other)?))
    };
    let order = own
        .compare(other)
        .or_else(|| by_ancestry(comparison.estate, cell, earlier))
        .or_else(|| by_tags_or_arrival(comparison.estate, cell, earlier))
        .or_else(by_build)?;
    let place = comparison.estate.config.environment_name(earlier.environment);
    order.is_lt().then(|| Finding::moving_to(own, Some(other), Some(place)))
}

/// The images of a line's cells that only their build times can order.
pub fn tags_to_date<'a>(estate: &Estate, cells: &[CellInput<'a>]) -> Vec<ImageView<'a>> {
    let running: Vec<&CellInput<'a>> = cells.iter().filter(|cell| !cell.only_declares()).collect();
    running.windows(2).filter_map(|pair| undated_pair(estate, pair[1], pair[0])).flatten().collect()
}

/// The primary images of a line's neighbouring cells that are different commits, the later environment's first.
pub fn commit_pairs<'a>(cells: &[CellInput<'a>]) -> Vec<[ImageView<'a>; 2]> {
    let running: Vec<&CellInput<'a>> = cells.iter().filter(|cell| !cell.only_declares()).collect();
    running.windows(2).filter_map(|pair| commit_pair(pair[1], pair[0])).collect()
}

/// The two primary images, if their tags stand for different commits and give no order.
fn commit_pair<'a>(cell: &CellInput<'a>, earlier: &CellInput<'a>) -> Option<[ImageView<'a>; 2]> {
    let pair = [cell.images().next()?, earlier.images().next()?];
    let (own, other) = (pair[0].tag?, pair[1].tag?);
    let are_commits = own != other && !version::is_floating(own) && !version::is_floating(other);
    (are_commits && version::compare(own, other).is_none()).then_some(pair)
}

/// The same, if nothing else orders them.
fn undated_pair<'a>(
    estate: &Estate,
    cell: &CellInput<'a>,
    earlier: &CellInput<'a>,
) -> Option<[ImageView<'a>; 2]> {
    let order = || by_ancestry(estate, cell, earlier).or_else(|| by_tags_or_arrival(estate, cell, earlier));
    commit_pair(cell, earlier).filter(|_| order().is_none())
}

/// Two builds of one commit are left to be ordered in other ways.
fn by_ancestry(estate: &Estate, cell: &CellInput<'_>, earlier: &CellInput<'_>) -> Option<Ordering> {
    let (own, other) = (cell.images().next()?, earlier.images().next()?);
    estate.upstreams.ancestry(own.repository, own.tag?, other.tag?)?.order().filter(|order| order.is_ne())
}

fn by_tags_or_arrival(estate: &Estate, cell: &CellInput<'_>, earlier: &CellInput<'_>) -> Option<Ordering> {
    let (own, other) = (cell.running[0].version, earlier.running[0].version);
    if own == other || own == Version::Unknown || other == Version::Unknown {
        return None;
    }
    own.compare(other).or_else(|| {
        let order = arrival(estate, cell, earlier, own)?.cmp(&arrival(estate, cell, earlier, other)?);
        order.is_ne().then_some(order)
    })
}

/// When a version first ran on this line in the earlier environment. The first time counts, so a rollback does
/// not make an old commit look new.
fn arrival(
    estate: &Estate,
    cell: &CellInput<'_>,
    earlier: &CellInput<'_>,
    version: Version<'_>,
) -> Option<Timestamp> {
    let items = [cell, earlier].into_iter().flat_map(|one| &one.running).flat_map(|count| &count.items);
    let service = items.clone().next()?.0.service?;
    let app = |seen: &WorkloadAt<'_>| seen.placement.app.map(|app| app.name);
    let own: BTreeSet<WorkloadId> = items.clone().map(|(seen, _)| seen.id).collect();
    let kinds: BTreeSet<_> =
        items.map(|(seen, run)| (app(seen), estate.catalog.repository(run.image))).collect();
    // A workload that is gone belonged to this line if it had the application and the repository of one that stays.
    let is_of_the_line = |seen: &WorkloadAt<'_>, run: &Run| {
        own.contains(&seen.id) || kinds.contains(&(app(seen), estate.catalog.repository(run.image)))
    };
    let is_it = estate.catalog.is_version(version);
    let first_in = |id: &WorkloadId| {
        let workload = estate.workload(*id);
        workload.placements.iter().find(|one| one.environment == Some(earlier.environment))?;
        let having = workload.revisions.having(is_it);
        let first =
            having.filter_map(|revision| estate.reported_workload_at(*id, revision.at)).find(|seen| {
                (seen.service, seen.placement.environment) == (Some(service), Some(earlier.environment))
                    && !seen.target.only_declares()
                    && seen.main_runs().any(|run| is_it(run.image) && is_of_the_line(seen, run))
            });
        first.map(|seen| seen.revision.at)
    };
    let by_app = &estate.service(service).members_by_app;
    let alike = kinds.iter().filter_map(|(app, _)| by_app.get(app)).flatten().filter(|id| !own.contains(id));
    // A workload that was moved or remapped here brought its versions along, with no revision to show for it.
    let brought = earlier.running.iter().find(|count| count.version == version).map(|count| count.first_seen);
    own.iter().chain(alike).filter_map(first_in).chain(brought).min()
}
