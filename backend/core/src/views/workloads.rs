//! What one target runs.

use std::collections::{BTreeSet, HashMap};

use goliash_shared::api::{Cell, CellDrift, DriftKind, State, TargetWorkload};
use uuid::Uuid;

use super::Board;
use super::matrix::cell_version;
use crate::charts::{Installation, Sources, installations};
use crate::drift::verdict::Verdict;
use crate::drift::{self, CellInput, Finding, UpstreamComparison, rollout, verdict};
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
        let (comparison, inputs) =
            (UpstreamComparison::new(members, view.now), drift::cells(members, |seen| view.is_stale(seen)));
        for seen in members.workloads.iter().filter(|seen| seen.workload.target == target) {
            let place = inputs.iter().position(|input| Some(input.environment) == seen.placement.environment);
            let Some((place, cell)) = place.and_then(|place| Some((place, line.cells.get(place)?))) else {
                continue;
            };
            let judgement = match seen.target.only_declares() {
                true => (cell.drifts.clone(), cell.state, cell.state_reason.clone()),
                false => judge(view, &comparison, (&inputs, place), cell, seen),
            };
            judged.push((seen.id, judgement));
        }
    }
    judged
}

/// `cell` is the one at `place` among the line's `inputs`.
fn judge<'a>(
    view: &EstateAt<'a>,
    comparison: &UpstreamComparison<'a>,
    (inputs, place): (&[CellInput<'a>], usize),
    cell: &Cell,
    seen: &WorkloadAt<'a>,
) -> Judgement {
    let declaring = inputs[place].declared.iter().flat_map(|count| &count.items).map(|(seen, _)| seen);
    let own = CellInput {
        environment: inputs[place].environment,
        running: drift::count([seen].into_iter()),
        declared: drift::count(declaring),
        stale: view.is_stale(seen),
    };
    let of_cell = |kind: DriftKind| cell.drifts.iter().find(|drift| drift.kind == kind);
    let dated = |(kind, Finding { detail, not_before })| {
        let since = of_cell(kind).map(|drift| drift.since).or(not_before).unwrap_or(seen.revision.at);
        CellDrift { kind, since, detail }
    };
    let earlier = inputs[..place].iter().rfind(|input| !input.only_declares());
    let mut drifts: Vec<CellDrift> =
        drift::findings(view, comparison, &own, earlier).into_iter().map(dated).collect();
    drifts.extend(of_cell(DriftKind::Inconsistent).cloned());
    let verdict = verdict::of_cell(view, comparison, inputs, &own, &drifts);
    let verdict = verdict.with_exploited(&exploited(seen));
    (drifts, verdict.state(), verdict.into_reason())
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
