//! The platforms that this machine's own tools are set up for.

use std::time::Duration;

use goliash_host::Host;
use goliash_host::kubernetes;
use goliash_shared::settings::{DockerSettings, KubernetesSettings, Platform, SwarmSettings, TargetSettings};
use tokio::time::timeout;

use crate::collectors::docker;

const PROBE_TIMEOUT: Duration = Duration::from_secs(4);

type Discovered = (String, Platform, TargetSettings);

/// A suggested name, platform and settings for the local Docker engine, its Swarm and the current kube context.
pub async fn discover_local(host: &Host) -> Vec<Discovered> {
    let (engine, cluster) =
        tokio::join!(timeout(PROBE_TIMEOUT, engine(host)), timeout(PROBE_TIMEOUT, cluster(host)));
    engine.ok().flatten().into_iter().flatten().chain(cluster.ok().flatten()).collect()
}

async fn engine(host: &Host) -> Option<Vec<Discovered>> {
    let docker_host = docker::default_address(host).to_owned();
    let engine = docker::Engine::connect(host, &docker_host, "").await.ok()?;
    let docker = Some(DockerSettings { docker_host: docker_host.clone(), ..Default::default() });
    let mut found =
        vec![("docker".to_owned(), Platform::Docker, TargetSettings { docker, ..Default::default() })];
    if engine.is_swarm_manager().await {
        let swarm = Some(SwarmSettings { docker_host, ..Default::default() });
        found.push(("swarm".to_owned(), Platform::Swarm, TargetSettings { swarm, ..Default::default() }));
    }
    Some(found)
}

async fn cluster(host: &Host) -> Option<Discovered> {
    let cluster = kubernetes::Cluster::connect(host, "").await.ok()?;
    cluster.check_alive().await.ok()?;
    // Naming the context keeps the target on this cluster when the user switches to another.
    let kubernetes = Some(KubernetesSettings { kubeconfig_context: cluster.context, ..Default::default() });
    Some(("kubernetes".to_owned(), Platform::Kubernetes, TargetSettings { kubernetes, ..Default::default() }))
}
