//! Finds the original repository in the name of a copy in a pull-through cache or mirror.
//!
//! A wrong guess would compare a private image with a stranger's, so only unambiguous names count.

use super::{DOCKER_HUB, canonical_registry};

/// Hosts that serve another registry's repositories under the same paths.
const MIRROR_HOSTS: &[(&str, &str)] = &[
    ("mirror.gcr.io", DOCKER_HUB),
    ("docker.m.daocloud.io", DOCKER_HUB),
    ("gcr.m.daocloud.io", "gcr.io"),
    ("ghcr.m.daocloud.io", "ghcr.io"),
    ("k8s.m.daocloud.io", "registry.k8s.io"),
    ("quay.m.daocloud.io", "quay.io"),
];

/// A public registry, the names that always mean it, and those that do only in a cache. `k8s` may also be a team.
const REGISTRIES: &[(&str, &[&str], &[&str])] = &[
    (DOCKER_HUB, &["dockerhub"], &["docker", "hub"]),
    ("quay.io", &["quay"], &[]),
    ("ghcr.io", &["ghcr"], &["github"]),
    ("gcr.io", &[], &["gcr"]),
    ("registry.k8s.io", &["k8sio", "registryk8s"], &["k8s", "kubernetes"]),
    ("k8s.gcr.io", &["k8sgcr"], &[]),
    ("public.ecr.aws", &["ecrpublic", "publicecr"], &[]),
    ("mcr.microsoft.com", &["mcr"], &[]),
    ("registry.gitlab.com", &[], &[]),
    ("docker.elastic.co", &[], &[]),
    ("registry.access.redhat.com", &[], &[]),
    ("cgr.dev", &[], &[]),
    ("lscr.io", &[], &[]),
    ("nvcr.io", &[], &[]),
];

const CACHE_WORDS: &[&str] = &["cache", "mirror", "proxy", "remote", "pullthrough"];

/// The repository that `repository` is a copy of: `docker.io/library/nginx` for
/// `harbor.corp/dockerhub/library/nginx`. Both are `registry/path`. `None` when the name carries no original.
pub fn original_repository(repository: &str) -> Option<String> {
    let (host, path) = repository.split_once('/')?;
    let parts: Vec<&str> = path.split('/').collect();
    let is_public = REGISTRIES.iter().any(|(registry, ..)| *registry == host);
    let after = |at: usize| Some(&parts[at + 1..]).filter(|rest| !rest.is_empty());

    let spelt_out = || (0..parts.len()).rev().find_map(|at| join(registry_with_host(parts[at])?, after(at)?));
    let mirror_host = || join(MIRROR_HOSTS.iter().find(|(mirror, _)| *mirror == host)?.1, &parts);
    let gitlab_proxy = || {
        join(
            DOCKER_HUB,
            after(parts.windows(2).position(|pair| pair == ["dependency_proxy", "containers"])? + 1)?,
        )
    };
    // On a public registry, `quay` is somebody's account.
    let nicknamed = || {
        let mut places = (0..parts.len()).filter(|_| !is_public);
        places.find_map(|at| join(registry_with_nickname(parts[at])?, after(at)?))
    };
    // Harbor's own default project is `library`, so there must be something before it.
    let official = || match parts[..] {
        [_, .., "library", name] if !is_public || path.starts_with("docker/") => join(DOCKER_HUB, &[name]),
        _ => None,
    };
    let original =
        spelt_out().or_else(mirror_host).or_else(gitlab_proxy).or_else(nicknamed).or_else(official)?;
    // A cache may stand in front of another.
    Some(original_repository(&original).unwrap_or(original))
}

fn registry_with_host(part: &str) -> Option<&'static str> {
    let host = canonical_registry(part);
    REGISTRIES.iter().map(|(registry, ..)| *registry).find(|registry| *registry == host)
}

/// Reads `docker-hub`, `quay-io`, `k8s-proxy` and the like.
fn registry_with_nickname(part: &str) -> Option<&'static str> {
    let words = || part.split(['-', '_', '.']);
    let is_cache = words().any(|word| CACHE_WORDS.contains(&word));
    let name: String = words().filter(|word| !CACHE_WORDS.contains(word)).collect();
    let found = REGISTRIES.iter().find(|(registry, always, in_cache)| {
        registry.replace('.', "") == name
            || always.contains(&&*name)
            || (is_cache && in_cache.contains(&&*name))
    });
    found.map(|(registry, ..)| *registry)
}

fn join(registry: &str, path: &[&str]) -> Option<String> {
    match (registry, path) {
        (DOCKER_HUB, [name]) => Some(format!("{DOCKER_HUB}/library/{name}")),
        (DOCKER_HUB, [_, _, _, ..]) => None,
        _ => Some(format!("{registry}/{}", path.join("/"))),
    }
}
