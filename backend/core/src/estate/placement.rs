//! Keeps each workload's placements in step with its revisions and with the configuration.

use goliash_shared::api::AppOrigin;
use goliash_shared::names::{composed, same_spelling};
use goliash_shared::protocol::label;
use goliash_shared::settings::PREVIEW;
use goliash_shared::time::Timestamp;

use super::{
    App, EnvironmentId, Epoch, Estate, PRESENT, Placement, ServiceId, Target, TargetIndex, WorkloadId,
};
use crate::collections::{insert_sorted, push_tightly};
use crate::mapping::namespaces::most_specific;
use crate::mapping::{self, AppLabel, MappedBy, OWNER_LABELS, PART_OF, Rule, Subject};

/// A mapping with its text owned, because interning that text needs the estate mutably.
struct Draft {
    environment: Option<EnvironmentId>,
    service: Option<(String, MappedBy)>,
    main: Option<String>,
    ignored: Vec<(String, String)>,
    app: Option<DraftApp>,
    fallback_app: Option<DraftApp>,
    owner: Option<String>,
    namespace_owner: Option<String>,
}

struct DraftApp {
    name: String,
    origin: AppOrigin,
    label: Option<String>,
}

impl Estate {
    /// Maps again, from `at` on, every workload that a change to the configuration may concern.
    pub(super) fn remap(&mut self, at: Timestamp, concerns: impl Fn(TargetIndex, &Subject<'_>) -> bool) {
        self.remap_among(self.workload_ids().collect(), at, concerns);
    }

    pub(super) fn remap_for_rule(&mut self, rule: &Rule, at: Timestamp) {
        self.remap_among(self.ever_concerned(rule), at, |_, subject| rule.concerns(subject));
    }

    /// Maps again, from the rule's beginning, whatever it may ever have caught.
    pub(super) fn remap_without_rule(&mut self, rule: &Rule, added: Epoch) {
        for id in self.ever_concerned(rule) {
            // A target's first configuration also covers what it reports from before.
            let is_first = self.targets[self.workload(id).target].first_epoch >= Some(added);
            let appeared = self.workload(id).revisions.get(0).at;
            self.replan(
                id,
                if is_first { appeared } else { appeared.max(self.config.epoch_starts[added - 1]) },
            );
        }
    }

    /// At least the workloads that the rule matches or ever did.
    pub fn ever_concerned(&self, rule: &Rule) -> Vec<WorkloadId> {
        match rule.literal() {
            Some(text) => self.workloads_ever_named(text).to_vec(),
            None => self.workload_ids().collect(),
        }
    }

    /// The workloads that ever had the text as their name, a container's or a repository's.
    pub fn workloads_ever_named(&self, text: &str) -> &[WorkloadId] {
        self.catalog.find(text).and_then(|name| self.workloads_by_name.get(&name)).map_or(&[], Vec::as_slice)
    }

    fn remap_among(
        &mut self,
        mut ids: Vec<WorkloadId>,
        at: Timestamp,
        concerns: impl Fn(TargetIndex, &Subject<'_>) -> bool,
    ) {
        ids.retain(|id| {
            let workload = self.workload(*id);
            // A collector's clock can run a little ahead, and so a revision can be dated after the change.
            let revised_later = workload.revisions.last().is_some_and(|last| last.at > at);
            revised_later
                || self
                    .workload_at(*id, PRESENT)
                    .is_some_and(|seen| concerns(workload.target, &seen.subject()))
        });
        for id in ids {
            self.replan(id, at);
        }
    }

    /// Works out a workload's placements from `from` on: at that moment, and at each later one when it or the
    /// configuration changed.
    pub(super) fn replan(&mut self, id: WorkloadId, from: Timestamp) {
        let workload = self.workload(id);
        let floor = self.targets[workload.target].first_epoch.unwrap_or_default();
        let later_epochs = self.config.moments_after(self.config.epoch_at(from).max(floor));
        let later_revisions =
            workload.revisions.iter().rev().map(|revision| revision.at).take_while(|at| *at > from);
        let mut moments: Vec<Timestamp> = later_revisions.chain(later_epochs).chain([from]).collect();
        moments.sort_unstable();
        moments.dedup();

        let before = workload.placements.last().and_then(Placement::shown_service);
        let placements = &mut self.workloads[id.0 as usize].placements;
        let kept = placements.partition_point(|placement| placement.at < from);
        let mut changed_at = (kept < placements.len()).then_some(from);
        placements.truncate(kept);
        for moment in moments {
            let Some(draft) = self.draft(id, moment, self.config.epoch_at(moment).max(floor)) else {
                continue;
            };
            let placement = self.settle(id, moment, draft);
            let placements = &mut self.workloads[id.0 as usize].placements;
            if !placements.last().is_some_and(|last| last.same_place(&placement)) {
                push_tightly(placements, [placement].into_iter());
                changed_at = Some(moment);
            }
        }
        if let Some(at) = changed_at {
            before.into_iter().for_each(|service| self.note_change(service, at));
            self.note_change_to(id, at);
        }
    }

    /// Notes on a workload's service that what it runs has changed.
    pub(super) fn note_change_to(&mut self, id: WorkloadId, at: Timestamp) {
        if let Some(service) = self.workload(id).placements.last().and_then(Placement::shown_service) {
            self.note_change(service, at);
        }
    }

    pub(super) fn note_change(&mut self, service: ServiceId, at: Timestamp) {
        let (cause, service) = (self.cause, self.touch(service));
        (service.changed_at, service.last_cause) = (service.changed_at.max(at), cause);
    }

    /// The first that applies: the workload's label, its namespace's, the target's map, the target's environment.
    /// None for a preview.
    fn environment_of(&self, target: &Target, subject: &Subject<'_>, epoch: Epoch) -> Option<EnvironmentId> {
        let named = |name: &str| {
            let id = self.config.environment_by_any_name(name, epoch)?;
            let own = self.config.environments[&id].names.at(epoch)?;
            (self.is_past_format_1 || same_spelling(own, name)).then_some(Some(id))
        };
        let by_namespace_label = || {
            let name = subject.first_namespace_label(&[label::ENVIRONMENT])?;
            named(name).or((name == PREVIEW).then_some(None))
        };
        let by_map = || Some(*most_specific(target.namespace_environments.at(epoch)?, subject.namespace?)?.1);
        let placed =
            subject.label(label::ENVIRONMENT).and_then(named).or_else(by_namespace_label).or_else(by_map);
        placed.unwrap_or(target.environment.at(epoch).copied())
    }

    fn draft(&self, id: WorkloadId, moment: Timestamp, epoch: Epoch) -> Option<Draft> {
        let workload = self.workload(id);
        let target = &self.targets[workload.target];
        let (revision, profile) = workload.revision_at(moment)?;
        let subject = self.subject(target, revision, profile);
        let mapped = mapping::map(&subject, &self.config.rules.candidates(&subject, epoch));
        let own_key = self.config.app_label.at(epoch).map(String::as_str);
        let owned = |AppLabel { name, origin, key }| DraftApp {
            name: composed(name).into_owned(),
            origin,
            label: key.map(str::to_owned),
        };
        let mut apps = mapping::applications(&subject, own_key).map(owned);
        let app = apps.next();
        let may_mislead =
            own_key != Some(PART_OF) && app.as_ref().is_some_and(|app| app.label.as_deref() == Some(PART_OF));
        Some(Draft {
            environment: self.environment_of(target, &subject, epoch),
            service: mapped.service.map(|(name, mapped_by)| (name.to_owned(), mapped_by)),
            main: mapped.main.map(str::to_owned),
            ignored: mapped
                .ignored
                .iter()
                .map(|one| (one.name.to_owned(), one.repository.to_owned()))
                .collect(),
            app,
            fallback_app: apps.next().filter(|_| may_mislead),
            owner: subject.first_label(&OWNER_LABELS).map(|name| composed(name).into_owned()),
            namespace_owner: subject
                .first_namespace_label(&OWNER_LABELS)
                .map(|name| composed(name).into_owned()),
        })
    }

    fn settle(&mut self, id: WorkloadId, at: Timestamp, draft: Draft) -> Placement {
        let service = draft.service.and_then(|(name, mapped_by)| match mapped_by {
            MappedBy::Label => Some((self.labelled_service(&name), mapped_by)),
            MappedBy::Rule(rule) => Some((self.config.rules.get(rule)?.service?, mapped_by)),
        });
        let mut intern = |text: &str| self.catalog.intern(text);
        let [app, fallback_app] = [draft.app, draft.fallback_app].map(|app| {
            app.map(|app| App {
                name: intern(&app.name),
                origin: app.origin,
                label: app.label.as_deref().map(&mut intern),
            })
        });
        let placement = Placement {
            at,
            environment: draft.environment,
            service,
            main: draft.main.as_deref().map(&mut intern),
            ignored: draft
                .ignored
                .iter()
                .map(|(name, repository)| (intern(name), intern(repository)))
                .collect(),
            app,
            fallback_app,
            owner: draft.owner.as_deref().map(&mut intern),
            namespace_owner: draft.namespace_owner.as_deref().map(intern),
        };
        let is_preview = draft.environment.is_none()
            && self.workload(id).placements.iter().all(|earlier| earlier.environment.is_none());
        if let Some((service, _)) = service.filter(|_| !is_preview) {
            let service = &mut self.services[service.0 as usize];
            service.deleted &= draft.environment.is_none();
            insert_sorted(&mut service.members, id);
            insert_sorted(service.members_by_app.entry(app.map(|app| app.name)).or_default(), id);
        }
        for named in app.into_iter().chain(fallback_app).filter_map(|app| Some((app, draft.environment?))) {
            // A new name can be the sibling that renames another application.
            if !self.app_names.contains(&named) {
                self.app_names.insert(named);
                self.reshape();
            }
        }
        placement
    }
}
