//! What to upgrade, most urgent first, and what has been put off.

use goliash_shared::api::{
    Acknowledgement, Cell, CellDrift, CellVersion, DriftDetail, DriftKind, Jump, Line, Support, Update,
    UpdateQuery, Urgency,
};
use goliash_shared::matrix::has_drift;
use goliash_shared::time::Timestamp;
use goliash_shared::version;

use super::Board;
use super::inventory::check_environment;
use super::known_names::{is_application, is_owner};
use crate::drift::acknowledgements::{self, Notice};
use crate::drift::{is_older, support};
use crate::estate::EnvironmentId;
use crate::lines::LineName;
use crate::refusal::Refusal;
use crate::state::EstateAt;

pub fn list(view: &EstateAt<'_>, board: &Board, query: &UpdateQuery) -> Vec<Update> {
    let acknowledgements = acknowledgements(view, None);
    let mut updates = Vec::new();
    for id in view.estate.service_ids_by_name() {
        for (line, name) in board.named_lines_of(id).filter(|(line, _)| has_drift(line)) {
            let own: Vec<&Acknowledgement> =
                acknowledgements.iter().filter(|one| one.service == line.service).collect();
            updates.extend(line.cells.iter().filter_map(|cell| update(line, name, cell, &own, view.now)));
        }
    }
    updates.retain(|update| query.accepts(update));
    // The sort is stable, so equals stay in the order of the matrix.
    updates.sort_by_cached_key(|update| (update.acknowledged, update.urgency, update.eol.clone()));
    updates
}

/// A mistyped name would otherwise read as "nothing to update".
pub fn check_filters(view: &EstateAt<'_>, board: &Board, query: &UpdateQuery) -> Result<(), Refusal> {
    let estate = view.estate;
    check_environment(estate, query.environment.as_deref().filter(|name| !name.trim().is_empty()))?;
    let check = |what: &str, field: &str, name: Option<&str>, exists: &dyn Fn(&str) -> bool| {
        let unknown = name.filter(|name| !name.trim().is_empty() && !exists(name));
        unknown.map_or(Ok(()), |name| Err(Refusal::no_such(what, name).in_field(field)))
    };
    check("service", "service", query.service.as_deref(), &|name| estate.service_id(name).is_some())?;
    check("owner", "owner", query.owner.as_deref(), &|name| is_owner(estate, board, name))?;
    check("application", "app", query.app.as_deref(), &|name| is_application(estate, board, name))
}

/// Why an acknowledgement holds nothing back, although its time has not run out.
pub fn idle_reason(view: &EstateAt<'_>, board: &Board, one: &Acknowledgement) -> Option<String> {
    if let Some(id) = &one.vulnerability {
        return view.estate.scans.named(id).is_empty().then(|| format!("no scan has found {id}"));
    }
    let (limit, lines) =
        (one.until_version.as_ref()?, board.named_lines_of(view.estate.service_id(&one.service)?));
    let cells = lines.flat_map(|(line, name)| line.cells.iter().map(move |cell| (line, name, cell)));
    let is_covered = |(line, name, cell): (&Line, &LineName, &Cell)| {
        let mut drifts = cell.drifts.iter().map(|drift| notice(line, name, cell, drift));
        // Until there is a release to put off, it waits for one.
        let waits = |running: &CellVersion| {
            let version = running.exact.as_deref().unwrap_or(running.label());
            let notice = Notice {
                kind: Some(DriftKind::Upstream),
                app: line.app.as_deref(),
                environment: Some(&cell.environment),
                program: &name.program_names,
                has_siblings: name.has_siblings,
                running: Some(version),
                version,
                since: view.now,
            };
            version != limit && acknowledgements::covers(one, &notice)
        };
        drifts.any(|notice| acknowledgements::covers(one, &notice))
            || (cell.drifts.iter().all(|drift| drift.kind != DriftKind::Upstream)
                && cell.versions.iter().any(waits))
    };
    let is_idle = cells.clone().next().is_some() && !cells.into_iter().any(is_covered);
    is_idle.then(|| match version::numbers(limit) {
        Some(_) => format!("{limit} has been reached or overtaken"),
        None => format!("{limit} is not the version to move to"),
    })
}

