//! What the collecting process's environment provides.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use goliash_shared::settings::fits_pattern;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use rustls::ClientConfig;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::credentials::Bindings;
use crate::process::non_blank;
use crate::tls::{self, Identity};

pub const USER_AGENT: &str = concat!("goliash/", env!("CARGO_PKG_VERSION"));
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Credentials, CA certificates, proxies and the local platforms' addresses.
///
/// It has no `Debug`, because its variables hold secrets.
#[derive(Clone, Default)]
pub struct Host {
    variables: Arc<BTreeMap<String, String>>,
    ca_certificates: Arc<[CertificateDer<'static>]>,
    ca_pem: Option<Arc<str>>,
    offline: bool,
    /// Only an agent may read Compose files from its disk.
    pub is_agent: bool,
    /// Where each credential may be sent.
    pub bindings: Arc<Bindings>,
}

impl Host {
    pub fn from_env() -> Result<Self> {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self::from_variables(std::env::vars_os().filter_map(text))
    }

    /// A host whose environment holds just these variables.
    pub fn from_variables(
        variables: impl IntoIterator<Item = (impl Into<String>, impl AsRef<str>)>,
    ) -> Result<Self> {
        let variables =
            variables.into_iter().filter_map(|(name, value)| Some((name.into(), non_blank(value.as_ref())?)));
        let mut host = Self { variables: Arc::new(variables.collect()), ..Self::default() };
        host.offline = host.switch("GOLIASH_OFFLINE")?;
        if let Some(path) = host.variable("GOLIASH_CA_FILE") {
            let (pem, certificates) = read_ca_file(path)
                .with_context(|| format!("cannot use {path}, which GOLIASH_CA_FILE names"))?;
            (host.ca_pem, host.ca_certificates) = (Some(pem.into()), certificates.into());
        }
        Ok(host)
    }

    /// This host, with these variables where it has none of that name.
    pub fn with_defaults(&self, defaults: BTreeMap<String, String>) -> Result<Self> {
        Self::from_variables(defaults.into_iter().chain((*self.variables).clone()))
    }

    /// Whether only addresses that a setting, target or channel names may be contacted.
    pub fn is_offline(&self) -> bool {
        self.offline
    }

    /// Whether `GOLIASH_OFFLINE_HOSTS` names a host, which may then be contacted although [`Self::is_offline`].
    pub fn allows_offline(&self, name: &str) -> bool {
        let mut allowed = self.variable("GOLIASH_OFFLINE_HOSTS").unwrap_or_default().split(',');
        allowed.any(|pattern| fits_pattern(&pattern.trim().to_ascii_lowercase(), name))
    }

    /// A client with this host's CA certificates and proxies. The caller sets each request's timeout.
    pub fn http_client(&self) -> Result<reqwest::Client> {
        self.http_builder()?.build().context("cannot set up an HTTP client")
    }

    /// The same, for a caller that sets more.
    pub fn http_builder(&self) -> Result<reqwest::ClientBuilder> {
        self.http_builder_with(self.tls_config(None)?)
    }

    /// Trusts the system's roots and `GOLIASH_CA_FILE`, and presents `identity` to a server that asks.
    pub fn tls_config(&self, identity: Option<Identity>) -> Result<ClientConfig> {
        tls::client_config(&self.ca_certificates, identity)
    }

    /// A client with this host's proxies.
    pub fn http_builder_with(&self, tls: ClientConfig) -> Result<reqwest::ClientBuilder> {
        let mut builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .user_agent(USER_AGENT)
            .connect_timeout(CONNECT_TIMEOUT)
            .no_proxy();
        let exempt = reqwest::NoProxy::from_string(&self.proxy_exemptions());
        for (name, make) in [
            ("HTTPS_PROXY", reqwest::Proxy::https as fn(String) -> reqwest::Result<reqwest::Proxy>),
            ("HTTP_PROXY", reqwest::Proxy::http),
            ("ALL_PROXY", reqwest::Proxy::all),
        ] {
            if let Some(address) = self.proxy_variable(name) {
                let proxy = make(address.to_owned()).ok().with_context(|| format!("{name} is not a URL"))?;
                builder = builder.proxy(proxy.no_proxy(exempt.clone()));
            }
        }
        Ok(builder)
    }

