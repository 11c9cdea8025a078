//! Keeps an agent's repositories checked, each in a task of its own, and holds the results until they are sent.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::Result;
use goliash_host::Host;
use goliash_host::process::now;
use goliash_registry::{Access, Registries};
use goliash_shared::protocol::{
    Config, REGISTRY_CHECK_INTERVAL_SECONDS, RegistryCheck, RegistryResult, RegistryResults, Target,
};
use goliash_shared::time::Timestamp;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep_until};
use tokio_util::task::AbortOnDropHandle;

const FIRST_RETRY_DELAY: Duration = Duration::from_secs(60);
/// Keeps a body well within the server's limits.
const TAGS_PER_BATCH: usize = 50_000;

pub struct RegistryChecks {
    checker: Arc<Checker>,
    running: Mutex<BTreeMap<String, Task>>,
    targets: Mutex<Vec<Target>>,
}

struct Task {
    schedule: watch::Sender<Schedule>,
    _handle: AbortOnDropHandle<()>,
}

struct Checker {
    registries: Registries,
    /// Only the newest result of each repository waits.
    unsent: Mutex<BTreeMap<String, (Timestamp, RegistryResult)>>,
    finished: Notify,
}

#[derive(Clone)]
struct Schedule {
    check: RegistryCheck,
    interval: Duration,
}

impl RegistryChecks {
    pub fn new(host: Host) -> Result<Self> {
        let checker =
            Checker { registries: Registries::new(host)?, unsent: Mutex::default(), finished: Notify::new() };
        Ok(Self { checker: Arc::new(checker), running: Mutex::default(), targets: Mutex::default() })
    }

    pub fn client(&self) -> &Registries {
        &self.checker.registries
    }

    /// Those of the last configuration.
    pub fn targets(&self) -> Vec<Target> {
        self.targets.lock().expect("nothing panics under this lock").clone()
    }

    fn use_targets(&self, targets: &[Target]) {
        self.checker.registries.use_targets(targets);
        *self.targets.lock().expect("nothing panics under this lock") = targets.to_vec();
    }

    pub fn apply(&self, config: &Config) {
        self.use_targets(&config.targets);
        let seconds = config.registry_check_interval_seconds.filter(|seconds| *seconds > 0);
        let interval = Duration::from_secs(seconds.unwrap_or(REGISTRY_CHECK_INTERVAL_SECONDS).into());
        let mut running = self.running.lock().expect("nothing panics under this lock");
        let mut before = std::mem::take(&mut *running);
        for check in &config.registries {
            let schedule = Schedule { check: check.clone(), interval };
            let entry = before.remove(&check.repository).unwrap_or_else(|| {
                let (sender, schedules) = watch::channel(schedule.clone());
                let handle = tokio::spawn(Arc::clone(&self.checker).run(schedules));
                Task { schedule: sender, _handle: AbortOnDropHandle::new(handle) }
            });
            entry.schedule.send_replace(schedule);
            running.insert(check.repository.clone(), entry);
        }
    }

    pub async fn check_once(&self, config: &Config) {
        self.use_targets(&config.targets);
        futures::future::join_all(config.registries.iter().map(|check| self.checker.check(check))).await;
    }

    /// Resolves once a check has ended since this last resolved.
    pub async fn finished(&self) {
        self.checker.finished.notified().await;
    }

    /// Some of the results that wait. They stay until [`Self::sent`].
    pub fn batch(&self) -> Option<RegistryResults> {
        let (mut checked_at, mut results, mut tags) = (Timestamp::MIN, Vec::new(), 0);
        for (at, result) in self.checker.unsent().values() {
            tags += result.tags.len();
            if tags > TAGS_PER_BATCH && !results.is_empty() {
                break;
            }
            checked_at = checked_at.max(*at);
            results.push(result.clone());
        }
        (!results.is_empty()).then_some(RegistryResults { checked_at, results })
    }

    pub fn sent(&self, batch: &RegistryResults) {
        let mut unsent = self.checker.unsent();
        for result in &batch.results {
            if unsent.get(&result.repository).is_some_and(|(_, waiting)| waiting == result) {
                unsent.remove(&result.repository);
            }
        }
    }
}

impl Checker {
    async fn run(self: Arc<Self>, mut schedules: watch::Receiver<Schedule>) {
        let mut retry_delay = FIRST_RETRY_DELAY;
        loop {
            let done = schedules.borrow_and_update().check.clone();
            let retry = (!self.check(&done).await).then_some(retry_delay);
            retry_delay = retry.map_or(FIRST_RETRY_DELAY, |delay| delay.saturating_mul(2));
            let ended = Instant::now();
            // An answer makes the server ask for less, which is no reason to check again.
            while !asks_more(&schedules.borrow().check, &done) {
                let interval = schedules.borrow().interval;
                tokio::select! {
                    () = sleep_until(ended + retry.unwrap_or(interval).min(interval)) => break,
                    Ok(()) = schedules.changed() => {}
                }
            }
        }
    }

    /// Says whether the registry answered.
    async fn check(&self, check: &RegistryCheck) -> bool {
        let result = self.registries.check(check, Access::Credentials).await.unwrap_or_else(|error| {
            tracing::warn!(check.repository, %error, "cannot check a repository");
            RegistryResult {
                repository: check.repository.clone(),
                error: Some(error.to_string()),
                ..Default::default()
            }
        });
        let answered = result.error.is_none();
        self.unsent().insert(check.repository.clone(), (now(), result));
        self.finished.notify_one();
        answered
    }

    fn unsent(&self) -> MutexGuard<'_, BTreeMap<String, (Timestamp, RegistryResult)>> {
        self.unsent.lock().expect("nothing panics under this lock")
    }
}

fn asks_more(new: &RegistryCheck, done: &RegistryCheck) -> bool {
    fn gains<T: PartialEq>(new: &[T], done: &[T]) -> bool {
        new.iter().any(|item| !done.contains(item))
    }
    new.credentials_ref != done.credentials_ref
        || new.requested_at > done.requested_at
        || (new.source_of.is_some() && done.source_of.is_none())
        || new
            .chart
            .as_ref()
            .zip(done.chart.as_ref())
            .is_some_and(|(new, done)| gains(&new.running, &done.running))
        || gains(&new.resolve, &done.resolve)
        || gains(&new.digests_of, &done.digests_of)
        || gains(&new.dates_of, &done.dates_of)
        || gains(&new.labels_of, &done.labels_of)
}
