//! The advisories in what runs, the worst first, and how much of it has been scanned.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::api::{InventoryQuery, ScanCoverage, UnscannedImage, Vulnerability, VulnerabilityQuery};
use goliash_shared::names::listed_briefly;
use goliash_shared::time::Timestamp;
use rayon::prelude::*;

use super::{gaps, inventory};
use crate::decide::names;
use crate::estate::{AdvisoryId, Rating, WorkloadAt, is_recent, same_name};
use crate::refusal::Refusal;
use crate::scans::coverage::{self, MAX_AGE, Unscanned};
use crate::scans::running::{self, Accepted, RunningImage};
use crate::scans::uses::ImageName;
use crate::state::{Check, EstateAt};

struct Entry<'a, 'b> {
    id: AdvisoryId,
    rating: Rating,
    found_at: Timestamp,
    images: Vec<&'b RunningImage<'a>>,
    /// The position of the last environment that it runs in.
    reach: Option<i64>,
    is_accepted: bool,
}

/// The page that `query` asks for, and how many there are in all.
pub fn list(view: &EstateAt<'_>, query: &VulnerabilityQuery) -> Result<(Vec<Vulnerability>, usize), Refusal> {
    let (images, mut accepted) = (images(view, query)?, Accepted::new(view));
    let mut by_id: BTreeMap<AdvisoryId, Entry<'_, '_>> = BTreeMap::new();
    let advisories: Vec<_> =
        images.par_iter().map(|image| running::advisories(view.estate, image.key)).collect();
    for (image, advisories) in images.iter().zip(advisories) {
        let places = image.containers.iter().filter(|one| !one.seen.is_preview());
        let reach = places.map(|one| one.seen.environment_rank().0).max();
        for (id, rating, found_at) in advisories {
            let new = || Entry { id, rating, found_at, images: Vec::new(), reach, is_accepted: true };
            let entry = by_id.entry(id).or_insert_with(new);
            (entry.rating, entry.found_at) = (entry.rating.join(rating), entry.found_at.min(found_at));
            entry.reach = entry.reach.max(reach);
            entry.is_accepted =
                entry.is_accepted && image.containers.iter().all(|one| accepted.covers(id, &one.seen));
            entry.images.push(image);
        }
    }
    let mut entries: Vec<Entry<'_, '_>> = by_id.into_values().collect();
    entries.sort_by_key(|one| {
        let id = view.estate.scans.advisory(one.id).0;
        (one.is_accepted, one.rating.rank(), Reverse((one.reach, one.images.len(), id)))
    });
    let page = entries.par_iter().skip(query.offset.unwrap_or(0)).take(query.limit.unwrap_or(usize::MAX));
    Ok((page.map(|entry| row(view, entry)).collect(), entries.len()))
}

fn row(view: &EstateAt<'_>, entry: &Entry<'_, '_>) -> Vulnerability {
    fn sorted<T: Ord + ToString>(all: impl Iterator<Item = T>) -> Vec<String> {
        all.collect::<BTreeSet<T>>().iter().map(ToString::to_string).collect()
    }
    let (estate, scans) = (view.estate, &view.estate.scans);
    let containers = || entry.images.iter().flat_map(|image| &image.containers);
    let findings =
        entry.images.iter().filter_map(|image| image.key.digest()).flat_map(|one| scans.findings_in(one));
    let findings: Vec<_> = findings.map(|(one, _)| one).filter(|one| one.advisory == entry.id).collect();
    let images: BTreeSet<_> = containers().map(|one| one.image).collect();
    let ((id, advisory), text) = (scans.advisory(entry.id), |name| estate.catalog.text(name));
    Vulnerability {
        id: id.to_owned(),
        title: advisory.title.clone(),
        severity: entry.rating.severity,
        known_exploited: entry.rating.is_exploited,
        packages: sorted(findings.iter().map(|one| text(one.package))),
        fixed_in: sorted(findings.iter().filter_map(|one| one.fixed_in.map(text))),
        images: sorted(images.into_iter().map(|image| ImageName(estate, image).to_string())),
        services: sorted(containers().filter_map(|one| one.seen.service_name())),
        environments: estate
            .config
            .in_promotion_order(containers().filter_map(|one| one.seen.placement.environment)),
        since: containers().map(|one| one.seen.workload.first_seen(one.run)).min().unwrap_or(entry.found_at),
        found_at: entry.found_at,
        acknowledged: entry.is_accepted,
    }
}

