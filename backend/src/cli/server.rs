//! The commands that start a server: `serve`, `try` and `demo`. And `healthcheck`, which asks one.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use goliash_agent::discover_local;
use goliash_agent::scans::Scans;
use goliash_host::Host;
use goliash_host::clock::Clock;
use goliash_host::process::{setting, shutdown_signal};
use goliash_server::access::{Secret, accounts, sign_ins};
use goliash_server::address::web_address;
use goliash_server::app::App;
use goliash_server::clients::Clients;
use goliash_server::settings::{AllowedRegistries, CheckSettings, Settings, published};
use goliash_server::{http, jobs, target_secrets};
use goliash_shared::time::Span;
use goliash_store::{Database, Upgrade};
use tokio::net::TcpListener;
use tokio::time::sleep;

use super::connect::open_database;
use super::{first_run, output};
use crate::bootstrap;
use crate::demo::Demo;

pub const DEFAULT_PORT: u16 = 8080;
/// How long a stopping server goes on serving while it says that it is not ready.
const DEFAULT_DRAIN: Span = Span::seconds(2);
const HEALTHCHECK_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Serve {
    /// The address to listen on [default: GOLIASH_LISTEN, else :8080]
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,
    /// Where people and agents reach the server [default: GOLIASH_PUBLIC_URL]
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// The time between two checks of a repository [default: GOLIASH_UPSTREAM_INTERVAL, else 1h]
    #[arg(long, value_name = "DURATION")]
    upstream_interval: Option<String>,
}

#[derive(Args)]
pub struct Loopback {
    /// The address to listen on [default: GOLIASH_LISTEN, else 127.0.0.1:8080 or a free port]
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,
}

#[derive(Args)]
pub struct Healthcheck {
    /// The address that the server listens on [default: GOLIASH_LISTEN, else :8080]
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,
}

pub async fn serve(database: Option<String>, flags: Serve) -> Result<()> {
    let (mut settings, host) = (Settings::from_env(crate::UI)?, Host::from_env()?);
    if let Some(url) = flags.public_url {
        settings.public_url = Some(web_address(&url).context("public-url")?);
    }
    if let Some(typed) = flags.upstream_interval.or(setting("UPSTREAM_INTERVAL")?) {
        settings.checks.interval = typed.parse().context("upstream-interval")?;
        ensure!(settings.checks.interval.as_seconds() > 0, "upstream-interval: it must be longer than 0s");
    }
    // A wrong setting stops the server here, rather than at the first check.
    Clients::new(&settings).upstream()?;
    Scans::new(&settings.checks.host)?;
    let drain =
        setting("DRAIN")?.map_or(Ok(DEFAULT_DRAIN), |typed| typed.parse()).context("GOLIASH_DRAIN")?;
    let everywhere = SocketAddr::new(Ipv4Addr::UNSPECIFIED.into(), DEFAULT_PORT);
    let listener = listen(address(flags.listen, everywhere.ip())?.unwrap_or(everywhere)).await?;
    let app = App::open(open_database(database, Upgrade::Migrate).await?, settings, Clock::default()).await?;
    bootstrap::apply(&app, setting("BOOTSTRAP_FILE")?.as_deref().map(Path::new)).await?;
    sign_ins::end_local(&app.store).await?;
    if let Some(warning) = app.settings.sign_in.warning() {
        tracing::warn!("{warning}");
    }
    if let Some(token) = accounts::setup_link(&app.store).await? {
        let base = app
            .settings
            .public_url
            .clone()
            .unwrap_or(format!("http://{}", reachable(listener.local_addr()?)));
        tracing::warn!(
            "there is no owner yet; to create the first, open {base}/setup?token={}",
            token.reveal()
        );
    }
    run(&app, listener, host, Duration::from_secs(drain.as_seconds().unsigned_abs())).await
}

pub async fn try_local(database: Option<String>, flags: Loopback) -> Result<()> {
    let host = Host::from_env()?;
    let found = discover_local(&host).await;
    if found.is_empty() {
        eprintln!(
            "Found no Docker engine and no reachable kube context on this machine, so this is the demo."
        );
        return demo(None, flags).await;
    }
    let listener = flags.listener().await?;
    let app = App::open(
        open_database(database, Upgrade::Migrate).await?,
        Settings::from_env(crate::UI)?,
        Clock::default(),
    )
    .await?;
    first_run::set_up(&app, &host, found).await?;
    print_link(&app, &listener)?;
    run(&app, listener, host, Duration::ZERO).await
}

