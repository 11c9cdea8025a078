//! Tries a host's credentials in turn, and keeps why each was refused.

use anyhow::{Result, anyhow};
use goliash_shared::protocol::RegistryCheck;
use tokio::time::Instant;

use super::{CredentialSource, CredentialSources};
use crate::Access;
use crate::credential::Credential;
use crate::endpoint::Endpoint;
use crate::session::Refused;

pub struct Attempts<'a> {
    sources: &'a CredentialSources,
    check: &'a RegistryCheck,
    endpoint: &'a Endpoint,
    started_at: Instant,
    unread: std::slice::Iter<'static, CredentialSource>,
    untried: std::vec::IntoIter<(String, Credential)>,
    /// Of the credential that is being tried.
    label: String,
    refusals: Vec<String>,
}

impl<'a> Attempts<'a> {
    pub fn new(
        sources: &'a CredentialSources,
        check: &'a RegistryCheck,
        access: Access,
        endpoint: &'a Endpoint,
        started_at: Instant,
    ) -> Self {
        let unread = match access {
            Access::Credentials => CredentialSource::IN_ORDER.iter(),
            Access::Anonymous => [CredentialSource::Anonymous].iter(),
        };
        let (untried, label, refusals) = Default::default();
        Self { sources, check, endpoint, started_at, unread, untried, label, refusals }
    }

    /// A source is read only once those before it have been refused.
    pub async fn next(&mut self) -> Option<Credential> {
        loop {
            if let Some((label, credential)) = self.untried.next() {
                self.label = label;
                return Some(credential);
            }
            let found =
                self.sources.find(*self.unread.next()?, self.check, self.endpoint, self.started_at).await;
            self.refusals.extend(found.problems);
            self.untried = found.credentials.into_iter();
        }
    }

    pub fn unless_refused<T>(&mut self, outcome: Result<T>) -> Option<Result<T>> {
        match outcome {
            Err(error) if error.is::<Refused>() => {
                self.refusals.push(format!("{}: {error}", self.label));
                None
            }
            other => Some(other),
        }
    }

    pub fn refusal(mut self) -> anyhow::Error {
        self.refusals.dedup();
        let (registry, refusals) = (&self.endpoint.registry, self.refusals.join("; "));
        anyhow!(Refused(format!(
            "the repository is missing from {registry}, or needs other credentials ({refusals})"
        )))
    }
}
