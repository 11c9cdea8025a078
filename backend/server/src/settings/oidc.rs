//! The settings of single sign-on.

use std::fmt;

use anyhow::{Context, Result, anyhow, bail};
use goliash_shared::api::Role;

use super::switch;
use crate::address::web_address;

pub const DISCOVERY_PATH: &str = "/.well-known/openid-configuration";
const ANY_DOMAIN: &str = "*";

#[derive(Clone)]
pub struct OidcSettings {
    /// With no `/` at its end.
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    /// In lower case. `*` stands for all.
    pub domains: Vec<String>,
    pub role_map: Vec<(String, Role)>,
    pub groups_claim: String,
    /// An address counts as verified when the provider says nothing about it.
    pub trusts_email: bool,
}

impl OidcSettings {
    pub(super) fn read(setting: &impl Fn(&str) -> Result<Option<String>>) -> Result<Option<Self>> {
        let (issuer, client_id) = match (setting("OIDC_ISSUER")?, setting("OIDC_CLIENT_ID")?) {
            (Some(issuer), Some(client_id)) => (issuer, client_id),
            (None, None) => return Ok(None),
            _ => bail!("GOLIASH_OIDC_ISSUER and GOLIASH_OIDC_CLIENT_ID go together; set both or neither"),
        };
        let issuer = web_address(&issuer).context("GOLIASH_OIDC_ISSUER")?;
        let role_map = setting("OIDC_ROLE_MAP")?.unwrap_or_default();
        Ok(Some(Self {
            issuer: issuer.trim_end_matches(DISCOVERY_PATH).to_owned(),
            client_id,
            client_secret: setting("OIDC_CLIENT_SECRET")?,
            domains: domains(&setting("OIDC_DOMAINS")?.unwrap_or_default())
                .context("GOLIASH_OIDC_DOMAINS")?,
            role_map: read_role_map(&role_map).context("GOLIASH_OIDC_ROLE_MAP")?,
            groups_claim: setting("OIDC_GROUPS_CLAIM")?.unwrap_or_else(|| "groups".to_owned()),
            trusts_email: switch::read(setting, "OIDC_TRUST_EMAIL")?.unwrap_or(false),
        }))
    }

    pub fn admits_any_domain(&self) -> bool {
        self.lists_domain(ANY_DOMAIN)
    }

    pub fn lists_domain(&self, domain: &str) -> bool {
        self.domains.iter().any(|listed| listed == domain)
    }
}

/// The client secret stays out.
impl fmt::Debug for OidcSettings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("OidcSettings").field("issuer", &self.issuer).finish_non_exhaustive()
    }
}

fn domains(typed: &str) -> Result<Vec<String>> {
    let entries = typed.split(|c: char| c == ',' || c.is_whitespace()).filter(|entry| !entry.is_empty());
    let domains: Vec<String> = entries.map(|entry| entry.trim_start_matches('@').to_lowercase()).collect();
    let is_domain = |domain: &String| {
        let is_name = domain.chars().all(|c| c.is_alphanumeric() || ".-".contains(c));
        domain == ANY_DOMAIN || (is_name && domain.starts_with(char::is_alphanumeric))
    };
    if !typed.is_empty() && (domains.is_empty() || !domains.iter().all(is_domain)) {
        bail!("{typed:?} is not a list of whole domains, such as example.com,eu.example.com, or * for all");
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
