//! Joins workloads to the Argo CD and Flux objects that deploy them, which may be in another cluster.

use std::collections::HashMap;

use goliash_shared::api::{ChangeSource, SourceTool, SyncState};
use goliash_shared::chart::web_page;
use goliash_shared::protocol::{label, source_kind};
use goliash_shared::time::Timestamp;

use super::ARGO_INSTANCE;
use crate::estate::{Estate, TargetIndex, WorkloadAt, same_name};
use crate::log::charts::Source;
use crate::mapping::RELEASE_LABELS;
use crate::state::{EstateAt, SyncReport};

/// The objects of all targets at one moment.
pub struct Sources<'a> {
    estate: &'a Estate,
    moment: Timestamp,
    /// Flux's objects by their own id, and Applications by the id of each workload that they list.
    by_id: HashMap<&'a str, Vec<SourceAt<'a>>>,
}

#[derive(Clone, Copy)]
pub struct SourceAt<'a> {
    /// The one that holds the object.
    pub target: TargetIndex,
    pub source: &'a Source,
}

impl<'a> Sources<'a> {
    pub fn at(estate: &'a Estate, moment: Timestamp) -> Self {
        Self::among(estate, moment, |_| true)
    }

    /// Only those whose id `is_wanted`.
    pub fn among(estate: &'a Estate, moment: Timestamp, is_wanted: impl Fn(&str) -> bool) -> Self {
        let mut by_id: HashMap<&str, Vec<SourceAt<'_>>> = HashMap::new();
        for (&target, histories) in &estate.charts.sources {
            if estate.targets[target].deleted_at.is_some_and(|end| end <= moment) {
                continue;
            }
            for source in
                histories.iter().filter(|(id, _)| is_wanted(id)).filter_map(|(_, history)| history.at(moment))
            {
                for id in source.workloads.iter().chain([&source.id]) {
                    by_id.entry(id).or_default().push(SourceAt { target, source });
                }
            }
        }
        Self { estate, moment, by_id }
    }

    /// None when nothing deploys it, or when only a guess could say what does.
    pub fn of(&self, seen: &WorkloadAt<'_>) -> Option<SourceAt<'a>> {
        if self.by_id.is_empty() {
            return None;
        }
        self.addressed_to(seen).or_else(|| self.by_marks(seen))
    }

    /// An object in the workload's own cluster, or one that names its target.
    fn addressed_to(&self, seen: &WorkloadAt<'_>) -> Option<SourceAt<'a>> {
        let is_addressed = |one: &SourceAt<'_>| match &one.source.cluster {
            None => one.target == seen.workload.target,
            Some(cluster) => same_name(cluster, &seen.target.name),
        };
        self.candidates(seen).find_map(|all| {
            let own = || all.iter().copied().filter(is_addressed);
            only(own().filter(|one| one.has_marked(seen)))
                .or_else(|| only(own()).filter(|_| seen.label(label::ARGO_TRACKING_ID).is_none()))
        })
    }

    /// An object for a cluster that no target is named after counts if its marks are on this workload and on no namesake.
    fn by_marks(&self, seen: &WorkloadAt<'_>) -> Option<SourceAt<'a>> {
        let is_unaddressed = |one: &SourceAt<'_>| {
            one.source.cluster.as_ref().is_some_and(|cluster| {
                !self.estate.live_targets().any(|(_, target)| same_name(cluster, &target.name))
            })
        };
        let found = self.candidates(seen).find_map(|all| {
            only(all.iter().copied().filter(|one| one.has_marked(seen) && is_unaddressed(one)))
        })?;
        let key = id_of(seen);
        let mut namesakes =
            self.estate.targets.values().filter_map(|target| {
                self.estate.workload_at(*target.workloads.get(key.as_str())?, self.moment)
            });
        let is_rival = |other: WorkloadAt<'_>| {
            other.id != seen.id && found.has_marked(&other) && self.addressed_to(&other).is_none()
        };
        (!namesakes.any(is_rival)).then_some(found)
    }

    /// The objects that could deploy it, by kind.
    fn candidates(&self, seen: &WorkloadAt<'_>) -> impl Iterator<Item = &Vec<SourceAt<'a>>> + use<'_, 'a> {
        flux_ids(seen).into_iter().flatten().chain([id_of(seen)]).filter_map(|id| self.by_id.get(id.as_str()))
    }
}

impl<'a> SourceAt<'a> {
    pub fn name(&self) -> &'a str {
        self.source.id.rsplit('/').next().unwrap_or_default()
    }

    /// None for the past, and when the object was not in its target's last report or that is stale.
    pub fn sync<'b>(&self, view: &EstateAt<'b>) -> Option<&'b SyncReport> {
        let (id, _) = view
            .estate
            .targets
            .get_index(self.target)
            .filter(|(id, _)| view.is_present() && !view.target_is_stale(**id))?;
        view.latest.reports.get(id)?.syncs.get(&self.source.id)
    }

    pub fn describe(&self, view: &EstateAt<'_>) -> ChangeSource {
        let Source { id, repository, path, branch, .. } = self.source;
        let (kind, name) = id.split_once('/').unwrap_or_default();
        let sync = self.sync(view);
        ChangeSource {
            tool: if kind == source_kind::APPLICATION { SourceTool::ArgoCd } else { SourceTool::Flux },
            name: Some(name.to_owned()),
            repository: repository.clone(),
            path: path.clone(),
            chart: None,
            revision: sync.and_then(|sync| sync.revision.clone()).or(branch.clone()),
            sync: Some(sync.map_or(SyncState::Unknown, |sync| sync.state)),
            url: repository
                .as_ref()
                .and_then(|repository| web_page(repository, branch.as_deref(), path.as_deref())),
        }
    }

    /// Whether the workload's own labels or annotations name this object.
    fn has_marked(&self, seen: &WorkloadAt<'_>) -> bool {
        let Some(name) =
            self.source.id.strip_prefix(source_kind::APPLICATION).and_then(|rest| rest.strip_prefix('/'))
        else {
            return flux_ids(seen).iter().flatten().any(|id| *id == self.source.id);
        };
        let tracked_by = seen
            .label(label::ARGO_TRACKING_ID)
            .and_then(|id| id.split(':').next())
            .or(seen.label(ARGO_INSTANCE));
        // Argo CD installs no release, so where Helm has, the instance label is Helm's.
        let mark = tracked_by
            .or(seen.label(RELEASE_LABELS[0]).filter(|_| seen.label(label::RELEASE_NAME).is_none()));
        mark.is_some_and(|mark| mark == self.name() || mark == name.replace('/', "_"))
    }
}

fn id_of(seen: &WorkloadAt<'_>) -> String {
    format!("{}/{}/{}", seen.kind(), seen.namespace().unwrap_or_default(), seen.name())
}

fn flux_ids(seen: &WorkloadAt<'_>) -> [Option<String>; 2] {
    [
        (source_kind::HELM_RELEASE, label::FLUX_HELM_RELEASE),
        (source_kind::KUSTOMIZATION, label::FLUX_KUSTOMIZATION),
    ]
    .map(|(kind, [namespace, name])| Some(format!("{kind}/{}/{}", seen.label(namespace)?, seen.label(name)?)))
}

pub(super) fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
