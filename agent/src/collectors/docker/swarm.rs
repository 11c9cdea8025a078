//! Swarm services, with the images that their tasks really run.

use std::collections::BTreeMap;

use anyhow::Result;
use bollard::models::{Service, ServiceUpdateStatusStateEnum, Task, TaskState};
use bollard::query_parameters::ListServicesOptions;
use futures::FutureExt;
use futures::future::BoxFuture;
use goliash_host::Host;
use goliash_shared::protocol::{Workload, kind, label};
use goliash_shared::settings::SwarmSettings;
use sha2::{Digest, Sha256};

use super::engine::{Engine, explain};
use super::platform;
use crate::collectors::replicas::{Condition, Labels, Replicas};
use crate::collectors::{Collection, Collector};

pub struct Swarm {
    pub host: Host,
    pub settings: SwarmSettings,
}

impl Collector for Swarm {
    fn collect(&mut self) -> BoxFuture<'_, Result<Collection>> {
        self.read().boxed()
    }
}

impl Swarm {
    async fn read(&self) -> Result<Collection> {
        let engine =
            Engine::connect(&self.host, &self.settings.docker_host, &self.settings.client_cert_ref).await?;
        let services =
            engine.api.list_services(Some(ListServicesOptions { status: Some(true), filters: None })).await;
        let services = services.map_err(|error| explain(error, "list Swarm services", "SERVICES"))?;
        // Those that have ended tell why a version does not start.
        let tasks = engine.api.list_tasks(None).await;
        let tasks = tasks.map_err(|error| explain(error, "list Swarm tasks", "TASKS"))?;

        let mut by_service: BTreeMap<&str, Vec<&Task>> = BTreeMap::new();
        for task in &tasks {
            by_service.entry(task.service_id.as_deref().unwrap_or_default()).or_default().push(task);
        }
        let workload = |service: Service| {
            let tasks = by_service.get(service.id.as_deref().unwrap_or_default());
            workload(service, tasks.map_or(&[], Vec::as_slice))
        };
        let workloads = services.into_iter().filter_map(workload).collect();
        Ok(Collection {
            workloads,
            platform: Some(platform::of_swarm(&engine).await),
            ..Collection::default()
        })
    }
}

fn image_of(task: &Task) -> Option<&str> {
    task.spec.as_ref()?.container_spec.as_ref()?.image.as_deref()
}

fn state_of(task: &Task) -> Option<TaskState> {
    task.status.as_ref()?.state
}

/// None for a task that has ended, or is meant to. Swarm calls a task running only once it is healthy.
fn condition(task: &Task, tasks: &[&Task]) -> Option<Condition> {
    use TaskState::{COMPLETE, FAILED, ORPHANED, READY, REJECTED, REMOVE, RUNNING, SHUTDOWN};
    if task.desired_state.is_some_and(|wanted| ![RUNNING, READY].contains(&wanted)) {
        return None;
    }
    let has_ended = |task: &Task| {
        state_of(task)
            .is_none_or(|state| [COMPLETE, FAILED, REJECTED, SHUTDOWN, REMOVE, ORPHANED].contains(&state))
    };
    if state_of(task) == Some(RUNNING) {
        return Some(Condition::Ready);
    }
    let earlier = tasks.iter().filter(|other| has_ended(other) && image_of(other) == image_of(task));
    let reason = match earlier
        .max_by_key(|other| other.version.as_ref().and_then(|version| version.index))
        .and_then(|last| state_of(last))
    {
        Some(FAILED) => Some("TaskFailed".to_owned()),
        Some(REJECTED) => Some("TaskRejected".to_owned()),
        _ => None,
    };
    (!has_ended(task) || reason.is_some()).then_some(Condition::Pending(reason))
}

/// Swarm gives a template no id, so its hash stands in.
fn revision_of(task: &Task) -> Option<String> {
    let mut spec = serde_json::to_value(task.spec.as_ref()?).ok()?;
    spec.sort_all_objects();
    Some(hex::encode(&Sha256::digest(spec.to_string())[..6]))
}

/// A plugin service has no container, and so no workload.
fn workload(service: Service, tasks: &[&Task]) -> Option<Workload> {
    let spec = service.spec?;
    let (name, template) = (spec.name?, spec.task_template?.container_spec?);
    let labels: Labels = template.labels.into_iter().chain(spec.labels).flatten().collect();
    let stack = labels.get(label::SWARM_STACK).cloned();
    let container =
        stack.as_ref().and_then(|stack| name.strip_prefix(stack)?.strip_prefix('_')).unwrap_or(&name);
    let mut replicas = Replicas::default();
    for task in tasks {
        if let Some((condition, image)) = condition(task, tasks).zip(image_of(task)) {
            replicas.add_in(condition, container, image, None, 1);
        }
    }
    let mode = spec.mode.unwrap_or_default();
    let is_job = mode.replicated_job.is_some() || mode.global_job.is_some();
    let declared = mode.replicated.and_then(|mode| u32::try_from(mode.replicas?).ok());
    let scheduled = service.service_status.and_then(|status| u32::try_from(status.desired_tasks?).ok());
    let desired_replicas = declared.or(scheduled);
    if replicas.is_empty() {
        let wanted = desired_replicas.filter(|_| !is_job).unwrap_or_default();
        replicas.add_in(
            Condition::Pending(None),
            container,
            &template.image.unwrap_or_default(),
            None,
            wanted,
        );
    }
    let update = service.update_status.and_then(|update| update.state);
    Some(Workload {
        id: format!("{}/{name}", kind::SWARM_SERVICE),
        kind: kind::SWARM_SERVICE.to_owned(),
        containers: replicas.into_containers(),
        name,
        namespace: stack,
        labels,
        desired_replicas,
        revision: tasks.iter().max_by_key(|task| &task.created_at).and_then(|newest| revision_of(newest)),
        // An update pauses only when its tasks fail.
        stuck: matches!(
            update,
            Some(ServiceUpdateStatusStateEnum::PAUSED | ServiceUpdateStatusStateEnum::ROLLBACK_PAUSED)
        ),
        ..Workload::default()
    })
}
