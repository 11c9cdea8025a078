//! Checks a repository: lists its tags with the first credential that works, then answers what else was asked.

mod pull;

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, anyhow, ensure};
use goliash_host::errors::describe;
use goliash_host::fetch::is_loopback;
use goliash_host::{Host, credentials};
use goliash_shared::chart::ChartAddress;
use goliash_shared::image::{ImageRef, is_attachment_tag, is_digest, is_tag};
use goliash_shared::protocol::{RegistryCheck, RegistryResult, RegistryTag, Resolved, RunningImage, Target};
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::chart_index::{self, Charts};
use super::chart_tags::describe_versions;
use super::credential::Credential;
use super::credentials::{Attempts, CredentialSources};
use super::ecr;
use super::endpoint::{Endpoint, Mirrors};
use super::labels;
use super::manifests::{Manifests, Tags};
use super::resolve::Resolver;
use super::round_cache::RoundCache;
use super::session::{RateLimiters, Refused, Session};
use super::tag_details::{Dates, describe_tags};

/// How many repositories of one host are checked at a time, each with one request in flight.
const CHECKS_PER_HOST: usize = 12;

pub struct Registries {
    host: Host,
    client: reqwest::Client,
    mirrors: Mirrors,
    sources: CredentialSources,
    limits_by_host: Mutex<HashMap<String, Arc<HostLimits>>>,
    ecr_clients: RoundCache<aws_sdk_ecr::Client>,
    /// What an index has for the charts that are wanted from it.
    indexes: RoundCache<Result<Arc<Charts>, CheckError>>,
    /// By repository: a fingerprint of its tags, and the resolutions that stay valid while it is unchanged.
    resolutions: Mutex<HashMap<String, (u64, Resolutions)>>,
    /// By repository.
    dates: Mutex<HashMap<String, Dates>>,
}

type Resolutions = BTreeMap<RunningImage, Resolved>;

/// All that the checks of one host share, so that a slow host delays no other.
struct HostLimits {
    permits: Semaphore,
    limiters: RateLimiters,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Anonymous,
    /// Each of this host's credentials in turn, then anonymously.
    Credentials,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct CheckError {
    /// The repository is private or missing, as opposed to the registry failing.
    pub refused: bool,
    /// No connection could be made from this host.
    pub unreachable: bool,
    message: String,
}

impl From<anyhow::Error> for CheckError {
    fn from(error: anyhow::Error) -> Self {
        Self {
            refused: error.is::<Refused>(),
            unreachable: error.downcast_ref::<reqwest::Error>().is_some_and(reqwest::Error::is_connect),
            message: goliash_shared::redact::message(&describe(&error)),
        }
    }
}

impl Registries {
    pub fn new(host: Host) -> Result<Self> {
        Ok(Self {
            client: host.http_builder()?.redirect(reqwest::redirect::Policy::none()).build()?,
            mirrors: Mirrors::of(&host)?,
            sources: CredentialSources::new(host.clone()),
            limits_by_host: Mutex::default(),
            ecr_clients: RoundCache::default(),
            indexes: RoundCache::default(),
            resolutions: Mutex::default(),
            dates: Mutex::default(),
            host,
        })
    }

    /// Whether the repository is on a public registry or a mirrored one, where the server tries first.
    pub fn is_open(&self, repository: &str) -> bool {
        match ChartAddress::parse(repository) {
            Some(chart) => self.mirrors.is_open_for_charts(chart.host),
            None => self.mirrors.is_open(repository.split('/').next().unwrap_or_default()),
        }
    }

    /// False when `GOLIASH_OFFLINE` forbids the registry: it is not on loopback, and no setting names it.
    pub async fn may_contact(&self, repository: &str) -> bool {
        let location =
            ChartAddress::parse(repository).map_or(repository.to_owned(), |chart| chart.location());
        let Some(endpoint) = self.mirrors.endpoint(&location).ok().filter(|_| self.host.is_offline()) else {
            return true;
        };
        let is_allowed = endpoint.origin.host_str().is_some_and(|name| self.host.allows_offline(name));
        if is_allowed || endpoint.is_mirror || is_loopback(&endpoint.origin) {
            return true;
        }
        match ecr::Account::of(&endpoint.registry) {
            Some(_) => ecr::has_own_endpoint(&self.host),
            None => credentials::exists(&self.host, &endpoint.registry).await,
        }
    }

    /// Names the targets whose pods' pull secrets may be read.
    pub fn use_targets(&self, targets: &[Target]) {
        self.sources.use_targets(targets);
    }

    pub async fn check(&self, check: &RegistryCheck, access: Access) -> Result<RegistryResult, CheckError> {
        match ChartAddress::parse(&check.repository).filter(|chart| !chart.is_oci()) {
            Some(chart) => Box::pin(self.check_index(check, chart, access)).await,
            None => Ok(self.try_check(check, access).await?),
        }
    }

