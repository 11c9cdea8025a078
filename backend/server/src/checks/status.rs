//! Who checks a repository, and how that has gone.

use std::sync::Arc;

use goliash_core::checks::plan::{CheckSpec, Plan};
use goliash_core::refusal::Refusal;
use goliash_core::state::Check;
use goliash_core::state::EstateAt;
use goliash_shared::api::{CheckStatus, Checked, Upstream};
use goliash_shared::protocol::{RegistryCheck, RegistryResult};
use uuid::Uuid;

use super::fact::OutsideFact;
use crate::app::App;

/// The `registries` of an agent's configuration.
pub fn checks_for(
    app: &App,
    view: &EstateAt<'_>,
    plan: &Plan,
    agent: Uuid,
) -> Result<Vec<RegistryCheck>, Refusal> {
    let own = handed_to(app, view, plan, agent)?;
    Ok(own.iter().map(|spec| spec.request(view.latest.checks.get(&spec.repository))).collect())
}

/// Adds who checks its repository, and how that has gone.
pub fn with_status(app: &App, view: &EstateAt<'_>, standing: Upstream) -> Result<Upstream, Refusal> {
    let plan = app.plan.get(view);
    let Some(spec) = standing.repository.as_ref().and_then(|name| plan.repositories.get(name)) else {
        let error = match standing.repository {
            Some(_) => "this repository is checked once the change is saved",
            None => "it has no repository to be compared with; name one as its upstream",
        };
        return Ok(Upstream { status: CheckStatus::Skipped, error: Some(error.to_owned()), ..standing });
    };
    let Checked { status, error, checked_by, .. } = of_repository(app, view, spec)?;
    Ok(Upstream { status, error, checked_by, ..standing })
}

pub(super) fn of_repository(app: &App, view: &EstateAt<'_>, spec: &CheckSpec) -> Result<Checked, Refusal> {
    let (check, checkers) = (view.latest.check(&spec.repository), checkers(app, view, spec)?);
    let has_tried = checkers.iter().any(|checker| check.attempts.contains_key(checker));
    let is_forbidden = check.last.as_ref().is_some_and(|last| last.is_forbidden);
    let registry = spec.host();
    let (status, error) = match check.error.clone() {
        _ if checkers.is_empty() => {
            (CheckStatus::Skipped, Some(format!("only a host that runs the service can check {registry}")))
        }
        _ if is_forbidden && checkers.iter().all(|checker| !view.estate.agents.contains_key(checker)) => (
            CheckStatus::Skipped,
            Some(format!("GOLIASH_OFFLINE forbids {registry}; name it in GOLIASH_REGISTRY_MIRRORS")),
        ),
        error if !has_tried => (CheckStatus::Pending, error),
        Some(error) => (CheckStatus::Failed, Some(error)),
        None => (CheckStatus::Ok, None),
    };
    let name = |checker: &Uuid| {
        view.estate.agents.get(checker).map_or("server".to_owned(), |agent| agent.name.clone())
    };
    Ok(Checked {
        repository: spec.repository.clone(),
        services: spec.services.iter().cloned().collect(),
        sidecar_of: spec.sidecar_of.iter().cloned().collect(),
        status,
        error,
        checked_by: checkers.iter().map(name).collect(),
        tags: spec.listing(view.estate, &RegistryResult::default()).known.len(),
    })
}

pub(super) fn handed_to(
    app: &App,
    view: &EstateAt<'_>,
    plan: &Plan,
    agent: Uuid,
) -> Result<Vec<Arc<CheckSpec>>, Refusal> {
    let mut own = Vec::new();
    for spec in plan.repositories.values().filter(|spec| spec.holders.contains(&agent)) {
        if checkers(app, view, spec)?.contains(&agent) {
            own.push(Arc::clone(spec));
        }
    }
    Ok(own)
}

pub(super) fn checkers(app: &App, view: &EstateAt<'_>, spec: &CheckSpec) -> Result<Vec<Uuid>, Refusal> {
    let check: Option<&Check> = view.latest.checks.get(&spec.repository);
    let is_open = match check.and_then(|check| check.last.as_ref()) {
        Some(last) => last.is_open,
        None => spec.is_open(app.clients.upstream()?),
    };
    Ok(spec.checkers(is_open, check))
}
