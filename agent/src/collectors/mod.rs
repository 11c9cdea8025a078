//! One collector per platform. Each is a thin read followed by a pure conversion to workloads.

mod collection;
pub mod docker;
pub mod kubernetes;
mod replicas;

use anyhow::{Context, Result, bail};
use futures::future::BoxFuture;
use goliash_shared::protocol::Target;
use goliash_shared::settings::Platform;

use crate::Host;
pub use collection::Collection;

pub trait Collector: Send + Sync {
    /// Reads the platform. An error means that nothing is known, which is not the same as nothing running.
    fn collect(&mut self) -> BoxFuture<'_, Result<Collection>>;

    /// Resolves when the platform has changed. Only a collector that watches ever knows.
    fn changed(&mut self) -> BoxFuture<'_, ()> {
        Box::pin(std::future::pending())
    }
}

pub async fn open(host: &Host, target: &Target) -> Result<Box<dyn Collector>> {
    let platform = target.platform().context("this agent does not know the platform; upgrade it")?;
    let (host, settings) = (host.clone(), target.settings.clone());
    Ok(match platform {
        Platform::Kubernetes => {
            Box::new(kubernetes::Kubernetes::open(&host, settings.kubernetes.unwrap_or_default()).await?)
        }
        Platform::Docker => {
            Box::new(docker::Containers { host, settings: settings.docker.unwrap_or_default() })
        }
        Platform::Swarm => Box::new(docker::Swarm { host, settings: settings.swarm.unwrap_or_default() }),
        other => bail!("this agent cannot collect {} yet", other.title()),
    })
}

/// A list setting without blanks, stray spaces and repeats.
fn names(typed: &[String]) -> Vec<String> {
    let names = typed.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
    names.map(str::to_owned).collect::<std::collections::BTreeSet<String>>().into_iter().collect()
}
