//! Finding a cluster and signing in to it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use kube::client::AuthError;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use secrecy::ExposeSecret;
use tokio::time::timeout;

use crate::Host;
use crate::fetch::REQUEST_TIMEOUT;
use crate::host::CONNECT_TIMEOUT;
use crate::tls::install_crypto_provider;

pub struct Cluster {
    pub client: Client,
    /// Empty for the in-cluster service account.
    pub context: String,
    /// The API server's host and port.
    pub address: String,
}

impl Cluster {
    /// A named context wins over the in-cluster account, and that over the kubeconfig's current context.
    pub async fn connect(host: &Host, context: &str) -> Result<Self> {
        let (context, mut config) =
            if context.is_empty() && host.variable("KUBERNETES_SERVICE_HOST").is_some() {
                (String::new(), Config::incluster().context("cannot use the pod's service account")?)
            } else {
                from_kubeconfig(host, context).await?
            };
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        if !host.ca_certificates().is_empty() {
            let system =
                || rustls_native_certs::load_native_certs().certs.iter().map(|der| der.to_vec()).collect();
            let roots = config.root_cert.get_or_insert_with(system);
            roots.extend(host.ca_certificates().iter().map(|der| der.to_vec()));
        }
        let url = &config.cluster_url;
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let address = format!("{}{port}", url.host().unwrap_or_default());
        install_crypto_provider();
        // A kubeconfig's sign-in command runs here, and blocks for as long as it likes.
        let client = timeout(REQUEST_TIMEOUT, tokio::task::spawn_blocking(|| Client::try_from(config)));
        let client = client.await.context("the kubeconfig's sign-in command did not finish")??;
        Ok(Self { client: client.map_err(sanitize_error)?, context, address })
    }

    /// Probes the API server, because a watch on a dead connection looks like a cluster with no changes.
    /// Gives its version, if that may be read.
    pub async fn check_alive(&self) -> Result<Option<String>> {
        let address = &self.address;
        match timeout(REQUEST_TIMEOUT, self.client.apiserver_version()).await {
            Ok(Ok(version)) => Ok(Some(version.git_version).filter(|version| !version.is_empty())),
            Ok(Err(kube::Error::SerdeError(_))) => Ok(None),
            Ok(Err(kube::Error::Api(status))) if matches!(status.code, 403 | 404) => Ok(None),
            Ok(Err(error)) => {
                Err(sanitize_error(error).context(format!("cannot read the cluster at {address}")))
            }
            Err(_) => {
                bail!("the cluster at {address} did not answer in {} seconds", REQUEST_TIMEOUT.as_secs())
            }
        }
    }
}

/// The tokens and passwords that are written in the kubeconfig.
pub(crate) fn kubeconfig_secrets(host: &Host) -> Vec<String> {
    let files = kubeconfig_paths(host).into_iter().filter_map(|path| Kubeconfig::read_from(path).ok());
    let users = files.flat_map(|file| file.auth_infos).filter_map(|user| user.auth_info);
    users
        .flat_map(|user| [user.token, user.password])
        .flatten()
        .map(|secret| secret.expose_secret().to_owned())
        .collect()
}

fn kubeconfig_paths(host: &Host) -> Vec<PathBuf> {
    let mut paths = host.paths("KUBECONFIG");
    if paths.is_empty() {
        let home = host.variable("HOME").or(host.variable("USERPROFILE"));
        paths.extend(home.map(|home| Path::new(home).join(".kube/config")));
    }
    paths.retain(|path| path.is_file());
    paths
}

async fn from_kubeconfig(host: &Host, context: &str) -> Result<(String, Config)> {
    let paths = kubeconfig_paths(host);
    if paths.is_empty() {
        bail!(
            "there is no kubeconfig on this host; set KUBECONFIG, or run in the cluster with no kubeconfig_context"
        );
    }
    let mut kubeconfig = Kubeconfig::default();
    for path in paths {
        let merged = Kubeconfig::read_from(&path).and_then(|next| kubeconfig.merge(next));
        kubeconfig = merged.with_context(|| format!("cannot read the kubeconfig {}", path.display()))?;
    }
    let context =
        Some(context.to_owned()).filter(|name| !name.is_empty()).or(kubeconfig.current_context.clone());
    let context = context.context("the kubeconfig has no current context; set kubeconfig_context")?;
    let options = KubeConfigOptions { context: Some(context.clone()), ..KubeConfigOptions::default() };
    let has_own_proxy = |cluster: &kube::config::NamedCluster| {
        cluster.cluster.as_ref().is_some_and(|cluster| cluster.proxy_url.is_some())
    };
    let names_a_proxy = kubeconfig.clusters.iter().any(has_own_proxy);
    let config = Config::from_custom_kubeconfig(kubeconfig, &options).await;
    let mut config = config.with_context(|| format!("cannot use the kubeconfig context {context:?}"))?;
    if !names_a_proxy && host.proxy_for(&config.cluster_url).is_none() {
        config.proxy_url = None;
    }
    Ok((context, config))
}

/// A message for an operator, without anything that could hold a secret.
pub fn sanitize_error(error: kube::Error) -> anyhow::Error {
    if let kube::Error::Api(status) = &error {
        return match status.code {
            401 => anyhow!("the cluster refused the credentials (401); renew them"),
            code => anyhow!("{} ({code})", status.message.trim()),
        };
    }
    let error = match error {
        kube::Error::Service(cause) if cause.is::<AuthError>() => None,
        kube::Error::Service(cause) => Some(anyhow::Error::from_boxed(cause)),
        kube::Error::Auth(_) => None,
        other => Some(other.into()),
    };
    // kube's own text for a failed sign-in holds the command's environment and output.
    error.unwrap_or_else(|| {
        anyhow!("the kubeconfig's token file or sign-in command gave no usable credentials")
    })
}
