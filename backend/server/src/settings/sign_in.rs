//! The settings that say how people sign in.

use anyhow::{Result, anyhow};
use goliash_core::refusal::{Refusal, RefusalKind};
use serde::{Deserialize, Serialize};

use super::oidc::OidcSettings;
use super::switch;

#[derive(Debug, Clone)]
pub struct SignInSettings {
    pub password_login: bool,
    /// How many proxies in front of the server each add to `X-Forwarded-For`.
    pub trusted_proxies: u8,
    pub oidc: Option<OidcSettings>,
    /// The server's, in a command on its database.
    pub servers_methods: Option<SignInMethods>,
}

/// What people can sign in with, besides links.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SignInMethods {
    pub password: bool,
    pub oidc_issuer: Option<String>,
}

impl Default for SignInSettings {
    fn default() -> Self {
        Self { password_login: true, trusted_proxies: 0, oidc: None, servers_methods: None }
    }
}

impl SignInSettings {
    /// `setting` gives the value of a name without its `GOLIASH_`.
    pub fn read(setting: impl Fn(&str) -> Result<Option<String>>) -> Result<Self> {
        let proxies = setting("TRUST_PROXY")?.map(|typed| {
            let count = switch::parse(&typed).map(u8::from).or(typed.parse().ok());
            count.ok_or_else(|| {
                anyhow!("GOLIASH_TRUST_PROXY is {typed:?}; set it to true, false or a number of proxies")
            })
        });
        Ok(Self {
            password_login: switch::read(&setting, "PASSWORD_LOGIN")?.unwrap_or(true),
            trusted_proxies: proxies.transpose()?.unwrap_or_default(),
            oidc: OidcSettings::read(&setting)?,
            servers_methods: None,
        })
    }

    pub fn methods(&self) -> SignInMethods {
        let oidc_issuer = self.oidc.as_ref().map(|oidc| oidc.issuer.clone());
        self.servers_methods.clone().unwrap_or(SignInMethods { password: self.password_login, oidc_issuer })
    }

    /// A warning about settings that are valid, but seldom intended.
    pub fn warning(&self) -> Option<&'static str> {
        match &self.oidc {
            None if !self.password_login => Some(
                "GOLIASH_PASSWORD_LOGIN is false and GOLIASH_OIDC_ISSUER is not set, so only sign-in links work",
            ),
            Some(oidc) if oidc.admits_any_domain() => Some(
                "GOLIASH_OIDC_DOMAINS is *, so everyone whom the identity provider verifies can read the estate",
            ),
            Some(oidc) if oidc.domains.is_empty() && oidc.role_map.is_empty() => Some(
                "neither GOLIASH_OIDC_DOMAINS nor GOLIASH_OIDC_ROLE_MAP is set, so single sign-on admits only invited people",
            ),
            _ => None,
        }
    }

    pub fn require_passwords(&self) -> Result<(), Refusal> {
        let reason = "this server takes no passwords, since GOLIASH_PASSWORD_LOGIN is false";
        if self.password_login { Ok(()) } else { Err(Refusal::new(RefusalKind::Forbidden, reason)) }
    }
}
