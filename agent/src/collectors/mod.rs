//! One collector per platform. Each is a thin read followed by a pure conversion to workloads.

pub mod aws;
mod collection;
mod compose;
mod credential_uses;
pub mod docker;
pub mod kubernetes;
mod nomad;
mod paging;
mod replicas;

use std::sync::Arc;

use anyhow::{Context, Result};
pub use collection::Collection;
pub use credential_uses::credential_uses;
use docker::DigestCache;
use futures::future::BoxFuture;
use goliash_host::Host;
use goliash_shared::protocol::Target;
use goliash_shared::settings::Platform;

pub trait Collector: Send + Sync {
    /// Reads the platform. An error means that nothing is known, which is not the same as nothing running.
    fn collect(&mut self) -> BoxFuture<'_, Result<Collection>>;

    /// Resolves when the platform has changed. Only a collector that watches ever knows.
    fn changed(&mut self) -> BoxFuture<'_, ()> {
        Box::pin(std::future::pending())
    }
}

pub async fn open(host: &Host, target: &Target, digests: &Arc<DigestCache>) -> Result<Box<dyn Collector>> {
    let platform = target.platform().context("this agent does not know the platform; upgrade it")?;
    let (host, settings) = (host.clone(), target.settings.clone());
    let credential = settings.credentials_ref.as_deref().and_then(goliash_host::process::non_blank);
    Ok(match platform {
        Platform::Kubernetes => {
            Box::new(kubernetes::Kubernetes::open(&host, settings.kubernetes.unwrap_or_default()).await?)
        }
        Platform::Docker => Box::new(docker::Containers {
            host,
            settings: settings.docker.unwrap_or_default(),
            target_id: target.id.clone(),
            digests: Arc::clone(digests),
        }),
        Platform::Swarm => Box::new(docker::Swarm { host, settings: settings.swarm.unwrap_or_default() }),
        Platform::Ecs => Box::new(aws::Ecs::open(&host, settings.ecs.unwrap_or_default(), credential).await?),
        Platform::Lambda => {
            Box::new(aws::Lambda::open(&host, settings.lambda.unwrap_or_default(), credential).await?)
        }
        Platform::Nomad => Box::new(nomad::Nomad::new(
            host,
            settings.nomad.unwrap_or_default(),
            credential,
            target.known_namespaces.clone(),
        )),
        Platform::Compose => {
            Box::new(compose::Compose { host, settings: settings.compose.unwrap_or_default(), credential })
        }
    })
}

/// A list setting without blanks, stray spaces and repeats.
fn names(typed: &[String]) -> Vec<String> {
    let names = typed.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
    names.map(str::to_owned).collect::<std::collections::BTreeSet<String>>().into_iter().collect()
}
