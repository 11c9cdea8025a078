//! Puts each running ECS task under its service, or under its family when it has none.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_ecs::types::{
    Deployment, DeploymentRolloutState, HealthStatus, Service, Tag, Task, TaskDefinition,
};
use goliash_shared::protocol::{Workload, kind, role};

use crate::collectors::paging::Listed;
use crate::collectors::replicas::{AgreedLabels, Condition, Labels, Replicas, Role, SpecSource};

/// By task definition ARN.
pub type Definitions = BTreeMap<String, Vec<DefinedContainer>>;

pub struct DefinedContainer {
    name: String,
    image: String,
    role: Role,
}

pub struct Cluster {
    pub name: String,
    pub services: Listed<Service>,
    /// Only those that run.
    pub tasks: Listed<Task>,
}

impl Cluster {
    pub fn definitions_in_use(&self) -> BTreeSet<String> {
        let running = self.tasks.items.iter().filter_map(Task::task_definition_arn);
        running.chain(self.live_services().filter_map(intended_definition)).map(str::to_owned).collect()
    }

    pub fn workloads(&self, definitions: &Definitions) -> Vec<Workload> {
        let mut groups: BTreeMap<&str, Vec<&Task>> = BTreeMap::new();
        for task in &self.tasks.items {
            groups.entry(task.group().unwrap_or_default()).or_default().push(task);
        }
        let mut workloads = Vec::new();
        for service in self.live_services() {
            let name = service.service_name().unwrap_or_default();
            let tasks = groups.remove(format!("service:{name}").as_str()).unwrap_or_default();
            // With some tasks unread, a count is reported only if the service's own confirms it.
            if !self.tasks.is_complete && usize::try_from(service.running_count()) != Ok(tasks.len()) {
                continue;
            }
            let mut replicas = replicas(&tasks, definitions);
            let template = intended_definition(service).and_then(|arn| definitions.get(arn));
            replicas.add_spec(SpecSource::Template, spec(template));
            let (pending, reason) = unstarted(service, replicas.is_empty());
            if replicas.is_empty() && template.is_none() {
                continue;
            }
            for container in template.filter(|_| pending > 0 || replicas.is_empty()).into_iter().flatten() {
                replicas.add_in(
                    Condition::Pending(reason.clone()),
                    &container.name,
                    &container.image,
                    None,
                    pending,
                );
            }
            let newest = tasks.iter().max_by_key(|task| task.created_at().map(|at| at.as_nanos()));
            let has_failed = |one: &Deployment| one.rollout_state() == Some(&DeploymentRolloutState::Failed);
            let workload = self.workload(kind::ECS_SERVICE, name, replicas, labels(service.tags()));
            workloads.push(Workload {
                desired_replicas: service.desired_count().try_into().ok(),
                revision: newest
                    .and_then(|task| task.task_definition_arn())
                    .map(|arn| last_part(arn).to_owned()),
                stuck: primary_deployment(service).is_some_and(has_failed),
                // Another controller shifts the traffic between task sets.
                paused: service.task_sets().len() > 1,
                ..workload
            });
        }
        // A task of a service that could not be read is not standalone.
        groups.retain(|group, _| {
            self.tasks.is_complete && (self.services.is_complete || !group.starts_with("service:"))
        });
        let mut families: BTreeMap<&str, Vec<&Task>> = BTreeMap::new();
        for task in groups.into_values().flatten() {
            let revision = last_part(task.task_definition_arn().unwrap_or_default());
            families
                .entry(revision.split_once(':').map_or(revision, |(family, _)| family))
                .or_default()
                .push(task);
        }
        for (family, tasks) in families {
            let mut agreed = AgreedLabels::default();
            tasks.iter().for_each(|task| agreed.add(&labels(task.tags())));
            workloads.push(self.workload(
                kind::ECS_TASK,
                family,
                replicas(&tasks, definitions),
                agreed.into_labels(),
            ));
        }
        workloads
    }

