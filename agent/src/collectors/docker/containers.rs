//! A Docker host's containers, grouped into Compose services.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use bollard::models::{ContainerSummary, ContainerSummaryStateEnum};
use bollard::query_parameters::ListContainersOptions;
use futures::FutureExt;
use futures::future::BoxFuture;
use goliash_host::Host;
use goliash_host::errors::describe;
use goliash_shared::image::{ImageRef, ImageRefError};
use goliash_shared::protocol::{Workload, kind, label};
use goliash_shared::settings::DockerSettings;

use super::digest_cache::{DigestCache, Digests};
use super::digests::{self, LocalImage};
use super::engine::{Engine, explain, status_of};
use super::platform;
use crate::collectors::replicas::{AgreedLabels, Condition, Replicas};
use crate::collectors::{Collection, Collector, names};

const COMPOSE_SERVICE: &str = "com.docker.compose.service";
const COMPOSE_CONFIG_HASH: &str = "com.docker.compose.config-hash";
const COMPOSE_ONE_OFF: &str = "com.docker.compose.oneoff";
/// A Swarm or Nomad target reports these containers, and they must not be counted twice.
const ORCHESTRATORS: [&str; 2] = ["com.docker.swarm.service.id", "com.hashicorp.nomad.alloc_id"];

pub struct Containers {
    pub host: Host,
    pub settings: DockerSettings,
    pub target_id: String,
    pub digests: Arc<DigestCache>,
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
        let listed =
            engine.api.list_containers(Some(ListContainersOptions { all: true, ..Default::default() })).await;
        let listed = listed.map_err(|error| explain(error, "list containers", "CONTAINERS"))?;
        let mut collection = Collection::default();
        let mut containers = Vec::new();
        for container in without_leftovers(listed).filter(|container| self.wants(container)) {
            containers.extend(with_image_name(&engine, container, &mut collection).await);
        }
        let known = self.digests.get(&self.target_id);
        let digests = digests::find(&self.host, &engine, &containers, known, &mut collection).await;
        self.digests.set(&self.target_id, &digests);
        collection.workloads = assemble(&containers, &digests);
        collection.platform = Some(platform::of_engine(&engine).await);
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

/// Of the containers that have ended, only one matters: a Compose service's that crashed while its project runs on.
fn without_leftovers(listed: Vec<ContainerSummary>) -> impl Iterator<Item = ContainerSummary> {
    use ContainerSummaryStateEnum::{CREATED, DEAD, EXITED, REMOVING};
    let is_live = |one: &ContainerSummary| !matches!(one.state, Some(CREATED | DEAD | EXITED | REMOVING));
    let service = |one: &ContainerSummary| {
        Some((label_of(one, label::COMPOSE_PROJECT)?.to_owned(), label_of(one, COMPOSE_SERVICE)?.to_owned()))
    };
    let live: BTreeSet<(String, String)> =
        listed.iter().filter(|one| is_live(one)).filter_map(service).collect();
    listed.into_iter().filter(move |one| {
        let is_missed =
            |own: (String, String)| !live.contains(&own) && live.iter().any(|(project, _)| *project == own.0);
        is_live(one) || (has_crashed(one) && service(one).is_some_and(is_missed))
    })
}

/// The other codes are those of a finished job, and of being stopped by a signal.
fn has_crashed(container: &ContainerSummary) -> bool {
    let code =
        container.status.as_deref().and_then(|status| status.strip_prefix("Exited (")?.split_once(')'));
    code.is_some_and(|(code, _)| !["0", "130", "137", "143"].contains(&code))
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

fn assemble(containers: &[ContainerSummary], digests: &Digests) -> Vec<Workload> {
    /// With the newest of its containers.
    type Group<'a> = (Replicas, AgreedLabels, Option<&'a ContainerSummary>);
    let mut groups: BTreeMap<(Option<&str>, &str), Group<'_>> = BTreeMap::new();
    for container in containers {
        let (project, name) =
            match label_of(container, label::COMPOSE_PROJECT).zip(label_of(container, COMPOSE_SERVICE)) {
                Some((project, service)) => (Some(project), service),
                None => (None, name_of(container)),
            };
        let image = container.image.as_deref().unwrap_or_default();
        let digest = LocalImage::of(container).and_then(|image| digests.get(&image.key()));
        let (replicas, labels, newest) = groups.entry((project, name)).or_default();
        let (condition, count) = condition(container);
        replicas.add_in(condition, name, image, digest.map(String::as_str), count);
        *newest = newest.filter(|newest| newest.created >= container.created).or(Some(container));
        labels.add(container.labels.iter().flatten());
    }
    let workloads = groups.into_iter().map(|((project, name), (replicas, labels, newest))| {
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
            revision: newest.and_then(|newest| label_of(newest, COMPOSE_CONFIG_HASH)).map(str::to_owned),
            ..Workload::default()
        }
    });
    workloads.collect()
}

/// The list gives a health check's outcome only in the status text.
fn condition(container: &ContainerSummary) -> (Condition, u32) {
    let says = |words: &str| container.status.as_deref().is_some_and(|status| status.contains(words));
    match container.state {
        Some(ContainerSummaryStateEnum::RUNNING) if says("(unhealthy)") => {
            (Condition::Unready(Some("Unhealthy".to_owned())), 1)
        }
        Some(ContainerSummaryStateEnum::RUNNING) if says("(health: starting)") => {
            (Condition::Unready(None), 1)
        }
        Some(ContainerSummaryStateEnum::RUNNING) => (Condition::Ready, 1),
        Some(ContainerSummaryStateEnum::RESTARTING) => (Condition::Pending(Some("Restarting".to_owned())), 1),
        Some(ContainerSummaryStateEnum::EXITED) => (Condition::Pending(Some("Exited".to_owned())), 1),
        // A paused container runs nothing, but it has not been removed either.
        _ => (Condition::Ready, 0),
    }
}

fn label_of<'a>(container: &'a ContainerSummary, key: &str) -> Option<&'a str> {
    container.labels.as_ref()?.get(key).map(String::as_str).filter(|value| !value.is_empty())
}

/// A linked container also has names like `/web/db`.
fn name_of(container: &ContainerSummary) -> &str {
    let mut names = container.names.iter().flatten().map(|name| name.trim_start_matches('/'));
    names.find(|name| !name.contains('/')).or(container.id.as_deref()).unwrap_or_default()
}
