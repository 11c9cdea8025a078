//! Judges a cell: which drift it has, and whether it is known to be current.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::api::{CellDrift, DriftDetail, DriftKind, State};
use goliash_shared::image::is_moving_tag;
use goliash_shared::time::Timestamp;
use goliash_shared::version;

use super::UpstreamComparison;
use super::lines::{Counts, by_release};
use crate::estate::{DriftRecord, EnvironmentId, Estate, ServiceId, Version};
use crate::log::event::Digest;

/// What one line has in one environment.
pub(super) struct CellInput<'a> {
    pub service: ServiceId,
    pub split: bool,
    pub app: Option<&'a str>,
    pub environment: EnvironmentId,
    /// The primary version first.
    pub running: Counts<'a>,
    pub declared: Counts<'a>,
    pub stale: bool,
}

/// `earlier` is the nearest earlier environment that runs the line.
pub(super) fn judge<'a>(
    estate: &Estate,
    yardstick: &UpstreamComparison<'a>,
    spot: &CellInput<'a>,
    earlier: Option<&CellInput<'a>>,
) -> (Vec<CellDrift>, State) {
    let Some(primary) = spot.running.first().map(|count| count.version) else {
        return (Vec::new(), State::Unknown);
    };
    let release = |spot: &CellInput<'a>| {
        let exact = by_release(&spot.running[0], yardstick).first().and_then(|(exact, _)| *exact);
        exact.map_or(spot.running[0].version, Version::Tag)
    };
    let order = earlier.and_then(|earlier| {
        let (own, other) = (release(spot), release(earlier));
        let is_resolved = (own, other) != (primary, earlier.running[0].version);
        is_resolved.then(|| own.compare(other)).flatten().or_else(|| order_against(estate, spot, earlier))
    });
    let behind = earlier.filter(|_| order == Some(Ordering::Less)).map(|earlier| {
        let place = estate.config.environment_name(earlier.environment);
        moving_to(release(spot), release(earlier), place)
    });
    let images = spot.running.iter().flat_map(|count| &count.items).map(|(seen, run)| seen.image(run));
    let measure = yardstick.measure(&images.collect::<Vec<_>>());
    let changed_at = estate.service(spot.service).changed_at;
    let dated = |detail: Option<DriftDetail>| detail.map(|detail| (detail, changed_at));
    let found = [
        (DriftKind::Env, dated(behind)),
        (DriftKind::Upstream, measure.upstream),
        (DriftKind::Inconsistent, dated(disagreement(yardstick, spot, release(spot)))),
        (DriftKind::Declared, dated(undeclared(spot, primary))),
        (DriftKind::Eol, measure.eol),
    ];
    let drift = |(kind, found): (DriftKind, Option<(DriftDetail, Timestamp)>)| {
        let (detail, earliest) = found?;
        let recorded = recorded_drift(estate, spot.service, spot.split, spot.app, spot.environment, kind);
        let since = recorded.map_or(changed_at.max(earliest), |(_, record)| record.since);
        Some(CellDrift { kind, since, detail })
    };
    let drifts: Vec<CellDrift> = found.into_iter().filter_map(drift).collect();
    // Level with stale data proves nothing.
    let is_level = order.is_some() && earlier.is_some_and(|earlier| !earlier.stale);
    let is_current = (is_level || measure.is_known) && !spot.stale;
    let without_drift = if is_current { State::Current } else { State::Unknown };
    let state = drifts.iter().map(|drift| drift.kind.state()).min().unwrap_or(without_drift);
    (drifts, state)
}

/// The open record of a drift. A line that is not split keeps its drift when its application's name changes.
pub fn recorded_drift<'a>(
    estate: &'a Estate,
    service: ServiceId,
    split: bool,
    app: Option<&str>,
    environment: EnvironmentId,
    kind: DriftKind,
) -> Option<(u32, &'a DriftRecord)> {
    let open = estate.service(service).open_drifts.iter().map(|id| (*id, &estate.drifts[id]));
    let mut here = open.filter(|(_, record)| (record.environment, record.kind) == (environment, kind));
    here.clone().find(|(_, record)| record.app.as_deref() == app).or_else(|| here.next().filter(|_| !split))
}

/// How the primary compares with the earlier environment's, or None when that cannot be known.
fn order_against(estate: &Estate, spot: &CellInput<'_>, earlier: &CellInput<'_>) -> Option<Ordering> {
    let (own, other) = (spot.running[0].version, earlier.running[0].version);
    if own == Version::Unknown || other == Version::Unknown {
        return None;
    }
    if own == other {
        // `latest` here and `latest` there are the same only when their digests say so.
        let same_image = || digests(spot).is_some_and(|own| Some(own) == digests(earlier));
        return (!own.tag().is_some_and(is_moving_tag) || same_image()).then_some(Ordering::Equal);
    }
    own.compare(other).or_else(|| {
        let order = arrival(estate, earlier, own)?.cmp(&arrival(estate, earlier, other)?);
        order.is_ne().then_some(order)
    })
}

