//! Services and their names, which can change.

use std::collections::BTreeMap;

use goliash_shared::api::{DriftKind, Resolution};
use goliash_shared::names::same_name;
use goliash_shared::time::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::fold::Fault;
use super::{DriftId, Estate, Name, Placement, Policy, WorkloadId};
use crate::collections::CopyOnWrite;
use crate::mapping::RuleId;

/// An index into [`Estate::services`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ServiceId(pub u32);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Service {
    /// As first spelt, or as renamed.
    pub name: String,
    /// Also true of one that was merged into another, and of one that only previews have run.
    pub deleted: bool,
    /// The rule that brought it in, if one did.
    pub created_by: Option<RuleId>,
    pub owner: Option<String>,
    pub policy: Policy,
    /// By the program's name.
    pub components: BTreeMap<String, ComponentSettings>,
    pub drift_delays: BTreeMap<DriftKind, Span>,
    /// Every workload that has been mapped to it, sorted, but for those that were only ever previews.
    pub members: Vec<WorkloadId>,
    /// The same under each name that they have given for their application.
    pub members_by_app: CopyOnWrite<BTreeMap<Option<Name>, Vec<WorkloadId>>>,
    /// Whether a workload's label has ever named it.
    pub(super) is_labelled: bool,
    pub open_drifts: Vec<DriftId>,
    /// When what it runs last changed. A drift that is found now has held at least since then.
    pub changed_at: Timestamp,
    /// What kind of change that was.
    pub last_cause: Option<Resolution>,
    /// The position of the last event that may have changed its lines.
    pub touched: u64,
}

/// What is set for one program. The service's settings fill the gaps.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ComponentSettings {
    pub owner: Option<String>,
    pub policy: Policy,
}

/// All in lower case.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct ServiceNames {
    present: BTreeMap<String, ServiceId>,
    former: BTreeMap<String, ServiceId>,
    /// The former names that workloads' labels held, and go on holding.
    labelled: BTreeMap<String, ServiceId>,
}

fn key(name: &str) -> String {
    name.trim().to_lowercase()
}

/// Keys keep their Unicode form, since format 1 made a service of each. The form that is asked for comes first.
fn find(names: &BTreeMap<String, ServiceId>, name: &str) -> Option<ServiceId> {
    let in_another_form = || names.iter().find(|(own, _)| !own.is_ascii() && same_name(own, name));
    names.get(&key(name)).or_else(|| Some((!name.is_ascii()).then(in_another_form)??.1)).copied()
}

impl Service {
    /// Whether a person has set anything for it.
    pub fn has_settings(&self) -> bool {
        self.owner.is_some()
            || self.policy.definition != Default::default()
            || !(self.components.is_empty() && self.drift_delays.is_empty())
    }
}

impl Estate {
    pub fn service(&self, id: ServiceId) -> &Service {
        &self.services[id.0 as usize]
    }

    /// Deleted services too.
    pub fn service_ids(&self) -> impl Iterator<Item = ServiceId> + use<> {
        (0..self.services.len() as u32).map(ServiceId)
    }

    /// The same, in the order of their names, and without those that were merged into another.
    pub fn service_ids_by_name(&self) -> impl Iterator<Item = ServiceId> {
        self.service_names.present.values().copied()
    }

    /// Deleted services too.
    pub fn service_id(&self, name: &str) -> Option<ServiceId> {
        find(&self.service_names.present, name)
    }

    /// For names that are written down elsewhere, as in a pipeline or a notification rule, and so outlast a rename.
    pub fn service_id_by_any_name(&self, name: &str) -> Option<ServiceId> {
        self.service_id(name).or_else(|| find(&self.service_names.former, name))
    }

    /// A service, marked so that its cached lines are built again.
    pub(super) fn touch(&mut self, service: ServiceId) -> &mut Service {
        let service = &mut self.services[service.0 as usize];
        service.touched = self.link.position + 1;
        service
    }

    /// The service of that name, created or brought back if need be.
    pub(super) fn ensure_service(&mut self, name: &str) -> ServiceId {
        let id = self.reserve_service(name);
        self.services[id.0 as usize].deleted = false;
        id
    }

    /// The service that a label names. A new one counts as deleted until something brings it in.
    pub(super) fn labelled_service(&mut self, name: &str) -> ServiceId {
        let ServiceNames { present, labelled, .. } = &*self.service_names;
        let exact = labelled.get(&key(name)).or(present.get(&key(name))).copied();
        let id = exact.or_else(|| find(labelled, name)).unwrap_or_else(|| self.reserve_service(name));
        self.services[id.0 as usize].is_labelled = true;
        id
    }

    pub(super) fn known_service(&self, name: &str) -> Result<ServiceId, Fault> {
        self.service_id(name).ok_or_else(|| Fault::unknown("service", name))
    }