    /// Checks that run together share one download.
    async fn check_index(
        &self,
        check: &RegistryCheck,
        chart: ChartAddress<'_>,
        access: Access,
    ) -> Result<RegistryResult, CheckError> {
        let (started_at, mut names) = (Instant::now(), check.chart.clone().unwrap_or_default().siblings);
        names.push(chart.name.to_owned());
        names.sort();
        names.dedup();
        let key = format!("{} {} {access:?} {names:?}", chart.scheme, chart.repository);
        let download = async {
            let mut endpoint = self.endpoint(&chart.location()).await?;
            if chart.scheme == "http" && !endpoint.is_mirror {
                ensure!(
                    is_loopback(&endpoint.origin),
                    "{} speaks plain HTTP; use HTTPS, or name it in GOLIASH_REGISTRY_MIRRORS",
                    chart.host
                );
                endpoint.origin = format!("http://{}", chart.host).parse()?;
            }
            let (limiters, mut attempts) =
                (RateLimiters::default(), Attempts::new(&self.sources, check, access, &endpoint, started_at));
            while let Some(credential) = attempts.next().await {
                let session =
                    Session::new(&self.client, &limiters, endpoint.clone(), &credential, &self.host);
                if let Some(outcome) =
                    attempts.unless_refused(chart_index::read(&session, names.clone()).await)
                {
                    return outcome.map(Arc::new).with_context(|| format!("cannot read {}", chart.host));
                }
            }
            Err(attempts.refusal())
        };
        let charts = self
            .indexes
            .since(started_at, &key, async { Ok(download.await.map_err(CheckError::from)) })
            .await??;
        let listed =
            charts.get(chart.name).with_context(|| format!("the repository has no chart {}", chart.name))?;
        let chart_details = listed.clone().map_err(|reason| anyhow!(reason))?;
        let tags = chart_details
            .iter()
            .map(|one| RegistryTag { name: one.version.clone(), ..RegistryTag::default() });
        Ok(RegistryResult {
            repository: check.repository.clone(),
            tags: tags.collect(),
            chart_details,
            ..RegistryResult::default()
        })
    }

    /// Where `host/path` is read, unless that is forbidden.
    async fn endpoint(&self, location: &str) -> Result<Endpoint> {
        let endpoint = self.mirrors.endpoint(location)?;
        ensure!(
            self.may_contact(location).await,
            "GOLIASH_OFFLINE forbids {}; name it in GOLIASH_REGISTRY_MIRRORS",
            endpoint.registry
        );
        Ok(endpoint)
    }

    async fn try_check(&self, check: &RegistryCheck, access: Access) -> Result<RegistryResult> {
        let started_at = Instant::now();
        let location = match ChartAddress::parse(&check.repository) {
            Some(chart) => chart.location(),
            None => check.repository.parse::<ImageRef>().context("this is no repository")?.repository(),
        };
        let endpoint = self.endpoint(&location).await?;
        let registry = endpoint.registry.clone();
        let limits = self.limits_of(&endpoint);
        let _permit = limits.permits.acquire().await?;
        // Boxed, so that the thousands of checks which wait their turn stay small.
        let outcome = match ecr::Account::of(&registry).filter(|_| !endpoint.is_mirror) {
            Some(account) => Box::pin(self.check_ecr(check, account, &endpoint, started_at)).await,
            None => {
                Box::pin(self.check_distribution(check, access, endpoint, &limits.limiters, started_at)).await
            }
        };
        outcome.map_err(|error| {
            if error.is::<Refused>() { error } else { error.context(format!("cannot read {registry}")) }
        })
    }

    async fn check_ecr(
        &self,
        check: &RegistryCheck,
        account: ecr::Account<'_>,
        endpoint: &Endpoint,
        started_at: Instant,
    ) -> Result<RegistryResult> {
        let profile = credentials::aws_profile(&self.host, &endpoint.registry).await?;
        let key = format!("{} {profile:?}", endpoint.registry);
        let client = self.ecr_clients.since(started_at, &key, account.client(&self.host, profile)).await?;
        let mut repository =
            ecr::Repository { client, account, name: &endpoint.name, host: &self.host, http: &self.client };
        let tags = repository.tags().await?;
        Ok(self.answer(check, endpoint, &mut repository, tags).await)
    }

    async fn check_distribution(
        &self,
        check: &RegistryCheck,
        access: Access,
        mut endpoint: Endpoint,
        limiters: &RateLimiters,
        started_at: Instant,
    ) -> Result<RegistryResult> {
        self.choose_scheme(&mut endpoint, limiters).await?;
        let mut attempts = Attempts::new(&self.sources, check, access, &endpoint, started_at);
        while let Some(credential) = attempts.next().await {
            if let Some(outcome) =
                attempts.unless_refused(self.read(check, &endpoint, limiters, &credential).await)
            {
                return outcome;
            }
        }
        Err(attempts.refusal())
    }

