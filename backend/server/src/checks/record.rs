//! Stores the results of checks: what differs goes into the log, and how it went into each subject's row.

use std::sync::Arc;

use goliash_core::checks::shrink::{self, Timing};
use goliash_core::decide::text::shown_error;
use goliash_core::estate::Estate;
use goliash_core::log::SYSTEM;
use goliash_core::log::event::Event;
use goliash_core::state::{ANONYMOUS, Attempt, Check, LastCheck};
use goliash_shared::time::{Span, Timestamp};

use super::fact::{CheckError, CheckResult, OutsideFact, interval};
use crate::app::App;
use crate::failure::Failure;

/// What the server, or one agent, found out about one fact.
pub struct CheckRun<F: OutsideFact> {
    fact: Arc<F>,
    /// None for an agent's run, since agents keep their own schedules.
    last: Option<LastCheck>,
    results: Vec<CheckResult<F::Response>>,
}

impl<F: OutsideFact> CheckRun<F> {
    /// `check` is the row as the run began, and `results` are as [`OutsideFact::fetch`] gives them.
    pub fn by_server(
        fact: Arc<F>,
        check: &Check,
        results: Option<Vec<CheckResult<F::Response>>>,
        is_open: bool,
        at: Timestamp,
    ) -> Self {
        let last = LastCheck {
            at,
            served: check.requested_at,
            covered: fact.scope().map(str::to_owned).collect(),
            failures: check.last.as_ref().map_or(0, |last| last.failures),
            is_open,
            is_forbidden: results.is_none(),
        };
        Self { fact, last: Some(last), results: results.unwrap_or_default() }
    }

    pub fn by_agent(fact: Arc<F>, result: CheckResult<F::Response>) -> Self {
        Self { fact, last: None, results: vec![result] }
    }

    fn apply(self, estate: &Estate, check: &mut Check, now: Timestamp, interval: Span) -> Vec<Event> {
        let (fact, mut events, mut has_failed) = (&*self.fact, Vec::new(), false);
        check.forget_future(now);
        for CheckResult { checker, checked_at, outcome } in self.results {
            if check.attempts.get(&checker).is_some_and(|last| checked_at < last.checked_at) {
                continue;
            }
            let is_refused = outcome.as_ref().is_err_and(|error| error.refused);
            if checker == ANONYMOUS && (is_refused || outcome.is_ok()) {
                check.handed_over = is_refused;
            }
            let timing = Timing { checked_at, received_at: now, interval };
            let outcome = outcome.and_then(|response| believed(fact, estate, response, check, timing));
            // A refusal that hands the fact over to others is no reason to retry sooner.
            has_failed = outcome.is_err() && !(is_refused && checker == ANONYMOUS);

            let received_at = check.requested_at.unwrap_or(now).max(now);
            check.attempts.retain(|other, _| fact.is_held_by(*other));
            check.attempts.insert(checker, Attempt { checked_at, received_at, failed: outcome.is_err() });
            match outcome {
                Ok(response) => {
                    events.extend(fact.accept(estate, response, check));
                    (check.answered_at, check.interval, check.error) = (Some(now), Some(interval), None);
                }
                Err(error) => {
                    // Of several hosts that hold the fact, one that succeeds is enough.
                    let is_recent_success = |attempt: &Attempt| {
                        !attempt.failed && now <= attempt.received_at + interval + interval
                    };
                    let is_covered = (checker != ANONYMOUS || check.handed_over)
                        && check.attempts.values().any(is_recent_success);
                    check.error = (!is_covered).then(|| shown_error(&error.message));
                    events.extend(fact.fall_back(estate));
                }
            }
        }
        if let Some(last) = self.last {
            check.last = Some(LastCheck { failures: if has_failed { last.failures + 1 } else { 0 }, ..last });
        }
        events
    }
}

/// No two of `runs` may have the same subject.
pub async fn record<F: OutsideFact>(app: &Arc<App>, runs: Vec<CheckRun<F>>) -> Result<(), Failure> {
    if runs.is_empty() {
        return Ok(());
    }
    let mut write = app.store.write().await?;
    let (store, now, interval) = (&app.store, write.now(), interval::<F>(app));
    let decide = move || {
        let (state, mut events, mut checks) = (store.state(), Vec::new(), Vec::new());
        for run in runs {
            let mut check = state.latest.check(run.fact.subject());
            events.extend(run.apply(&state.estate, &mut check, now, interval));
            checks.push(check);
        }
        (events, checks)
    };
    let (events, checks) = store.compute(decide);
    write.append(SYSTEM, events);
    checks.into_iter().for_each(|check| write.put_check(check));
    Ok(write.commit().await?)
}

/// A response that has shrunk is an error until it is confirmed.
fn believed<F: OutsideFact>(
    fact: &F,
    estate: &Estate,
    response: F::Response,
    check: &mut Check,
    timing: Timing,
) -> Result<F::Response, CheckError> {
    let earlier = check.unconfirmed.take();
    let Err(distrust) = shrink::judge(&fact.listing(estate, &response), earlier.as_ref(), timing) else {
        return Ok(response);
    };
    check.unconfirmed = distrust.unconfirmed;
    Err(CheckError { message: distrust.reason, refused: false })
}