pub async fn demo(database: Option<String>, flags: Loopback) -> Result<()> {
    if database.is_some() {
        bail!(
            "the demo makes a database of its own, so that it never mixes with real data; leave -database out"
        );
    }
    let (listener, folder) =
        (flags.listener().await?, tempfile::Builder::new().prefix("goliash-demo-").tempdir()?);
    let file = folder.path().join("demo.db").display().to_string();
    let allowed_registries = AllowedRegistries::parse(Demo::ALLOWED_REGISTRIES);
    let settings = Settings {
        allowed_registries,
        public_url: None,
        checks: CheckSettings::default(),
        ..Settings::from_env(crate::UI)?
    };
    let app = App::open(Database::open(&file, Upgrade::Migrate).await?, settings, Clock::default()).await?;
    eprintln!("Generating an estate with 400 days of history. For other commands, add: -database {file}");
    let demo = tokio::select! {
        demo = Demo::generate(&app) => demo?,
        () = shutdown_signal() => return Ok(()),
    };
    print_link(&app, &listener)?;
    // Offline whatever the environment says, since none of its images or addresses is real.
    let host = Host::from_variables([("GOLIASH_OFFLINE".to_owned(), "true".to_owned())])?;
    tokio::select! {
        served = run(&app, listener, host, Duration::ZERO) => served,
        failed = demo.keep_running() => failed,
    }
}

pub async fn healthcheck(flags: Healthcheck) -> Result<()> {
    let default = SocketAddr::new(Ipv4Addr::LOCALHOST.into(), DEFAULT_PORT);
    let url = format!("http://{}/readyz", reachable(address(flags.listen, default.ip())?.unwrap_or(default)));
    // A host with no variables has no proxy, which could not reach this machine's loopback.
    let request = Host::default().http_client()?.get(&url).timeout(HEALTHCHECK_TIMEOUT);
    request.send().await.and_then(reqwest::Response::error_for_status).context("the server is not ready")?;
    output::line("ready")
}

/// Serves until a signal and for `drain` after it, then finishes what is under way.
async fn run(app: &Arc<App>, listener: TcpListener, host: Host, drain: Duration) -> Result<()> {
    target_secrets::seal_stored(app).await?;
    let (address, router) = (listener.local_addr()?, http::router(app));
    published::store(app, format!("http://{}", reachable(address))).await?;
    let stop = async {
        shutdown_signal().await;
        // Listening for a second signal before the first shows any effect.
        let drained = async {
            tracing::info!("stopping");
            app.draining.cancel();
            sleep(drain).await;
        };
        tokio::select! {
            biased;
            () = shutdown_signal() => {}
            () = drained => {}
        }
        app.stopping.cancel();
    };
    let serve = async {
        tracing::info!("listening on http://{address}");
        http::serve(listener, router, &app.stopping).await;
    };
    let ((), (), jobs) = tokio::join!(biased; stop, serve, tokio::spawn(jobs::run(Arc::clone(app), host)));
    Ok(jobs?)
}

fn print_link(app: &App, listener: &TcpListener) -> Result<()> {
    let token = Secret::generate("");
    app.local_link.get_or_init(|| token.hash());
    eprintln!("Open this link to sign in. Ctrl+C stops the server.");
    output::line(format_args!(
        "http://{}/auth/link?token={}",
        reachable(listener.local_addr()?),
        token.reveal()
    ))
}

impl Loopback {
    async fn listener(self) -> Result<TcpListener> {
        let loopback = IpAddr::from(Ipv4Addr::LOCALHOST);
        if let Some(address) = address(self.listen, loopback)? {
            return listen(address).await;
        }
        match TcpListener::bind((loopback, DEFAULT_PORT)).await {
            Err(error) if error.kind() == ErrorKind::AddrInUse => listen((loopback, 0).into()).await,
            bound => Ok(bound?),
        }
    }
}

async fn listen(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address}; -listen names another address"))
}

/// The address from the flag or the setting. `8080` and `:8080` take `default_host`.
fn address(flag: Option<String>, default_host: IpAddr) -> Result<Option<SocketAddr>> {
    let Some(typed) = flag.or(setting("LISTEN")?) else { return Ok(None) };
    let typed = typed.trim();
    let port_only =
        typed.trim_start_matches(':').parse().ok().map(|port| SocketAddr::new(default_host, port));
    let address = port_only.or_else(|| typed.to_socket_addrs().ok()?.next());
    address
        .map(Some)
        .with_context(|| format!("listen: {typed:?} is not an address such as :8080 or 127.0.0.1:8080"))
}

/// An address to connect to, for one that was listened on.
fn reachable(address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, address.port()).into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => (Ipv6Addr::LOCALHOST, address.port()).into(),
        _ => address,
    }
}