    pub(super) fn delete_service(&mut self, id: ServiceId, at: Timestamp) {
        let upstreams = &mut *self.upstreams;
        let own = upstreams.acknowledgements.extract_if(.., |_, one| one.service == id);
        upstreams.withdrawn_acknowledgements.extend(own.map(|(id, one)| (id, one, at)));
        // One that comes back under its name starts afresh.
        let service = self.touch(id);
        (service.deleted, service.created_by, service.owner) = (true, None, None);
        (service.policy, service.components, service.drift_delays) = Default::default();
    }

    pub(super) fn rename_service(&mut self, id: ServiceId, name: &str, at: Timestamp) {
        // A deleted service of that name has a past, which a name cannot have twice.
        if let Some(deleted) = self.service_id(name).filter(|other| *other != id) {
            self.merge_services(deleted, id, at);
        }
        self.retire_name(id, id);
        self.service_names.former.remove(&key(name));
        self.service_names.present.insert(key(name), id);
        name.clone_into(&mut self.touch(id).name);
    }

    pub(super) fn merge_services(&mut self, from: ServiceId, into: ServiceId, at: Timestamp) {
        self.retire_name(from, into);
        let ServiceNames { former, labelled, .. } = &mut *self.service_names;
        let upstreams = &mut *self.upstreams;
        let was_its = |placement: &Placement| placement.service.is_some_and(|(own, _)| own == from);
        let placements = (self.workloads.iter_mut())
            .filter(|workload| workload.placements.iter().any(was_its))
            .flat_map(|workload| &mut workload.placements);
        let references = (former.values_mut().chain(labelled.values_mut()))
            .chain(placements.filter_map(|placement| Some(&mut placement.service.as_mut()?.0)))
            .chain(self.config.rules.services_mut())
            .chain(self.drifts.values_mut().map(|drift| &mut drift.service))
            .chain(upstreams.releases.iter_mut().map(|release| &mut release.service))
            .chain(
                self.scans
                    .announcements
                    .iter_mut()
                    .flat_map(|one| &mut one.places)
                    .flat_map(|place| &mut place.1),
            )
            .chain(upstreams.withdrawn_acknowledgements.iter_mut().map(|(_, one, _)| &mut one.service))
            .chain(upstreams.acknowledgements.values_mut().map(|one| &mut one.service));
        references.filter(|id| **id == from).for_each(|id| *id = into);

        let source = self.touch(from);
        let (owner, policy) = (source.owner.take(), std::mem::take(&mut source.policy));
        let (components, delays) = (source.components.clone(), source.drift_delays.clone());
        let (members, by_app) =
            (std::mem::take(&mut source.members), std::mem::take(&mut source.members_by_app));
        let mut open_drifts = std::mem::take(&mut source.open_drifts);
        // A drift that both have goes on as one, and must not be announced as resolved.
        let identity =
            |id: &DriftId| (self.drifts[id].environment, self.drifts[id].kind, &self.drifts[id].app);
        open_drifts
            .retain(|id| self.service(into).open_drifts.iter().all(|own| identity(own) != identity(id)));
        self.delete_service(from, at);
        let is_labelled = self.service(from).is_labelled;
        let target = self.touch(into);
        target.is_labelled |= is_labelled;
        target.owner = target.owner.take().or(owner);
        target.policy = target.policy.over(&policy);
        target.components = components.into_iter().chain(std::mem::take(&mut target.components)).collect();
        target.drift_delays = delays.into_iter().chain(std::mem::take(&mut target.drift_delays)).collect();
        target.open_drifts.extend(open_drifts);
        let unite = |own: &mut Vec<WorkloadId>, more: &[WorkloadId]| {
            own.extend(more);
            own.sort_unstable();
            own.dedup();
        };
        unite(&mut target.members, &members);
        by_app.iter().for_each(|(app, more)| unite(target.members_by_app.entry(*app).or_default(), more));
        self.note_change(into, at);
    }

    /// From here on the service's name, wherever it is still written, means `heir`.
    fn retire_name(&mut self, id: ServiceId, heir: ServiceId) {
        let name = key(&self.service(id).name);
        if self.service(id).is_labelled {
            self.service_names.labelled.entry(name.clone()).or_insert(heir);
        }
        self.service_names.present.remove(&name);
        self.service_names.former.insert(name, heir);
        self.reshape();
    }

    fn reserve_service(&mut self, name: &str) -> ServiceId {
        if let Some(id) = self.service_id(name).filter(|_| self.is_past_format_1) {
            return id;
        }
        let next = ServiceId(self.services.len() as u32);
        let id = *self.service_names.present.entry(key(name)).or_insert(next);
        if id == next {
            self.services.push(CopyOnWrite::from(Service {
                name: name.trim().to_owned(),
                deleted: true,
                created_by: None,
                owner: None,
                policy: Policy::default(),
                components: BTreeMap::new(),
                drift_delays: BTreeMap::new(),
                members: Vec::new(),
                members_by_app: Default::default(),
                is_labelled: false,
                open_drifts: Vec::new(),
                changed_at: Timestamp::MIN,
                last_cause: None,
                touched: 0,
            }));
        }
        id
    }
}
