//! Finds where and with which credential an image can be pulled, for a scanner to do so.

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use goliash_host::credentials;
use goliash_host::fetch::is_loopback;
use goliash_shared::image::{DOCKER_HUB, ImageRef, is_digest};
use goliash_shared::protocol::RegistryCheck;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Access, Registries};
use crate::credential::Credential;
use crate::credentials::{Attempts, has_docker_login};
use crate::ecr;
use crate::endpoint::Endpoint;
use crate::manifests::Manifests;
use crate::session::{Refused, Session};

pub struct Pull {
    /// With the host that answers, which may be a mirror.
    pub reference: String,
    pub is_plain_http: bool,
    /// A Docker configuration with the one credential that is needed.
    pub docker_config: Value,
}

impl Registries {
    /// Whether this host has been set up for the registry, and so may pull what only other hosts run.
    pub async fn is_known(&self, repository: &str) -> bool {
        let Ok(endpoint) = self.mirrors.endpoint(repository) else { return false };
        self.is_open(repository)
            || is_loopback(&endpoint.origin)
            || credentials::exists(&self.host, &endpoint.registry).await
            || has_docker_login(&self.host, &endpoint).await
    }

    pub(crate) async fn pull(&self, repository: &str, digest: &str) -> Result<Pull> {
        let repository = repository.parse::<ImageRef>().context("this is no repository")?.repository();
        ensure!(is_digest(digest), "this is no digest");
        let mut endpoint = self.endpoint(&repository).await?;
        let credential = match ecr::Account::of(&endpoint.registry).filter(|_| !endpoint.is_mirror) {
            Some(account) => {
                let profile = credentials::aws_profile(&self.host, &endpoint.registry).await?;
                ecr::login(&account.client(&self.host, profile).await?).await?
            }
            None => self.credential_for(repository, digest, &mut endpoint).await?,
        };
        let (host, key) = match endpoint.registry == DOCKER_HUB && !endpoint.is_mirror {
            true => ("index.docker.io", "https://index.docker.io/v1/"),
            false => (endpoint.authority(), endpoint.authority()),
        };
        let login = match credential {
            Credential::Anonymous => json!({}),
            Credential::Basic { user, password } => {
                json!({key: {"auth": BASE64_STANDARD.encode(format!("{user}:{}", password.expose()))}})
            }
            Credential::Bearer(token) => json!({key: {"registrytoken": token.expose()}}),
            Credential::Refresh { user, token } => {
                json!({key: {"username": user, "identitytoken": token.expose()}})
            }
        };
        Ok(Pull {
            reference: format!("{host}/{}@{digest}", endpoint.name),
            is_plain_http: endpoint.origin.scheme() == "http",
            docker_config: json!({"auths": login}),
        })
    }

    async fn credential_for(
        &self,
        repository: String,
        digest: &str,
        endpoint: &mut Endpoint,
    ) -> Result<Credential> {
        let (limits, check) =
            (self.limits_of(endpoint), RegistryCheck { repository, ..RegistryCheck::default() });
        self.choose_scheme(endpoint, &limits.limiters).await?;
        let mut attempts =
            Attempts::new(&self.sources, &check, Access::Credentials, endpoint, Instant::now());
        while let Some(credential) = attempts.next().await {
            let mut session =
                Session::new(&self.client, &limits.limiters, endpoint.clone(), &credential, &self.host);
            let missing = || anyhow!(Refused("it does not serve this digest".to_owned()));
            let found = session.head(digest).await.and_then(|head| head.ok_or_else(missing));
            if let Some(outcome) = attempts.unless_refused(found) {
                outcome.with_context(|| format!("cannot read {}", endpoint.registry))?;
                return Ok(credential);
            }
        }
        Err(attempts.refusal())
    }
}