fn notice<'a>(line: &'a Line, name: &'a LineName, cell: &'a Cell, drift: &'a CellDrift) -> Notice<'a> {
    Notice {
        kind: Some(drift.kind),
        app: line.app.as_deref(),
        environment: Some(&cell.environment),
        program: &name.program_names,
        has_siblings: name.has_siblings,
        running: Some(&drift.detail.running),
        version: drift.detail.other.as_ref().unwrap_or(&drift.detail.running),
        since: drift.since,
    }
}

/// Those whose time has not run out, oldest first.
pub fn acknowledgements(view: &EstateAt<'_>, service: Option<&str>) -> Vec<Acknowledgement> {
    let estate = view.estate;
    let in_force = estate.upstreams.acknowledgements.iter().filter(|(_, one)| {
        one.terms.until.is_none_or(|until| view.now < until)
            && one.terms.environment.is_none_or(|id| estate.config.environments[&EnvironmentId(id)].is_live())
            && service.is_none_or(|name| estate.service_id(name) == Some(one.service))
    });
    let shown = in_force.map(|(id, one)| Acknowledgement {
        id: *id,
        service: estate.service(one.service).name.clone(),
        component: one.component.clone(),
        kind: one.kind,
        vulnerability: one.vulnerability.clone(),
        reason: one.reason.clone(),
        app: one.terms.app.clone(),
        environment: one
            .terms
            .environment
            .map(|id| estate.config.environment_name(EnvironmentId(id)).to_owned()),
        until_version: one.terms.until_version.clone(),
        until: one.terms.until,
        created_at: one.created_at,
        idle: None,
    });
    shown.collect()
}

pub(super) fn update(
    line: &Line,
    name: &LineName,
    cell: &Cell,
    own: &[&Acknowledgement],
    now: Timestamp,
) -> Option<Update> {
    let mut drifts: Vec<(Urgency, &CellDrift)> = cell
        .drifts
        .iter()
        .filter_map(|drift| Some((urgency(drift.kind, &drift.detail, now)?, drift)))
        .collect();
    drifts.sort_by_key(|(urgency, _)| *urgency);
    let covers = |one: &Acknowledgement, drift: &CellDrift| {
        acknowledgements::covers(one, &notice(line, name, cell, drift))
    };
    let is_covered = |drift: &CellDrift| own.iter().any(|one| covers(one, drift));
    let open = drifts.iter().find(|(_, drift)| !is_covered(drift));
    let (urgency, drift) = *open.or(drifts.first())?;
    let others = drifts.iter().filter_map(|(_, drift)| drift.detail.other.as_ref());
    let used = own.iter().filter(|one| drifts.iter().any(|(_, drift)| covers(one, drift)));
    Some(Update {
        service: line.service.clone(),
        component: line.component.clone(),
        app: line.app.clone(),
        split: line.split,
        owner: line.owner.clone(),
        environment: cell.environment.clone(),
        urgency,
        kind: drift.kind,
        running: drift.detail.running.clone(),
        to: drift.detail.other.clone(),
        jump: drift.detail.jump,
        eol: drift.detail.eol.clone(),
        since: drift.since,
        newest: others.reduce(|best, other| if is_older(best, other) { other } else { best }).cloned(),
        drifts: drifts.iter().map(|(_, drift)| (*drift).clone()).collect(),
        stale: cell.stale,
        acknowledged: open.is_none(),
        acknowledgements: used.map(|one| (*one).clone()).collect(),
    })
}

pub(super) fn urgency(kind: DriftKind, detail: &DriftDetail, now: Timestamp) -> Option<Urgency> {
    let ends = || detail.eol.as_deref().and_then(|day| day.parse().ok());
    Some(match (kind, detail.jump) {
        (DriftKind::Eol, _) if support(ends(), true, now) == Support::Ended => Urgency::Eol,
        (DriftKind::Eol, _) => Urgency::EolSoon,
        (DriftKind::Upstream, Some(Jump::Major) | None) => Urgency::Major,
        (DriftKind::Upstream, Some(Jump::Minor)) => Urgency::Minor,
        (DriftKind::Upstream, Some(Jump::Patch)) => Urgency::Patch,
        (DriftKind::Env, _) => Urgency::Behind,
        (DriftKind::Inconsistent | DriftKind::Declared | DriftKind::Rollout, _) => return None,
    })
}
