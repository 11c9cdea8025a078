//! What was not observed in a period. No all-clear reaches further than this allows.

use std::collections::BTreeSet;

use goliash_shared::api::{GapCause, Unobserved};
use goliash_shared::names::natural_order;
use goliash_shared::protocol::CollectorHealth;
use goliash_shared::time::Timestamp;

use crate::estate::{EnvironmentId, Estate, Gap, PRESENT, Target, same_name};
use crate::state::EstateAt;

/// The targets that report what runs, in one environment or in all, each with its environments.
pub(super) fn targets<'a>(
    estate: &'a Estate,
    environment: Option<&str>,
) -> Vec<(&'a uuid::Uuid, &'a Target, Vec<String>)> {
    let with_environments = |(id, target): (&'a uuid::Uuid, &'a Target)| {
        let placements = target.workloads.values().flat_map(|id| &estate.workload(*id).placements);
        let ids: BTreeSet<_> =
            placements.filter_map(|placement| placement.environment).chain(assigned(target)).collect();
        let names: Vec<String> =
            ids.into_iter().map(|id| estate.config.environment_name(id).to_owned()).collect();
        environment
            .is_none_or(|wanted| names.iter().any(|own| same_name(own, wanted)))
            .then_some((id, target, names))
    };
    // One that was deleted before it ever reported was a mistake.
    let counts = |target: &Target| {
        !target.only_declares() && (target.began_at.is_some() || target.deleted_at.is_none())
    };
    estate.targets.iter().filter(|(_, target)| counts(target)).filter_map(with_environments).collect()
}

/// The environments that its settings name.
fn assigned(target: &Target) -> impl Iterator<Item = EnvironmentId> {
    let mapped = target.namespace_environments.latest().into_iter().flat_map(|map| map.values().flatten());
    target.environment.latest().into_iter().chain(mapped).copied()
}

/// Whether what it runs now, or next, can be in that environment.
fn still_serves(estate: &Estate, target: &Target, environment: Option<&str>) -> bool {
    let labelled =
        target.present.values().filter_map(|id| estate.workload(*id).placements.last()?.environment);
    let mut all = assigned(target).chain(labelled);
    environment.is_none_or(|wanted| all.any(|id| same_name(estate.config.environment_name(id), wanted)))
}

/// A moment by which a target that no longer serves an environment had left it.
fn last_change(estate: &Estate, target: &Target) -> Timestamp {
    let placed = target.workloads.values().filter_map(|id| Some(estate.workload(*id).placements.last()?.at));
    placed.chain(target.observed_at).max().unwrap_or(Timestamp::MIN)
}

/// The names of those that have never reported, on which anything may run.
pub(super) fn never_reported(estate: &Estate, environment: Option<&str>) -> Vec<String> {
    let mut names: Vec<String> = (estate.live_targets().map(|(_, target)| target))
        .filter(|target| target.began_at.is_none() && !target.only_declares())
        .filter(|target| still_serves(estate, target, environment))
        .map(|target| target.name.clone())
        .collect();
    names.sort_by(|one, other| natural_order(one, other));
    names
}

/// Why a target's last snapshot may not be what runs now, although it is recent.
pub(super) fn doubt(view: &EstateAt<'_>, id: &uuid::Uuid, target: &Target) -> Option<String> {
    let contact = target.agent.and_then(|agent| view.latest.contacts.get(&agent));
    let mut statuses = contact.iter().flat_map(|contact| &contact.collectors);
    if statuses.any(|own| own.status == CollectorHealth::Failing && own.target_id.parse() == Ok(*id)) {
        return Some(format!("{} cannot be read at present", target.name));
    }
    let shared_token = contact.and_then(|contact| contact.instances.warning(view.now));
    let doubt = shared_token.or_else(|| view.latest.reports.get(id)?.doubt())?;
    Some(format!("on {}, {doubt}", target.name))
}

/// Those of [`between`]. A period that reaches the present also gets the time since each last snapshot that is
/// incomplete or in doubt, which the log does not hold.
pub fn including_doubts(
    view: &EstateAt<'_>,
    from: Timestamp,
    to: Timestamp,
    environment: Option<&str>,
) -> Vec<Unobserved> {
    let mut found = between(view, from, to, environment);
    if to < view.now {
        return found;
    }
    for (id, target, environments) in targets(view.estate, environment) {
        let Some(report) = view.latest.reports.get(id).filter(|_| target.deleted_at.is_none()) else {
            continue;
        };
        let is_silent = view.target_is_stale(*id) || doubt(view, id, target).is_some();
        if (is_silent || !report.complete)
            && still_serves(view.estate, target, environment)
            && !found.iter().any(|gap| gap.target == target.name && gap.to == to)
        {
            let cause = if is_silent { GapCause::Silent } else { GapCause::Incomplete };
            let from = report.collected_at.min(to).max(from);
            found.push(Unobserved { target: target.name.clone(), environments, from, to, cause });
        }
    }
    found.sort_by_key(|gap| gap.from);
    found
}

/// Oldest first, and cut to the period, which may be a single moment.
pub fn between(
    view: &EstateAt<'_>,
    from: Timestamp,
    to: Timestamp,
    environment: Option<&str>,
) -> Vec<Unobserved> {
    let mut found = Vec::new();
    for (id, target, environments) in targets(view.estate, environment) {
        let left_at =
            (!still_serves(view.estate, target, environment)).then(|| last_change(view.estate, target));
        let end = target.deleted_at.into_iter().chain(left_at).min().unwrap_or(PRESENT);
        let until_now = |from: &Timestamp| Gap { from: *from, until: PRESENT };
        let unstarted = Gap { from: Timestamp::MIN, until: target.began_at.unwrap_or(PRESENT) };
        let silences = target
            .gaps
            .iter()
            .copied()
            .chain(view.silences.overdue.get(id).filter(|_| target.began_at.is_some()).map(until_now));
        let of_workloads =
            target.workloads.values().flat_map(|id| view.estate.workload(*id).gaps.iter().copied());
        let mut partial = Vec::new();
        of_workloads.chain(target.missed.values().map(until_now)).for_each(|gap| gap.add_to(&mut partial));
        let all = [(GapCause::NotStarted, unstarted)]
            .into_iter()
            .chain(silences.map(|gap| (GapCause::Silent, gap)));
        for (cause, gap) in all.chain(partial.into_iter().map(|gap| (GapCause::Incomplete, gap))) {
            let until = gap.until.min(end);
            if gap.from < to.min(until) && from < until {
                let (target, environments) = (target.name.clone(), environments.clone());
                found.push(Unobserved {
                    target,
                    environments,
                    from: gap.from.max(from),
                    to: until.min(to),
                    cause,
                });
            }
        }
    }
    found.sort_by_key(|gap| gap.from);
    found
}
