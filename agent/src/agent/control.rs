//! Registers, follows the configuration and sends heartbeats.

use std::time::Duration;

use goliash_host::Host;
use goliash_host::errors::describe;
use goliash_host::process::now;
use goliash_shared::protocol::{
    CollectorStatus, Config, HEARTBEAT_INTERVAL_SECONDS, Heartbeat, Registration,
};
use goliash_shared::settings::Platform;
use tokio::time::{Instant, sleep, sleep_until};

use super::data_dir::DataDir;
use super::delivery::Delivery;
use super::registry_checks::RegistryChecks;
use super::server::{CallError, Failure, Outage, Server, with_retries};
use crate::Supervisor;

const CONFIG_INTERVAL: Duration = Duration::from_secs(10);
/// Lets the statuses of targets that start together share one heartbeat.
const STATUS_DEBOUNCE: Duration = Duration::from_millis(500);
const TOLERATED_CLOCK_SKEW_SECONDS: i64 = 60;

pub struct ControlLoop<'a> {
    host: Host,
    server: &'a Server,
    data_dir: &'a DataDir,
    delivery: &'a Delivery<'a>,
    registries: &'a RegistryChecks,
    registration: Registration,
    started: Instant,
    registered: bool,
    etag: Option<String>,
    /// `None` until there is a configuration to work from.
    heartbeat_interval: Option<Duration>,
    heartbeat_due: Instant,
}

impl<'a> ControlLoop<'a> {
    pub fn new(
        host: Host,
        server: &'a Server,
        data_dir: &'a DataDir,
        delivery: &'a Delivery<'a>,
        registries: &'a RegistryChecks,
    ) -> Self {
        let registration = Registration {
            version: crate::VERSION.to_owned(),
            hostname: gethostname::gethostname().to_string_lossy().into_owned(),
            platforms: Platform::ALL.iter().map(Platform::to_string).collect(),
            started_at: Some(now()),
        };
        let started = Instant::now();
        Self {
            host,
            server,
            data_dir,
            delivery,
            registries,
            registration,
            started,
            registered: false,
            etag: None,
            heartbeat_interval: None,
            heartbeat_due: started,
        }
    }

    /// While the server is away this is the last run's, so that a scheduled run leaves no hole in the history.
    pub async fn config_once(&self) -> Result<Config, CallError> {
        let fetch = || async {
            self.register().await?;
            self.server.config(None).await
        };
        let config = match with_retries(fetch).await {
            Ok(config) => {
                config.map(|(config, _)| config).inspect(|config| self.data_dir.save_config(config))
            }
            Err(error) if error.kind.is_transient() => Some(self.data_dir.saved_config().ok_or(error)?),
            Err(error) => return Err(error),
        };
        Ok(config.unwrap_or_default())
    }

    /// Ends only if the very first call is refused for its token, which waiting will not cure.
    pub async fn run(&mut self, supervisor: &mut Supervisor) -> anyhow::Error {
        let mut outage = Outage::default();
        loop {
            self.data_dir.mark_alive();
            match self.exchange(supervisor).await {
                Ok(()) => {
                    if outage.end() {
                        tracing::info!("the server answers again");
                        self.delivery.retry_now();
                    }
                    tokio::select! {
                        () = sleep_until(self.heartbeat_due.min(Instant::now() + CONFIG_INTERVAL)) => continue,
                        () = supervisor.status_changed() => sleep(STATUS_DEBOUNCE).await,
                        () = self.delivery.rejections_changed() => sleep(STATUS_DEBOUNCE).await,
                    }
                }
                Err(error)
                    if error.kind == Failure::Unauthorized && !self.registered && !outage.has_begun() =>
                {
                    return error.into();
                }
                Err(error) => {
                    let pause = outage.failed("report to the server", &error);
                    if self.heartbeat_interval.is_none()
                        && let Some(config) = self.data_dir.saved_config()
                    {
                        tracing::info!("collecting with the configuration from the last run");
                        self.apply(config, supervisor);
                    }
                    sleep(pause).await;
                }
            }
            self.heartbeat_due = Instant::now();
        }
    }

    async fn exchange(&mut self, supervisor: &mut Supervisor) -> Result<(), CallError> {
        if !self.registered {
            self.register().await?;
            self.registered = true;
        }
        let beat = Instant::now() >= self.heartbeat_due;
        if let Some((config, etag)) = self.server.config(self.etag.as_deref()).await? {
            self.data_dir.save_config(&config);
            self.apply(config, supervisor);
            self.etag = etag;
        }
        if beat {
            self.heartbeat(self.delivery.with_rejections(supervisor.statuses()), false).await?;
            self.heartbeat_due = Instant::now() + self.heartbeat_interval.unwrap_or(CONFIG_INTERVAL);
        }
        Ok(())
    }

    async fn register(&self) -> Result<(), CallError> {
        let registered = self.server.register(&self.registration).await?;
        tracing::info!(server = self.server.address, agent = registered.agent_id, "registered");
        if let Some(copy) = registered.credential_pins {
            let _ = self.host.bindings.restore(copy).await.inspect_err(warn_of_pins);
        }
        let skew = (now() - registered.server_time).as_seconds();
        if skew.abs() > TOLERATED_CLOCK_SKEW_SECONDS {
            tracing::warn!(
                seconds = skew,
                "this host's clock differs from the server's, which corrects for it"
            );
        }
        Ok(())
    }

    fn apply(&mut self, config: Config, supervisor: &mut Supervisor) {
        let seconds = Some(config.heartbeat_interval_seconds).filter(|seconds| *seconds > 0);
        self.heartbeat_interval =
            Some(Duration::from_secs(seconds.unwrap_or(HEARTBEAT_INTERVAL_SECONDS).into()));
        tracing::info!(targets = config.targets.len(), "configured");
        self.registries.apply(&config);
        supervisor.apply(config.targets);
    }

    pub async fn last_heartbeat(&self, collectors: Vec<CollectorStatus>) -> Result<(), CallError> {
        self.heartbeat(collectors, true).await
    }

    async fn heartbeat(&self, collectors: Vec<CollectorStatus>, stopping: bool) -> Result<(), CallError> {
        let heartbeat = Heartbeat {
            sent_at: now(),
            collectors,
            stopping,
            uptime_seconds: Some(self.started.elapsed().as_secs()),
            buffered_snapshots: self.delivery.waiting().try_into().ok(),
            credential_pins: self.host.bindings.refresh(&self.host).await.inspect_err(warn_of_pins).ok(),
        };
        self.server.heartbeat(&heartbeat).await.map(drop)
    }
}

fn warn_of_pins(error: &anyhow::Error) {
    tracing::warn!(error = describe(error), "cannot record the hosts of the credentials");
}
