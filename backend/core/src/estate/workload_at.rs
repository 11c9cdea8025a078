//! A workload as it was at one moment. Every view reads the estate through this.

use goliash_shared::protocol::{kind, role};
use goliash_shared::time::Timestamp;

use super::{
    EnvironmentId, Estate, ImageView, Name, PRESENT, Placement, Profile, Revision, Run, ServiceId, Tally,
    Target, Workload, WorkloadId,
};
use crate::mapping::{self, ContainerRef, MappedBy, Subject};

#[derive(Clone, Copy)]
pub struct WorkloadAt<'a> {
    pub estate: &'a Estate,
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
        if moment == PRESENT && !self.exists[id.0 as usize] {
            return None;
        }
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
        self.workload_ids().filter_map(move |id| self.workload_at(id, moment))
    }

    /// How many wait in the inbox.
    pub fn unmapped_at(&self, moment: Timestamp) -> usize {
        // Most workloads are mapped, and their placement alone shows that.
        let may_wait = |id: &WorkloadId| {
            (moment != PRESENT || self.exists[id.0 as usize])
                && self.workload(*id).placement_at(moment).is_some_and(|own| own.service.is_none())
        };
        let unplaced = self.workload_ids().filter(may_wait).filter_map(|id| self.workload_at(id, moment));
        unplaced.filter(WorkloadAt::waits_in_inbox).count()
    }

    /// Without previews.
    pub fn workloads_of(
        &self,
        service: ServiceId,
        moment: Timestamp,
    ) -> impl Iterator<Item = WorkloadAt<'_>> {
        self.members_at(service, &self.service(service).members, moment)
    }

    /// Those of `members` that were the service's then, and no previews.
    pub fn members_at<'a>(
        &'a self,
        service: ServiceId,
        members: &'a [WorkloadId],
        moment: Timestamp,
    ) -> impl Iterator<Item = WorkloadAt<'a>> {
        members
            .iter()
            .filter_map(move |id| self.workload_at(*id, moment))
            .filter(move |seen| seen.service == Some(service) && !seen.is_preview())
    }

    /// What mapping reads of a workload.
    pub fn subject(&self, target: &Target, revision: Revision<'_>, profile: &Profile) -> Subject<'_> {
        let text = |name: Name| self.catalog.text(name);
        let pairs =
            |pairs: &[(Name, Name)]| pairs.iter().map(|(key, value)| (text(*key), text(*value))).collect();
        let container = |run: &Run| ContainerRef {
            name: text(run.container),
            repository: self.catalog.image(run.image).repository,
        };
        Subject {
            platform: target.platform,
            kind: text(profile.kind),
            name: text(profile.name),
            namespace: profile.namespace.map(text),
            labels: pairs(&profile.labels),
            namespace_labels: pairs(&profile.namespace_labels),
            ranking: profile.ranking.iter().map(|(name, is_helper)| (text(*name), *is_helper)).collect(),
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

    /// None for a preview.
    pub fn environment(&self) -> Option<&'a str> {
        self.placement.environment.map(|id| self.estate.config.environment_name(id))
    }

    /// Sorts by promotion order, with previews last.
    pub fn environment_rank(&self) -> (i64, Option<EnvironmentId>) {
        let position = self.placement.environment.map(|id| self.estate.config.environments[&id].position);
        (position.map_or(i64::MAX, i64::from), self.placement.environment)
    }

    pub fn is_preview(&self) -> bool {
        self.placement.environment.is_none()
    }

    /// The same workload, as if `container` were its main one.
    pub(super) fn with_main(self, container: Name) -> Self {
        Self { main: Some(container), ..self }
    }

    pub fn service_name(&self) -> Option<&'a str> {
        self.service.map(|service| self.estate.service(service).name.as_str())
    }

    /// A label's value, if its key is one that is read.
    pub fn label(&self, key: &str) -> Option<&'a str> {
        let text = |name: &Name| self.estate.catalog.text(*name);
        let found = self.profile.labels.iter().find(|(own, _)| text(own).eq_ignore_ascii_case(key));
        found.map(|(_, value)| text(value).trim()).filter(|value| !value.is_empty())
    }

    /// The images of the main container: several during a rollout.
    pub fn main_images(&self) -> impl Iterator<Item = ImageView<'a>> + use<'a> {
        let this = *self;
        self.main_runs().map(move |run| this.image(run))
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
        if self.main_runs().nth(1).is_none() {
            return self.main_runs().next().map(|run| (run, run.running));
        }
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

    /// False while its primary version waits for its first replica. An idle workload has nothing to wait for.
    pub fn has_started(&self) -> bool {
        // Format 1 counted a version as deployed when the template had it.
        let is_waiting = (self.wants_replicas() && self.estate.is_past_format_1)
            || self.main_runs().any(|run| self.revision.trouble(run).is_some());
        !is_waiting || self.primary().is_none_or(|(_, running)| running > 0)
    }

    /// Whether its count of replicas says that some should run. A batch job still names one when it has finished.
    pub fn wants_replicas(&self) -> bool {
        self.revision.desired_replicas.is_some_and(|count| count > 0)
            && ![kind::CRONJOB, kind::NOMAD_JOB, kind::SWARM_SERVICE].contains(&self.kind())
            && !kind::is_one_off(self.kind())
    }

    pub fn role(&self, run: &Run) -> &'static str {
        match run.container {
            name if Some(name) == self.main => role::MAIN,
            name if self.profile.init.contains(&name) => role::INIT,
            _ => role::SIDECAR,
        }
    }

    pub fn primary_image(&self) -> Option<ImageView<'a>> {
        self.primary().map(|(run, _)| self.image(run))
    }

    /// Previews would bury the history and the inbox. So would one-off work, unless a label asks for it.
    pub fn is_followed(&self) -> bool {
        let labelled = matches!(self.placement.service, Some((_, MappedBy::Label)));
        self.main.is_some() && !self.is_preview() && (labelled || !kind::is_one_off(self.kind()))
    }

    pub fn waits_in_inbox(&self) -> bool {
        self.service.is_none() && self.is_followed()
    }

    fn reach_back(&mut self, moment: Timestamp) {
        let first = self.workload.first_mapping(self.estate.is_past_format_1);
        let Some((_, service)) = first.filter(|(at, _)| moment < *at) else { return };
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
