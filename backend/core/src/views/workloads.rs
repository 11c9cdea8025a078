//! What one target runs.

use std::collections::{BTreeSet, HashMap};

use goliash_shared::api::{CellDrift, DriftKind, State, TargetWorkload};
use uuid::Uuid;

use super::Board;
use super::matrix::cell_version;
use super::parts::Judge;
use crate::charts::{Installation, Sources, installations};
use crate::drift::verdict::Verdict;
use crate::drift::{self, rollout};
use crate::estate::{PRESENT, ServiceId, TargetIndex, WorkloadAt, WorkloadId};
use crate::lines::{self, LineFinder};
use crate::scans::running;
use crate::state::EstateAt;

/// A workload's drifts, its state and the reason for that.
type Judgement = (Vec<CellDrift>, State, String);

pub fn of_target(view: &EstateAt<'_>, board: &Board, target: Uuid) -> Vec<TargetWorkload> {
    let present =
        view.estate.targets[&target].present.values().filter_map(|id| view.estate.workload_at(*id, PRESENT));
    let present: Vec<WorkloadAt<'_>> = present.collect();
    let services: BTreeSet<_> =
        present.iter().filter_map(|seen| Some((seen.service?, seen.workload.target))).collect();
    let mut judged: HashMap<WorkloadId, Judgement> = services
        .into_iter()
        .flat_map(|(service, target)| judge_service(view, board, service, target))
        .collect();
    let mut finder = LineFinder::new(view.estate);
    let sources = Sources::at(view.estate, PRESENT);
    let installed = installations(present.iter().copied(), &sources);
    let installed: HashMap<_, _> =
        installed.iter().flat_map(|one| one.workloads.iter().map(move |seen| (seen.id, one))).collect();
    let mut workloads: Vec<TargetWorkload> = present
        .iter()
        .filter_map(|seen| {
            describe(
                view,
                &mut finder,
                seen,
                judged.remove(&seen.id),
                installed.get(&seen.id).copied(),
                &sources,
            )
        })
        .collect();
    workloads.sort_by(|one, other| one.name.cmp(&other.name));
    workloads
}

/// Each workload on the target is judged by its own version, as if it were alone in its environment.
fn judge_service(
    view: &EstateAt<'_>,
    board: &Board,
    service: ServiceId,
    target: TargetIndex,
) -> Vec<(WorkloadId, Judgement)> {
    let mut judged = Vec::new();
    for (members, (line, _)) in
        lines::of_service(view.estate, service, PRESENT).iter().zip(board.named_lines_of(service))
    {
        let mut judge = Judge::new(view, members);
        for seen in members.workloads.iter().filter(|seen| seen.workload.target == target) {
            let cell = match seen.target.only_declares() {
                true => {
                    line.cells.iter().find(|cell| Some(&*cell.environment) == seen.environment()).cloned()
                }
                false => judge.part(&[*seen], &line.cells, |_| true),
            };
            judged.extend(cell.map(|cell| (seen.id, (cell.drifts, cell.state, cell.state_reason))));
        }
    }
    judged
}

/// It has no line, so only its health and its vulnerabilities can be told.
fn without_a_line(view: &EstateAt<'_>, seen: &WorkloadAt<'_>) -> Judgement {
    let trouble = rollout::of_workload(view, seen);
    let drift = trouble.map(|trouble| CellDrift {
        kind: DriftKind::Rollout,
        since: trouble.since,
        detail: trouble.detail(),
    });
    let reason = match seen.service {
        _ if seen.is_preview() => "A preview is compared with nothing.",
        None => "No label or rule maps it to a service.",
        Some(_) => "It has no line in the matrix.",
    };
    let verdict = drift
        .as_ref()
        .map_or_else(|| Verdict::unknown(reason), Verdict::of_drift)
        .with_exploited(&exploited(seen));
    (Vec::from_iter(drift), verdict.state(), verdict.into_reason())
}

fn exploited(seen: &WorkloadAt<'_>) -> Vec<String> {
    running::exploited(seen.estate, std::iter::once(*seen))
}

/// None for an ignored workload, which has no main container.
fn describe<'a>(
    view: &EstateAt<'_>,
    finder: &mut LineFinder<'a>,
    seen: &WorkloadAt<'a>,
    judgement: Option<Judgement>,
    installation: Option<&Installation<'_>>,
    sources: &Sources<'_>,
) -> Option<TargetWorkload> {
    let (primary, _) = seen.primary()?;
    let (counts, app) = (drift::count([seen].into_iter()), finder.application(seen));
    let (drifts, state, state_reason) = judgement.unwrap_or_else(|| without_a_line(view, seen));
    Some(TargetWorkload {
        state,
        state_reason,
        drifts,
        exploited: exploited(seen),
        name: seen.name().to_owned(),
        kind: seen.kind().to_owned(),
        namespace: seen.namespace().map(str::to_owned),
        environment: seen.environment().map(str::to_owned),
        service: seen.service_name().map(str::to_owned),
        component: finder.line(seen, PRESENT).and_then(|line| line.component().map(str::to_owned)),
        app: app.map(|app| app.name.to_owned()),
        app_source: app.map(|app| app.source()),
        image: seen.image(primary).repository.to_owned(),
        versions: counts.iter().map(|count| cell_version(view, count, seen.target.only_declares())).collect(),
        in_inbox: seen.waits_in_inbox(),
        chart: installation.and_then(|one| one.chart).map(str::to_owned),
        chart_version: installation.and_then(|one| Some(one.version.as_ref()?.text.clone())),
        release: installation.map(|one| one.release.to_owned()),
        source: installation
            .map(|one| one.describe_source(view))
            .or_else(|| Some(sources.of(seen)?.describe(view))),
        stale: view.is_stale(seen),
    })
}
