//! The places where this host may hold a credential for a registry.

mod attempts;
mod cloud;
mod docker_config;
mod pull_secrets;

use std::sync::{Arc, Mutex};

use anyhow::Result;
use goliash_host::Host;
use goliash_host::credentials::{Secret, for_registry};
use goliash_host::errors::describe;
use goliash_shared::protocol::{RegistryCheck, Target};
use goliash_shared::settings::{KubernetesSettings, Platform};
use tokio::time::Instant;

use crate::credential::Credential;
use crate::endpoint::Endpoint;
use crate::round_cache::RoundCache;
pub use attempts::Attempts;
use pull_secrets::PullSecrets;

#[derive(Clone, Copy)]
pub enum CredentialSource {
    Named,
    DockerConfig,
    PullSecrets,
    Google,
    Azure,
    Anonymous,
}

impl CredentialSource {
    pub const IN_ORDER: [Self; 6] =
        [Self::Named, Self::DockerConfig, Self::PullSecrets, Self::Google, Self::Azure, Self::Anonymous];
}

/// A source that cannot be read does not keep the others from being tried.
#[derive(Default)]
pub struct FoundCredentials {
    /// Each with a label for messages.
    pub credentials: Vec<(String, Credential)>,
    pub problems: Vec<String>,
}

pub struct CredentialSources {
    host: Host,
    clusters: Mutex<Vec<KubernetesSettings>>,
    pull_secrets: RoundCache<Arc<PullSecrets>>,
    cloud: RoundCache<Credential>,
}

impl CredentialSources {
    pub fn new(host: Host) -> Self {
        Self {
            host,
            clusters: Mutex::default(),
            pull_secrets: RoundCache::default(),
            cloud: RoundCache::default(),
        }
    }

    pub fn use_targets(&self, targets: &[Target]) {
        let clusters = targets.iter().filter(|target| target.platform() == Ok(Platform::Kubernetes));
        *self.clusters.lock().expect("nothing panics under this lock") =
            clusters.map(|target| target.settings.kubernetes.clone().unwrap_or_default()).collect();
    }

    pub async fn find(
        &self,
        source: CredentialSource,
        check: &RegistryCheck,
        endpoint: &Endpoint,
        started_at: Instant,
    ) -> FoundCredentials {
        let mut found = FoundCredentials::default();
        if let Err(error) = self.add(source, check, endpoint, started_at, &mut found).await {
            found.problems.push(describe(&error));
        }
        found
    }

    async fn add(
        &self,
        source: CredentialSource,
        check: &RegistryCheck,
        endpoint: &Endpoint,
        started_at: Instant,
        found: &mut FoundCredentials,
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
            CredentialSource::Named => {
                let asked = check.credentials_ref.as_deref().map(str::trim);
                let asked = asked.filter(|name| !name.is_empty() && !hosts.contains(name));
                let namesakes = hosts.iter().map(|name| (*name, *name));
                for (name, authority) in asked.map(|name| (name, registry)).into_iter().chain(namesakes) {
                    match for_registry(host, name, authority).await {
                        Ok(Some(secret)) => add(&format!("the credential {name}"), credential_forms(secret)),
                        Ok(None) => {}
                        Err(error) => found.problems.push(describe(&error)),
                    }
                }
            }
            CredentialSource::DockerConfig => {
                add("the Docker config", docker_config::of_user(host).await?.find(&hosts, &endpoint.name))
            }
            CredentialSource::PullSecrets if host.switch("GOLIASH_READ_PULL_SECRETS")? => {
                let clusters = self.clusters.lock().expect("nothing panics under this lock").clone();
                let read = async { Ok(Arc::new(PullSecrets::read(host, &clusters).await)) };
                let secrets = self.pull_secrets.since(started_at, "", read).await?;
                for (name, config) in &secrets.configs {
                    add(&format!("the pull secret {name}"), config.find(&hosts, &endpoint.name));
                }
                found.problems.clone_from(&secrets.problems);
            }
            CredentialSource::Google if cloud::is_google(host, registry) => {
                add(
                    "the Google service account",
                    vec![self.cloud.since(started_at, "google", cloud::google(host)).await?],
                );
            }
            CredentialSource::Azure if cloud::is_azure(host, registry) => {
                add(
                    "the Azure identity",
                    vec![self.cloud.since(started_at, registry, cloud::azure(host, endpoint)).await?],
                );
            }
            CredentialSource::Anonymous => add("anonymous access", vec![Credential::Anonymous]),
            CredentialSource::PullSecrets | CredentialSource::Google | CredentialSource::Azure => {}
        }
        Ok(())
    }
}

pub async fn has_docker_login(host: &Host, endpoint: &Endpoint) -> bool {
    let config = docker_config::of_user(host).await;
    config.is_ok_and(|config| !config.find(&[&endpoint.registry], &endpoint.name).is_empty())
}

/// `user:password`, or a token. Some registries take a token as it is, and others as the password of any user.
fn credential_forms(secret: Secret) -> Vec<Credential> {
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
