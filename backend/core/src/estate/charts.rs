//! Charts' repositories and versions, the objects of Argo CD and Flux through time, and the fold of their events.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use goliash_shared::chart::ChartVersion;
use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::fold::Fault;
use super::{Estate, TargetIndex};
use crate::log::charts::{ChartEvent, PublishedVersion, Source};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Charts {
    /// By the target that holds each, and its id.
    pub sources: BTreeMap<TargetIndex, BTreeMap<String, SourceHistory>>,
    /// Those that were named by hand, by the chart's name in lower case.
    pub repositories: BTreeMap<String, String>,
    /// By address.
    pub published: BTreeMap<String, PublishedChart>,
}

/// Oldest first, each lasting until the next. None while it does not exist.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SourceHistory(pub Vec<(Timestamp, Option<Source>)>);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PublishedChart {
    pub versions: BTreeMap<String, PublishedVersion>,
    #[serde(skip)]
    ordered: OnceLock<Vec<ChartVersion>>,
}

impl SourceHistory {
    pub fn at(&self, moment: Timestamp) -> Option<&Source> {
        self.0.iter().rfind(|(since, _)| *since <= moment)?.1.as_ref()
    }
}

impl PublishedChart {
    /// Oldest first.
    pub fn ordered(&self) -> &[ChartVersion] {
        self.ordered.get_or_init(|| {
            let mut ordered: Vec<ChartVersion> =
                self.versions.keys().filter_map(|text| ChartVersion::parse(text)).collect();
            ordered.sort();
            ordered
        })
    }

    /// Also for another spelling of the version.
    pub fn details(&self, version: &ChartVersion) -> Option<&PublishedVersion> {
        self.versions
            .get(&version.text)
            .or_else(|| self.versions.get(&self.ordered()[self.ordered().binary_search(version).ok()?].text))
    }
}

impl Estate {
    pub(super) fn apply_chart(&mut self, event: &ChartEvent) -> Result<(), Fault> {
        match event {
            ChartEvent::SourcesChanged { target, collected_at, changed, removed } => {
                let target = self.target_index(*target)?;
                let changed = changed.iter().map(|source| (&source.id, Some(source.clone())));
                let histories = self.charts.sources.entry(target).or_default();
                for (id, source) in changed.chain(removed.iter().map(|id| (id, None))) {
                    histories.entry(id.clone()).or_default().0.push((*collected_at, source));
                }
            }
            ChartEvent::RepositorySet { chart, repository } => {
                match repository {
                    Some(repository) => self.charts.repositories.insert(chart.clone(), repository.clone()),
                    None => self.charts.repositories.remove(chart),
                };
            }
            ChartEvent::VersionsChanged { address, changed, removed } => {
                let chart = self.charts.published.entry(address.clone()).or_default();
                removed.iter().for_each(|version| drop(chart.versions.remove(version)));
                chart.versions.extend(changed.iter().map(|one| (one.version.clone(), one.clone())));
                chart.ordered.take();
            }
        }
        Ok(())
    }
}
