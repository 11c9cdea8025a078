//! Has images' labels read when someone asks about their commits, by whoever checks their repositories.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use goliash_core::checks::plan::CheckSpec;
use goliash_core::state::{ANONYMOUS, Check, EstateAt};
use goliash_shared::protocol::RegistryResult;
use goliash_shared::time::Span;
use goliash_store::Lease;
use tokio::time::{Instant, sleep};

use super::request::{self, AGENT_TIMEOUT, POLL_INTERVAL};
use super::status;
use crate::app::App;
use crate::failure::Failure;

/// Of one repository, as many as one check reads.
const MAX_WAITING: usize = 20;
/// After this, a check that lacks an image's labels has tried them. Trying at every check would spend pulls.
const PATIENCE: Span = Span::minutes(2);

/// Digests or tags, by repository.
pub type Wanted = BTreeMap<String, BTreeSet<String>>;

/// Asks for those that nobody has asked for yet, and waits a while. Gives the repositories whose answer is still due.
pub async fn read(app: &Arc<App>, mut wanted: Wanted) -> Result<BTreeSet<String>, Failure> {
    if wanted.is_empty() || app.store.database.is_read_only {
        return Ok(BTreeSet::new());
    }
    let (reader, names) = (Arc::clone(app), Vec::from_iter(wanted.keys().cloned()));
    let checkers = app.read(move |view| {
        names.into_iter().map(|name| Ok((checkers(&reader, view, &name)?, name))).collect()
    });
    let checkers: Result<Vec<_>, Failure> = checkers.await?;
    let has_server = Lease::is_held(&app.store).await?;
    let mut by_agents = BTreeSet::new();
    for ((has_agent, is_servers), name) in checkers? {
        if has_agent {
            by_agents.insert(name);
        } else if !is_servers || !app.clients.upstream()?.registries.may_contact(&name).await {
            wanted.remove(&name);
        }
    }
    let is_new = |(name, references): &(&String, &BTreeSet<String>)| {
        let waiting = app.store.state().latest.check(name).awaited_labels(app.now());
        waiting.len() < MAX_WAITING && references.iter().any(|reference| !waiting.contains_key(reference))
    };
    let new: Vec<&str> = wanted.iter().filter(is_new).map(|(name, _)| name.as_str()).collect();
    let (now, deadline) = (app.now(), Instant::now() + AGENT_TIMEOUT);
    if !new.is_empty() {
        let amend = |check: &mut Check| {
            check.labels_of = check.awaited_labels(now);
            for reference in &wanted[&check.subject] {
                if check.labels_of.len() < MAX_WAITING {
                    check.labels_of.entry(reference.clone()).or_insert(now);
                }
            }
        };
        request::ask(app, &new, AGENT_TIMEOUT, amend).await?;
    }
    loop {
        let is_due = |name: &&String| {
            let check = app.store.state().latest.check(name);
            // A public registry may have refused the server just now, and so left it to the agents.
            let awaits_agent = (by_agents.contains(*name) || check.handed_over)
                && check.attempts.iter().all(|(checker, attempt)| {
                    *checker == ANONYMOUS || Some(attempt.received_at) < check.requested_at
                });
            let is_recent =
                |reference| check.labels_of.get(reference).is_some_and(|since| app.now() < *since + PATIENCE);
            wanted[*name].iter().any(is_recent) && (check.is_requested() || awaits_agent)
        };
        let due: BTreeSet<String> = wanted.keys().filter(is_due).cloned().collect();
        if due.is_empty() || !has_server || new.is_empty() || Instant::now() >= deadline {
            return Ok(due);
        }
        sleep(4 * POLL_INTERVAL).await;
        app.store.catch_up().await?;
    }
}

/// Ends the waits that `response` answers, and those that it has failed to.
pub(super) fn settle(check: &mut Check, response: &RegistryResult) {
    let received_at = check.attempts.values().map(|attempt| attempt.received_at).max();
    check.labels_of.retain(|reference, since| {
        !response.labels.contains_key(reference) && received_at.is_none_or(|at| at < *since + PATIENCE)
    });
}

/// Whether an agent that is alive checks the repository, and whether the server does.
fn checkers(app: &App, view: &EstateAt<'_>, repository: &str) -> Result<(bool, bool), Failure> {
    let all = status::checkers(app, view, &CheckSpec::of_users(view.estate, repository))?;
    let (agents, server): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|id| view.estate.agents.contains_key(id));
    Ok((agents.into_iter().any(|agent| !view.agent_is_stale(agent)), !server.is_empty()))
}