    fn live_services(&self) -> impl Iterator<Item = &Service> {
        self.services.items.iter().filter(|service| service.status() != Some("INACTIVE"))
    }

    fn workload(&self, kind: &str, name: &str, replicas: Replicas, labels: Labels) -> Workload {
        Workload {
            id: format!("{kind}/{}/{name}", self.name),
            kind: kind.to_owned(),
            name: name.to_owned(),
            containers: replicas.into_containers(),
            namespace: Some(self.name.clone()),
            labels,
            ..Workload::default()
        }
    }
}

fn primary_deployment(service: &Service) -> Option<&Deployment> {
    service.deployments().iter().find(|deployment| deployment.status() == Some("PRIMARY"))
}

/// How many tasks of the intended definition are yet to start, and why if they keep failing.
fn unstarted(service: &Service, runs_nothing: bool) -> (u32, Option<String>) {
    let deployment = primary_deployment(service);
    let is_failing = service.desired_count() > 0
        && deployment.is_some_and(|one| one.failed_tasks() > 0 && one.running_count() == 0);
    let pending =
        if runs_nothing { service.desired_count() } else { deployment.map_or(0, Deployment::pending_count) };
    (
        u32::try_from(pending).unwrap_or_default().max(is_failing.into()),
        is_failing.then(|| "TasksFailed".to_owned()),
    )
}

/// A container is essential unless it says otherwise. If only one is, the task exists for it.
pub fn containers_of(definition: &TaskDefinition) -> Vec<DefinedContainer> {
    let all = definition.container_definitions();
    let essential_count = all.iter().filter(|container| container.essential() != Some(false)).count();
    let containers = all.iter().filter_map(|container| {
        let is_main = essential_count == 1 && container.essential() != Some(false);
        let (name, image) = (container.name()?.to_owned(), container.image()?.to_owned());
        Some(DefinedContainer { name, image, role: is_main.then_some(role::MAIN) })
    });
    containers.collect()
}

fn spec(definition: Option<&Vec<DefinedContainer>>) -> impl Iterator<Item = (&str, Role)> {
    definition.into_iter().flatten().map(|container| (container.name.as_str(), container.role))
}

/// The name at the end of an ARN in either of its formats.
pub fn last_part(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap_or(arn)
}

/// Services that CodeDeploy or another controller runs have task sets in place of a definition.
fn intended_definition(service: &Service) -> Option<&str> {
    let primary = service.task_sets().iter().max_by_key(|set| set.status() == Some("PRIMARY"));
    primary.and_then(|set| set.task_definition()).or(service.task_definition())
}

fn replicas(tasks: &[&Task], definitions: &Definitions) -> Replicas {
    let mut replicas = Replicas::default();
    for task in tasks {
        // The task knows injected containers, but may have lost the tags that its definition still has.
        let reported =
            task.containers().iter().filter_map(|container| container.name().zip(container.image()));
        let definition = task.task_definition_arn().and_then(|arn| definitions.get(arn));
        replicas.add_spec(SpecSource::Replica, spec(definition));
        let defined = definition.into_iter().flatten().map(|container| (&*container.name, &*container.image));
        let images: BTreeMap<&str, &str> = reported.chain(defined).collect();
        for (name, image) in images {
            let container = task.containers().iter().find(|container| container.name() == Some(name));
            if container.is_none_or(|container| container.last_status() != Some("STOPPED")) {
                let condition = match task.health_status() {
                    Some(HealthStatus::Unhealthy) => Condition::Unready(Some("Unhealthy".to_owned())),
                    _ => Condition::Ready,
                };
                replicas.add_in(
                    condition,
                    name,
                    image,
                    container.and_then(|container| container.image_digest()),
                    1,
                );
            }
        }
    }
    replicas
}

fn labels(tags: &[Tag]) -> Labels {
    tags.iter()
        .filter_map(|tag| Some((tag.key()?.to_owned(), tag.value().unwrap_or_default().to_owned())))
        .collect()
}
