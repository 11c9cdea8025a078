//! Sign-in through an OpenID Connect provider: the code flow with PKCE, state and nonce.
//!
//! Nothing is kept on the server between its two halves, so any server on the database can finish it.

mod admit;
mod flow;
mod provider;

use std::fmt;

use anyhow::{Context, Result, anyhow, bail};
use goliash_host::Host;
use goliash_shared::api::{Role, SignInFault};
use url::Url;

pub use flow::Flow;

use super::settings::flag;
use crate::address::web_address;
use crate::failure::Failure;
use goliash_store::Store;
use provider::Provider;

#[derive(Clone)]
pub struct Oidc {
    host: Host,
    /// With no `/` at its end.
    issuer: String,
    client_id: String,
    client_secret: Option<String>,
    /// In lower case. None admits all.
    domains: Vec<String>,
    role_map: Vec<(String, Role)>,
    groups_claim: String,
    /// An address counts as verified when the provider says nothing about it.
    trusts_email: bool,
}

/// Why a sign-in failed: a word for the browser, and the reason for the server's log.
pub struct Rejection {
    pub fault: SignInFault,
    pub reason: String,
}

impl Oidc {
    pub(super) fn read(
        host: Host,
        setting: &impl Fn(&str) -> Result<Option<String>>,
    ) -> Result<Option<Self>> {
        let (issuer, client_id) = match (setting("OIDC_ISSUER")?, setting("OIDC_CLIENT_ID")?) {
            (Some(issuer), Some(client_id)) => (issuer, client_id),
            (None, None) => return Ok(None),
            _ => bail!("GOLIASH_OIDC_ISSUER and GOLIASH_OIDC_CLIENT_ID go together; set both or neither"),
        };
        let issuer = web_address(&issuer).context("GOLIASH_OIDC_ISSUER")?;
        let role_map = setting("OIDC_ROLE_MAP")?.unwrap_or_default();
        Ok(Some(Self {
            host,
            issuer: issuer.trim_end_matches(provider::DISCOVERY_PATH).to_owned(),
            client_id,
            client_secret: setting("OIDC_CLIENT_SECRET")?,
            domains: domains(&setting("OIDC_DOMAINS")?.unwrap_or_default())
                .context("GOLIASH_OIDC_DOMAINS")?,
            role_map: read_role_map(&role_map).context("GOLIASH_OIDC_ROLE_MAP")?,
            groups_claim: setting("OIDC_GROUPS_CLAIM")?.unwrap_or_else(|| "groups".to_owned()),
            trusts_email: flag(setting, "OIDC_TRUST_EMAIL")?.unwrap_or(false),
        }))
    }

    pub(super) fn admits_any_domain(&self) -> bool {
        self.domains.is_empty()
    }

    /// The provider's page, which sends the browser on to `callback`.
    pub async fn begin(&self, flow: &Flow, callback: &str) -> Result<Url, Rejection> {
        Ok(Provider::discover(self).await?.sign_in_page(flow, callback))
    }

    /// The id of the account that the provider's `code` stands for. A first sign-in creates it.
    pub async fn finish(
        &self,
        store: &Store,
        flow: &Flow,
        callback: &str,
        code: &str,
    ) -> Result<String, Rejection> {
        let claims = Provider::discover(self).await?.redeem(flow, callback, code).await?;
        admit::admit(store, self, &claims).await
    }
}

/// The client secret and the host's variables stay out.
impl fmt::Debug for Oidc {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Oidc").field("issuer", &self.issuer).finish_non_exhaustive()
    }
}

impl Rejection {
    pub fn new(fault: SignInFault, reason: impl fmt::Display) -> Self {
        Self { fault, reason: reason.to_string() }
    }
}

impl From<anyhow::Error> for Rejection {
    fn from(error: anyhow::Error) -> Self {
        Self::new(SignInFault::Provider, format!("{error:#}"))
    }
}

impl From<Failure> for Rejection {
    fn from(failure: Failure) -> Self {
        Self::new(SignInFault::Provider, failure)
    }
}

/// A list that names none is refused, since it would admit all.
fn domains(typed: &str) -> Result<Vec<String>> {
    let entries = typed.split(|c: char| c == ',' || c.is_whitespace()).filter(|entry| !entry.is_empty());
    let domains: Vec<String> = entries.map(|entry| entry.trim_start_matches('@').to_lowercase()).collect();
    let is_domain = |domain: &String| {
        domain.starts_with(char::is_alphanumeric)
            && domain.chars().all(|c| c.is_alphanumeric() || ".-".contains(c))
    };
    if !typed.is_empty() && (domains.is_empty() || !domains.iter().all(is_domain)) {
        bail!("{typed:?} is not a list of whole domains, such as example.com,eu.example.com");
    }
    Ok(domains)
}

fn read_role_map(typed: &str) -> Result<Vec<(String, Role)>> {
    let read = |entry: &str| {
        let parts = entry.rsplit_once('=').filter(|(group, _)| !group.trim().is_empty());
        let (group, role) =
            parts.ok_or_else(|| anyhow!("{entry:?} is not group=role, such as platform=admin"))?;
        Ok((group.trim().to_owned(), role.parse()?))
    };
    typed.split([',', '\n']).map(str::trim).filter(|entry| !entry.is_empty()).map(read).collect()
}