/// `query`'s paging applies to the images that are not scanned.
pub fn coverage(view: &EstateAt<'_>, query: &VulnerabilityQuery) -> Result<ScanCoverage, Refusal> {
    let images = images(view, query)?;
    let unscanned = |image: &RunningImage<'_>| {
        let lack = coverage::lack(view, image.key)?;
        let digests = image.key.digest().into_iter().flat_map(|digest| view.estate.scans.digests_of(digest));
        let error = digests.filter_map(|digest| view.latest.scans.get(digest)?.error.as_ref()).next();
        let reason = match (lack, error.map(|error| error.trim_end_matches('.'))) {
            (Unscanned::NoScan, Some(error)) => format!("Its scan failed: {error}."),
            (_, Some(error)) => format!("Not scanned: {}. The last try failed: {error}.", lack.words()),
            (_, None) => format!("Not scanned: {}.", lack.words()),
        };
        let name = ImageName(view.estate, image.containers[0].image).to_string();
        Some(UnscannedImage { image: name, digest: image.key.digest().map(ToString::to_string), reason })
    };
    let mut unscanned: Vec<UnscannedImage> = images.iter().filter_map(unscanned).collect();
    unscanned.sort_by(|one, other| one.image.cmp(&other.image));
    let scanned = images.len() - unscanned.len();
    let page = unscanned.into_iter().skip(query.offset.unwrap_or(0)).take(query.limit.unwrap_or(usize::MAX));
    Ok(ScanCoverage {
        images: images.len(),
        scanned,
        summary: coverage::summary(scanned, images.len()) + ".",
        remarks: [unobserved(view, query, &images), catalogue_doubt(view)].into_iter().flatten().collect(),
        has_scanner: !view.estate.scans.records.is_empty() || !view.latest.scans.is_empty(),
        unscanned: page.collect(),
    })
}

fn unobserved(
    view: &EstateAt<'_>,
    query: &VulnerabilityQuery,
    images: &[RunningImage<'_>],
) -> Option<String> {
    let moment = view.moment.min(view.now);
    let has_it = |name: &String| {
        images.iter().flat_map(|one| &one.containers).any(|one| one.seen.target.name == *name)
    };
    let gaps = gaps::including_doubts(view, moment, moment, query.environment.as_deref())
        .into_iter()
        .map(|gap| gap.target);
    let is_narrow = query.service.is_some() || query.target.is_some();
    let targets: BTreeSet<String> = gaps
        .filter(|name| {
            !is_narrow || has_it(name) || query.target.as_ref().is_some_and(|own| same_name(own, name))
        })
        .collect();
    let names = Vec::from_iter(targets);
    (!names.is_empty()).then(|| {
        format!("{} could not be fully observed, so other images may run there.", listed_briefly(&names))
    })
}

/// Why a vulnerability may be exploited although none is marked so.
fn catalogue_doubt(view: &EstateAt<'_>) -> Option<String> {
    let check = view.latest.checks.get(Check::EXPLOITED);
    let is_fresh =
        check.and_then(|check| check.answered_at).is_some_and(|at| is_recent(at, MAX_AGE, view.now));
    let cause = match check.and_then(|check| check.error.as_deref()) {
        Some(error) => format!(": {}", error.trim_end_matches('.')),
        None if check.is_some_and(|check| check.last.as_ref().is_some_and(|last| last.is_forbidden)) => {
            ": GOLIASH_OFFLINE forbids it until GOLIASH_KEV_URL names a copy".to_owned()
        }
        None => String::new(),
    };
    let when = if view.estate.scans.catalogue.is_empty() { "" } else { " lately" };
    (!is_fresh && !view.estate.scans.records.is_empty())
        .then(|| format!("The catalogue of known exploited vulnerabilities has not been read{when}{cause}."))
}

/// A mistyped name or an unobserved moment would look like proof that nothing is vulnerable.
fn images<'a>(view: &EstateAt<'a>, query: &VulnerabilityQuery) -> Result<Vec<RunningImage<'a>>, Refusal> {
    let VulnerabilityQuery { environment, target, service, .. } = query;
    let places = InventoryQuery {
        environment: environment.clone(),
        target: target.clone(),
        ..InventoryQuery::default()
    };
    inventory::check_places(view.estate, &places)?;
    inventory::check_moment(view, &places)?;
    let named = |name: &String| {
        let former = view.estate.service_id_by_any_name(name);
        former.map_or_else(
            || names::service(view.estate, name).map_err(|refusal| refusal.in_field("service")),
            Ok,
        )
    };
    let service = service.as_ref().map(named).transpose()?;
    let by_id =
        target.as_ref().and_then(|text| view.estate.targets.get_index_of(&text.parse::<uuid::Uuid>().ok()?));
    let is_wanted = |seen: &WorkloadAt<'_>| {
        service.is_none_or(|wanted| seen.service == Some(wanted))
            && environment
                .as_ref()
                .is_none_or(|wanted| seen.environment().is_some_and(|own| same_name(own, wanted)))
            && target.as_ref().is_none_or(|wanted| {
                same_name(&seen.target.name, wanted) || by_id == Some(seen.workload.target)
            })
    };
    Ok(running::images(view.workloads().filter(is_wanted)))
}
