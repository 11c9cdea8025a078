//! Keeps each credential to its own hosts, whatever address the server's configuration pairs it with.
//!
//! The operator's list decides where there is one. Otherwise a credential is pinned when it is first used.

use std::collections::BTreeSet;
use std::future::ready;

use anyhow::{Context, Result, bail, ensure};
use futures::FutureExt;
use futures::future::BoxFuture;
use goliash_shared::pins::{CredentialPin, CredentialPins};
use goliash_shared::time::Span;
use parking_lot::Mutex;
use url::Url;

use super::allowed_hosts::{self, AllowedHosts, FILE_SUFFIX, is_private};
use super::{Destination, NOMAD_TOKEN, VARIABLE_PREFIX, file_names, key};
use crate::Host;
use crate::process::now;

/// How long a new credential waits for its target. One that lies unused for longer is not an admin's to point anywhere.
const FIRST_USE_WINDOW: Span = Span::days(1);
/// Endings of host names that do not also end ordinary names, as `dev` and `org` do.
const HOST_ENDINGS: [&str; 4] = ["_COM", "_NET", "_IO", "_PKG_DEV"];

/// Where pins outlast the process.
pub trait PinStore: Send + Sync {
    /// None until something has been stored.
    fn load(&self) -> BoxFuture<'_, Result<Option<CredentialPins>>>;

    /// Durably merges `pins` into what is stored, and gives the result.
    fn merge(&self, pins: CredentialPins) -> BoxFuture<'_, Result<CredentialPins>>;
}

pub struct Bindings {
    store: Box<dyn PinStore>,
    /// The credentials' keys, each with an address that the present targets pair it with.
    uses: Mutex<Vec<(String, Url)>>,
}

/// Its pins last only as long as the process.
impl Default for Bindings {
    fn default() -> Self {
        Self::new(Mutex::new(None))
    }
}

impl Bindings {
    pub fn new(store: impl PinStore + 'static) -> Self {
        Self { store: Box::new(store), uses: Mutex::default() }
    }

    /// Takes each credential's name and address in the present targets, so that one which several share is pinned to all.
    pub fn set_uses(&self, uses: impl IntoIterator<Item = (String, Url)>) {
        let with_namesake = |(name, url): (String, Url)| {
            // A credential named after a registry goes on serving it.
            let is_host = name.contains('.') && reads_as_host(&key(&name));
            let registry = Url::parse(&format!("https://{name}")).ok().filter(|_| is_host);
            registry.into_iter().chain([url]).map(move |url| (key(&name), url))
        };
        *self.uses.lock() = uses.into_iter().flat_map(with_namesake).collect();
    }

    /// Takes the server's copy, if this host has no pins of its own.
    pub async fn restore(&self, copy: CredentialPins) -> Result<()> {
        if self.store.load().await?.is_none() {
            self.store.merge(copy).await?;
        }
        Ok(())
    }

    /// Notes the credentials that are new on this host, and gives all the pins.
    ///
    /// The very first call pins whatever the targets name, so that an installation which works goes on working.
    pub async fn refresh(&self, host: &Host) -> Result<CredentialPins> {
        let stored = self.store.load().await?;
        let mut new = CredentialPins::default();
        for key in held_keys(host).await {
            let origins = match &stored {
                Some(stored) if stored.0.contains_key(&key) => continue,
                None if AllowedHosts::of(host, &key).await?.is_none() => self.origins_in_use(&key, |_| true),
                _ => BTreeSet::new(),
            };
            new.0.insert(key, CredentialPin { first_seen_at: now(), origins });
        }
        match stored {
            Some(stored) if new.0.is_empty() => Ok(stored),
            _ => self.store.merge(new).await,
        }
    }

    pub(super) async fn check(&self, host: &Host, name: &str, destination: &Destination) -> Result<()> {
        let (key, wanted) = (key(name), origin(&destination.url));
        let place = if host.is_agent { "agent" } else { "server" };
        let refusal = format!("the credential {name:?} is not sent to {wanted}");
        if let Some(list) = AllowedHosts::of(host, &key).await? {
            ensure!(
                list.allows(&destination.url),
                "{refusal}; to allow it, add that to {} on the {place}",
                list.source
            );
            return Ok(());
        }
        let pinned = self.pin(host, &key, destination).await;
        let pinned = pinned.with_context(|| format!("cannot record the hosts of the credential {name:?}"))?;
        let is_pinned = |origin: &str| pinned.contains(origin);
        // A move to HTTPS gives nobody new the credential.
        if destination.is_set_locally
            || is_pinned(&wanted)
            || is_pinned(&wanted.replacen("https:", "http:", 1))
        {
            return Ok(());
        }
        let reason = match (pinned.is_empty(), reads_as_host(&key)) {
            (false, _) => "it is bound to the hosts of its first use",
            (true, true) => "it is named after a host",
            (true, false) => "it has lain unused for over a day",
        };
        let hosts = pinned.into_iter().chain([wanted]).collect::<Vec<_>>().join(" ");
        bail!(
            "{refusal}, since {reason}; to allow it, set {}=\"{hosts}\" on the {place}",
            allowed_hosts::variable_name(&key)
        )
    }

