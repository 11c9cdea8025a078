//! What one target runs.

use goliash_shared::api::TargetWorkload;
use uuid::Uuid;

use super::matrix::cell_version;
use crate::drift;
use crate::estate::{PRESENT, WorkloadAt};
use crate::lines::LineFinder;
use crate::state::EstateAt;

pub fn of_target(view: &EstateAt<'_>, target: Uuid) -> Vec<TargetWorkload> {
    let present =
        view.estate.targets[&target].present.values().filter_map(|id| view.estate.workload_at(*id, PRESENT));
    let mut finder = LineFinder::new(view.estate);
    let mut workloads: Vec<TargetWorkload> =
        present.filter_map(|seen| describe(view, &mut finder, &seen)).collect();
    workloads.sort_by(|one, other| one.name.cmp(&other.name));
    workloads
}

/// None for an ignored workload, which has no main container.
fn describe<'a>(
    view: &EstateAt<'_>,
    finder: &mut LineFinder<'a>,
    seen: &WorkloadAt<'a>,
) -> Option<TargetWorkload> {
    let (primary, _) = seen.primary()?;
    let (counts, app) = (drift::count([seen].into_iter()), finder.application(seen));
    Some(TargetWorkload {
        name: seen.name().to_owned(),
        kind: seen.kind().to_owned(),
        namespace: seen.namespace().map(str::to_owned),
        environment: seen.environment().map(str::to_owned),
        service: seen.service_name().map(str::to_owned),
        component: finder.line(seen, PRESENT).and_then(|line| line.component().map(str::to_owned)),
        app: app.map(|app| app.name.to_owned()),
        app_source: app.map(|app| app.source()),
        image: seen.image(primary).repository.to_owned(),
        versions: counts.iter().map(|count| cell_version(count, seen.target.only_declares())).collect(),
        in_inbox: seen.waits_in_inbox(),
        stale: view.is_stale(seen),
    })
}
