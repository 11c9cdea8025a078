//! The server's turns at the repositories. Each runs in a task of its own, so a slow registry delays no other.

use std::collections::HashMap;
use std::sync::Arc;

use goliash_agent::upstream::Access;
use goliash_shared::protocol::RegistryResult;
use goliash_shared::time::Timestamp;
use tokio::task::{self, JoinError, JoinSet};

use super::is_due;
use super::plan::Demand;
use super::record::{Answer, Turn, record};
use crate::app::App;
use crate::failure::Failure;
use crate::store::{ANONYMOUS, Check, Look, SERVER};
use crate::views::configuration::assignments;

/// How many ended turns share one commit.
const BATCH: usize = 200;

pub struct Turns {
    started: Timestamp,
    running: JoinSet<Result<Turn, Failure>>,
    /// The task at work on each repository.
    tasks: HashMap<String, task::Id>,
    ended: Vec<Ended>,
}

type Ended = Result<(task::Id, Result<Turn, Failure>), JoinError>;

impl Turns {
    /// `started` is when this server did.
    pub fn new(started: Timestamp) -> Self {
        Self { started, running: JoinSet::new(), tasks: HashMap::new(), ended: Vec::new() }
    }

    pub async fn start_due(&mut self, app: &Arc<App>, only_requested: bool) -> Result<(), Failure> {
        let (outside, reader) = (&app.settings.outside, Arc::clone(app));
        let plan = app.read(move |lens| reader.plan.recent(lens)).await?;
        if plan.repositories.is_empty() {
            return Ok(());
        }
        let registries = &outside.clients()?.registries;
        let (state, now) = (app.store.state(), app.now());
        registries.use_targets(&assignments(&state, SERVER));
        for (name, demand) in
            plan.repositories.iter().filter(|(name, _)| !self.tasks.contains_key(*name)).collect::<Vec<_>>()
        {
            let check = state.latest.checks.get(name);
            let is_fresh = |look: &Look| {
                !is_due(look, outside.interval, self.started, now)
                    && look.is_open == registries.is_open(name)
                    && demand.subjects().all(|subject| look.covered.contains(subject))
            };
            if check.is_some_and(Check::is_requested)
                || !(only_requested || check.and_then(|check| check.look.as_ref()).is_some_and(is_fresh))
            {
                let task = self.running.spawn(take_turn(
                    Arc::clone(app),
                    Arc::clone(demand),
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

async fn take_turn(app: Arc<App>, demand: Arc<Demand>, check: Check) -> Result<Turn, Failure> {
    let registries = &app.settings.outside.clients()?.registries;
    let (is_open, request) = (registries.is_open(&demand.repository), demand.request(Some(&check)));
    // Someone who asks for a check may know that the repository has become public.
    let asks_anonymously =
        is_open && (check.is_requested() || demand.checkers(is_open, Some(&check)) == [ANONYMOUS]);
    let has_work = asks_anonymously || demand.holders.contains(&SERVER);
    let is_forbidden = has_work && !registries.may_contact(&demand.repository).await;

    let mut answers: Vec<Answer> = Vec::new();
    for (checker, access) in [(ANONYMOUS, Access::Anonymous), (SERVER, Access::Credentials)] {
        let is_its_turn = match checker {
            ANONYMOUS => asks_anonymously,
            _ => demand.holders.contains(&SERVER) && answers.last().is_none_or(|anonymous| anonymous.refused),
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
    let look = Look {
        at: app.now(),
        served: check.requested_at,
        covered: demand.subjects().map(str::to_owned).collect(),
        failures: if has_failed { check.look.map_or(0, |look| look.failures) + 1 } else { 0 },
        is_open,
        is_forbidden,
    };
    Ok(Turn { demand, look: Some(look), answers })
}
