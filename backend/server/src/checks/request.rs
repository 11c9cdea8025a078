//! "Check upstream now". The request is a mark on a row, which the leader serves with its own settings and
//! within its own rate limits. Only where no server runs does the asking process run the checks itself.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use goliash_core::checks::plan::CheckSpec;
use goliash_core::decide::names;
use goliash_core::state::{Check, EstateAt};
use goliash_shared::api::{CheckStatus, Checked};
use goliash_shared::time::Timestamp;
use goliash_store::Lease;
use tokio::time::{Instant, sleep};

use super::fact::OutsideFact;
use super::scheduler::Selection;
use super::{kinds, status};
use crate::app::App;
use crate::failure::Failure;

/// Within what a client waits for an answer.
const SERVER_TIMEOUT: Duration = Duration::from_secs(100);
/// An agent reads its configuration every ten seconds.
pub(super) const AGENT_TIMEOUT: Duration = Duration::from_secs(15);
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Checks every fact that concerns one service, or all facts. Gives the outcome for each repository.
pub async fn check_now(app: &Arc<App>, service: Option<String>) -> Result<Vec<Checked>, Failure> {
    let reader = Arc::clone(app);
    let select = move |view: &EstateAt<'_>| {
        let id = service
            .map(|name| names::service(view.estate, &name).map_err(|refusal| refusal.in_field("service")));
        let service = id.transpose()?.map(|id| view.estate.service(id).name.clone());
        Ok::<_, Failure>((service, reader.plan.get(view)))
    };
    let (service, plan) = app.read(select).await??;
    let own =
        plan.repositories.values().filter(|spec| service.as_ref().is_none_or(|name| spec.concerns(name)));
    let specs: Arc<[Arc<CheckSpec>]> = own.cloned().collect();

    // One answer can make another fact wanted, as a newly matched product does its release cycles.
    let (mut asked, deadline) = (BTreeSet::new(), Instant::now() + SERVER_TIMEOUT);
    loop {
        let mut subjects = kinds::subjects(&plan, &app.store.state().estate, service.as_deref());
        subjects.retain(|subject| asked.insert(subject.clone()));
        if subjects.is_empty() {
            break;
        }
        let subjects: Vec<&str> = subjects.iter().map(String::as_str).collect();
        // An image that had no source may have gained one.
        let forget_source = |check: &mut Check| drop(check.source.take_if(|source| source.is_empty()));
        ask(app, &subjects, deadline.saturating_duration_since(Instant::now()), forget_source).await?;
    }

    // With no server running, no agent can answer.
    let deadline =
        Instant::now() + if Lease::is_held(&app.store).await? { AGENT_TIMEOUT } else { Duration::ZERO };
    loop {
        let (reader, specs) = (Arc::clone(app), Arc::clone(&specs));
        let outcomes = app.read(move |view| {
            specs.iter().map(|spec| outcome(&reader, view, spec)).collect::<Result<Vec<_>, _>>()
        });
        let (checked, awaited): (Vec<Checked>, Vec<bool>) = outcomes.await??.into_iter().unzip();
        if !awaited.contains(&true) || Instant::now() >= deadline {
            return Ok(checked);
        }
        sleep(4 * POLL_INTERVAL).await;
    }
}

/// Marks the subjects, and waits until the server has checked them or `timeout` has passed.
pub(super) async fn ask(
    app: &Arc<App>,
    subjects: &[&str],
    timeout: Duration,
    amend: impl Fn(&mut Check),
) -> Result<(), Failure> {
    let mut write = app.store.write().await?;
    for subject in subjects {
        let mut check = app.store.state().latest.check(subject);
        // Strictly after all that has happened, whatever the servers' clocks say.
        let last = check.attempts.values().map(|attempt| attempt.received_at).chain(check.requested_at).max();
        check.requested_at =
            Some(write.now()).max(last.map(|last| Timestamp::from_micros(last.micros() + 1)));
        amend(&mut check);
        write.put_check(check);
    }
    write.commit().await?;

    let deadline = Instant::now() + timeout;
    let is_requested =
        |subject: &&str| app.store.state().latest.checks.get(*subject).is_some_and(Check::is_requested);
    while subjects.iter().any(is_requested) && Instant::now() < deadline {
        if !Lease::is_held(&app.store).await? {
            return kinds::run_once(app, Selection::OnlyRequested).await;
        }
        sleep(POLL_INTERVAL).await;
        app.store.catch_up().await?;
    }
    Ok(())
}

/// How the request has gone, and whether an agent may yet answer it.
fn outcome(app: &App, view: &EstateAt<'_>, spec: &CheckSpec) -> Result<(Checked, bool), Failure> {
    let (checked, check) = (status::of_repository(app, view, spec)?, view.latest.check(&spec.repository));
    let checkers = status::checkers(app, view, spec)?;
    let answer = |checker| {
        check.attempts.get(checker).filter(|attempt| Some(attempt.received_at) >= check.requested_at)
    };
    let has_succeeded = checkers.iter().filter_map(answer).any(|attempt| !attempt.failed);
    let is_awaited = !has_succeeded
        && checkers.iter().any(|checker| {
            answer(checker).is_none()
                && view.estate.agents.contains_key(checker)
                && !view.agent_is_stale(*checker)
        });
    let is_answered =
        checkers.iter().any(|checker| answer(checker).is_some()) || checked.status == CheckStatus::Skipped;
    Ok((if is_answered { checked } else { Checked { status: CheckStatus::Pending, ..checked } }, is_awaited))
}
