//! What was not observed in a period. No all-clear reaches further than this allows.

use std::collections::BTreeSet;

use goliash_shared::api::{GapCause, Unobserved};
use goliash_shared::time::Timestamp;

use crate::estate::{Estate, Gap, PRESENT, Target, same_name};
use crate::state::EstateAt;

/// The targets that report what runs, in one environment or in all, each with its environments.
pub(super) fn targets<'a>(
    estate: &'a Estate,
    environment: Option<&str>,
) -> Vec<(&'a uuid::Uuid, &'a Target, Vec<String>)> {
    let with_environments = |(id, target): (&'a uuid::Uuid, &'a Target)| {
        let placements = target.workloads.values().flat_map(|id| &estate.workload(*id).placements);
        let own = target.environment.at(estate.config.epoch()).copied();
        let ids: BTreeSet<_> = placements.filter_map(|placement| placement.environment).chain(own).collect();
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

/// Oldest first, and cut to the period, which may be a single moment.
pub fn between(
    view: &EstateAt<'_>,
    from: Timestamp,
    to: Timestamp,
    environment: Option<&str>,
) -> Vec<Unobserved> {
    let mut found = Vec::new();
    for (id, target, environments) in targets(view.estate, environment) {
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
            let until = gap.until.min(target.deleted_at.unwrap_or(PRESENT));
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
