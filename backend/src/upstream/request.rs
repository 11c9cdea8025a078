//! "Check upstream now". The request is a mark on a row, which the leader serves with its own settings and
//! within its own rate limits. Only where no server runs does the asking process take the turns itself.

use std::sync::Arc;
use std::time::Duration;

use goliash_shared::api::{CheckStatus, Checked};
use goliash_shared::time::Timestamp;
use tokio::time::{Instant, sleep};

use super::plan::Demand;
use super::{Turns, refresh_lifecycles, status};
use crate::app::App;
use crate::decide::names;
use crate::failure::Failure;
use crate::store::{Check, Lease};
use crate::views::Lens;

/// Within what a client waits for an answer.
const SERVER_PATIENCE: Duration = Duration::from_secs(100);
/// An agent reads its configuration every ten seconds.
const AGENT_PATIENCE: Duration = Duration::from_secs(15);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Checks one service's repository or all of them, and the release cycles.
pub async fn check_now(app: &Arc<App>, service: Option<String>) -> Result<Vec<Checked>, Failure> {
    let reader = Arc::clone(app);
    let demands = app.read(move |lens| {
        let wanted = service
            .map(|name| names::service(lens.estate, &name).map_err(|refusal| refusal.in_field("service")));
        let wanted = wanted.transpose()?.map(|id| &lens.estate.service(id).name);
        let plan = reader.plan.get(lens);
        let own = plan
            .repositories
            .values()
            .filter(|demand| wanted.is_none_or(|name| demand.services.contains(name)));
        Ok::<Arc<[Arc<Demand>]>, Failure>(own.cloned().collect())
    });
    let demands = demands.await??;
    let repositories = demands.iter().map(|demand| demand.repository.as_str());
    let subjects: Vec<&str> = repositories.chain([Check::PRODUCTS]).collect();
    // An image that had no source may have gained one.
    ask(app, &subjects, SERVER_PATIENCE, |check| drop(check.source.take_if(|source| source.is_empty())))
        .await?;

    // With no server running, no agent can answer.
    let deadline =
        Instant::now() + if Lease::is_held(&app.store).await? { AGENT_PATIENCE } else { Duration::ZERO };
    loop {
        let (reader, demands) = (Arc::clone(app), Arc::clone(&demands));
        let outcomes = app.read(move |lens| {
            demands.iter().map(|demand| outcome(&reader, lens, demand)).collect::<Result<Vec<_>, _>>()
        });
        let (checked, awaited): (Vec<Checked>, Vec<bool>) = outcomes.await??.into_iter().unzip();
        if !awaited.contains(&true) || Instant::now() >= deadline {
            return Ok(checked);
        }
        sleep(4 * POLL_INTERVAL).await;
    }
}

/// Marks the subjects, and waits until the server has had its turn at them or `patience` has run out.
pub(super) async fn ask(
    app: &Arc<App>,
    subjects: &[&str],
    patience: Duration,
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

    let deadline = Instant::now() + patience;
    let is_requested =
        |subject: &&str| app.store.state().latest.checks.get(*subject).is_some_and(Check::is_requested);
    while subjects.iter().any(is_requested) && Instant::now() < deadline {
        if !Lease::is_held(&app.store).await? {
            let mut turns = Turns::new(Timestamp::MIN);
            turns.start_due(app, true).await?;
            let lifecycles = async {
                if is_requested(&Check::PRODUCTS) {
                    refresh_lifecycles(app, Timestamp::MIN).await
                } else {
                    Ok(())
                }
            };
            let (registries, lifecycles) = tokio::join!(turns.finish(app), lifecycles);
            return registries.and(lifecycles);
        }
        sleep(POLL_INTERVAL).await;
        app.store.catch_up().await?;
    }
    Ok(())
}

/// How the request has gone, and whether an agent may yet answer it.
fn outcome(app: &App, lens: &Lens<'_>, demand: &Demand) -> Result<(Checked, bool), Failure> {
    let (checked, check) = (status::of_repository(app, lens, demand)?, lens.latest.check(&demand.repository));
    let checkers = status::checkers(app, lens, demand)?;
    let answer = |checker| {
        check.attempts.get(checker).filter(|attempt| Some(attempt.received_at) >= check.requested_at)
    };
    let has_succeeded = checkers.iter().filter_map(answer).any(|attempt| !attempt.failed);
    let is_awaited = !has_succeeded
        && checkers.iter().any(|checker| {
            answer(checker).is_none()
                && lens.estate.agents.contains_key(checker)
                && !lens.agent_is_stale(*checker)
        });
    let is_answered =
        checkers.iter().any(|checker| answer(checker).is_some()) || checked.status == CheckStatus::Skipped;
    Ok((if is_answered { checked } else { Checked { status: CheckStatus::Pending, ..checked } }, is_awaited))
}
