//! A connection to a Docker engine, at an API version that both sides speak.

use anyhow::{Context, Result, anyhow, bail, ensure};
use bollard::errors::Error;
use bollard::{API_DEFAULT_VERSION, BollardRequest, Docker};
use goliash_host::credentials::Destination;
use goliash_host::errors::describe;
use goliash_host::{Host, fetch};
use http::StatusCode;
use url::Url;

use super::transport::Transport;

const DEFAULT_SOCKET: &str = "unix:///var/run/docker.sock";
/// Longer than the transport's own attempts, which have the real deadlines.
const CALL_TIMEOUT_SECONDS: u64 = 300;

pub struct Engine {
    pub api: Docker,
}

pub fn default_address(host: &Host) -> &str {
    host.variable("DOCKER_HOST").unwrap_or(DEFAULT_SOCKET)
}

/// An engine on the network.
pub fn destination(host: &Host, docker_host: &str, has_certificate: bool) -> Result<Destination> {
    let typed = or_default(host, docker_host);
    Ok(Destination {
        url: network_address(typed, has_certificate)?,
        is_set_locally: typed == default_address(host),
    })
}

fn or_default<'a>(host: &'a Host, docker_host: &'a str) -> &'a str {
    Some(docker_host.trim()).filter(|typed| !typed.is_empty()).unwrap_or(default_address(host))
}

impl Engine {
    pub async fn connect(host: &Host, docker_host: &str, client_cert_ref: &str) -> Result<Self> {
        let typed = or_default(host, docker_host);
        let (transport, shown) = match typed.split_once("://") {
            #[cfg(unix)]
            Some((scheme, path)) if scheme.eq_ignore_ascii_case("unix") => {
                (Transport::unix_socket(path), typed.to_owned())
            }
            _ => {
                let engine = destination(host, typed, !client_cert_ref.trim().is_empty())?;
                (
                    Transport::network(host, &engine, client_cert_ref).await?,
                    fetch::public_address(&engine.url),
                )
            }
        };
        let prefix =
            version_prefix(&transport).await.with_context(|| format!("cannot reach Docker at {shown}"))?;
        let transport = transport.below(&prefix);
        let send = move |request: BollardRequest| {
            let (transport, uri) = (transport.clone(), request.uri().clone());
            async move {
                let response = transport.get(uri.path_and_query().map_or("/", |path| path.as_str())).await;
                response.map_err(|error| Error::from(std::io::Error::other(describe(&error))))
            }
        };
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
async fn version_prefix(transport: &Transport) -> Result<String> {
    let ping = transport.get("/_ping").await?;
    // A proxy may refuse the ping and still allow the lists, which then answer at the engine's newest version.
    let status = ping.status();
    ensure!(status.is_success() || matches!(status.as_u16(), 403 | 404), "it answered {status}");
    let theirs = ping.headers().get("api-version").and_then(|version| {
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
        Error::DockerResponseServerError { status_code, message } => {
            let status = StatusCode::from_u16(status_code).unwrap_or_default();
            let advice = match status {
                StatusCode::FORBIDDEN => format!("; behind docker-socket-proxy, set {switch}=1"),
                _ => String::new(),
            };
            anyhow!("cannot {action}: {}{advice}", fetch::refusal(status, &message))
        }
        // The parser's own message quotes the value at fault, which may come from a container's environment.
        Error::JsonDataError { .. } | Error::JsonSerdeError { .. } => {
            anyhow!(
                "cannot {action}: the answer is not the Docker API's JSON, or has a value that is new to it"
            )
        }
        Error::HyperResponseError { .. } => anyhow!(
            "cannot {action}: the answer broke off, or went past {} MiB or {} seconds",
            fetch::MAX_API_REPLY_BYTES >> 20,
            fetch::REQUEST_TIMEOUT.as_secs()
        ),
        other => anyhow::Error::new(other).context(format!("cannot {action}")),
    }
}
