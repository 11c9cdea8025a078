//! Which credentials a set of targets sends to which addresses.

use goliash_host::Host;
use goliash_host::credentials::NOMAD_TOKEN;
use goliash_host::process::non_blank;
use goliash_shared::protocol::Target;
use goliash_shared::settings::Platform;
use url::Url;

use super::{docker, nomad};

/// Pairs of a credential's name and an address.
pub fn credential_uses(host: &Host, targets: &[Target]) -> Vec<(String, Url)> {
    // The token is for this cluster even while no target reads it.
    let own_cluster = nomad::destination(host, "").ok().filter(|cluster| cluster.is_set_locally);
    let own_cluster = own_cluster.map(|cluster| (NOMAD_TOKEN.to_owned(), cluster.url));
    targets.iter().flat_map(|target| of_target(host, target)).chain(own_cluster).collect()
}

fn of_target(host: &Host, target: &Target) -> Vec<(String, Url)> {
    let settings = target.settings.clone();
    let token = settings.credentials_ref.as_deref().and_then(non_blank);
    let engine = |docker_host: &str, certificate: &str| {
        let address = docker::destination(host, docker_host, true).ok().map(|engine| engine.url);
        non_blank(certificate).zip(address).into_iter().collect()
    };
    match target.platform() {
        Ok(Platform::Compose) => {
            let files = settings.compose.unwrap_or_default().files;
            let urls = files.iter().filter_map(|file| Url::parse(&non_blank(file)?).ok());
            urls.filter(|url| matches!(url.scheme(), "http" | "https"))
                .filter_map(|url| Some((token.clone()?, url)))
                .collect()
        }
        Ok(Platform::Nomad) => {
            let own = settings.nomad.unwrap_or_default();
            let Ok(cluster) = nomad::destination(host, &own.address) else { return Vec::new() };
            let names = [token.or(Some(NOMAD_TOKEN.to_owned())), non_blank(&own.client_cert_ref)];
            names.into_iter().flatten().map(|name| (name, cluster.url.clone())).collect()
        }
        Ok(Platform::Docker) => {
            let own = settings.docker.unwrap_or_default();
            engine(&own.docker_host, &own.client_cert_ref)
        }
        Ok(Platform::Swarm) => {
            let own = settings.swarm.unwrap_or_default();
            engine(&own.docker_host, &own.client_cert_ref)
        }
        // A kubeconfig's context and an AWS profile bring their own addresses.
        Ok(Platform::Kubernetes | Platform::Ecs | Platform::Lambda) | Err(_) => Vec::new(),
    }
}
