//! The places where this host may hold a credential for a registry.

mod cloud;
mod docker_config;
mod pull_secrets;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow};
use goliash_host::Host;
use goliash_host::credentials::{Secret, find};
use goliash_host::errors::describe;
use goliash_shared::protocol::{RegistryCheck, Target};
use goliash_shared::settings::{KubernetesSettings, Platform};
use tokio::time::Instant;

use super::endpoint::Endpoint;
use pull_secrets::PullSecrets;

#[derive(Clone)]
pub enum Credential {
    Anonymous,
    Basic {
        user: String,
        password: Secret,
    },
    /// Sent to the registry as it is.
    Bearer(Secret),
    /// Docker's `identitytoken`, which the token server exchanges.
    Refresh {
        user: String,
        token: Secret,
    },
}

#[derive(Clone, Copy)]
pub enum Source {
    Named,
    DockerConfig,
    PullSecrets,
    Google,
    Azure,
    Anonymous,
}

impl Source {
    pub const IN_ORDER: [Self; 6] =
        [Self::Named, Self::DockerConfig, Self::PullSecrets, Self::Google, Self::Azure, Self::Anonymous];
}

/// A source that cannot be read does not keep the others from being tried.
#[derive(Default)]
pub struct Found {
    /// Each with a label for messages.
    pub credentials: Vec<(String, Credential)>,
    pub problems: Vec<String>,
}

pub struct Sources {
    host: Host,
    clusters: Mutex<Vec<KubernetesSettings>>,
    pull_secrets: Recent<Arc<PullSecrets>>,
    cloud: Recent<Credential>,
}

/// Values that one round of checks shares. Each is fetched anew for the next round, so none is used near its expiry.
pub struct Recent<T>(Mutex<HashMap<String, Arc<Slot<T>>>>);

type Slot<T> = tokio::sync::Mutex<Option<(Instant, Result<T, String>)>>;

impl Sources {
    pub fn new(host: Host) -> Self {
        Self { host, clusters: Mutex::default(), pull_secrets: Recent::default(), cloud: Recent::default() }
    }

    pub fn use_targets(&self, targets: &[Target]) {
        let clusters = targets.iter().filter(|target| target.platform() == Ok(Platform::Kubernetes));
        *self.clusters.lock().expect("nothing panics under this lock") =
            clusters.map(|target| target.settings.kubernetes.clone().unwrap_or_default()).collect();
    }

    pub async fn find(
        &self,
        source: Source,
        check: &RegistryCheck,
        endpoint: &Endpoint,
        asked_at: Instant,
    ) -> Found {
        let mut found = Found::default();
        if let Err(error) = self.add(source, check, endpoint, asked_at, &mut found).await {
            found.problems.push(describe(&error));
        }
        found
    }

    async fn add(
        &self,
        source: Source,
        check: &RegistryCheck,
        endpoint: &Endpoint,
        asked_at: Instant,
        found: &mut Found,
    ) -> Result<()> {
        let (host, registry) = (&self.host, endpoint.registry.as_str());
        // A mirror stands in for its registry, but may have accounts of its own.
        let hosts = if endpoint.is_mirror { vec![endpoint.authority(), registry] } else { vec![registry] };
        let mut add = |label: &str, credentials: Vec<Credential>| {
            found
                .credentials
                .extend(credentials.into_iter().map(|credential| (label.to_owned(), credential)));
        };
        match source {
            Source::Named => {
                for (name, secret) in named(host, check, &hosts).await? {
                    add(&format!("the credential {name}"), spellings(secret));
                }
            }
            Source::DockerConfig => {
                add("the Docker config", docker_config::of_user(host).await?.find(&hosts, &endpoint.name))
            }
            Source::PullSecrets if host.switch("GOLIASH_READ_PULL_SECRETS")? => {
                let clusters = self.clusters.lock().expect("nothing panics under this lock").clone();
                let read = async { Ok(Arc::new(PullSecrets::read(host, &clusters).await)) };
                let secrets = self.pull_secrets.since(asked_at, "", read).await?;
                for (name, config) in &secrets.configs {
                    add(&format!("the pull secret {name}"), config.find(&hosts, &endpoint.name));
                }
                found.problems.clone_from(&secrets.problems);
            }
            Source::Google if cloud::is_google(host, registry) => {
                add(
                    "the Google service account",
                    vec![self.cloud.since(asked_at, "google", cloud::google(host)).await?],
                );
            }
            Source::Azure if cloud::is_azure(host, registry) => {
                add(
                    "the Azure identity",
                    vec![self.cloud.since(asked_at, registry, cloud::azure(host, endpoint)).await?],
                );
            }
            Source::Anonymous => add("anonymous access", vec![Credential::Anonymous]),
            Source::PullSecrets | Source::Google | Source::Azure => {}
        }
        Ok(())
    }
}

/// The credential that the check names, then those named after the hosts.
pub async fn named(host: &Host, check: &RegistryCheck, hosts: &[&str]) -> Result<Vec<(String, Secret)>> {
    let asked = check
        .credentials_ref
        .as_deref()
        .map(str::trim)
        .filter(|name| !name.is_empty() && !hosts.contains(name));
    let mut secrets = Vec::new();
    for name in [asked.as_slice(), hosts].concat() {
        secrets.extend(find(host, name).await?.map(|secret| (name.to_owned(), secret)));
    }
    Ok(secrets)
}

/// `user:password`, or a token. Some registries take a token as it is, and others as the password of any user.
fn spellings(secret: Secret) -> Vec<Credential> {
    match secret.expose().split_once(':') {
        Some((user, password)) => {
            vec![Credential::Basic { user: user.to_owned(), password: Secret::new(password) }]
        }
        None => vec![
            Credential::Bearer(secret.clone()),
            Credential::Basic { user: "token".to_owned(), password: secret },
        ],
    }
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Recent<T> {
    /// The value under `key` if it came after `asked_at`, and otherwise what `fetch` gives.
    pub async fn since(
        &self,
        asked_at: Instant,
        key: &str,
        fetch: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let slot = Arc::clone(
            self.0.lock().expect("nothing panics under this lock").entry(key.to_owned()).or_default(),
        );
        let mut slot = slot.lock().await;
        let (_, value) = match slot.take().filter(|(came, _)| *came > asked_at) {
            Some(recent) => slot.insert(recent),
            None => {
                let value = fetch.await.map_err(|error| describe(&error));
                slot.insert((Instant::now(), value))
            }
        };
        value.clone().map_err(|error| anyhow!(error))
    }
}
