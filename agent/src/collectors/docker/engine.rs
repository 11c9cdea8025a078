//! A connection to a Docker engine, at an API version that both sides speak.

use anyhow::{Context, Result, anyhow, bail};
use bollard::errors::Error;
use bollard::{API_DEFAULT_VERSION, Docker};
use goliash_host::fetch::{self, MAX_API_REPLY_BYTES};
use goliash_host::{Host, credentials};
use url::Url;

use super::transport;

const DEFAULT_SOCKET: &str = "unix:///var/run/docker.sock";
/// Longer than the transport's own attempts, which have the real deadlines.
const CALL_TIMEOUT_SECONDS: u64 = 300;

pub struct Engine {
    pub api: Docker,
}

pub fn default_address(host: &Host) -> &str {
    host.variable("DOCKER_HOST").unwrap_or(DEFAULT_SOCKET)
}

impl Engine {
    pub async fn connect(host: &Host, docker_host: &str, client_cert_ref: &str) -> Result<Self> {
        let typed =
            Some(docker_host.trim()).filter(|typed| !typed.is_empty()).unwrap_or(default_address(host));
        let builder = credentials::client_builder(host, client_cert_ref).await?;
        let (builder, base, shown) = match typed.split_once("://") {
            #[cfg(unix)]
            Some((scheme, path)) if scheme.eq_ignore_ascii_case("unix") => {
                (builder.unix_socket(path), "http://docker".to_owned(), typed.to_owned())
            }
            _ => {
                let url = network_address(typed, !client_cert_ref.trim().is_empty())?;
                (builder, url.as_str().trim_end_matches('/').to_owned(), fetch::public_address(&url))
            }
        };
        let client = builder.build()?;
        let prefix = version_prefix(&client, &base).await;
        let base = base + &prefix.with_context(|| format!("cannot reach Docker at {shown}"))?;
        let send = move |request| transport::get(client.clone(), base.clone(), request);
        let api = Docker::connect_with_custom_transport(
            send,
            Some("http://docker"),
            CALL_TIMEOUT_SECONDS,
            API_DEFAULT_VERSION,
        )?;
        Ok(Self { api })
    }

    pub async fn is_swarm_manager(&self) -> bool {
        self.api
            .info()
            .await
            .is_ok_and(|info| info.swarm.and_then(|swarm| swarm.control_available) == Some(true))
    }
}

/// As for Docker's own client, `tcp://` means TLS once there is a certificate to present.
fn network_address(typed: &str, has_certificate: bool) -> Result<Url> {
    let unusable = "docker_host must start with tcp://, https:// or unix://";
    let url = Url::parse(typed).ok().filter(Url::has_host).context(unusable)?;
    let (scheme, default_port) = match url.scheme() {
        "http" | "https" => return Ok(url),
        "tcp" if has_certificate => ("https", 2376),
        "tcp" => ("http", 2375),
        _ => bail!(unusable),
    };
    let place = &url[url::Position::BeforeUsername..url::Position::AfterHost];
    Ok(Url::parse(&format!("{scheme}://{place}:{}{}", url.port().unwrap_or(default_port), url.path()))?)
}

/// An engine refuses a version that is too old as well as one that is too new.
async fn version_prefix(client: &reqwest::Client, base: &str) -> Result<String> {
    let reply = fetch::with_retries(client.get(format!("{base}/_ping")), MAX_API_REPLY_BYTES).await?;
    // A proxy may refuse the ping and still allow the lists, which then answer at the engine's newest version.
    if !reply.status.is_success() && !matches!(reply.status.as_u16(), 403 | 404) {
        bail!(reply.refusal(None));
    }
    let theirs = reply.headers.get("api-version").and_then(|version| {
        let (major, minor) = version.to_str().ok()?.split_once('.')?;
        Some((major.parse::<usize>().ok()?, minor.parse::<usize>().ok()?))
    });
    let ours = (API_DEFAULT_VERSION.major_version, API_DEFAULT_VERSION.minor_version);
    Ok(theirs
        .map(|theirs| theirs.min(ours))
        .map(|(major, minor)| format!("/v{major}.{minor}"))
        .unwrap_or_default())
}

pub fn status_of(error: &Error) -> Option<u16> {
    match error {
        Error::DockerResponseServerError { status_code, .. } => Some(*status_code),
        _ => None,
    }
}

/// Says what failed and, when it was refused, which `switch` of docker-socket-proxy allows it.
pub fn explain(error: Error, action: &str, switch: &str) -> anyhow::Error {
    match error {
        Error::DockerResponseServerError { status_code: 403, message } => {
            anyhow!("cannot {action}: {message}; behind docker-socket-proxy, set {switch}=1")
        }
        Error::DockerResponseServerError { message, .. } => anyhow!("cannot {action}: {message}"),
        other => anyhow::Error::new(other).context(format!("cannot {action}")),
    }
}