    /// The proxy to reach `destination` through, for clients that cannot choose one themselves.
    pub fn proxy_for(&self, destination: &http::Uri) -> Option<Intercept> {
        let name = if destination.scheme_str() == Some("http") { "HTTP_PROXY" } else { "HTTPS_PROXY" };
        let address = self.proxy_variable(name).or(self.proxy_variable("ALL_PROXY"))?;
        Matcher::builder().all(address).no(self.proxy_exemptions()).build().intercept(destination)
    }

    pub(crate) fn https_proxy(&self) -> Option<&str> {
        self.proxy_variable("HTTPS_PROXY").or(self.proxy_variable("ALL_PROXY"))
    }

    fn proxy_variable(&self, name: &str) -> Option<&str> {
        self.variable(name).or(self.variable(&name.to_ascii_lowercase()))
    }

    /// `NO_PROXY`, and loopback, which would mean the proxy's own machine.
    pub(crate) fn proxy_exemptions(&self) -> String {
        format!("localhost,127.0.0.0/8,::1,{}", self.proxy_variable("NO_PROXY").unwrap_or_default())
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(crate) fn variable_names(&self) -> impl Iterator<Item = &str> {
        self.variables.keys().map(String::as_str)
    }

    /// A variable that turns something on, and is off when absent.
    pub fn switch(&self, name: &str) -> Result<bool> {
        match self.variable(name).map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "1" | "yes" | "on") => Ok(true),
            None | Some("false" | "0" | "no" | "off") => Ok(false),
            Some(other) => bail!("{name} is {other:?}; set it to true or false"),
        }
    }

    /// A variable that lists paths as `PATH` does.
    pub fn paths(&self, name: &str) -> Vec<PathBuf> {
        let paths = self.variable(name).into_iter().flat_map(std::env::split_paths);
        paths.filter(|path| !path.as_os_str().is_empty()).collect()
    }

    /// The certificates in `GOLIASH_CA_FILE`.
    pub(crate) fn ca_certificates(&self) -> &[CertificateDer<'static>] {
        &self.ca_certificates
    }

    /// The text of `GOLIASH_CA_FILE`, for clients that take no other form.
    pub fn authorities_pem(&self) -> Option<&str> {
        self.ca_pem.as_deref()
    }
}

fn read_ca_file(path: &str) -> Result<(String, Vec<CertificateDer<'static>>)> {
    let pem = non_blank(&std::fs::read_to_string(path)?).unwrap_or_default();
    let certificates = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>()?;
    ensure!(!certificates.is_empty(), "it holds no PEM certificate");
    Ok((pem, certificates))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxy_serves_all_but_loopback_and_no_proxy() {
        let host = Host::from_variables([("https_proxy", "http://proxy:3128"), ("NO_PROXY", ".corp.test")]);
        let host = host.unwrap();
        let proxy = |url: &str| host.proxy_for(&url.parse().unwrap()).map(|proxy| proxy.uri().to_string());
        assert_eq!(proxy("https://cluster.example.test").as_deref(), Some("http://proxy:3128/"));
        for direct in ["https://api.corp.test", "https://127.0.0.1:6443", "http://cluster.example.test"] {
            assert_eq!(proxy(direct), None, "{direct}");
        }
    }

    #[test]
    fn bad_settings_are_named() {
        for (name, value) in [("GOLIASH_OFFLINE", "maybe"), ("GOLIASH_CA_FILE", "Cargo.toml")] {
            let error = Host::from_variables([(name, value)]).err().unwrap();
            assert!(error.to_string().contains(name), "{error}");
        }
    }
}
