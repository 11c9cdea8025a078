//! How an installed chart stands against its repository.

use goliash_shared::api::State;
use goliash_shared::chart::{ChartVersion, repository_address};
use goliash_shared::time::Timestamp;
use goliash_shared::version;

use super::Installation;
use crate::estate::PublishedChart;
use crate::log::charts::PublishedVersion;
use crate::state::EstateAt;

#[derive(Default)]
pub struct Standing<'a> {
    pub published: Option<&'a PublishedChart>,
    /// Oldest first.
    pub upgrades: Vec<&'a ChartVersion>,
    pub safe: Option<&'a ChartVersion>,
    pub is_deprecated: bool,
    /// Why there may be a newer version than is known, as a sentence.
    pub doubt: Option<String>,
}

impl<'a> Standing<'a> {
    pub fn of(view: &EstateAt<'a>, installation: &Installation<'_>) -> Self {
        let unknown = |doubt: String| Self { doubt: Some(doubt), ..Self::default() };
        let Some(chart) = installation.chart else {
            return unknown("Its labels do not tell its own chart from the subcharts.".to_owned());
        };
        let how = format!("To name it: goliash chart set -name {chart} -repository URL");
        let Some(address) = installation.address() else {
            return unknown(match installation.repository.map(repository_address) {
                Some(Err(reason)) => format!("The repository's address cannot be used: {reason}. {how}"),
                _ => format!("Chart repository unknown. {how}"),
            });
        };
        let (answer, published) = (view.answer_from(&address), view.estate.charts.published.get(&address));
        let listed = published.map_or(&[][..], PublishedChart::ordered);
        let running = installation.version.as_ref();
        let upgrades = running.map(|running| running.upgrades(listed)).unwrap_or_default();
        let is_forbidden = view
            .latest
            .checks
            .get(&address)
            .and_then(|check| check.last.as_ref())
            .is_some_and(|last| last.is_forbidden);
        let is_unconfirmed = !installation.is_labelled
            && installation.source.is_some_and(|source| source.sync(view).is_none());
        let doubt = match (running, &answer.error) {
            (None, _) => Some("Its label has no version, or was cut short.".to_owned()),
            (_, Some(error)) if !answer.is_fresh => Some(format!("The check of {address} failed: {error}.")),
            _ if !answer.is_fresh && is_forbidden => {
                Some(format!("GOLIASH_OFFLINE forbids the check of {address}."))
            }
            _ if published.is_none() => Some(format!("{address} has not been checked yet.")),
            _ if !answer.is_fresh => Some(format!("The last answer from {address} is too old.")),
            _ if answer.cache.is_some() => {
                Some(format!("{address} is a cache, which lists only what it holds."))
            }
            (Some(running), _) if upgrades.is_empty() && listed.binary_search(running).is_err() => {
                Some(format!("{address} does not list {}, so it may be another chart.", running.text))
            }
            _ if is_unconfirmed => Some(
                "Its Argo CD or Flux object is no longer reported, so its version may have changed."
                    .to_owned(),
            ),
            _ => None,
        };
        // As in Helm, the newest version speaks for the chart.
        let newest = listed.iter().rfind(|version| !version.is_prerelease()).or(listed.last());
        let is_deprecated = published
            .zip(newest)
            .and_then(|(all, newest)| all.details(newest))
            .is_some_and(|newest| newest.is_deprecated);
        Self {
            published,
            safe: running.and_then(|running| running.safe_step(&upgrades)),
            upgrades,
            is_deprecated,
            doubt,
        }
    }

    pub fn latest(&self) -> Option<&'a ChartVersion> {
        self.upgrades.last().copied()
    }

    pub fn details(&self, version: &ChartVersion) -> Option<&'a PublishedVersion> {
        self.published?.details(version)
    }

    pub fn released_at(&self, version: Option<&ChartVersion>) -> Option<Timestamp> {
        self.details(version?)?.created_at
    }

    /// With its reason.
    pub fn state(&self, is_stale: bool) -> (State, String) {
        match (self.latest(), &self.doubt) {
            _ if self.is_deprecated => (State::Attention, "The chart is deprecated.".to_owned()),
            (Some(latest), _) => (State::Behind, format!("Chart {} is out.", latest.text)),
            (None, Some(doubt)) => (State::Unknown, doubt.clone()),
            (None, None) if is_stale => (State::Unknown, "Its target has stopped reporting.".to_owned()),
            (None, None) => (State::Current, "It is the newest in its repository.".to_owned()),
        }
    }
}

/// The first of `versions`, oldest first, whose application is `wanted` or later. `Err` when one before it has not
/// been read, and so may be the first.
pub fn first_with_application<'a>(
    chart: &'a PublishedChart,
    versions: impl IntoIterator<Item = &'a ChartVersion>,
    wanted: &str,
) -> Result<Option<&'a PublishedVersion>, &'a PublishedVersion> {
    let numbers = |text: &str| version::numbers(text).filter(|numbers| !numbers.is_empty());
    let brings = |app: &str| {
        app == wanted || numbers(app).zip(numbers(wanted)).is_some_and(|(own, wanted)| own >= wanted)
    };
    for one in versions.into_iter().filter_map(|version| chart.details(version)) {
        if !one.is_described {
            return Err(one);
        }
        if one.app_version.as_deref().is_some_and(brings) {
            return Ok(Some(one));
        }
    }
    Ok(None)
}
