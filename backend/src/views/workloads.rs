//! What one target runs.

use goliash_shared::api::TargetWorkload;
use uuid::Uuid;

use super::{Lens, lines};
use crate::estate::{PRESENT, Sighting};

pub fn of_target(lens: &Lens<'_>, target: Uuid) -> Vec<TargetWorkload> {
    let present =
        lens.estate.targets[&target].present.values().filter_map(|id| lens.estate.sighting(*id, PRESENT));
    let mut workloads: Vec<TargetWorkload> = present.filter_map(|seen| describe(lens, &seen)).collect();
    workloads.sort_by(|one, other| one.name.cmp(&other.name));
    workloads
}

/// None for an ignored workload, which has no main container.
fn describe(lens: &Lens<'_>, seen: &Sighting<'_>) -> Option<TargetWorkload> {
    let (primary, _) = seen.primary()?;
    let counts = lines::count([seen].into_iter());
    Some(TargetWorkload {
        name: seen.name().to_owned(),
        kind: seen.kind().to_owned(),
        namespace: seen.namespace().map(str::to_owned),
        environment: seen.environment().to_owned(),
        service: seen.service_name().map(str::to_owned),
        app: seen.app().map(str::to_owned),
        app_source: seen.placement.app.map(|app| lines::app_source(lens, app)),
        image: seen.image(primary).repository.to_owned(),
        versions: counts
            .iter()
            .map(|count| lines::cell_version(count, seen.target.only_declares()))
            .collect(),
        in_inbox: seen.waits_in_inbox(),
        stale: lens.is_stale(seen),
    })
}
