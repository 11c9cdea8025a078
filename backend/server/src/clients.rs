//! The HTTP clients that a process keeps. Each is made when first needed, since most commands need none.

use std::sync::OnceLock;

use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_host::Host;
use goliash_registry::git::GitHosts;
use goliash_registry::{ExploitedCatalogue, GitHub, Lifecycles, Registries};
use reqwest::redirect::Policy;

use crate::settings::Settings;

pub struct Clients {
    upstream_host: Host,
    upstream: OnceLock<Result<UpstreamClients, String>>,
    channel_host: Host,
    channels: OnceLock<Result<reqwest::Client, String>>,
}

/// A client is None where `GOLIASH_OFFLINE` forbids its service.
pub struct UpstreamClients {
    pub registries: Registries,
    pub lifecycles: Option<Lifecycles>,
    pub github: Option<GitHub>,
    pub git_hosts: GitHosts,
    pub exploited: Option<ExploitedCatalogue>,
}

impl Clients {
    pub fn new(settings: &Settings) -> Self {
        Self {
            upstream_host: settings.checks.host.clone(),
            upstream: OnceLock::new(),
            channel_host: settings.host.clone(),
            channels: OnceLock::new(),
        }
    }

    /// A refusal names the setting that is wrong.
    pub fn upstream(&self) -> Result<&UpstreamClients, Refusal> {
        let host = &self.upstream_host;
        let open = || {
            anyhow::Ok(UpstreamClients {
                registries: Registries::new(host.clone())?,
                lifecycles: Lifecycles::new(host)?,
                github: GitHub::new(host)?,
                git_hosts: GitHosts::new(host)?,
                exploited: ExploitedCatalogue::new(host)?,
            })
        };
        let clients = self.upstream.get_or_init(|| open().map_err(|error| format!("{error:#}")));
        clients.as_ref().map_err(|reason| Refusal::new(RefusalKind::Invalid, reason))
    }

    /// It follows no redirect: that would turn the POST into a GET that seems to succeed, or pass a secret on.
    pub(crate) fn channels(&self) -> Result<reqwest::Client, String> {
        let build = || anyhow::Ok(self.channel_host.http_builder()?.redirect(Policy::none()).build()?);
        let describe = |error| format!("cannot set up an HTTP client: {error:#}");
        self.channels.get_or_init(|| build().map_err(describe)).clone()
    }
}
