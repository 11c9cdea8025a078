//! What one target runs.

use goliash_shared::api::TargetWorkload;
use uuid::Uuid;

use super::lines;
use crate::estate::{PRESENT, WorkloadAt};
use crate::state::EstateAt;

pub fn of_target(view: &EstateAt<'_>, target: Uuid) -> Vec<TargetWorkload> {
    let present =
        view.estate.targets[&target].present.values().filter_map(|id| view.estate.workload_at(*id, PRESENT));
    let mut workloads: Vec<TargetWorkload> = present.filter_map(|seen| describe(view, &seen)).collect();
    workloads.sort_by(|one, other| one.name.cmp(&other.name));
    workloads
}

/// None for an ignored workload, which has no main container.
fn describe(view: &EstateAt<'_>, seen: &WorkloadAt<'_>) -> Option<TargetWorkload> {
    let (primary, _) = seen.primary()?;
    let counts = lines::count([seen].into_iter());
    Some(TargetWorkload {
        name: seen.name().to_owned(),
        kind: seen.kind().to_owned(),
        namespace: seen.namespace().map(str::to_owned),
        environment: seen.environment().to_owned(),
        service: seen.service_name().map(str::to_owned),
        app: seen.app().map(str::to_owned),
        app_source: seen.placement.app.map(|app| lines::app_source(view, app)),
        image: seen.image(primary).repository.to_owned(),
        versions: counts
            .iter()
            .map(|count| lines::cell_version(count, seen.target.only_declares()))
            .collect(),
        in_inbox: seen.waits_in_inbox(),
        stale: view.is_stale(seen),
    })
}
