//! Runs each target in a task of its own, so that none can hold up another.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use futures::FutureExt;
use goliash_host::Host;
use goliash_host::errors::describe;
use goliash_host::known_secrets::KnownSecrets;
use goliash_host::process::now;
use goliash_shared::protocol::{CollectorHealth, CollectorStatus, MAX_TEXT_BYTES, Snapshot, Target};
use goliash_shared::redact;
use goliash_shared::settings::{KubernetesSettings, MIN_POLL_INTERVAL_SECONDS, NomadSettings};
use goliash_shared::time::Timestamp;
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::collectors::docker::DigestCache;
use crate::collectors::{self, Collection, Collector};

/// Each request has a deadline of its own. This one is long enough for thousands of rate-limited Lambda calls.
const COLLECTION_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const FIRST_RETRY_DELAY: Duration = Duration::from_secs(2);
const DEFAULT_DEBOUNCE_SECONDS: u32 = 2;
const PROBLEMS_IN_STATUS: usize = 5;

/// Keeps a set of targets collected, and sends their snapshots down one channel.
pub struct Supervisor {
    host: Host,
    snapshots: mpsc::Sender<Snapshot>,
    running: BTreeMap<String, Running>,
    status_changed: Arc<Notify>,
    digests: Arc<DigestCache>,
    once: bool,
}

struct Running {
    target: Target,
    progress: watch::Sender<Progress>,
    task: AbortOnDropHandle<()>,
}

/// What outlives a change of a target's settings.
#[derive(Default)]
struct Progress {
    last_collected_at: Option<Timestamp>,
    last_snapshot_id: Option<String>,
    outcome: Option<(CollectorHealth, Option<String>)>,
}

impl Supervisor {
    pub fn new(host: Host, snapshots: mpsc::Sender<Snapshot>) -> Self {
        Self {
            host,
            snapshots,
            running: BTreeMap::new(),
            status_changed: Arc::default(),
            digests: Arc::default(),
            once: false,
        }
    }

    /// Keeps the digests that Docker targets have reported in a file, so that a restart does not change them.
    pub(crate) fn with_digests_file(self, path: PathBuf) -> Self {
        Self { digests: Arc::new(DigestCache::open(path)), ..self }
    }

    /// Collects each target a single time, and gives their statuses.
    pub async fn collect_once(mut self, targets: Vec<Target>) -> Vec<CollectorStatus> {
        self.once = true;
        self.apply(targets);
        futures::future::join_all(self.running.values_mut().map(|running| &mut running.task)).await;
        self.statuses()
    }

    /// Starts new targets, restarts changed ones and stops those that are gone.
    pub fn apply(&mut self, targets: Vec<Target>) {
        self.host.bindings.set_uses(collectors::credential_uses(&self.host, &targets));
        let mut before = std::mem::take(&mut self.running);
        for target in targets.into_iter().map(without_server_settings) {
            let running = match before.remove(&target.id) {
                Some(running) if running.target == target => running,
                Some(changed) => self.start(target, changed.progress),
                None => self.start(target, watch::Sender::default()),
            };
            self.running.insert(running.target.id.clone(), running);
        }
        self.digests.retain_targets(|id| self.running.contains_key(id));
    }

    /// The status of each target whose first collection has ended.
    pub fn statuses(&self) -> Vec<CollectorStatus> {
        let status = |running: &Running| {
            let progress = running.progress.borrow();
            let (status, mut last_error) = progress.outcome.clone()?;
            // The server keeps no more, and one heartbeat must hold every target's.
            last_error.iter_mut().for_each(|error| error.truncate(error.floor_char_boundary(MAX_TEXT_BYTES)));
            let target_id = running.target.id.clone();
            Some(CollectorStatus {
                target_id,
                status,
                last_success_at: progress.last_collected_at,
                last_error,
            })
        };
        self.running.values().filter_map(status).collect()
    }

    /// Resolves once a target's health or error has changed since this last resolved.
    pub async fn status_changed(&self) {
        self.status_changed.notified().await;
    }

    /// Stops every target. A collection under way is dropped, never sent in part.
    pub async fn shutdown(self) {
        self.running.values().for_each(|running| running.task.abort());
        futures::future::join_all(self.running.into_values().map(|running| running.task)).await;
    }

    fn start(&self, target: Target, progress: watch::Sender<Progress>) -> Running {
        let runner = Runner {
            host: self.host.clone(),
            target: target.clone(),
            collector: None,
            digests: Arc::clone(&self.digests),
            progress: progress.clone(),
            status_changed: Arc::clone(&self.status_changed),
        };
        let snapshots = self.snapshots.clone();
        let work = if self.once { runner.run_once(snapshots).boxed() } else { runner.run(snapshots).boxed() };
        let task = AbortOnDropHandle::new(tokio::spawn(work));
        Running { target, progress, task }
    }
}

struct Runner {
    host: Host,
    target: Target,
    /// Dropped after a failure, so that the next attempt starts from fresh connections and credentials.
    collector: Option<Box<dyn Collector>>,
    digests: Arc<DigestCache>,
    progress: watch::Sender<Progress>,
    status_changed: Arc<Notify>,
}

