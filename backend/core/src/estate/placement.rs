//! Keeps each workload's placements in step with its revisions and with the configuration.

use goliash_shared::time::Timestamp;

use super::{App, Epoch, Estate, PRESENT, Placement, Service, ServiceId, WorkloadId};
use crate::mapping::{self, MappedBy, Subject};

/// A mapping with its text owned, because interning that text needs the estate mutably.
struct Draft {
    environment: super::EnvironmentId,
    service: Option<(String, MappedBy)>,
    main: Option<String>,
    ignored: Vec<(String, String)>,
    app: Option<(String, goliash_shared::api::AppSource)>,
    owner: Option<String>,
}

impl Estate {
    /// Maps again, from `at` on, every workload that a change to the configuration may concern.
    pub(super) fn remap(&mut self, at: Timestamp, concerns: impl Fn(usize, &Subject<'_>) -> bool) {
        let affected = |id: &WorkloadId| {
            let workload = self.workload(*id);
            // A collector's clock can run a little ahead, and so a revision can be dated after the change.
            let revised_later = workload.revisions.last().is_some_and(|last| last.at > at);
            revised_later
                || self
                    .workload_at(*id, PRESENT)
                    .is_some_and(|seen| concerns(workload.target, &seen.subject()))
        };
        let ids: Vec<WorkloadId> =
            (0..self.workloads.len() as u32).map(WorkloadId).filter(affected).collect();
        for id in ids {
            self.replan(id, at);
        }
    }

    /// Works out a workload's placements from `from` on: at that moment, and at each later one when it or the
    /// configuration changed.
    pub(super) fn replan(&mut self, id: WorkloadId, from: Timestamp) {
        let workload = self.workload(id);
        let floor = self.targets[workload.target].first_epoch.unwrap_or_default();
        let later_epochs = &self.config.epoch_starts[self.config.epoch_at(from).max(floor)..];
        let later_revisions =
            workload.revisions.iter().rev().map(|revision| revision.at).take_while(|at| *at > from);
        let mut moments: Vec<Timestamp> =
            later_revisions.chain(later_epochs.iter().copied()).chain([from]).collect();
        moments.sort_unstable();
        moments.dedup();

        let before = workload.placements.last().and_then(|placement| placement.service);
        let placements = &mut self.workloads[id.0 as usize].placements;
        let undone = placements.split_off(placements.partition_point(|placement| placement.at < from));
        let mut changed_at = (!undone.is_empty()).then_some(from);
        for moment in moments {
            let Some(draft) = self.draft(id, moment, self.config.epoch_at(moment).max(floor)) else {
                continue;
            };
            let placement = self.settle(id, moment, draft);
            let placements = &mut self.workloads[id.0 as usize].placements;
            if !placements.last().is_some_and(|last| last.same_place(&placement)) {
                placements.push(placement);
                changed_at = Some(moment);
            }
        }
        if let Some(at) = changed_at {
            before.into_iter().for_each(|(service, _)| self.note_change(service, at));
            self.note_change_to(id, at);
        }
    }

    /// Notes on a workload's service that what it runs has changed.
    pub(super) fn note_change_to(&mut self, id: WorkloadId, at: Timestamp) {
        if let Some((service, _)) =
            self.workload(id).placements.last().and_then(|placement| placement.service)
        {
            self.note_change(service, at);
        }
    }

    pub(super) fn note_change(&mut self, service: ServiceId, at: Timestamp) {
        let service = self.touch(service);
        service.changed_at = service.changed_at.max(at);
    }

    /// A service, marked so that its cached lines are built again.
    pub(super) fn touch(&mut self, service: ServiceId) -> &mut Service {
        let service = &mut self.services[service.0 as usize];
        service.touched = self.link.position + 1;
        service
    }

    /// The service of that name, created or brought back if need be.
    pub(super) fn ensure_service(&mut self, name: &str) -> ServiceId {
        let entry = self.services.entry(name.trim().to_lowercase());
        let id = ServiceId(entry.index() as u32);
        let service = entry.or_insert_with(|| Service {
            name: name.trim().to_owned(),
            deleted: false,
            owner: None,
            policy: Default::default(),
            drift_delays: Default::default(),
            members: Vec::new(),
            open_drifts: Vec::new(),
            changed_at: Timestamp::MIN,
            touched: 0,
        });
        service.deleted = false;
        id
    }

    fn draft(&self, id: WorkloadId, moment: Timestamp, epoch: Epoch) -> Option<Draft> {
        let workload = self.workload(id);
        let target = &self.targets[workload.target];
        let (revision, profile) = workload.revision_at(moment)?;
        let subject = self.subject(target, revision, profile);
        let mapped = mapping::map(&subject, self.config.rules_at(epoch));
        let labelled = subject.environment().and_then(|name| self.config.environment_named(name, epoch));
        let app = mapping::application(&subject, self.config.app_label.at(epoch).map(String::as_str));
        Some(Draft {
            environment: labelled.or(target.environment.at(epoch).copied())?,
            service: mapped.service.map(|(name, mapped_by)| (name.to_owned(), mapped_by)),
            main: mapped.main.map(str::to_owned),
            ignored: mapped
                .ignored
                .iter()
                .map(|one| (one.name.to_owned(), one.repository.to_owned()))
                .collect(),
            app: app.map(|(name, source)| (name.to_owned(), source)),
            owner: subject.owner().map(str::to_owned),
        })
    }

    fn settle(&mut self, id: WorkloadId, at: Timestamp, draft: Draft) -> Placement {
        let service = draft.service.map(|(name, mapped_by)| (self.ensure_service(&name), mapped_by));
        if let Some((service, _)) = service {
            let members = &mut self.services[service.0 as usize].members;
            if let Err(index) = members.binary_search(&id) {
                members.insert(index, id);
            }
        }
        let mut intern = |text: &str| self.catalog.intern(text);
        Placement {
            at,
            environment: draft.environment,
            service,
            main: draft.main.as_deref().map(&mut intern),
            ignored: draft
                .ignored
                .iter()
                .map(|(name, repository)| (intern(name), intern(repository)))
                .collect(),
            app: draft.app.map(|(name, source)| App {
                name: intern(&name),
                origin: source.origin,
                label: source.label.as_deref().map(&mut intern),
                generated: source.generated,
            }),
            owner: draft.owner.as_deref().map(intern),
        }
    }
}
