//! Which advisories are news in what runs.
//!
//! A pressing one is announced for each service and environment that it reaches, and again when it turns out to be
//! exploited. Any other is announced once.

use std::collections::{BTreeMap, BTreeSet};

use super::running;
use crate::estate::{AdvisoryId, EnvironmentId, Rating, ServiceId};
use crate::log::event::Event;
use crate::log::scans::ScanEvent;
use crate::state::EstateAt;

/// Of an advisory that is not pressing. A base image's would otherwise each name every service.
const MAX_PLACES: usize = 100;

type Places = BTreeSet<(EnvironmentId, Option<ServiceId>)>;

/// The worst first.
pub fn due(view: &EstateAt<'_>) -> Vec<Event> {
    let (estate, scans) = (view.estate, &view.estate.scans);
    if scans.records.is_empty() {
        return Vec::new();
    }
    let mut found: BTreeMap<(AdvisoryId, bool), (Rating, Places)> = BTreeMap::new();
    for image in running::images(view.workloads()) {
        let place = |one: &running::Container<'_>| Some((one.seen.placement.environment?, one.seen.service));
        let places: Places = image.containers.iter().filter_map(place).collect();
        for (id, rating, _) in running::advisories(estate, image.key) {
            if rating.is_pressing() || scans.advisory(id).1.announcements.is_empty() {
                let (worst, all) = found.entry((id, rating.is_pressing())).or_insert((rating, Places::new()));
                *worst = std::cmp::min_by_key(*worst, rating, |one| one.rank());
                let room =
                    if rating.is_pressing() { usize::MAX } else { MAX_PLACES.saturating_sub(all.len()) };
                all.extend(places.iter().take(room));
            }
        }
    }
    let mut news = Vec::new();
    for (&(id, is_pressing), (rating, places)) in &found {
        let earlier = scans.advisory(id).1.announcements.iter().map(|index| &scans.announcements[*index]);
        let as_loud =
            earlier.filter(|one| one.rating.is_pressing() && one.rating.is_exploited >= rating.is_exploited);
        let places = places - &as_loud.flat_map(|one| &one.places).copied().collect();
        if !places.is_empty() && (is_pressing || !found.contains_key(&(id, true))) {
            news.push((*rating, id, places));
        }
    }
    news.sort_by_key(|(rating, id, _)| (rating.rank(), *id));
    let name = |service: ServiceId| estate.service(service).name.clone();
    let event = |(rating, id, places): (Rating, AdvisoryId, Places)| ScanEvent::Announced {
        id: scans.advisory(id).0.to_owned(),
        severity: rating.severity.to_string(),
        is_exploited: rating.is_exploited,
        has_fix: rating.has_fix,
        places: places.into_iter().map(|(environment, service)| (environment.0, service.map(name))).collect(),
    };
    news.into_iter().map(event).map(Event::Scan).collect()
}
