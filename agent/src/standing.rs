//! The platform that an agent stands on, and what only that host can know of it.

use std::path::Path;

use anyhow::{Context, Result, bail};
use goliash_host::Host;
use goliash_host::fetch::REQUEST_TIMEOUT;
use goliash_host::kubernetes::{Cluster, sanitize_error};
use goliash_host::process::setting;
use goliash_shared::settings::Platform;
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use tokio::time::timeout;

use crate::collectors::docker;

/// The variables that give each platform away. What it runs in comes before what it is only pointed at.
const SIGNS: [(&str, Platform); 6] = [
    ("KUBERNETES_SERVICE_HOST", Platform::Kubernetes),
    ("NOMAD_ALLOC_ID", Platform::Nomad),
    ("ECS_CONTAINER_METADATA_URI_V4", Platform::Ecs),
    ("DOCKER_HOST", Platform::Docker),
    ("KUBECONFIG", Platform::Kubernetes),
    ("NOMAD_ADDR", Platform::Nomad),
];

pub fn platform(host: &Host) -> Result<Platform> {
    if let Some(typed) = setting("AGENT_PLATFORM")? {
        return typed.parse().context("GOLIASH_AGENT_PLATFORM");
    }
    let has_kubeconfig =
        host.variable("HOME").is_some_and(|home| Path::new(home).join(".kube/config").is_file());
    match SIGNS.iter().find(|(name, _)| host.variable(name).is_some()) {
        Some((_, platform)) => Ok(*platform),
        None if Path::new(docker::default_address(host).trim_start_matches("unix://")).exists() => {
            Ok(Platform::Docker)
        }
        None if has_kubeconfig => Ok(Platform::Kubernetes),
        None => bail!("this host shows no platform to read; name one in GOLIASH_AGENT_PLATFORM"),
    }
}

/// Random ids that the platform has made, the least known first. None where it has none or keeps them to itself.
/// An outage is an error, or the agent would be bound to less than it could be.
pub async fn identities(host: &Host, platform: Platform) -> Result<Vec<String>> {
    let read = async {
        match platform {
            Platform::Kubernetes => of_cluster(host).await,
            Platform::Docker | Platform::Swarm => of_engine(host, platform).await,
            _ => Ok(Vec::new()),
        }
    };
    timeout(REQUEST_TIMEOUT, read).await.context("it does not answer")?
}

async fn of_cluster(host: &Host) -> Result<Vec<String>> {
    fn permitted<T>(answer: kube::Result<T>) -> Result<Option<T>> {
        match answer {
            Err(kube::Error::Api(status)) if matches!(status.code, 403..=405) => Ok(None),
            other => other.map(Some).map_err(sanitize_error),
        }
    }
    let client = Cluster::connect(host, "").await?.client;
    // It stores nothing, and needs no right.
    let review =
        Api::<SelfSubjectReview>::all(client.clone()).create(&Default::default(), &Default::default()).await;
    let account = permitted(review)?.and_then(|review| review.status?.user_info?.uid);
    let cluster =
        permitted(Api::<Namespace>::all(client).get("kube-system").await)?.and_then(|own| own.metadata.uid);
    // A person's id can be the same in every cluster, and is no secret.
    Ok(account.filter(|id| id.parse::<uuid::Uuid>().is_ok()).into_iter().chain(cluster).collect())
}

async fn of_engine(host: &Host, platform: Platform) -> Result<Vec<String>> {
    let info = match docker::Engine::connect(host, "", "").await?.api.info().await {
        Err(error) if matches!(docker::status_of(&error), Some(403 | 404)) => return Ok(Vec::new()),
        other => other.map_err(|error| docker::explain(error, "read the engine's id", "INFO"))?,
    };
    // A swarm's agent may come back on another node.
    let id =
        if platform == Platform::Swarm { info.swarm.and_then(|swarm| swarm.cluster?.id) } else { info.id };
    Ok(Vec::from_iter(id.filter(|id| !id.is_empty())))
}
