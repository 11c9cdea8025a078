//! Which charts to check, and what a repository's answer adds to the log.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::chart::{ChartAddress, ChartVersion};
use goliash_shared::protocol::{ChartCheck, ChartDetails, RegistryResult};
use goliash_shared::time::Timestamp;

use super::plan::{Plan, holder};
use super::shrink::Listing;
use crate::charts::{Sources, installations};
use crate::decide::admit;
use crate::estate::{Estate, PRESENT};
use crate::log::charts::{ChartEvent, PublishedVersion};
use crate::log::event::Event;
use crate::state::SERVER;

const MAX_VERSIONS: usize = 20_000;
const MAX_APP_VERSION_BYTES: usize = 128;
/// 2015, when Helm appeared. An index with no dates claims the year 1.
const EARLIEST_DATE: Timestamp = Timestamp::from_seconds(1_420_070_400);

impl Plan {
    pub(super) fn add_charts(&mut self, estate: &Estate) {
        let all = installations(estate.workloads_at(PRESENT), &Sources::at(estate, PRESENT));
        let mut running: BTreeMap<String, BTreeSet<ChartVersion>> = BTreeMap::new();
        for (one, address) in all.iter().filter_map(|one| Some((one, one.address()?))) {
            let spec = self.spec(&address);
            spec.services
                .extend(one.workloads.iter().filter_map(|seen| seen.service_name()).map(str::to_owned));
            // The cluster that holds the Application is the one that has to reach the repository.
            let hub = one.source.map(|source| estate.targets[source.target].agent.unwrap_or(SERVER));
            spec.holders.extend(
                [holder(&one.workloads[0])]
                    .into_iter()
                    .chain(hub)
                    .chain(one.is_named_by_hand.then_some(SERVER)),
            );
            spec.is_named_by_hand |= one.is_named_by_hand;
            running.entry(address).or_default().extend(one.version.clone());
        }
        let addresses = || running.keys().filter_map(|address| ChartAddress::parse(address));
        for ((address, versions), own) in running.iter().zip(addresses()) {
            let siblings = addresses().filter(|other| !own.is_oci() && other.repository == own.repository);
            let known = estate
                .charts
                .published
                .get(address)
                .filter(|_| own.is_oci())
                .into_iter()
                .flat_map(|chart| chart.versions.values());
            self.spec(address).chart = Some(ChartCheck {
                siblings: siblings.map(|other| other.name.to_owned()).collect(),
                running: versions.iter().map(|version| version.text.clone()).collect(),
                described: known.filter(|one| one.is_described).map(|one| one.version.clone()).collect(),
            });
        }
    }
}

/// Keeps only the tags that are versions, each as the log spells it.
pub fn normalise(result: &mut RegistryResult) {
    let respell = |text: &mut String| ChartVersion::parse(text).map(|version| *text = version.text).is_some();
    result.tags.retain_mut(|tag| respell(&mut tag.name));
    result.chart_details.retain_mut(|details| respell(&mut details.version));
    if result.tags.len() > MAX_VERSIONS {
        result.error = Some(format!("it lists more than {MAX_VERSIONS} versions of the chart"));
    }
}

pub fn listing<'a>(estate: &'a Estate, address: &str, result: &'a RegistryResult) -> Listing<'a> {
    let known = estate.charts.published.get(address).into_iter().flat_map(|chart| chart.versions.keys());
    Listing {
        noun: "chart versions",
        known: known.map(String::as_str).collect(),
        answered: result.tags.iter().map(|tag| tag.name.as_str()).collect(),
    }
}

/// An answer that is the same as the last gives none.
pub fn event(estate: &Estate, address: &str, result: &RegistryResult) -> Option<Event> {
    let Listing { known: before, answered, .. } = listing(estate, address, result);
    let known = estate.charts.published.get(address);
    let details: BTreeMap<&str, &ChartDetails> =
        result.chart_details.iter().map(|one| (one.version.as_str(), one)).collect();
    let change = |version: &&str| {
        let old = known.and_then(|chart| chart.versions.get(*version));
        let new = match details.get(version) {
            Some(sent) => PublishedVersion {
                version: sent.version.clone(),
                is_described: true,
                app_version: sent
                    .app_version
                    .as_deref()
                    .filter(|text| text.len() <= MAX_APP_VERSION_BYTES)
                    .map(admit::name)
                    .filter(|text| !text.is_empty()),
                // An index that is made afresh gives every version a new date.
                created_at: old
                    .and_then(|old| old.created_at)
                    .or(sent.created_at.filter(|at| *at > EARLIEST_DATE)),
                is_deprecated: sent.deprecated,
            },
            None => old.cloned().unwrap_or_else(|| PublishedVersion {
                version: (*version).to_owned(),
                ..PublishedVersion::default()
            }),
        };
        (old != Some(&new)).then_some(new)
    };
    let changed: Vec<PublishedVersion> = answered.iter().filter_map(change).collect();
    let removed: Vec<String> = before.difference(&answered).map(|version| (*version).to_owned()).collect();
    let differs = known.is_none() || !changed.is_empty() || !removed.is_empty();
    differs
        .then(|| Event::Chart(ChartEvent::VersionsChanged { address: address.to_owned(), changed, removed }))
}