    /// As in Docker, a registry on loopback need not speak TLS.
    async fn choose_scheme(&self, endpoint: &mut Endpoint, limiters: &RateLimiters) -> Result<()> {
        if !endpoint.is_mirror && is_loopback(&endpoint.origin) {
            let probe = limiters.free.send(self.client.get(endpoint.origin.join("/v2/")?)).await;
            if probe.is_err_and(|error| !describe(&error).contains("certificate")) {
                endpoint.origin = format!("http://{}", endpoint.registry).parse()?;
            }
        }
        Ok(())
    }

    async fn read(
        &self,
        check: &RegistryCheck,
        endpoint: &Endpoint,
        limiters: &RateLimiters,
        credential: &Credential,
    ) -> Result<RegistryResult> {
        let mut session = Session::new(&self.client, limiters, endpoint.clone(), credential, &self.host);
        let tags = session.tags().await?.into_iter().map(|tag| (tag, None)).collect();
        Ok(self.answer(check, endpoint, &mut session, tags).await)
    }

    async fn answer(
        &self,
        check: &RegistryCheck,
        endpoint: &Endpoint,
        registry: &mut impl Manifests,
        mut tags: Tags,
    ) -> RegistryResult {
        tags.retain(|tag, _| is_tag(tag) && !is_attachment_tag(tag));
        let is_cache = check.test_list
            && !endpoint.is_public()
            && (check.known_cache.as_deref() == Some(endpoint.authority())
                || (!tags.is_empty() && registry.is_cache(&tags).await.unwrap_or_default()));
        let cache = is_cache.then(|| endpoint.authority().to_owned());
        let resolved = self.resolve(check, registry, &tags).await;
        let labels = labels::read_all(check, registry, &tags).await;
        let all_dates = || self.dates.lock().expect("nothing panics under this lock");
        let mut dates = all_dates().get(&check.repository).cloned().unwrap_or_default();
        let tags = describe_tags(check, registry, tags, &mut dates).await;
        all_dates().insert(check.repository.clone(), dates);
        let chart_details = match &check.chart {
            Some(chart) => describe_versions(registry, chart, &tags).await,
            None => Vec::new(),
        };
        RegistryResult {
            repository: check.repository.clone(),
            tags,
            resolved,
            source: labels::source(check, registry).await,
            labels,
            cache,
            chart_details,
            ..RegistryResult::default()
        }
    }

    /// A failure here costs only the exact versions, which the next check asks for again.
    async fn resolve(
        &self,
        check: &RegistryCheck,
        registry: &mut impl Manifests,
        tags: &Tags,
    ) -> Vec<Resolved> {
        let is_valid =
            |image: &&RunningImage| is_digest(&image.digest) && image.tag.as_deref().is_none_or(is_tag);
        let images: Vec<RunningImage> = check.resolve.iter().filter(is_valid).cloned().collect();
        if images.is_empty() {
            return Vec::new();
        }
        // A check that someone asked for starts afresh.
        let fingerprint =
            BuildHasherDefault::<DefaultHasher>::default().hash_one((tags, &images, check.requested_at));
        let resolutions = || self.resolutions.lock().expect("nothing panics under this lock");
        let before = resolutions().remove(&check.repository).filter(|(earlier, _)| *earlier == fingerprint);
        let mut found = before.map(|(_, found)| found).unwrap_or_default();
        let mut resolver = Resolver::new(registry, tags);
        for image in &images {
            let resolved = match found.get(image) {
                Some(earlier) => resolver.refresh(image, earlier.clone()).await,
                None => resolver.resolve(image, &images).await,
            };
            match resolved {
                Ok(resolved) => drop(found.insert(image.clone(), resolved)),
                Err(error) => {
                    tracing::warn!(check.repository, error = describe(&error), "cannot resolve a digest");
                    break;
                }
            }
        }
        let informative = found
            .values()
            .filter(|found| found.tag.is_some() || found.index.is_some() || found.outdated)
            .cloned()
            .collect();
        resolutions().insert(check.repository.clone(), (fingerprint, found));
        informative
    }

    /// Registries behind one mirror have separate limits, since a cache is as slow as the registry that it fetches from.
    fn limits_of(&self, endpoint: &Endpoint) -> Arc<HostLimits> {
        let new = || {
            Arc::new(HostLimits {
                permits: Semaphore::new(CHECKS_PER_HOST),
                limiters: RateLimiters::default(),
            })
        };
        let mut limits_by_host = self.limits_by_host.lock().expect("nothing panics under this lock");
        Arc::clone(limits_by_host.entry(endpoint.registry.clone()).or_insert_with(new))
    }
}
