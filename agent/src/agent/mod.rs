//! The `goliash-agent` program.
//!
//! Five loops run side by side, so that a slow one holds up no other: [`control`] keeps the targets and the
//! server's view of them current, the buffer takes in every snapshot, [`delivery`] empties it,
//! [`results`] reports what the registries answered, and [`Scans`] keeps the images scanned.

mod buffer;
mod control;
mod data_dir;
mod delivery;
mod delta;
mod enrolment;
mod pin_file;
mod registry_checks;
mod results;
mod scan_queue;
mod server;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::{CommandFactory, Parser};
use goliash_host::credentials::Bindings;
use goliash_host::errors::describe;
use goliash_host::{Host, process};
use goliash_shared::protocol::CollectorHealth;
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::Supervisor;
use crate::scans::Scans;
use buffer::Buffer;
use control::ControlLoop;
use data_dir::DataDir;
use delivery::Delivery;
use pin_file::PinFile;
use registry_checks::RegistryChecks;
use scan_queue::RemoteQueue;
use server::Server;

/// Together within the ten seconds that container runtimes allow between SIGTERM and SIGKILL.
const LAST_DELIVERY_TIMEOUT: Duration = Duration::from_secs(5);
const LAST_HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(2);
const SNAPSHOTS_IN_FLIGHT: usize = 16;
const EXAMPLES: &str = "\
Examples:
  GOLIASH_AGENT_TOKEN_FILE=agent-token goliash-agent -server https://goliash.example.com
  GOLIASH_AGENT_TOKEN_FILE=agent-token goliash-agent -server https://goliash.example.com -once

The token comes from GOLIASH_AGENT_TOKEN or GOLIASH_AGENT_TOKEN_FILE. An enrolment token needs GOLIASH_AGENT_NAME too.
Long flags take one dash or two.";

/// Reads what runs on your platforms and reports it to a Goliash server.
#[derive(Parser)]
#[command(name = "goliash-agent", version, after_help = EXAMPLES)]
struct Options {
    /// The server's address [default: GOLIASH_SERVER_URL]
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Where snapshots wait while the server is away [default: GOLIASH_DATA_DIR, else ~/.local/state/goliash-agent]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Collect every target once, send the snapshots and exit
    #[arg(long)]
    once: bool,
    /// Exit with 0 if an agent is at work in the data folder, whether or not its server answers
    #[arg(long, conflicts_with = "once")]
    healthcheck: bool,
}

pub fn main() -> ExitCode {
    let options = Options::parse_from(goliash_host::arguments::of_process(Options::command()));
    process::init_logging();
    let outcome = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(run(options));
        // A read from a dead network mount or a stuck sign-in command must not keep the process alive.
        runtime.shutdown_background();
        outcome
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{}", describe(&error));
            ExitCode::FAILURE
        }
    }
}

async fn run(options: Options) -> Result<()> {
    let mut host = Host::from_env()?;
    host.is_agent = true;
    let folder = data_dir::path(&host, options.data_dir)?;
    if options.healthcheck {
        return data_dir::check_alive(&folder);
    }
    let mut server = Server::new(&host, options.server)?;
    let data_dir = DataDir::open(folder)?;
    host.bindings = Arc::new(Bindings::new(PinFile::open(data_dir.pins())?));
    server.instance = data_dir.instance();
    server.prepare_enrolment(&host, data_dir.enrolment())?;
    let buffer = Arc::new(Buffer::open(data_dir.snapshots())?);
    let (snapshots, collected) = mpsc::channel(SNAPSHOTS_IN_FLIGHT);
    let storing = tokio::task::spawn_blocking({
        let buffer = Arc::clone(&buffer);
        move || buffer.fill_from(collected)
    });
    let delivery = Delivery::new(&server, &buffer);
    let registries = RegistryChecks::new(host.clone())?;
    let (scans, queue) = (Scans::new(&host)?, RemoteQueue { server: &server, checks: &registries });
    let mut control = ControlLoop::new(host.clone(), &server, &data_dir, &delivery, &registries);
    let supervisor = Supervisor::new(host, snapshots).with_digests_file(data_dir.digests());

    if options.once {
        return tokio::select! {
            outcome = run_once(supervisor, control, &delivery, storing, &scans, &queue) => outcome,
            () = process::shutdown_signal() => bail!("stopped before every target was collected"),
        };
    }
    let mut supervisor = supervisor;
    tokio::select! {
        biased;
        () = process::shutdown_signal() => tracing::info!("stopping"),
        refused = control.run(&mut supervisor) => return Err(refused),
        () = delivery.run() => {}
        () = results::run(&server, &registries) => {}
        () = scans.run(registries.client(), &queue) => {}
    }
    let statuses = supervisor.statuses();
    supervisor.shutdown().await;
    storing.await?;
    if !matches!(timeout(LAST_DELIVERY_TIMEOUT, delivery.flush()).await, Ok(Ok(()))) {
        tracing::warn!(snapshots = buffer.len(), "snapshots wait on disk for the next start");
    }
    // Unheard, it only makes a successor wait a little.
    let _ = timeout(LAST_HEARTBEAT_TIMEOUT, control.last_heartbeat(delivery.with_rejections(statuses))).await;
    Ok(())
}

async fn run_once(
    supervisor: Supervisor,
    control: ControlLoop<'_>,
    delivery: &Delivery<'_>,
    storing: tokio::task::JoinHandle<()>,
    scans: &Scans,
    queue: &RemoteQueue<'_>,
) -> Result<()> {
    let RemoteQueue { server, checks: registries } = *queue;
    let config = control.config_once().await?;
    let count = config.targets.len();
    let statuses = tokio::select! {
        statuses = supervisor.collect_once(config.targets.clone()) => statuses,
        () = delivery.run() => Vec::new(),
    };
    storing.await?;
    let delivered = server::with_retries(|| delivery.flush()).await;
    let statuses = delivery.with_rejections(statuses);
    let failed = statuses.iter().filter(|status| status.status == CollectorHealth::Failing).count();
    if let Err(error) = delivered {
        // One try, in case the server is there and only a snapshot is at fault.
        let _ = control.last_heartbeat(statuses).await;
        return Err(anyhow::Error::new(error).context("snapshots wait on disk for the next run"));
    }
    server::with_retries(|| control.last_heartbeat(statuses.clone())).await?;
    registries.check_once(&config).await;
    server::with_retries(|| results::flush(server, registries)).await?;
    if let Err(error) = scans.run_once(registries.client(), queue).await {
        tracing::warn!(error = describe(&error), "cannot take or report a scan");
    }
    ensure!(failed == 0, "{failed} of {count} targets failed");
    tracing::info!(targets = count, "done");
    Ok(())
}
