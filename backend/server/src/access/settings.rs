//! The settings that say how people sign in.

use anyhow::{Result, anyhow};
use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_host::Host;

use super::oidc::Oidc;
use super::passwords;
use crate::failure::Failure;

#[derive(Debug, Clone)]
pub struct SignInSettings {
    pub password_login: bool,
    /// How many proxies in front of the server each add to `X-Forwarded-For`.
    pub trusted_proxies: u8,
    pub oidc: Option<Oidc>,
}

impl Default for SignInSettings {
    fn default() -> Self {
        Self { password_login: true, trusted_proxies: 0, oidc: None }
    }
}

impl SignInSettings {
    /// `setting` gives the value of a name without its `GOLIASH_`.
    pub fn read(host: Host, setting: impl Fn(&str) -> Result<Option<String>>) -> Result<Self> {
        let proxies = setting("TRUST_PROXY")?.map(|typed| {
            let count = truth(&typed).map(u8::from).or(typed.parse().ok());
            count.ok_or_else(|| {
                anyhow!("GOLIASH_TRUST_PROXY is {typed:?}; set it to true, false or a number of proxies")
            })
        });
        Ok(Self {
            password_login: flag(&setting, "PASSWORD_LOGIN")?.unwrap_or(true),
            trusted_proxies: proxies.transpose()?.unwrap_or_default(),
            oidc: Oidc::read(host, &setting)?,
        })
    }

    /// What is valid, but seldom meant.
    pub fn warning(&self) -> Option<&'static str> {
        match &self.oidc {
            None if !self.password_login => Some(
                "GOLIASH_PASSWORD_LOGIN is false and GOLIASH_OIDC_ISSUER is not set, so only sign-in links work",
            ),
            Some(oidc) if oidc.admits_any_domain() => Some(
                "GOLIASH_OIDC_DOMAINS is not set, so everyone whom the identity provider admits can read the estate",
            ),
            _ => None,
        }
    }

    pub fn require_passwords(&self) -> Result<(), Refusal> {
        let reason = "this server takes no passwords, since GOLIASH_PASSWORD_LOGIN is false";
        if self.password_login { Ok(()) } else { Err(Refusal::new(RefusalKind::Forbidden, reason)) }
    }

    /// The hash of the password that came with a link. Empty text is none.
    pub(super) async fn new_password(
        &self,
        typed: String,
        is_needed: bool,
    ) -> Result<Option<String>, Failure> {
        if typed.is_empty() && !(is_needed && self.password_login) {
            return Ok(None);
        }
        self.require_passwords()?;
        passwords::hash_new(typed).await.map(Some)
    }
}

pub(super) fn flag(setting: &impl Fn(&str) -> Result<Option<String>>, name: &str) -> Result<Option<bool>> {
    let read = |typed: String| {
        truth(&typed).ok_or_else(|| anyhow!("GOLIASH_{name} is {typed:?}; set it to true or false"))
    };
    setting(name)?.map(read).transpose()
}

fn truth(typed: &str) -> Option<bool> {
    match typed.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Some(true),
        "false" | "0" | "no" | "off" => Some(false),
        _ => None,
    }
}
