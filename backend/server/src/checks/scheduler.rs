//! Runs the checks that are due. Each has a task of its own, so a slow host delays no other.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use goliash_core::estate::is_ahead;
use goliash_core::state::{Check, LastCheck};
use goliash_shared::time::{Span, Timestamp};
use tokio::task::{self, JoinError, JoinSet};
use tokio::time::MissedTickBehavior;

use super::fact::{OutsideFact, interval};
use super::record::{CheckRun, record};
use crate::app::App;
use crate::clients::UpstreamClients;
use crate::error_latch::ErrorLatch;
use crate::failure::Failure;

/// How soon a request for a check is seen.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Working out what is due reads the whole estate, so without a request only some polls do it.
const POLLS_PER_ROUND: u64 = 20;
const FIRST_BACKOFF: Span = Span::minutes(1);
const RUNS_PER_COMMIT: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Selection {
    Due,
    OnlyRequested,
}

pub struct Scheduler<F: OutsideFact> {
    /// When this server started, perhaps with new settings.
    started: Timestamp,
    running: JoinSet<Result<CheckRun<F>, Failure>>,
    /// By subject.
    tasks: HashMap<String, task::Id>,
}

type Joined<F> = Result<(task::Id, Result<CheckRun<F>, Failure>), JoinError>;

impl<F: OutsideFact> Scheduler<F> {
    pub async fn keep_checked(app: &Arc<App>) {
        let (mut scheduler, mut polls) = (Self::new(app.now()), tokio::time::interval(POLL_INTERVAL));
        polls.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let [mut starting, mut recording] = [F::ACTIVITY; 2].map(ErrorLatch::of);
        let (mut count, mut last_request) = (0, 0);
        loop {
            tokio::select! {
                Some(joined) = scheduler.running.join_next_with_id() => {
                    recording.note(scheduler.record_finished(app, joined).await);
                }
                _ = polls.tick() => {
                    let request = app.store.state().latest.last_request;
                    if count % POLLS_PER_ROUND == 0 || request != last_request {
                        starting.note(scheduler.start(app, Selection::Due).await);
                    }
                    (count, last_request) = (count + 1, request);
                }
            }
        }
    }

    pub async fn run_once(app: &Arc<App>, selection: Selection) -> Result<(), Failure> {
        let mut scheduler = Self::new(Timestamp::MIN);
        scheduler.start(app, selection).await?;
        while let Some(joined) = scheduler.running.join_next_with_id().await {
            scheduler.record_finished(app, joined).await?;
        }
        Ok(())
    }

    fn new(started: Timestamp) -> Self {
        Self { started, running: JoinSet::new(), tasks: HashMap::new() }
    }

    async fn start(&mut self, app: &Arc<App>, selection: Selection) -> Result<(), Failure> {
        let reader = Arc::clone(app);
        let wanted = app.read(move |view| F::wanted(&reader.plan.recent(view), view.estate)).await?;
        if wanted.is_empty() {
            return Ok(());
        }
        let (clients, state) = (app.clients.upstream()?, app.store.state());
        F::prepare(clients, &state);
        for fact in wanted {
            let check = state.latest.checks.get(fact.subject());
            let last = check.and_then(|check| check.last.as_ref());
            let is_selected = check.is_some_and(Check::is_requested)
                || (selection == Selection::Due
                    && last.is_none_or(|last| self.is_due(app, clients, &fact, last)));
            if is_selected && !self.tasks.contains_key(fact.subject()) {
                let (subject, check) = (fact.subject().to_owned(), state.latest.check(fact.subject()));
                self.tasks.insert(subject, self.running.spawn(run(Arc::clone(app), fact, check)).id());
            }
        }
        Ok(())
    }

    fn is_due(&self, app: &App, clients: &UpstreamClients, fact: &F, last: &LastCheck) -> bool {
        let interval = interval::<F>(app);
        let backoff = last
            .failures
            .checked_sub(1)
            .map(|retries| Span::seconds(FIRST_BACKOFF.as_seconds() << retries.min(16)));
        app.now() >= last.at + backoff.unwrap_or(interval).min(interval)
            || is_ahead(last.at, app.now())
            || (last.at < self.started && (last.is_forbidden || backoff.is_some()))
            || last.is_open != fact.is_open(clients)
            || fact.scope().any(|item| !last.covered.contains(item))
    }

    /// Records `first`, and in the same commit any other run that has finished.
    async fn record_finished(&mut self, app: &Arc<App>, first: Joined<F>) -> Result<(), Failure> {
        let others = std::iter::from_fn(|| self.running.try_join_next_with_id());
        let (mut runs, mut outcome) = (Vec::new(), Ok(()));
        for joined in std::iter::once(first).chain(others).take(RUNS_PER_COMMIT) {
            let (id, run) = joined.unwrap_or_else(|panic| (panic.id(), Err(Failure::Bug(panic.to_string()))));
            self.tasks.retain(|_, task| *task != id);
            outcome = outcome.and(run.map(|run| runs.push(run)));
        }
        record(app, runs).await.and(outcome)
    }
}

async fn run<F: OutsideFact>(app: Arc<App>, fact: Arc<F>, check: Check) -> Result<CheckRun<F>, Failure> {
    let clients = app.clients.upstream()?;
    let results = fact.fetch(&app, clients, &check).await;
    let is_open = fact.is_open(clients);
    Ok(CheckRun::by_server(fact, &check, results, is_open, app.now()))
}
