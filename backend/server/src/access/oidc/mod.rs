//! Sign-in through an OpenID Connect provider: the code flow with PKCE, state and nonce.
//!
//! Nothing is kept on the server between its two halves, so any server on the database can finish it.

mod admit;
mod flow;
mod identity;
mod provider;

use std::fmt;

use goliash_host::Host;
use goliash_shared::api::SignInFault;
use goliash_store::Store;
use url::Url;

pub use flow::Flow;

use super::AccountId;
use crate::failure::Failure;
use crate::settings::{OidcSettings, SignInSettings};
use identity::Identity;
use provider::Provider;

/// The configured identity provider.
pub struct Oidc {
    pub settings: OidcSettings,
    pub host: Host,
}

/// Why a sign-in failed: a word for the browser, and the reason for the server's log.
pub struct Rejection {
    pub fault: SignInFault,
    pub reason: String,
}

impl Oidc {
    /// The provider's page, which sends the browser on to `callback`.
    pub async fn begin(&self, flow: &Flow, callback: &str) -> Result<Url, Rejection> {
        Ok(Provider::discover(&self.settings, &self.host).await?.sign_in_page(flow, callback))
    }

    /// The id of the account that the provider's `code` stands for. A first sign-in creates it.
    pub async fn finish(
        &self,
        store: &Store,
        sign_in: &SignInSettings,
        flow: &Flow,
        callback: &str,
        code: &str,
    ) -> Result<AccountId, Rejection> {
        let claims =
            Provider::discover(&self.settings, &self.host).await?.redeem(flow, callback, code).await?;
        admit::admit(store, sign_in, &Identity::new(&self.settings, &claims)?).await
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