/// The digests of the primary version, if all are known.
fn digests<'a>(spot: &CellInput<'a>) -> Option<BTreeSet<&'a Digest>> {
    spot.running[0].items.iter().map(|(seen, run)| seen.image(run).digest).collect()
}

/// When a version first ran on this line in this environment. The first time counts, so a rollback does not
/// make an old commit look new.
fn arrival(estate: &Estate, spot: &CellInput<'_>, version: Version<'_>) -> Option<Timestamp> {
    let first_in = |id| {
        let revisions = estate.workload(id).revisions.iter();
        let having = revisions
            .filter(|one| one.runs.iter().any(|run| estate.catalog.image(run.image).version() == version));
        let mut sightings = having.filter_map(|revision| estate.reported_workload_at(id, revision.at));
        let first = sightings.find(|seen| {
            (seen.service, seen.placement.environment) == (Some(spot.service), spot.environment)
                && (!spot.split || seen.app() == spot.app)
                && !seen.target.only_declares()
                && seen.main_runs().any(|run| seen.image(run).version() == version)
        });
        first.map(|seen| seen.revision.at)
    };
    // A workload that was moved or remapped here brought its versions along, with no revision to show for it.
    let brought = spot.running.iter().find(|count| count.version == version).map(|count| count.first_seen);
    estate.service(spot.service).members.iter().copied().filter_map(first_in).chain(brought).min()
}

/// Two targets that share no version. A rollout inside one target still shares the old one.
fn disagreement<'a>(
    yardstick: &UpstreamComparison<'a>,
    spot: &CellInput<'a>,
    primary: Version<'_>,
) -> Option<DriftDetail> {
    /// A version as it is tagged, and the release behind it where that is known.
    type Running<'a> = (Version<'a>, Option<Version<'a>>);
    let mut by_target: BTreeMap<&str, Vec<Running<'a>>> = BTreeMap::new();
    for count in spot.running.iter().filter(|count| count.version != Version::Unknown) {
        for (seen, run) in &count.items {
            let versions = by_target.entry(&seen.target.name).or_default();
            let running = (count.version, yardstick.exact(seen.image(run)).map(Version::Tag));
            if !versions.contains(&running) {
                versions.push(running);
            }
        }
    }
    let agree = |&(one, one_exact): &Running<'_>, &(other, other_exact): &Running<'_>| {
        one_exact.unwrap_or(one).is_same_release(other_exact.unwrap_or(other))
            || (one.is_same_release(other) && one_exact.and(other_exact).is_none())
    };
    let share = |one: &[Running<'_>], other: &[Running<'_>]| {
        one.iter().any(|own| other.iter().any(|theirs| agree(own, theirs)))
    };
    if by_target.values().all(|one| by_target.values().all(|other| share(one, other))) {
        return None;
    }
    let labels = |(target, versions): (&str, Vec<Running<'_>>)| {
        (target.to_owned(), versions.iter().map(|(tag, exact)| exact.unwrap_or(*tag).to_string()).collect())
    };
    let targets = by_target.into_iter().map(labels).collect();
    Some(DriftDetail { running: primary.to_string(), targets, ..DriftDetail::default() })
}

fn undeclared(spot: &CellInput<'_>, primary: Version<'_>) -> Option<DriftDetail> {
    let running = digests(spot).unwrap_or_default();
    // A version that cannot be read might be the right one, and a declared pin is met by its digest.
    let might_be = |declared: Version<'_>| match declared {
        Version::Unknown => true,
        Version::Pin(digest) => running.is_empty() || running.contains(digest),
        Version::Tag(_) => primary == Version::Unknown || primary.is_same_release(declared),
    };
    let wanted =
        spot.declared.first().filter(|_| !spot.declared.iter().any(|count| might_be(count.version)))?;
    Some(moving_to(primary, wanted.version, &wanted.items[0].0.target.name))
}

fn moving_to(running: Version<'_>, other: Version<'_>, place: &str) -> DriftDetail {
    DriftDetail {
        running: running.to_string(),
        other: Some(other.to_string()),
        other_in: Some(place.to_owned()),
        jump: running.tag().zip(other.tag()).and_then(|(from, to)| version::jump(from, to)),
        ..DriftDetail::default()
    }
}
