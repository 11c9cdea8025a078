//! endoflife.date: which product an image is, and when each of its release cycles ends.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use goliash_host::Host;
use goliash_shared::image::{DOCKER_HUB, ImageRef};
use goliash_shared::protocol::LAMBDA_PRODUCT;
use goliash_shared::protocol::{LAMBDA_RUNTIME_PREFIX, null_as_empty};
use goliash_shared::time::Timestamp;
use reqwest::StatusCode;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::endpoint::service_address;
use super::rate_limit::RateLimiter;

/// A product and its repositories on each line, for the images that endoflife.date does not map.
const BUILT_IN: &str = include_str!("products.txt");
/// Where a publisher's images also are, or were, under the same last names: the copy's prefix, then the original's.
const COPIES: [(&str, &str); 5] = [
    ("docker.io/bitnamilegacy/", "docker.io/bitnami/"),
    ("docker.io/bitnamisecure/", "docker.io/bitnami/"),
    ("public.ecr.aws/bitnami/", "docker.io/bitnami/"),
    ("public.ecr.aws/docker/library/", "docker.io/library/"),
    ("k8s.gcr.io/", "registry.k8s.io/"),
];

pub struct Lifecycles {
    client: reqwest::Client,
    base: String,
    limiter: RateLimiter,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cycle {
    pub name: String,
    pub codename: Option<String>,
    /// The start of its last day of support.
    pub ends: Option<Timestamp>,
    /// Some cycles are known to have ended, but not when.
    pub has_ended: bool,
    pub released_at: Option<Timestamp>,
    /// The start of its last day of extended support, where the vendor sells that.
    pub extended_until: Option<Timestamp>,
    /// Its newest release.
    pub latest: Option<String>,
    pub latest_at: Option<Timestamp>,
}

/// Products by repository. The default knows the built-in ones only.
#[derive(Debug, Default)]
pub struct ProductIndex(BTreeMap<String, String>);

#[derive(Deserialize)]
struct Answer<T> {
    result: T,
}

impl Lifecycles {
    /// `None` when `GOLIASH_OFFLINE` is set and `GOLIASH_EOL_URL` is not.
    pub fn new(host: &Host) -> Result<Option<Self>> {
        let base = service_address(host, "GOLIASH_EOL_URL", "https://endoflife.date/api/v1")?;
        base.map(|base| Ok(Self { client: host.http_client()?, base, limiter: RateLimiter::default() }))
            .transpose()
    }

    pub async fn index(&self) -> Result<ProductIndex> {
        #[derive(Deserialize)]
        struct Identifier {
            identifier: String,
            product: Named,
        }
        #[derive(Deserialize)]
        struct Named {
            name: String,
        }
        let identifiers: Vec<Identifier> = self.get("identifiers/purl").await?.unwrap_or_default();
        let images = identifiers
            .into_iter()
            .filter_map(|one| Some((repository_of(&one.identifier)?, one.product.name)));
        Ok(ProductIndex(images.collect()))
    }

