//! The server's turns at the repositories. Each runs in a task of its own, so a slow registry delays no other.

use std::collections::HashMap;
use std::sync::Arc;

use goliash_core::checks::plan::CheckSpec;
use goliash_core::state::{ANONYMOUS, Check, LastCheck, SERVER};
use goliash_core::views::configuration::assignments;
use goliash_registry::Access;
use goliash_shared::protocol::RegistryResult;
use goliash_shared::time::Timestamp;
use tokio::task::{self, JoinError, JoinSet};

use super::is_due;
use super::record::{Answer, CheckRun, record};
use crate::app::App;
use crate::failure::Failure;

/// How many ended turns share one commit.
const BATCH: usize = 200;

pub struct CheckRuns {
    started: Timestamp,
    running: JoinSet<Result<CheckRun, Failure>>,
    /// The task at work on each repository.
    tasks: HashMap<String, task::Id>,
    ended: Vec<Ended>,
}

type Ended = Result<(task::Id, Result<CheckRun, Failure>), JoinError>;

impl CheckRuns {
    /// `started` is when this server did.
    pub fn new(started: Timestamp) -> Self {
        Self { started, running: JoinSet::new(), tasks: HashMap::new(), ended: Vec::new() }
    }

    pub async fn start_due(&mut self, app: &Arc<App>, only_requested: bool) -> Result<(), Failure> {
        let (outside, reader) = (&app.settings.outside, Arc::clone(app));
        let plan = app.read(move |view| reader.plan.recent(view)).await?;
        if plan.repositories.is_empty() {
            return Ok(());
        }
        let registries = &outside.clients()?.registries;
        let (state, now) = (app.store.state(), app.now());
        registries.use_targets(&assignments(&state, SERVER));
        for (name, spec) in
            plan.repositories.iter().filter(|(name, _)| !self.tasks.contains_key(*name)).collect::<Vec<_>>()
        {
            let check = state.latest.checks.get(name);
            let is_fresh = |look: &LastCheck| {
                !is_due(look, outside.interval, self.started, now)
                    && look.is_open == registries.is_open(name)
                    && spec.subjects().all(|subject| look.covered.contains(subject))
            };
            if check.is_some_and(Check::is_requested)
                || !(only_requested || check.and_then(|check| check.look.as_ref()).is_some_and(is_fresh))
            {
                let task = self.running.spawn(take_turn(
                    Arc::clone(app),
                    Arc::clone(spec),
                    state.latest.check(name),
                ));
                self.tasks.insert(name.clone(), task.id());
            }
        }
        Ok(())
    }

    /// Resolves once a turn has ended. Nothing is lost if it is dropped before.
    pub async fn any_ended(&mut self) {
        match self.running.join_next_with_id().await {
            Some(ended) => self.ended.push(ended),
            None => std::future::pending().await,
        }
    }

    pub async fn record_ended(&mut self, app: &Arc<App>) -> Result<(), Failure> {
        self.ended.extend(std::iter::from_fn(|| self.running.try_join_next_with_id()).take(BATCH));
        let (mut turns, mut outcome) = (Vec::new(), Ok(()));
        for ended in self.ended.drain(..) {
            let (id, turn) = ended.unwrap_or_else(|panic| (panic.id(), Err(Failure::Bug(panic.to_string()))));
            self.tasks.retain(|_, task| *task != id);
            outcome = outcome.and(turn.map(|turn| turns.push(turn)));
        }
        record(app, turns).await.and(outcome)
    }

    pub async fn finish(&mut self, app: &Arc<App>) -> Result<(), Failure> {
        while !self.running.is_empty() {
            self.any_ended().await;
            self.record_ended(app).await?;
        }
        Ok(())
    }
}

async fn take_turn(app: Arc<App>, spec: Arc<CheckSpec>, check: Check) -> Result<CheckRun, Failure> {
    let registries = &app.settings.outside.clients()?.registries;
    let (is_open, request) = (registries.is_open(&spec.repository), spec.request(Some(&check)));
    // Someone who asks for a check may know that the repository has become public.
    let asks_anonymously =
        is_open && (check.is_requested() || spec.checkers(is_open, Some(&check)) == [ANONYMOUS]);
    let has_work = asks_anonymously || spec.holders.contains(&SERVER);
    let is_forbidden = has_work && !registries.may_contact(&spec.repository).await;

    let mut answers: Vec<Answer> = Vec::new();
    for (checker, access) in [(ANONYMOUS, Access::Anonymous), (SERVER, Access::Credentials)] {
        let is_its_turn = match checker {
            ANONYMOUS => asks_anonymously,
            _ => spec.holders.contains(&SERVER) && answers.last().is_none_or(|anonymous| anonymous.refused),
        };
        if is_its_turn && !is_forbidden {
            let outcome = registries.check(&request, access).await;
            let refused = outcome.as_ref().is_err_and(|error| error.refused);
            let result = outcome.unwrap_or_else(|error| RegistryResult {
                error: Some(error.to_string()),
                ..Default::default()
            });
            answers.push(Answer { checker, checked_at: app.now(), result, refused });
        }
    }
    // A refusal that hands the repository over is no failure of the server's.
    let has_failed = answers
        .last()
        .is_some_and(|last| last.result.error.is_some() && !(last.refused && last.checker == ANONYMOUS));
    let look = LastCheck {
        at: app.now(),
        served: check.requested_at,
        covered: spec.subjects().map(str::to_owned).collect(),
        failures: if has_failed { check.look.map_or(0, |look| look.failures) + 1 } else { 0 },
        is_open,
        is_forbidden,
    };
    Ok(CheckRun { spec, look: Some(look), answers })
}