impl Runner {
    async fn run_once(mut self, snapshots: mpsc::Sender<Snapshot>) {
        if let Some(collection) = self.collect().await {
            // A closed channel means that the process is stopping.
            let _ = snapshots.send(self.snapshot(collection)).await;
        }
    }

    async fn run(mut self, snapshots: mpsc::Sender<Snapshot>) {
        let seconds = |count: u32| Duration::from_secs(count.into());
        let interval = seconds(self.target.poll_interval_seconds.max(MIN_POLL_INTERVAL_SECONDS));
        let debounce = seconds(self.target.settings.debounce_seconds.unwrap_or(DEFAULT_DEBOUNCE_SECONDS));
        let mut retry_delay = FIRST_RETRY_DELAY;
        let mut due = Instant::now();
        let mut last_sent: Option<u64> = None;
        loop {
            let started = Instant::now();
            let Some(collection) = self.collect().await else {
                sleep(retry_delay).await;
                retry_delay = (retry_delay * 2).min(interval);
                last_sent = None;
                continue;
            };
            retry_delay = FIRST_RETRY_DELAY;
            // Most changes that a watch sees alter nothing that is reported.
            let fingerprint = Some(collection.fingerprint());
            if started >= due || fingerprint != last_sent {
                if snapshots.send(self.snapshot(collection)).await.is_err() {
                    return;
                }
                (due, last_sent) = (started + interval, fingerprint);
            }
            if let Some(collector) = &mut self.collector {
                tokio::select! {
                    () = sleep_until(due) => {}
                    () = collector.changed() => sleep_until(due.min(Instant::now() + debounce)).await,
                }
            }
        }
    }

    async fn collect(&mut self) -> Option<Collection> {
        let attempt = timeout(COLLECTION_TIMEOUT, AssertUnwindSafe(self.read()).catch_unwind()).await;
        let error = match attempt {
            Ok(Ok(Ok(mut collection))) => {
                let reason = collection.platform.iter_mut().flat_map(|platform| &mut platform.reason);
                for problem in collection.gaps.iter_mut().chain(&mut collection.notes).chain(reason) {
                    *problem = self.without_secrets(problem).await;
                }
                return Some(collection);
            }
            Ok(Ok(Err(error))) => error,
            Ok(Err(_)) => anyhow!("the collector crashed; please report this with the log"),
            Err(_) => {
                anyhow!("the collection did not end within {} minutes", COLLECTION_TIMEOUT.as_secs() / 60)
            }
        };
        self.collector = None;
        self.report(CollectorHealth::Failing, Some(self.without_secrets(&describe(&error)).await));
        None
    }

    /// Platforms and proxies echo what they were sent, and every viewer sees a target's errors.
    async fn without_secrets(&self, error: &str) -> String {
        let known =
            KnownSecrets::on_host(&self.host, self.target.platform().ok(), &self.target.settings).await;
        redact::message(&known.hidden_in(error))
    }

    async fn read(&mut self) -> Result<Collection> {
        let collector = match &mut self.collector {
            Some(collector) => collector,
            none => none.insert(collectors::open(&self.host, &self.target, &self.digests).await?),
        };
        collector.collect().await?.finish()
    }

    fn snapshot(&self, collection: Collection) -> Snapshot {
        let (snapshot_id, collected_at, mut follows) = (uuid::Uuid::now_v7().to_string(), now(), None);
        self.progress.send_modify(|progress| {
            progress.last_collected_at = Some(collected_at);
            follows = progress.last_snapshot_id.replace(snapshot_id.clone());
        });
        let complete = collection.gaps.is_empty();
        let errors = [collection.gaps, collection.notes].concat();
        match summary(&errors) {
            None => self.report(CollectorHealth::Ok, None),
            problems => self.report(CollectorHealth::Degraded, problems),
        }
        Snapshot {
            snapshot_id,
            follows,
            target_id: self.target.id.clone(),
            collected_at,
            complete,
            workloads: collection.workloads,
            errors,
            namespace_labels: collection.namespace_labels,
            sources: collection.sources,
            agent_version: Some(crate::VERSION.to_owned()),
            platform: collection.platform,
        }
    }

    fn report(&self, health: CollectorHealth, error: Option<String>) {
        let outcome = Some((health, error.clone()));
        if self.progress.borrow().outcome == outcome {
            return;
        }
        self.progress.send_modify(|progress| progress.outcome = outcome);
        self.status_changed.notify_one();
        let name = &self.target.name;
        match error {
            Some(error) => tracing::warn!(name, error, "target is {health}"),
            None => tracing::info!(name, "target is {health}"),
        }
    }
}

/// The server applies `namespace_environments`, so a change of it is no reason to list a cluster again.
fn without_server_settings(mut target: Target) -> Target {
    let settings = &mut target.settings;
    if let Some(environments) = settings.namespace_environments_mut() {
        environments.clear();
    }
    settings.kubernetes.take_if(|rest| *rest == KubernetesSettings::default());
    settings.nomad.take_if(|rest| *rest == NomadSettings::default());
    target
}

fn summary(problems: &[String]) -> Option<String> {
    let (shown, rest) = problems.split_at(problems.len().min(PROBLEMS_IN_STATUS));
    let more = if rest.is_empty() { String::new() } else { format!("; and {} more", rest.len()) };
    (!shown.is_empty()).then(|| shown.join("; ") + &more)
}
