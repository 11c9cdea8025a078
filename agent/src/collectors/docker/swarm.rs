//! Swarm services, with the images that their tasks really run.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use bollard::models::{Service, Task, TaskState};
use bollard::query_parameters::{ListServicesOptions, ListTasksOptions};
use futures::FutureExt;
use futures::future::BoxFuture;
use goliash_host::Host;
use goliash_shared::protocol::{Workload, kind, label};
use goliash_shared::settings::SwarmSettings;

use super::engine::{Engine, explain};
use crate::collectors::replicas::{Labels, Replicas};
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
        let filters = HashMap::from([("desired-state".to_owned(), vec!["running".to_owned()])]);
        let tasks = engine.api.list_tasks(Some(ListTasksOptions { filters: Some(filters) })).await;
        let tasks = tasks.map_err(|error| explain(error, "list Swarm tasks", "TASKS"))?;

        let mut images: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (service_id, image) in tasks.iter().filter_map(running_image) {
            images.entry(service_id).or_default().push(image);
        }
        let workloads = services.into_iter().filter_map(|service| workload(service, &images)).collect();
        Ok(Collection { workloads, ..Collection::default() })
    }
}

fn running_image(task: &Task) -> Option<(&str, &str)> {
    task.status.as_ref()?.state.filter(|state| *state == TaskState::RUNNING)?;
    Some((task.service_id.as_deref()?, task.spec.as_ref()?.container_spec.as_ref()?.image.as_deref()?))
}

/// A plugin service has no container, and so no workload.
fn workload(service: Service, images: &BTreeMap<&str, Vec<&str>>) -> Option<Workload> {
    let spec = service.spec?;
    let (name, template) = (spec.name?, spec.task_template?.container_spec?);
    let labels: Labels = template.labels.into_iter().chain(spec.labels).flatten().collect();
    let stack = labels.get(label::SWARM_STACK).cloned();
    let container =
        stack.as_ref().and_then(|stack| name.strip_prefix(stack)?.strip_prefix('_')).unwrap_or(&name);
    let mut replicas = Replicas::default();
    match images.get(service.id.as_deref().unwrap_or_default()) {
        Some(running) => running.iter().for_each(|image| replicas.add(container, image, None, 1)),
        None => replicas.add(container, &template.image.unwrap_or_default(), None, 0),
    }
    let declared = spec.mode.and_then(|mode| u32::try_from(mode.replicated?.replicas?).ok());
    let scheduled = service.service_status.and_then(|status| u32::try_from(status.desired_tasks?).ok());
    Some(Workload {
        id: format!("{}/{name}", kind::SWARM_SERVICE),
        kind: kind::SWARM_SERVICE.to_owned(),
        containers: replicas.into_containers(),
        name,
        namespace: stack,
        labels,
        desired_replicas: declared.or(scheduled),
    })
}
