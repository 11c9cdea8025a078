//! The control plane's version, and whose Kubernetes it is. The rights for the latter are optional.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use goliash_host::errors::describe;
use goliash_host::fetch::REQUEST_TIMEOUT;
use goliash_host::kubernetes::{Cluster, sanitize_error};
use goliash_shared::platform::{Product, Release};
use goliash_shared::protocol::{Installation, null_as_empty};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout};

use crate::collectors::replicas::Labels;

/// A busy cluster is collected every few seconds, and never changes its provider.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(300);
/// The providers that add nothing to the version, each by a label of its nodes.
const NODE_LABELS: [(&str, &str); 5] = [
    ("kubernetes.azure.com/cluster", Product::Aks.as_str()),
    ("doks.digitalocean.com/node-id", "digitalocean-kubernetes"),
    ("lke.linode.com/pool-id", "linode-kubernetes-engine"),
    ("oke.oraclecloud.com/node.info.private_subnet", "oracle-kubernetes-engine"),
    ("k8s.scaleway.com/kapsule", "scaleway-kapsule"),
];
const AKS_DOMAINS: [&str; 2] = [".azmk8s.io", ".prod-aks.azure.com"];

#[derive(Default)]
pub struct Provider {
    /// The product, or why it is not known; and when that was asked.
    answer: Option<(Result<&'static str, String>, Instant)>,
}

impl Provider {
    pub async fn installation(&mut self, cluster: &Cluster, version: Option<String>) -> Installation {
        let upstream = Product::Kubernetes.as_str();
        let Some(version) = version else {
            return Installation::unread(upstream, "the API server's /version cannot be read".to_owned());
        };
        let (product, reason) = match Release::parse(&version) {
            Some(release) if release.suffix.is_empty() => match self.product(cluster).await {
                Ok(product) => (product, None),
                Err(reason) => (upstream, Some(reason)),
            },
            release => {
                (release.and_then(|own| own.kubernetes_product()).map_or(upstream, Product::as_str), None)
            }
        };
        Installation { product: product.to_owned(), version: Some(version), reason }
    }

    async fn product(&mut self, cluster: &Cluster) -> Result<&'static str, String> {
        if let Some((answer, _)) =
            self.answer.as_ref().filter(|(answer, at)| answer.is_ok() || at.elapsed() < ASK_AGAIN_AFTER)
        {
            return answer.clone();
        }
        let answer = match by_nodes(cluster).await {
            Ok(product) => Ok(product),
            Err(_) if is_aks(&cluster.address) || has_aks_issuer(cluster).await => Ok(Product::Aks.as_str()),
            Err(error) => Err(format!(
                "AKS cannot be told from other Kubernetes without listing nodes: {}",
                describe(&error)
            )),
        };
        self.answer.insert((answer, Instant::now())).0.clone()
    }
}

async fn by_nodes(cluster: &Cluster) -> Result<&'static str> {
    #[derive(Deserialize)]
    struct Nodes {
        #[serde(deserialize_with = "null_as_empty")]
        items: Vec<Node>,
    }
    #[derive(Deserialize)]
    struct Node {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        labels: Option<Labels>,
    }
    // More than one, since a virtual node may lack its provider's labels.
    let nodes: Nodes = get(cluster, "/api/v1/nodes?limit=20").await?;
    let has = |key: &str| {
        nodes.items.iter().flat_map(|node| &node.metadata.labels).any(|labels| labels.contains_key(key))
    };
    Ok(NODE_LABELS
        .into_iter()
        .find(|(key, _)| has(key))
        .map_or(Product::Kubernetes.as_str(), |(_, product)| product))
}

/// Every service account may read who issues its tokens.
async fn has_aks_issuer(cluster: &Cluster) -> bool {
    #[derive(Deserialize)]
    struct Discovery {
        issuer: String,
    }
    let discovery = get::<Discovery>(cluster, "/.well-known/openid-configuration").await;
    let issuer = discovery.ok().and_then(|discovery| url::Url::parse(&discovery.issuer).ok());
    issuer.is_some_and(|issuer| issuer.host_str().is_some_and(is_aks))
}

fn is_aks(address: &str) -> bool {
    let host = address.split(':').next().unwrap_or_default();
    AKS_DOMAINS.iter().any(|domain| host.ends_with(domain))
}

async fn get<T: DeserializeOwned>(cluster: &Cluster, path: &str) -> Result<T> {
    let request = cluster.client.request_text(http::Request::get(path).body(Vec::new())?);
    let text =
        timeout(REQUEST_TIMEOUT, request).await.context("no answer")?.map_err(|error| match error {
            kube::Error::Api(status) if status.code == 403 => anyhow!("forbidden; grant list on nodes"),
            other => sanitize_error(other),
        })?;
    serde_json::from_str(&text).ok().context("the answer is not what Kubernetes gives")
}
