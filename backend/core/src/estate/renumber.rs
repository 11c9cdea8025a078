//! Numbers workloads, names and images afresh once some are forgotten. So none of those numbers may be stored or shown.

use std::collections::BTreeMap;

use super::catalog::Translator;
use super::{
    App, Estate, HistoryKind, ImageId, Name, Placement, Profile, Service, Target, Workload, WorkloadId,
};
use crate::collections::insert_sorted;

/// Each workload's new id, by its old one.
struct Ids(Vec<Option<WorkloadId>>);

impl Estate {
    /// Keeps only these workloads, which come in order, each as its function makes it anew.
    pub(super) fn renumber(
        &mut self,
        kept: impl Iterator<Item = (WorkloadId, impl Fn(&Workload) -> Workload)>,
    ) {
        let (old_catalog, old_workloads) =
            (std::mem::take(&mut self.catalog), std::mem::take(&mut self.workloads));
        let (mut catalog, mut ids) = (Translator::of(&old_catalog), Ids(vec![None; old_workloads.len()]));
        (self.exists, self.workloads_by_name, self.app_names, self.shortened_app_names) = Default::default();
        for (old, make) in kept {
            let mut workload = make(&old_workloads[old.0 as usize]);
            translate_workload(&mut workload, &mut catalog);
            ids.0[old.0 as usize] = Some(self.add_renumbered(workload));
        }
        self.history.iter_mut().for_each(|entry| translate_entry(&mut entry.kind, &ids, &mut catalog));
        self.targets.values_mut().for_each(|target| translate_target(target, &ids, &mut catalog));
        self.services.iter_mut().for_each(|service| translate_service(service, &ids, &mut catalog));
        self.scans.translate(&mut catalog);
        self.catalog = catalog.new;
    }

    fn add_renumbered(&mut self, workload: Workload) -> WorkloadId {
        let id = WorkloadId(self.workloads.len() as u32);
        let own_names = workload.profiles.iter().map(|profile| profile.name);
        for name in own_names.chain(workload.repositories.iter().flat_map(|pair| [pair.0, pair.1])) {
            insert_sorted(self.workloads_by_name.entry(name).or_default(), id);
        }
        for Placement { app, fallback_app, environment, .. } in &workload.placements {
            self.app_names.extend([app, fallback_app].into_iter().filter_map(|app| app.zip(*environment)));
        }
        self.exists.push(workload.revisions.last().is_some_and(|last| last.profile.is_some()));
        self.workloads.push(workload.into());
        id
    }
}

impl Ids {
    fn get(&self, old: WorkloadId) -> Option<WorkloadId> {
        self.0[old.0 as usize]
    }

    /// Says whether the workload is kept.
    fn translate(&self, id: &mut WorkloadId) -> bool {
        self.get(*id).map(|new| *id = new).is_some()
    }

    fn kept(&self, old: &[WorkloadId]) -> Vec<WorkloadId> {
        old.iter().filter_map(|id| self.get(*id)).collect()
    }

    fn keys<T: Clone>(&self, map: &BTreeMap<WorkloadId, T>) -> BTreeMap<WorkloadId, T> {
        map.iter().filter_map(|(id, value)| Some((self.get(*id)?, value.clone()))).collect()
    }
}

/// It names every field, so that a new one cannot be overlooked.
fn translate_workload(workload: &mut Workload, catalog: &mut Translator<'_>) {
    let Workload {
        profiles,
        revisions,
        repositories,
        placements,
        lost_digests,
        target: _,
        gaps: _,
        template: _,
    } = workload;
    let mut names: Vec<&mut Name> = pairs(repositories).collect();
    for Profile { kind, name, namespace, labels, namespace_labels, ranking, init } in profiles {
        names.extend([kind, name].into_iter().chain(namespace).chain(init.iter_mut()));
        names.extend(
            pairs(labels).chain(pairs(namespace_labels)).chain(ranking.iter_mut().map(|(name, _)| name)),
        );
    }
    for Placement {
        main,
        ignored,
        app,
        fallback_app,
        owner,
        namespace_owner,
        at: _,
        environment: _,
        service: _,
    } in placements
    {
        names.extend([main, owner, namespace_owner].into_iter().flatten().chain(pairs(ignored)));
        for App { name, label, origin: _ } in [app, fallback_app].into_iter().flatten() {
            names.extend([name].into_iter().chain(label));
        }
    }
    names.into_iter().for_each(|name| catalog.name(name));
    for run in revisions.runs_mut() {
        catalog.name(&mut run.container);
        catalog.image(&mut run.image);
    }
    lost_digests.iter_mut().for_each(|image| catalog.image(image));
}

fn pairs(pairs: &mut [(Name, Name)]) -> impl Iterator<Item = &mut Name> {
    pairs.iter_mut().flat_map(|(one, other)| [one, other])
}

fn translate_entry(kind: &mut HistoryKind, ids: &Ids, catalog: &mut Translator<'_>) {
    let (workload, images): (_, [Option<&mut ImageId>; 2]) = match kind {
        HistoryKind::Deployed { workload, to: image }
        | HistoryKind::Removed { workload, from: image }
        | HistoryKind::Departed { workload, from: image }
        | HistoryKind::Gone { workload, from: image } => (workload, [Some(image), None]),
        HistoryKind::VersionChanged { workload, from, to }
        | HistoryKind::RolloutAbandoned { workload, kept: from, to } => (workload, [Some(from), Some(to)]),
        HistoryKind::ContainerChanged { workload, container, from, to } => {
            catalog.name(container);
            (workload, [from.as_mut(), to.as_mut()])
        }
        HistoryKind::ConfigChanged { workload } => (workload, [None, None]),
        HistoryKind::NewRelease { .. }
        | HistoryKind::Returned
        | HistoryKind::DriftDetected { .. }
        | HistoryKind::DriftResolved { .. }
        | HistoryKind::AgentStale { .. }
        | HistoryKind::TargetStale { .. }
        | HistoryKind::TargetRecovered { .. }
        | HistoryKind::TargetRemoved { .. }
        | HistoryKind::VulnerabilityFound { .. } => return,
    };
    ids.translate(workload);
    images.into_iter().flatten().for_each(|image| catalog.image(image));
}

fn translate_target(target: &mut Target, ids: &Ids, catalog: &mut Translator<'_>) {
    let kept = target.workloads.iter().filter_map(|(key, id)| Some((key.clone(), ids.get(*id)?)));
    target.workloads = indexmap::IndexMap::from_iter(kept).into();
    target.present.retain(|_, id| ids.translate(id));
    (target.missed, target.unstarted) = (ids.keys(&target.missed), ids.keys(&target.unstarted));
    target.unstarted.values_mut().flatten().for_each(|image| catalog.image(image));
    for departure in target.departed.values_mut() {
        ids.translate(&mut departure.workload);
        catalog.image(&mut departure.image);
    }
}

fn translate_service(service: &mut Service, ids: &Ids, catalog: &mut Translator<'_>) {
    service.members = ids.kept(&service.members);
    let by_app = service.members_by_app.iter().map(|(app, members)| (*app, ids.kept(members)));
    let translated = by_app.filter(|(_, members)| !members.is_empty()).map(|(mut app, members)| {
        app.iter_mut().for_each(|name| catalog.name(name));
        (app, members)
    });
    service.members_by_app = BTreeMap::from_iter(translated).into();
}
