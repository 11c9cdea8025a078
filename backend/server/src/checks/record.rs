//! Writes down what registries answered: the facts in the log, and how it went in each repository's row.

use std::collections::BTreeMap;
use std::sync::Arc;

use goliash_core::checks::answer;
use goliash_core::checks::plan::CheckSpec;
use goliash_core::decide::normalise::shortened;
use goliash_core::estate::Estate;
use goliash_core::log::SYSTEM;
use goliash_core::log::event::Event;
use goliash_core::state::{ANONYMOUS, Attempt, Check, LastCheck};
use goliash_shared::image::ImageRef;
use goliash_shared::protocol::{RegistryCheck, RegistryResult, RegistryResults};
use goliash_shared::time::{Span, Timestamp};
use uuid::Uuid;

use super::status;
use crate::app::App;
use crate::failure::Failure;
use crate::threads::blocking;

/// What one party has to say about one repository.
pub struct CheckRun {
    pub spec: Arc<CheckSpec>,
    /// The server's turns have one.
    pub look: Option<LastCheck>,
    /// Only the last can be a success.
    pub answers: Vec<Answer>,
}

pub struct Answer {
    pub checker: Uuid,
    pub checked_at: Timestamp,
    pub result: RegistryResult,
    pub refused: bool,
}

/// An agent speaks only for the repositories that are handed to it. Any other may have been until a moment ago,
/// so its result is passed over rather than refused.
pub async fn from_agent(app: &Arc<App>, agent: Uuid, sent: RegistryResults) -> Result<(), Failure> {
    let reader = Arc::clone(app);
    let own = app.read(move |view| status::handed_to(&reader, view, agent)).await??;
    let own: BTreeMap<&str, &Arc<CheckSpec>> =
        own.iter().map(|spec| (spec.repository.as_str(), spec)).collect();
    let turn = |result: RegistryResult| {
        let repository = result.repository.trim().parse::<ImageRef>().ok()?.repository();
        let spec = Arc::clone(own.get(repository.as_str())?);
        let answer =
            Answer { checker: agent, checked_at: sent.checked_at.min(app.now()), result, refused: false };
        Some((repository, CheckRun { spec, look: None, answers: vec![answer] }))
    };
    let turns: BTreeMap<String, CheckRun> = sent.results.into_iter().filter_map(turn).collect();
    record(app, turns.into_values().collect()).await
}

/// Records what `answer` says for each repository as the server's own check, for the demo.
pub async fn as_if_checked(
    app: &Arc<App>,
    answer: impl Fn(&RegistryCheck) -> Option<RegistryResult>,
) -> Result<(), Failure> {
    let (reader, now) = (Arc::clone(app), app.now());
    let plan = app.read(move |view| reader.plan.get(view)).await?;
    let turn = |spec: &Arc<CheckSpec>| {
        let answer = Answer {
            checker: ANONYMOUS,
            checked_at: now,
            result: answer(&spec.request(None))?,
            refused: false,
        };
        let served = app.store.state().latest.check(&spec.repository).requested_at;
        let covered = spec.subjects().map(str::to_owned).collect();
        let look = LastCheck { at: now, served, covered, failures: 0, is_open: true, is_forbidden: false };
        Some(CheckRun { spec: Arc::clone(spec), look: Some(look), answers: vec![answer] })
    };
    record(app, plan.repositories.values().filter_map(turn).collect()).await
}

/// No two of `turns` are about one repository.
pub async fn record(app: &Arc<App>, turns: Vec<CheckRun>) -> Result<(), Failure> {
    if turns.is_empty() {
        return Ok(());
    }
    let mut write = app.store.write().await?;
    let (reader, now) = (Arc::clone(app), write.now());
    let decide = move || {
        let (state, mut events, mut checks) = (reader.store.state(), Vec::new(), Vec::new());
        for CheckRun { spec, look, answers } in turns {
            let mut check = state.latest.check(&spec.repository);
            check.look = look.or(check.look);
            for answer in answers {
                events.extend(take_in(
                    &state.estate,
                    &spec,
                    answer,
                    &mut check,
                    now,
                    reader.settings.outside.interval,
                ));
            }
            checks.push(check);
        }
        (events, checks)
    };
    let (events, checks) = blocking(decide).await?;
    write.append(SYSTEM, events);
    checks.into_iter().for_each(|check| write.put_check(check));
    Ok(write.commit().await?)
}

fn take_in(
    estate: &Estate,
    spec: &CheckSpec,
    answer: Answer,
    check: &mut Check,
    now: Timestamp,
    interval: Span,
) -> Vec<Event> {
    let Answer { checker, checked_at, result, refused } = answer;
    if check.attempts.get(&checker).is_some_and(|last| checked_at < last.checked_at) {
        return Vec::new();
    }
    let error = result.error.as_deref().map(str::trim).filter(|error| !error.is_empty());
    let attempt = Attempt {
        checked_at,
        received_at: check.requested_at.unwrap_or(now).max(now),
        failed: error.is_some(),
    };
    check.attempts.retain(|other, _| spec.holders.contains(other));
    check.attempts.insert(checker, attempt);
    if checker == ANONYMOUS && (refused || error.is_none()) {
        check.handed_over = refused;
    }
    if let Some(error) = error {
        // Of several who run the image, one with credentials is enough.
        let is_well = |attempt: &Attempt| !attempt.failed && now <= attempt.received_at + interval + interval;
        let is_covered = (checker != ANONYMOUS || check.handed_over) && check.attempts.values().any(is_well);
        check.error = (!is_covered).then(|| shortened(error));
        return Vec::new();
    }
    let events = answer::events(estate, spec, &result, &check.services);
    (check.answered_at, check.error, check.services) = (Some(now), None, spec.services.clone());
    check.interval = Some(interval);
    if let Some(source) = result.source {
        (check.source, check.source_of) = (Some(shortened(&source)), None);
    }
    events.into_iter().map(Event::Upstream).collect()
}
