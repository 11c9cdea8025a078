//! A workload as it was at one moment. Every view reads the estate through this.

use goliash_shared::protocol::kind;
use goliash_shared::time::Timestamp;

use super::{
    Estate, ImageView, Name, Placement, Profile, Revision, Run, ServiceId, Tally, Target, Workload,
    WorkloadId,
};
use crate::mapping::{self, ContainerRef, MappedBy, Subject};

#[derive(Clone, Copy)]
pub struct WorkloadAt<'a> {
    estate: &'a Estate,
    pub id: WorkloadId,
    pub workload: &'a Workload,
    pub target: &'a Target,
    pub revision: Revision<'a>,
    pub profile: &'a Profile,
    pub placement: &'a Placement,
    /// Unlike the placement's, this reaches back from the workload's first mapping.
    pub service: Option<ServiceId>,
    pub main: Option<Name>,
}

impl Estate {
    pub fn workload_at(&self, id: WorkloadId, moment: Timestamp) -> Option<WorkloadAt<'_>> {
        let deleted_at = self.targets[self.workload(id).target].deleted_at;
        if deleted_at.is_some_and(|end| end <= moment) { None } else { self.reported_workload_at(id, moment) }
    }

    /// As reported, even if the target had been deleted by then.
    pub fn reported_workload_at(&self, id: WorkloadId, moment: Timestamp) -> Option<WorkloadAt<'_>> {
        let workload = self.workload(id);
        let (revision, profile) = workload.revision_at(moment)?;
        let placement = workload.placement_at(moment)?;
        let mut seen = WorkloadAt {
            estate: self,
            id,
            workload,
            target: &self.targets[workload.target],
            revision,
            profile,
            placement,
            service: placement.service.map(|(service, _)| service),
            main: placement.main,
        };
        if seen.service.is_none() && seen.main.is_some() {
            seen.reach_back(moment);
        }
        Some(seen)
    }

    pub fn workloads_at(&self, moment: Timestamp) -> impl Iterator<Item = WorkloadAt<'_>> {
        (0..self.workloads.len() as u32).filter_map(move |id| self.workload_at(WorkloadId(id), moment))
    }

    pub fn workloads_of(
        &self,
        service: ServiceId,
        moment: Timestamp,
    ) -> impl Iterator<Item = WorkloadAt<'_>> {
        let members = self.service(service).members.iter();
        members
            .filter_map(move |id| self.workload_at(*id, moment))
            .filter(move |seen| seen.service == Some(service))
    }

    /// What mapping reads of a workload.
    pub fn subject(&self, target: &Target, revision: Revision<'_>, profile: &Profile) -> Subject<'_> {
        let text = |name: Name| self.catalog.text(name);
        let container = |run: &Run| ContainerRef {
            name: text(run.container),
            repository: self.catalog.image(run.image).repository,
        };
        Subject {
            platform: target.platform,
            kind: text(profile.kind),
            name: text(profile.name),
            namespace: profile.namespace.map(text),
            labels: profile.labels.iter().map(|(key, value)| (text(*key), text(*value))).collect(),
            containers: revision.runs.iter().map(container).collect(),
        }
    }
}

impl<'a> WorkloadAt<'a> {
    pub fn name(&self) -> &'a str {
        self.estate.catalog.text(self.profile.name)
    }

    pub fn kind(&self) -> &'a str {
        self.estate.catalog.text(self.profile.kind)
    }

    pub fn namespace(&self) -> Option<&'a str> {
        self.profile.namespace.map(|name| self.estate.catalog.text(name))
    }

    pub fn app(&self) -> Option<&'a str> {
        self.placement.app.map(|app| self.estate.catalog.text(app.name))
    }

    pub fn environment(&self) -> &'a str {
        self.estate.config.environment_name(self.placement.environment)
    }

    pub fn service_name(&self) -> Option<&'a str> {
        self.service.map(|service| self.estate.service(service).name.as_str())
    }

    pub fn subject(&self) -> Subject<'a> {
        self.estate.subject(self.target, self.revision, self.profile)
    }

    pub fn image(&self, run: &Run) -> ImageView<'a> {
        self.estate.catalog.image(run.image)
    }

    pub fn is_ignored(&self, run: &Run) -> bool {
        self.placement.ignored.contains(&(run.container, self.estate.catalog.repository(run.image)))
    }

    /// The runs of the main container: several during a rollout.
    pub fn main_runs(&self) -> impl Iterator<Item = &'a Run> + use<'a> {
        let this = *self;
        self.revision.runs.iter().filter(move |run| Some(run.container) == this.main && !this.is_ignored(run))
    }

    /// The largest run of the main container's primary version, and that version's replicas.
    pub fn primary(&self) -> Option<(&'a Run, u32)> {
        let mut tally = Tally::default();
        for run in self.main_runs() {
            tally.add(self.image(run).version(), run.running, self.workload.first_seen(run), run);
        }
        let primary = tally.ranked().into_iter().next()?;
        let rank = |run: &&Run| {
            (self.image(run).digest.is_none(), std::cmp::Reverse(run.running), run.first_revision)
        };
        Some((primary.items.into_iter().min_by_key(rank)?, primary.running))
    }

    /// One-off work would bury the history and the inbox, unless a label asks for it.
    pub fn is_followed(&self) -> bool {
        let labelled = matches!(self.placement.service, Some((_, MappedBy::Label)));
        self.main.is_some() && (labelled || !kind::is_one_off(self.kind()))
    }

    pub fn waits_in_inbox(&self) -> bool {
        self.service.is_none() && self.is_followed()
    }

    fn reach_back(&mut self, moment: Timestamp) {
        let mut mappings =
            self.workload.placements.iter().filter_map(|placed| Some((placed.at, placed.service?.0)));
        let Some((_, service)) = mappings.next().filter(|(at, _)| moment < *at) else { return };
        self.service = Some(service);
        // The service's name helps to pick the main container.
        let subject = self.subject();
        let pairs = self.revision.runs.iter().zip(&subject.containers);
        let (runs, tracked): (Vec<&Run>, Vec<ContainerRef<'_>>) =
            pairs.filter(|(run, _)| !self.is_ignored(run)).unzip();
        let main = mapping::main_container(&subject, &tracked, self.service_name());
        self.main =
            runs.iter().map(|run| run.container).find(|name| Some(self.estate.catalog.text(*name)) == main);
    }
}
