//! Folds the changes of a snapshot into revisions and history.

use goliash_shared::api::Resolution;
use goliash_shared::time::Timestamp;

use super::fold::Fault;
use super::{
    Estate, Gap, HistoryKind, ImageId, Name, PRESENT, Profile, Revision, Run, TargetIndex, Workload,
    WorkloadAt, WorkloadId,
};
use crate::collections::{insert_sorted, push_tightly};
use crate::log::event::{self, ContainerChange, Digest, RankedContainer, WorkloadChange};
use crate::log::status::Status;

/// The entries of one change are numbered this far apart, which is more than a snapshot has changes.
const SUBJECT_STRIDE: usize = 1 << 20;

/// A container's primary image, with the last digest known for it.
struct Primary {
    container: Name,
    image: ImageId,
    digest: Option<Digest>,
}

/// What one change makes of a workload.
struct Edit<'a> {
    /// The collector's id.
    key: &'a str,
    id: WorkloadId,
    profile: Option<u32>,
    desired_replicas: Option<u32>,
    runs: Vec<Run>,
}

impl Estate {
    pub(super) fn observe(
        &mut self,
        target: TargetIndex,
        at: Timestamp,
        complete: bool,
        changes: &[WorkloadChange],
    ) -> Result<(), Fault> {
        let epoch = self.config.epoch();
        self.targets[target].first_epoch.get_or_insert(epoch);
        self.targets[target].began_at.get_or_insert(at);
        self.targets[target].observed_at = self.targets[target].observed_at.max(Some(at));
        let (plain, mut next_status) = (Status::default(), None);
        for (subject, change) in (0..).zip(changes) {
            let status: &Status = next_status.take().unwrap_or(&plain);
            let Edit { key, id, profile, desired_replicas, runs } = match change {
                WorkloadChange::Put(workload) => self.described(target, workload, &[], &[], &[]),
                WorkloadChange::Described { workload, ranking, namespace_labels } => {
                    self.is_past_format_1 = true;
                    self.described(target, workload, ranking, namespace_labels, &status.init)
                }
                WorkloadChange::Revised { id: key, desired_replicas, containers } => {
                    let id = self.present(target, key)?;
                    let profile = self.workload(id).revisions.last().and_then(|last| last.profile);
                    Edit {
                        key,
                        id,
                        profile,
                        desired_replicas: *desired_replicas,
                        runs: self.edited_runs(id, containers)?,
                    }
                }
                WorkloadChange::Removed { id: key } | WorkloadChange::Departed { id: key } => Edit {
                    key,
                    id: self.present(target, key)?,
                    profile: None,
                    desired_replicas: None,
                    runs: Vec::new(),
                },
                WorkloadChange::Missed { id: key, stale_from } => {
                    let id = self.present(target, key)?;
                    self.targets[target].missed.insert(id, *stale_from);
                    self.touch_service_of(id);
                    continue;
                }
                WorkloadChange::WithStatus(status) => {
                    next_status = Some(status);
                    continue;
                }
                WorkloadChange::Gone { id: key } => {
                    self.confirm_departure(target, key, subject)?;
                    continue;
                }
            };
            let has_returned = profile.is_some()
                && self.targets[target].departed.get(key).is_some_and(|departure| departure.workload == id);
            let kind = self.revise(
                key,
                id,
                Revision { at, profile, desired_replicas, runs: &runs, health: &status.health },
            );
            let kind = kind.filter(|_| self.targets[target].has_baseline);
            let kind = match change {
                WorkloadChange::Departed { .. } => kind.map(|kind| self.depart(key, at, kind)),
                _ => self.arrive(target, key, kind),
            };
            let template = &mut self.workloads[id.0 as usize].template;
            let has_new_template =
                status.template.as_deref().is_some_and(|new| template.replace(new.into()).is_some());
            let others = self.side_changes(id, has_new_template, has_returned).into_iter().map(Some);
            for (subject, kind) in (subject..).step_by(SUBJECT_STRIDE).zip([kind].into_iter().chain(others)) {
                kind.into_iter().for_each(|kind| self.remember(at, subject, kind));
            }
        }
        // A first snapshot that saw nothing at all is no baseline: the next would report everything as deployed.
        self.targets[target].has_baseline |= complete || !changes.is_empty();
        Ok(())
    }

