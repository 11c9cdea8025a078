//! Who checks a repository, and how that has gone.

use std::sync::Arc;

use goliash_shared::api::{CheckStatus, Checked, Upstream, UpstreamQuery};
use goliash_shared::protocol::RegistryCheck;
use uuid::Uuid;

use super::plan::Demand;
use crate::app::App;
use crate::estate::{Policy, ServiceId};
use crate::refusal::Refusal;
use crate::store::Check;
use crate::views::{self, Lens};

/// The `registries` of an agent's configuration.
pub fn checks_for(app: &App, lens: &Lens<'_>, agent: Uuid) -> Result<Vec<RegistryCheck>, Refusal> {
    let own = handed_to(app, lens, agent)?;
    Ok(own.iter().map(|demand| demand.request(lens.latest.checks.get(&demand.repository))).collect())
}

/// How a service stands under `policy`, which need not be its own.
pub fn of_service(
    app: &App,
    lens: &Lens<'_>,
    service: ServiceId,
    policy: &Policy,
    query: &UpstreamQuery,
) -> Result<Upstream, Refusal> {
    let standing = views::upstream::standing(lens, service, policy, query);
    let plan = app.plan.get(lens);
    let Some(demand) = standing.repository.as_ref().and_then(|name| plan.repositories.get(name)) else {
        let error = match standing.repository {
            Some(_) => "this repository is checked once the change is saved",
            None => "the service runs no image with a repository; name one as its upstream",
        };
        return Ok(Upstream { status: CheckStatus::Skipped, error: Some(error.to_owned()), ..standing });
    };
    let Checked { status, error, checked_by, .. } = of_repository(app, lens, demand)?;
    Ok(Upstream { status, error, checked_by, ..standing })
}

pub(super) fn of_repository(app: &App, lens: &Lens<'_>, demand: &Demand) -> Result<Checked, Refusal> {
    let (check, checkers) = (lens.latest.check(&demand.repository), checkers(app, lens, demand)?);
    let has_tried = checkers.iter().any(|checker| check.attempts.contains_key(checker));
    let is_forbidden = check.look.as_ref().is_some_and(|look| look.is_forbidden);
    let registry = demand.repository.split('/').next().unwrap_or_default();
    let (status, error) = match check.error.clone() {
        _ if checkers.is_empty() => {
            (CheckStatus::Skipped, Some(format!("only a host that runs the service can check {registry}")))
        }
        _ if is_forbidden && checkers.iter().all(|checker| !lens.estate.agents.contains_key(checker)) => (
            CheckStatus::Skipped,
            Some(format!("GOLIASH_OFFLINE forbids {registry}; name it in GOLIASH_REGISTRY_MIRRORS")),
        ),
        error if !has_tried => (CheckStatus::Pending, error),
        Some(error) => (CheckStatus::Failed, Some(error)),
        None => (CheckStatus::Ok, None),
    };
    let name = |checker: &Uuid| {
        lens.estate.agents.get(checker).map_or("server".to_owned(), |agent| agent.name.clone())
    };
    Ok(Checked {
        repository: demand.repository.clone(),
        services: demand.services.iter().cloned().collect(),
        status,
        error,
        checked_by: checkers.iter().map(name).collect(),
        tags: lens.estate.upstreams.repositories.get(&demand.repository).map_or(0, |known| known.tags.len()),
    })
}

pub(super) fn handed_to(app: &App, lens: &Lens<'_>, agent: Uuid) -> Result<Vec<Arc<Demand>>, Refusal> {
    let mut own = Vec::new();
    for demand in app.plan.recent(lens).repositories.values().filter(|demand| demand.holders.contains(&agent))
    {
        if checkers(app, lens, demand)?.contains(&agent) {
            own.push(Arc::clone(demand));
        }
    }
    Ok(own)
}

pub(super) fn checkers(app: &App, lens: &Lens<'_>, demand: &Demand) -> Result<Vec<Uuid>, Refusal> {
    let check: Option<&Check> = lens.latest.checks.get(&demand.repository);
    let is_open = match check.and_then(|check| check.look.as_ref()) {
        Some(look) => look.is_open,
        None => app.settings.outside.clients()?.registries.is_open(&demand.repository),
    };
    Ok(demand.checkers(is_open, check))
}
