//! A Docker host's containers, grouped into Compose services.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bollard::models::{ContainerSummary, ContainerSummaryStateEnum};
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};
use goliash_host::Host;
use goliash_host::errors::describe;
use goliash_host::fetch::CONCURRENCY;
use goliash_shared::image::{ImageRef, ImageRefError};
use goliash_shared::protocol::{Workload, kind, label};
use goliash_shared::settings::DockerSettings;

use super::engine::{Engine, explain, status_of};
use crate::collectors::replicas::{AgreedLabels, Replicas};
use crate::collectors::{Collection, Collector, names};

const COMPOSE_SERVICE: &str = "com.docker.compose.service";
const COMPOSE_ONE_OFF: &str = "com.docker.compose.oneoff";
/// A Swarm or Nomad target reports these containers, and they must not be counted twice.
const ORCHESTRATORS: [&str; 2] = ["com.docker.swarm.service.id", "com.hashicorp.nomad.alloc_id"];

/// `RepoDigests` by image id.
type Digests = BTreeMap<String, Vec<String>>;

pub struct Containers {
    pub host: Host,
    pub settings: DockerSettings,
}

impl Collector for Containers {
    fn collect(&mut self) -> BoxFuture<'_, Result<Collection>> {
        self.read().boxed()
    }
}

impl Containers {
    async fn read(&self) -> Result<Collection> {
        let engine =
            Engine::connect(&self.host, &self.settings.docker_host, &self.settings.client_cert_ref).await?;
        let listed = engine.api.list_containers(None).await;
        let listed = listed.map_err(|error| explain(error, "list containers", "CONTAINERS"))?;
        let mut collection = Collection::default();
        let mut containers = Vec::new();
        for container in listed.into_iter().filter(|container| self.wants(container)) {
            containers.extend(with_image_name(&engine, container, &mut collection).await);
        }
        let digests = digests(&engine, &containers, &mut collection).await;
        collection.workloads = assemble(&containers, &digests);
        Ok(collection)
    }

    fn wants(&self, container: &ContainerSummary) -> bool {
        let projects = names(&self.settings.projects);
        let project = label_of(container, label::COMPOSE_PROJECT).unwrap_or_default();
        let is_orchestrated = ORCHESTRATORS.iter().any(|key| label_of(container, key).is_some());
        (projects.is_empty() || projects.iter().any(|wanted| wanted.eq_ignore_ascii_case(project)))
            && (self.settings.include_orchestrated || !is_orchestrated)
            && !label_of(container, COMPOSE_ONE_OFF).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}

/// The list shows a bare id once the tag has moved on, but the container remembers what it was started from.
async fn with_image_name(
    engine: &Engine,
    mut container: ContainerSummary,
    collection: &mut Collection,
) -> Option<ContainerSummary> {
    if names_an_image(&container, container.image.as_deref()) {
        return Some(container);
    }
    match engine.api.inspect_container(container.id.as_deref().unwrap_or_default(), None).await {
        Ok(details) => {
            let started_from = details.config.and_then(|config| config.image);
            let is_name = names_an_image(&container, started_from.as_deref());
            // A short id would read as a Docker Hub repository, and the whole one does not.
            container.image = if is_name { started_from } else { container.image_id.clone() };
            Some(container)
        }
        Err(error) if status_of(&error) == Some(404) => None,
        Err(error) => {
            let action = format!("read the image name of container {}", name_of(&container));
            collection.gaps.push(describe(&explain(error, &action, "CONTAINERS")));
            container.image = container.image_id.clone();
            Some(container)
        }
    }
}

fn names_an_image(container: &ContainerSummary, image: Option<&str>) -> bool {
    let id = container.image_id.as_deref().unwrap_or_default().trim_start_matches("sha256:");
    image.is_some_and(|image| {
        let is_short_id = id.starts_with(image.trim_start_matches("sha256:"));
        !is_short_id && image.parse::<ImageRef>() != Err(ImageRefError::ImageId)
    })
}

async fn digests(engine: &Engine, containers: &[ContainerSummary], collection: &mut Collection) -> Digests {
    let ids: BTreeSet<String> =
        containers.iter().filter_map(|container| container.image_id.clone()).collect();
    let inspect = |id: String| async move { (engine.api.inspect_image(&id).await, id) };
    let mut images = stream::iter(ids).map(inspect).buffer_unordered(CONCURRENCY);
    let mut digests = Digests::new();
    while let Some((image, id)) = images.next().await {
        match image {
            Ok(image) => drop(digests.insert(id, image.repo_digests.unwrap_or_default())),
            Err(error) => {
                let problems = match status_of(&error) {
                    // An image can be removed by force from under its containers.
                    Some(404) => continue,
                    Some(403) => &mut collection.notes,
                    _ => &mut collection.gaps,
                };
                problems.push(describe(&explain(error, "read image digests", "IMAGES")));
            }
        }
    }
    digests
}

fn assemble(containers: &[ContainerSummary], digests: &Digests) -> Vec<Workload> {
    let mut groups: BTreeMap<(Option<&str>, &str), (Replicas, AgreedLabels)> = BTreeMap::new();
    for container in containers {
        let (project, name) =
            match label_of(container, label::COMPOSE_PROJECT).zip(label_of(container, COMPOSE_SERVICE)) {
                Some((project, service)) => (Some(project), service),
                None => (None, name_of(container)),
            };
        let image = container.image.as_deref().unwrap_or_default();
        let known = container.image_id.as_ref().and_then(|id| digests.get(id));
        let digest = known.and_then(|known| digest_in_repository(image, known));
        // A paused or restarting container runs nothing, but it has not been removed either.
        let running = container.state == Some(ContainerSummaryStateEnum::RUNNING);
        let (replicas, labels) = groups.entry((project, name)).or_default();
        replicas.add(name, image, digest.as_deref(), running.into());
        labels.add(container.labels.iter().flatten());
    }
    let workloads = groups.into_iter().map(|((project, name), (replicas, labels))| {
        let (kind, place) = match project {
            Some(project) => (kind::COMPOSE_SERVICE, format!("{project}/{name}")),
            None => (kind::DOCKER_CONTAINER, name.to_owned()),
        };
        Workload {
            id: format!("{kind}/{place}"),
            kind: kind.to_owned(),
            name: name.to_owned(),
            containers: replicas.into_containers(),
            namespace: project.map(str::to_owned),
            labels: labels.into_labels(),
            desired_replicas: None,
        }
    });
    workloads.collect()
}

/// An image pushed to several repositories has a digest in each. The least is taken, so that it stays the same.
fn digest_in_repository(image: &str, repo_digests: &[String]) -> Option<String> {
    let repository = image.parse::<ImageRef>().ok()?.repository();
    let entries = repo_digests.iter().filter_map(|entry| entry.parse::<ImageRef>().ok());
    entries.filter(|entry| entry.repository() == repository).filter_map(|entry| entry.digest).min()
}

fn label_of<'a>(container: &'a ContainerSummary, key: &str) -> Option<&'a str> {
    container.labels.as_ref()?.get(key).map(String::as_str).filter(|value| !value.is_empty())
}

/// A linked container also has names like `/web/db`.
fn name_of(container: &ContainerSummary) -> &str {
    let mut names = container.names.iter().flatten().map(|name| name.trim_start_matches('/'));
    names.find(|name| !name.contains('/')).or(container.id.as_deref()).unwrap_or_default()
}