    fn present(&self, target: TargetIndex, key: &str) -> Result<WorkloadId, Fault> {
        self.targets[target].present.get(key).copied().ok_or_else(|| Fault::unknown("workload", key))
    }

    fn ensure_workload(&mut self, target: TargetIndex, key: &str) -> WorkloadId {
        self.targets[target].workloads.get(key).copied().unwrap_or_else(|| {
            let id = WorkloadId(self.workloads.len() as u32);
            self.targets[target].workloads.insert(key.into(), id);
            self.workloads.push(Workload { target, ..Workload::default() }.into());
            self.exists.push(false);
            id
        })
    }

    fn described<'a>(
        &mut self,
        target: TargetIndex,
        workload: &'a event::Workload,
        ranking: &[RankedContainer],
        namespace_labels: &[(String, String)],
        init: &[String],
    ) -> Edit<'a> {
        let id = self.ensure_workload(target, &workload.id);
        let mut intern = |text: &str| self.catalog.intern(text);
        let [labels, namespace_labels] = [&workload.labels[..], namespace_labels]
            .map(|labels| labels.iter().map(|(key, value)| (intern(key), intern(value))).collect());
        let profile = Profile {
            kind: intern(&workload.kind),
            name: intern(&workload.name),
            labels,
            namespace_labels,
            ranking: ranking.iter().map(|ranked| (intern(&ranked.name), ranked.is_helper)).collect(),
            init: init.iter().map(|name| intern(name)).collect(),
            namespace: workload.namespace.as_deref().map(intern),
        };
        insert_sorted(self.workloads_by_name.entry(profile.name).or_default(), id);
        let profiles = &mut self.workloads[id.0 as usize].profiles;
        if profiles.last() != Some(&profile) {
            push_tightly(profiles, [profile].into_iter());
        }
        let profile = Some(profiles.len() as u32 - 1);
        let runs = workload.containers.iter().map(|one| self.new_run(id, one)).collect();
        Edit { key: &workload.id, id, profile, desired_replicas: workload.desired_replicas, runs }
    }

    fn edited_runs(&mut self, id: WorkloadId, containers: &[ContainerChange]) -> Result<Vec<Run>, Fault> {
        let run = |change: &ContainerChange| match change {
            ContainerChange::New(container) => Ok(self.new_run(id, container)),
            ContainerChange::Kept { index, running } => {
                let kept = self.workload(id).revisions.last().and_then(|last| last.runs.get(*index as usize));
                kept.map(|run| Run { running: *running, ..*run })
                    .ok_or_else(|| Fault::unknown("container", index))
            }
        };
        containers.iter().map(run).collect()
    }

    /// A run for the revision about to be added. Learning or losing a digest does not break an image's run.
    fn new_run(&mut self, id: WorkloadId, container: &event::Container) -> Run {
        let (name, image) =
            (self.catalog.intern(&container.name), self.catalog.intern_image(&container.image));
        let (repository, known) =
            (self.catalog.repository(image), &mut self.workloads[id.0 as usize].repositories);
        if !known.contains(&(name, repository)) {
            push_tightly(known, [(name, repository)].into_iter());
            for name in [name, repository] {
                insert_sorted(self.workloads_by_name.entry(name).or_default(), id);
            }
        }
        let (workload, new) = (self.workload(id), self.catalog.image(image));
        let continues = |run: &&Run| {
            let old = self.catalog.image(run.image);
            (old.repository, old.tag) == (new.repository, new.tag)
                && (new.digest.is_none()
                    || workload
                        .last_known_digest(run, &self.catalog)
                        .is_none_or(|known| Some(known) == new.digest))
        };
        let previous = workload.revisions.last().into_iter().flat_map(|last| last.runs);
        let first_revision = previous.filter(continues).map(|run| run.first_revision).min();
        let first_revision = first_revision.unwrap_or(workload.revisions.iter().len() as u32);
        Run { container: name, image, running: container.running, first_revision }
    }

    /// Adds a revision, and says what the history should make of it.
    fn revise(&mut self, key: &str, id: WorkloadId, revision: Revision<'_>) -> Option<HistoryKind> {
        let (at, exists) = (revision.at, revision.profile.is_some());
        let last = self.workload(id).revision_at(PRESENT).map(|(last, _)| last);
        let existed = last.is_some();
        let same_mapping =
            last.is_some_and(|last| self.mapping_inputs(last) == self.mapping_inputs(revision));

        let before = self.primaries(id, at.just_before(), !same_mapping);

        let workload = &mut self.workloads[id.0 as usize];
        let target = &mut self.targets[workload.target];
        workload.revise(revision, &self.catalog);
        self.exists[id.0 as usize] = exists;
        if let Some(from) = target.missed.remove(&id).filter(|from| *from < at) {
            workload.gaps.push(Gap { from, until: at });
        }
        match (existed, exists) {
            (false, true) => drop(target.present.insert(key.to_owned(), id)),
            (true, false) => drop(target.present.remove(key)),
            _ => {}
        }
        let place = |estate: &Self| {
            estate.workload(id).placements.last().map(|last| (last.service, last.environment))
        };
        let placed = place(self);
        self.cause = Some(if existed && exists { Resolution::Remapped } else { Resolution::Upgraded });
        if !same_mapping {
            self.replan(id, at);
        }
        if place(self) == placed {
            self.cause = Some(if exists { Resolution::Upgraded } else { Resolution::Removed });
        }
        self.note_change_to(id, at);

        let after = self.primaries(id, at, false).into_iter().next();
        // When another container becomes the main one, it is compared with what it ran itself.
        let same_container =
            after.as_ref().and_then(|to| before.iter().position(|from| from.container == to.container));
        let (mut before, mut existed) = (before.into_iter().nth(same_container.unwrap_or(0)), existed);

        // A version that has not started is no deploy yet, so the last one that did is remembered in its place.
        let has_started = self.reported_workload_at(id, at).is_none_or(|seen| seen.has_started());
        let unstarted = &mut self.targets[self.workloads[id.0 as usize].target].unstarted;
        if let Some(last) = unstarted.remove(&id) {
            let digest = |image: ImageId| self.catalog.image(image).digest.cloned();
            before =
                before.zip(last).map(|(before, image)| Primary { image, digest: digest(image), ..before });
            existed = last.is_some();
        }
        if !has_started && (before.is_some() || !existed) {
            unstarted.insert(id, before.map(|before| before.image));
            return None;
        }
        match (before, after) {
            (None, Some(to)) if !existed => Some(HistoryKind::Deployed { workload: id, to: to.image }),
            (Some(from), None) if !exists => Some(HistoryKind::Removed { workload: id, from: from.image }),
            (Some(from), Some(to)) => {
                let version = |primary: &Primary| self.catalog.image(primary.image).version();
                let retagged = from.digest.is_some() && to.digest.is_some() && from.digest != to.digest;
                let changed = HistoryKind::VersionChanged { workload: id, from: from.image, to: to.image };
                (retagged || version(&from) != version(&to)).then_some(changed)
            }
            _ => None,
        }
    }

    /// The primary of the last revision's main container as it was mapped at `moment`, and with `of_all` the others'.
    fn primaries(&self, id: WorkloadId, moment: Timestamp, of_all: bool) -> Vec<Primary> {
        let Some(seen) = self.reported_workload_at(id, moment).filter(WorkloadAt::is_followed) else {
            return Vec::new();
        };
        let others = seen
            .revision
            .runs
            .chunk_by(|one, next| one.container == next.container)
            .map(|runs| runs[0].container);
        let containers =
            seen.main.into_iter().chain(others.filter(|container| of_all && Some(*container) != seen.main));
        let primary = |container: Name| {
            let (run, _) = seen.with_main(container).primary()?;
            Some(Primary {
                container,
                image: run.image,
                digest: seen.workload.last_known_digest(run, &self.catalog).cloned(),
            })
        };
        containers.filter_map(primary).collect()
    }

    /// All that mapping reads of a revision. Most revisions change only tags and counts, which it does not read.
    fn mapping_inputs(&self, revision: Revision<'_>) -> (Option<u32>, Vec<(Name, Name)>) {
        let mut containers: Vec<_> =
            revision.runs.iter().map(|run| (run.container, self.catalog.repository(run.image))).collect();
        containers.dedup();
        (revision.profile, containers)
    }

    fn touch_service_of(&mut self, id: WorkloadId) {
        if let Some(service) = self.workload_at(id, PRESENT).and_then(|seen| seen.service) {
            self.touch(service);
        }
    }
}
