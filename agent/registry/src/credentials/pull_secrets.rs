//! The image pull secrets that the running pods of this host's Kubernetes targets name.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use futures::future::join_all;
use goliash_host::Host;
use goliash_host::errors::describe;
use goliash_host::fetch::REQUEST_TIMEOUT;
use goliash_host::kubernetes::{Cluster, sanitize_error};
use goliash_host::namespaces::NamespaceFilter;
use goliash_shared::protocol::null_as_empty;
use goliash_shared::settings::KubernetesSettings;
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::api::{ListParams, ObjectList};
use kube::core::Request;
use kube::{Api, Client, Resource};
use serde::Deserialize;
use tokio::time::timeout;

use super::docker_config::DockerConfig;

const PAGE_SIZE: u32 = 500;

#[derive(Default)]
pub struct PullSecrets {
    /// By `namespace/name`.
    pub configs: Vec<(String, DockerConfig)>,
    pub problems: Vec<String>,
}

#[derive(Clone, Deserialize)]
struct PodSecrets {
    metadata: Metadata,
    spec: Spec,
}

#[derive(Clone, Deserialize)]
struct Metadata {
    namespace: String,
}

#[derive(Clone, Deserialize)]
struct Spec {
    #[serde(default, rename = "imagePullSecrets", deserialize_with = "null_as_empty")]
    secrets: Vec<Reference>,
}

#[derive(Clone, Deserialize)]
struct Reference {
    name: Option<String>,
}

impl PullSecrets {
    pub async fn read(host: &Host, clusters: &[KubernetesSettings]) -> Self {
        let reads = clusters.iter().map(|cluster| async move {
            let mut found = Self::default();
            let read = timeout(2 * REQUEST_TIMEOUT, found.add(host, cluster))
                .await
                .context("the cluster is too slow");
            if let Err(error) = read.flatten() {
                found.problems.push(format!("cannot read pull secrets: {}", describe(&error)));
            }
            found
        });
        let mut all = Self::default();
        for found in join_all(reads).await {
            all.configs.extend(found.configs);
            all.problems.extend(found.problems);
        }
        all
    }

    async fn add(&mut self, host: &Host, settings: &KubernetesSettings) -> Result<()> {
        let client = Cluster::connect(host, settings.kubeconfig_context.trim()).await?.client;
        let filter = NamespaceFilter::of_cluster(settings);
        let (mut references, mut namespaces) = (BTreeSet::new(), filter.named().collect::<Vec<_>>());
        if filter.needs_all() {
            match references_in(&client, None).await {
                Ok(found) => (references, namespaces) = (found, Vec::new()),
                Err(kube::Error::Api(status)) if status.code == 403 => {
                    namespaces = filter.fallback(client.default_namespace());
                }
                Err(error) => return Err(sanitize_error(error)),
            }
        }
        for namespace in namespaces {
            match references_in(&client, Some(namespace)).await {
                Ok(found) => references.extend(found),
                Err(error) => self
                    .problems
                    .push(format!("cannot list the pods of {namespace}: {}", sanitize_error(error))),
            }
        }
        let mut is_forbidden = false;
        for (namespace, name) in references.into_iter().filter(|(namespace, _)| filter.allows(namespace)) {
            match Api::<Secret>::namespaced(client.clone(), &namespace).get_opt(&name).await {
                Ok(secret) => self
                    .configs
                    .extend(secret.and_then(config).map(|config| (format!("{namespace}/{name}"), config))),
                Err(kube::Error::Api(status)) if status.code == 403 => is_forbidden = true,
                Err(error) => return Err(sanitize_error(error)),
            }
        }
        if is_forbidden {
            bail!("some are forbidden; grant get on secrets");
        }
        Ok(())
    }
}

async fn references_in(client: &Client, namespace: Option<&str>) -> kube::Result<BTreeSet<(String, String)>> {
    let pods = Request::new(Pod::url_path(&(), namespace));
    let mut parameters = ListParams::default().fields("status.phase=Running").limit(PAGE_SIZE);
    let mut references = BTreeSet::new();
    loop {
        let page: ObjectList<PodSecrets> =
            client.request(pods.list(&parameters).map_err(kube::Error::BuildRequest)?).await?;
        for pod in page.items {
            let names =
                pod.spec.secrets.into_iter().filter_map(|secret| secret.name).filter(|name| !name.is_empty());
            references.extend(names.map(|name| (pod.metadata.namespace.clone(), name)));
        }
        match page.metadata.continue_.filter(|token| !token.is_empty()) {
            Some(token) => parameters.continue_token = Some(token),
            None => return Ok(references),
        }
    }
}

/// The older `.dockercfg` is the `auths` object alone.
fn config(secret: Secret) -> Option<DockerConfig> {
    let data = secret.data?;
    match data.get(".dockerconfigjson") {
        Some(json) => serde_json::from_slice(&json.0).ok(),
        None => Some(DockerConfig { auths: serde_json::from_slice(&data.get(".dockercfg")?.0).ok()? }),
    }
}