    /// The product's cycles, in the order of their names.
    pub async fn cycles(&self, product: &str) -> Result<Vec<Cycle>> {
        #[derive(Deserialize)]
        struct Product {
            #[serde(deserialize_with = "null_as_empty")]
            releases: Vec<Release>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Release {
            name: serde_json::Value,
            codename: Option<String>,
            is_eol: Option<bool>,
            eol_from: Option<Timestamp>,
            is_eoas: Option<bool>,
            eoas_from: Option<Timestamp>,
            eoes_from: Option<Timestamp>,
            release_date: Option<Timestamp>,
            latest: Option<Latest>,
        }
        #[derive(Default, Deserialize)]
        struct Latest {
            name: Option<serde_json::Value>,
            date: Option<Timestamp>,
        }
        let found: Option<Product> = self.get(&format!("products/{product}")).await?;
        let found = found.with_context(|| format!("endoflife.date has no product {product:?}"))?;
        let cycle = |release: Release| {
            let end_of_life = (release.eol_from, release.is_eol == Some(true));
            // AWS deprecates a runtime on the earlier day, and blocks its updates on the later.
            let (ends, has_ended) = match product {
                LAMBDA_PRODUCT => {
                    (release.eoas_from.or(end_of_life.0), release.is_eoas == Some(true) || end_of_life.1)
                }
                _ => end_of_life,
            };
            let name = release.name.as_str().map_or_else(|| release.name.to_string(), str::to_owned);
            let latest = release.latest.unwrap_or_default();
            Cycle {
                name,
                codename: release.codename,
                ends,
                // With a date the flag says nothing more, and would change the answer on the day after.
                has_ended: has_ended && ends.is_none(),
                released_at: release.release_date,
                extended_until: release.eoes_from,
                latest: latest.name.and_then(|name| Some(name.as_str()?.to_owned())),
                latest_at: latest.date,
            }
        };
        let mut cycles: Vec<Cycle> = found.releases.into_iter().map(cycle).collect();
        ensure!(!cycles.is_empty(), "endoflife.date lists no release cycle of {product:?}");
        cycles.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(cycles)
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        let reply = self.limiter.send(self.client.get(format!("{}/{path}", self.base))).await;
        let reply = reply.context("cannot read endoflife.date")?;
        if reply.status == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        ensure!(reply.status.is_success(), "endoflife.date answered {}", reply.status);
        let answer = serde_json::from_slice::<Answer<T>>(&reply.body).ok();
        Ok(Some(
            answer
                .context("the answer is not that of endoflife.date's API v1; check GOLIASH_EOL_URL")?
                .result,
        ))
    }
}

impl ProductIndex {
    /// A name alone proves nothing: `ghcr.io/acme/redis` may be anything.
    pub fn product(&self, repository: &str) -> Option<&str> {
        if repository.starts_with(LAMBDA_RUNTIME_PREFIX) {
            return Some(LAMBDA_PRODUCT);
        }
        let listed =
            |repository: &str| self.0.get(repository).map(String::as_str).or_else(|| built_in(repository));
        let find = |repository: &str| listed(repository).or_else(|| listed(&original_of(repository)?));
        find(repository).or_else(|| {
            // Caches keep an image's whole name below their own, or only `library/name` for an official one.
            let mut tails = repository.match_indices('/').map(|(slash, _)| &repository[slash + 1..]);
            let whole = tails.clone().find_map(find);
            let is_cache = tails.clone().count() > 2 || repository.starts_with("mirror.gcr.io/");
            whole.or_else(|| {
                find(&format!("{DOCKER_HUB}/{}", tails.rfind(|tail| is_cache && tail.contains('/'))?))
            })
        })
    }
}

fn original_of(repository: &str) -> Option<String> {
    COPIES.iter().find_map(|(copy, original)| Some(format!("{original}{}", repository.strip_prefix(copy)?)))
}

fn built_in(repository: &str) -> Option<&'static str> {
    let short = repository.trim_start_matches("docker.io/").trim_start_matches("library/");
    let is_whole = repository.split('/').next().is_some_and(|registry| registry.contains('.'))
        && repository.contains('/');
    let mut lines = BUILT_IN.lines().filter_map(|line| line.split_once(' '));
    lines
        .find(|(_, images)| is_whole && images.split_whitespace().any(|image| image == short))
        .map(|(product, _)| product)
}

/// The repository that a `pkg:docker` or `pkg:oci` package URL names.
fn repository_of(purl: &str) -> Option<String> {
    let (path, query) = purl.split_once('?').unwrap_or((purl, ""));
    let path = path.split('@').next()?;
    let name = path.strip_prefix("pkg:docker/").or(path.strip_prefix("pkg:oci/"))?;
    let place = url::form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == "repository_url");
    let reference = match place {
        Some((_, place)) => {
            let place = place.trim_start_matches("https://").replace("quay.io/repository/", "quay.io/");
            // Some give the whole repository, which ends with the name.
            let is_whole = place.ends_with(&format!("/{name}")) && place.matches('/').count() > 1;
            if is_whole { place } else { format!("{}/{name}", place.trim_end_matches('/')) }
        }
        None => name.to_owned(),
    };
    Some(reference.parse::<ImageRef>().ok()?.repository())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_url_names_its_repository() {
        for (purl, repository) in [
            ("pkg:docker/library/postgres", Some("docker.io/library/postgres")),
            ("pkg:docker/bitnami/redis@7", Some("docker.io/bitnami/redis")),
            ("pkg:oci/argocd?repository_url=quay.io/argoproj", Some("quay.io/argoproj/argocd")),
            ("pkg:oci/argocd?repository_url=quay.io%2Fargoproj%2Fargocd", Some("quay.io/argoproj/argocd")),
            (
                "pkg:oci/prometheus?repository_url=quay.io/repository/prometheus",
                Some("quay.io/prometheus/prometheus"),
            ),
            ("pkg:npm/react", None),
        ] {
            assert_eq!(repository_of(purl).as_deref(), repository, "{purl}");
        }
    }

    #[test]
    fn an_image_is_known_through_a_cache_but_not_by_its_last_name() {
        for (repository, product) in [
            ("docker.io/library/mongo", Some("mongodb")),
            ("docker.io/grafana/grafana", Some("grafana")),
            ("quay.io/keycloak/keycloak", Some("keycloak")),
            ("public.ecr.aws/docker/library/postgres", Some("postgresql")),
            ("docker.io/bitnamilegacy/postgresql", Some("postgresql")),
            ("harbor.test/hub/bitnamilegacy/redis", Some("redis")),
            ("public.ecr.aws/bitnami/redis", Some("redis")),
            ("k8s.gcr.io/etcd", Some("etcd")),
            ("public.ecr.aws/acme/redis", None),
            ("mirror.gcr.io/library/redis", Some("redis")),
            ("harbor.test/hub/grafana/grafana", Some("grafana")),
            ("harbor.test/cache/quay.io/keycloak/keycloak", Some("keycloak")),
            ("public.ecr.aws/lambda/python", Some("aws-lambda")),
            ("ghcr.io/acme/redis", None),
            ("docker.io/acme/redis", None),
            ("harbor.test/library/redis", None),
            ("harbor.test/team/tools/redis", None),
        ] {
            assert_eq!(ProductIndex::default().product(repository), product, "{repository}");
        }
    }
}
