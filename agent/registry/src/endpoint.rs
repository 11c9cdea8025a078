//! Where a registry's API is, and whether it may be contacted.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use goliash_host::Host;
use goliash_shared::image::{DOCKER_HUB, canonical_registry};
use url::Url;

const PUBLIC_REGISTRIES: [&str; 12] = [
    DOCKER_HUB,
    "ghcr.io",
    "quay.io",
    "registry.k8s.io",
    "gcr.io",
    "public.ecr.aws",
    "mcr.microsoft.com",
    "registry.gitlab.com",
    "docker.elastic.co",
    "registry.access.redhat.com",
    "cgr.dev",
    "lscr.io",
];

/// Chart repositories that the server asks itself, besides those on GitHub Pages.
const PUBLIC_CHART_HOSTS: [&str; 11] = [
    "charts.bitnami.com",
    "charts.external-secrets.io",
    "charts.gitlab.io",
    "charts.helm.sh",
    "charts.jetstack.io",
    "charts.longhorn.io",
    "charts.rook.io",
    "helm.cilium.io",
    "helm.datadoghq.com",
    "helm.elastic.co",
    "helm.releases.hashicorp.com",
];

/// `GOLIASH_REGISTRY_MIRRORS`, by registry.
pub struct Mirrors(BTreeMap<String, Url>);

#[derive(Clone)]
pub struct Endpoint {
    /// As images name it.
    pub registry: String,
    /// Only a scheme, host and port.
    pub origin: Url,
    /// The repository's name at `origin`.
    pub name: String,
    pub is_mirror: bool,
}

impl Mirrors {
    pub fn of(host: &Host) -> Result<Self> {
        let list = host.variable("GOLIASH_REGISTRY_MIRRORS").unwrap_or_default();
        let entries = list.split([',', ';', '\n']).map(str::trim).filter(|entry| !entry.is_empty());
        let mirror = |entry: &str| {
            let (registry, address) =
                entry.split_once('=').map(|(left, right)| (left.trim(), right.trim()))?;
            let scheme = if address.contains("://") { "" } else { "https://" };
            let url = Url::parse(&format!("{scheme}{address}")).ok()?;
            let is_plain = matches!(url.scheme(), "http" | "https") && url.username().is_empty();
            (is_plain && !registry.is_empty() && !registry.contains('/'))
                .then(|| (canonical_registry(registry), url))
        };
        // The entry is not quoted, in case it holds a password.
        let mirrors = entries.enumerate().map(|(index, entry)| {
            mirror(entry).with_context(|| {
                format!(
                    "entry {} of GOLIASH_REGISTRY_MIRRORS must look like docker.io=https://mirror.example.com, \
                     with no user or password",
                    index + 1
                )
            })
        });
        mirrors.collect::<Result<_>>().map(Self)
    }

    pub fn is_open(&self, registry: &str) -> bool {
        PUBLIC_REGISTRIES.contains(&registry) || self.0.contains_key(registry)
    }

    pub fn is_open_for_charts(&self, host: &str) -> bool {
        self.is_open(host) || PUBLIC_CHART_HOSTS.contains(&host) || host.ends_with(".github.io")
    }

    /// `repository` is `registry/path`.
    pub fn endpoint(&self, repository: &str) -> Result<Endpoint> {
        let (registry, path) = repository.split_once('/').context("the repository names no registry")?;
        let mirror = self.0.get(registry);
        let api_host = if registry == DOCKER_HUB { "registry-1.docker.io" } else { registry };
        let mut origin = mirror.cloned().map_or_else(|| Url::parse(&format!("https://{api_host}")), Ok)?;
        // A proxy cache keeps a registry under a project, and people paste its address with or without `/v2`.
        let project =
            origin.path().split('/').filter(|part| !part.is_empty()).skip_while(|part| *part == "v2");
        let name = project.chain([path]).collect::<Vec<_>>().join("/");
        origin.set_path("");
        Ok(Endpoint { registry: registry.to_owned(), origin, name, is_mirror: mirror.is_some() })
    }
}

impl Endpoint {
    /// Whether requests go to a public registry itself, which is no cache.
    pub fn is_public(&self) -> bool {
        !self.is_mirror && PUBLIC_REGISTRIES.contains(&self.registry.as_str())
    }

    /// The host and port that requests go to.
    pub fn authority(&self) -> &str {
        self.origin.authority()
    }
}

/// The address of an outside service: the setting's, else the public one, which `GOLIASH_OFFLINE` forbids.
pub fn service_address(host: &Host, setting: &str, public: &str) -> Result<Option<String>> {
    let Some(typed) = host.variable(setting) else {
        return Ok((!host.is_offline()).then(|| public.to_owned()));
    };
    let url = Url::parse(typed).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.with_context(|| format!("{setting} must be an address like {public}"))?;
    Ok(Some(url.as_str().trim_end_matches('/').to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mirrors(list: &str) -> Result<Mirrors> {
        Mirrors::of(&Host::from_variables([("GOLIASH_REGISTRY_MIRRORS", list)])?)
    }

    #[test]
    fn a_repository_is_found_at_its_registry_or_under_its_mirror() {
        let mirrored =
            mirrors(" Index.Docker.io = http://cache:5000/v2/hub/ ,\r\ncorp.test=cache.test,").unwrap();
        for (mirrors, repository, origin, name) in [
            (
                &mirrors("").unwrap(),
                "docker.io/library/redis",
                "https://registry-1.docker.io/",
                "library/redis",
            ),
            (&mirrored, "docker.io/library/redis", "http://cache:5000/", "hub/library/redis"),
            (&mirrored, "corp.test/v2/api", "https://cache.test/", "v2/api"),
            (&mirrored, "corp.test:8443/api", "https://corp.test:8443/", "api"),
        ] {
            let endpoint = mirrors.endpoint(repository).unwrap();
            assert_eq!((endpoint.origin.as_str(), endpoint.name.as_str()), (origin, name));
        }
        assert!(
            mirrored.is_open("corp.test")
                && mirrored.is_open("ghcr.io")
                && !mirrored.is_open("corp.test:8443")
        );
    }

    #[test]
    fn a_bad_mirror_is_named_by_its_place() {
        for bad in
            ["docker.io", "=http://cache", "docker.io=ftp://cache", "docker.io=https://me:hunter2@cache"]
        {
            let error = mirrors(&format!("ghcr.io=http://cache,{bad}")).err().unwrap().to_string();
            assert!(error.starts_with("entry 2 of") && !error.contains("hunter2"), "{error}");
        }
    }
}