    /// The credential's origins, which this use settles if it is the first.
    async fn pin(&self, host: &Host, key: &str, destination: &Destination) -> Result<BTreeSet<String>> {
        let unseen = CredentialPin { first_seen_at: now(), origins: BTreeSet::new() };
        let mut pin = self.refresh(host).await?.0.remove(key).unwrap_or(unseen);
        // In both directions, so that a clock which was once ahead does not hold the window open.
        let is_new = (now() - pin.first_seen_at).max(pin.first_seen_at - now()) < FIRST_USE_WINDOW;
        let may_take = |url: &Url| may_be_first(key, url, is_new);
        if !pin.origins.is_empty() || !(destination.is_set_locally || may_take(&destination.url)) {
            return Ok(pin.origins);
        }
        pin.origins = self.origins_in_use(key, may_take);
        pin.origins.insert(origin(&destination.url));
        // Another use may have come first.
        let mut stored = self.store.merge(CredentialPins([(key.to_owned(), pin)].into())).await?;
        Ok(stored.0.remove(key).map(|pin| pin.origins).unwrap_or_default())
    }

    fn origins_in_use(&self, key: &str, is_allowed: impl Fn(&Url) -> bool) -> BTreeSet<String> {
        self.uses
            .lock()
            .iter()
            .filter(|(own, url)| own == key && is_allowed(url))
            .map(|(_, url)| origin(url))
            .collect()
    }
}

impl PinStore for Mutex<Option<CredentialPins>> {
    fn load(&self) -> BoxFuture<'_, Result<Option<CredentialPins>>> {
        ready(Ok(self.lock().clone())).boxed()
    }

    fn merge(&self, pins: CredentialPins) -> BoxFuture<'_, Result<CredentialPins>> {
        let mut stored = self.lock();
        let merged = stored.take().unwrap_or_default().merged(pins);
        ready(Ok(stored.insert(merged).clone())).boxed()
    }
}

/// Whether an unused credential may be pinned to `url`.
fn may_be_first(credential_key: &str, url: &Url, is_new: bool) -> bool {
    let name = url.host_str().unwrap_or_default();
    let with_port = format!("{name}:{}", url.port_or_known_default().unwrap_or_default());
    if is_private(url) && [key(name), key(&with_port)].iter().any(|spelled| spelled == credential_key) {
        // Anyone can register `registry-example.com`, which has the key of `registry.example.com`.
        is_new || !name.contains('-')
    } else {
        is_new && !reads_as_host(credential_key)
    }
}

fn reads_as_host(key: &str) -> bool {
    let is_address = key.split('_').take_while(|part| part.parse::<u16>().is_ok()).count() >= 4;
    let without_port = key.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('_');
    is_address
        || without_port == "LOCALHOST"
        || HOST_ENDINGS.iter().any(|ending| without_port.ends_with(ending))
}

async fn held_keys(host: &Host) -> BTreeSet<String> {
    let files = file_names(host).await;
    let files = files.iter().map(String::as_str).filter(|name| !name.ends_with(FILE_SUFFIX));
    let variables = host.variable_names().filter_map(|name| name.strip_prefix(VARIABLE_PREFIX));
    variables.chain(files).chain(host.variable(NOMAD_TOKEN).map(|_| NOMAD_TOKEN)).map(key).collect()
}

fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unused_credential_is_taken_while_it_is_new_or_by_the_host_that_it_is_named_after() {
        for (name, url, while_new, later) in [
            ("git", "https://git.example.com", true, false),
            ("nomad-dev", "http://10.0.0.7:4646", true, false),
            ("ghcr.io", "https://ghcr.io", true, true),
            ("ghcr.io", "http://ghcr.io", false, false),
            ("GHCR_IO", "https://other.test", false, false),
            ("registry.example.com:5000", "https://other.test", false, false),
            ("registry.example.com", "https://registry-example.com", true, false),
            ("harbor.corp:8443", "https://harbor.corp:8443", true, true),
            ("127.0.0.1:5000", "http://127.0.0.1:5001", false, false),
        ] {
            let may = |is_new| may_be_first(&key(name), &url.parse().unwrap(), is_new);
            assert_eq!((may(true), may(false)), (while_new, later), "{name} at {url}");
        }
    }
}
