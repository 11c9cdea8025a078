//! Builds a service's lines of the matrix.

use std::collections::BTreeSet;

use goliash_shared::api::{Cell, CellDrift, CellVersion, DriftKind, Line, State};
use goliash_shared::names::natural_order;
use goliash_shared::time::Timestamp;

use crate::drift::records::Ledger;
use crate::drift::verdict::{self, Verdict};
use crate::drift::{self, CellInput, Count, Finding, UpstreamComparison, rollout};
use crate::estate::{ServiceId, Version};
use crate::lines::{self, LineMembers, LineName, most_common};
use crate::scans::running;
use crate::state::{EstateAt, LastAnswer};

/// A service's lines of now, and what they rest on.
#[derive(Default)]
pub(super) struct ServiceLines {
    pub lines: Vec<Line>,
    /// One for each line.
    pub names: Vec<LineName>,
    pub ledger: Ledger,
    /// The position of the last event about the service.
    pub touched: u64,
    /// By repository.
    pub answers: Vec<(String, LastAnswer)>,
    /// When the clock alone will change them.
    pub expires_at: Option<Timestamp>,
}

pub(super) fn present_lines(view: &EstateAt<'_>, service: ServiceId) -> ServiceLines {
    let members = lines::of_service(view.estate, service, view.moment);
    let ledger = Ledger::new(view.estate, view.estate.service(service), &members);
    let mut built =
        ServiceLines { ledger, touched: view.estate.service(service).touched, ..ServiceLines::default() };
    let mut repositories = BTreeSet::new();
    for (index, line) in members.iter().enumerate() {
        let (comparison, inputs) =
            (UpstreamComparison::new(line, view.now), drift::cells(line, |seen| view.is_stale(seen)));
        let (mut cells, mut earlier) = (Vec::with_capacity(inputs.len()), None);
        for input in &inputs {
            let findings = drift::findings(view, &comparison, input, earlier).into_iter();
            let drifts: Vec<CellDrift> = findings
                .map(|(kind, finding)| built.ledger.add(index, line, input.environment, kind, finding))
                .collect();
            built.expires_at = built.expires_at.into_iter().chain(rollout::next_due(view, input)).min();
            let verdict = verdict::of_cell(view, &comparison, &inputs, input, &drifts);
            let here =
                line.workloads.iter().filter(|seen| seen.placement.environment == Some(input.environment));
            let exploited = running::exploited(view.estate, here.copied());
            let judged = cell(view, input, drifts, verdict.with_exploited(&exploited), Some(&comparison));
            cells.push(Cell { exploited, ..judged });
            earlier = Some(input).filter(|input| !input.only_declares()).or(earlier);
        }
        // What runs may be merely the last that a cache holds.
        let is_cached = comparison.sources().any(|source| view.answer_from(source.in_use()).cache.is_some());
        let runs = |tag: &str| line.images().any(|image| comparison.tag(image) == Some(tag));
        let latest = comparison.latest(line.images()).filter(|(tag, _)| !(is_cached && runs(tag)));
        let (latest, latest_released_at) = latest.unzip();
        let upstream = comparison.usual_source(line.images());
        built.lines.push(Line {
            upstream_error: upstream.and_then(|name| view.answer_from(name).error),
            latest,
            latest_released_at: latest_released_at.flatten(),
            ..describe(line, upstream, cells)
        });
        built.names.push(line.name.clone());
        repositories.extend(comparison.sources().flat_map(|source| source.names()).cloned());
    }
    built.answers.extend(repositories.into_iter().map(|name| (name.clone(), view.answer_from(&name))));
    built.lines.shrink_to_fit();
    built.names.shrink_to_fit();
    built.answers.shrink_to_fit();
    built
}

/// What is known of upstream describes now, so the past is not measured against it.
pub(super) fn past_lines(view: &EstateAt<'_>, service: ServiceId) -> Vec<Line> {
    let line = |line: &LineMembers<'_>| {
        let inputs = drift::cells(line, |seen| view.is_stale(seen));
        let cells = inputs.iter().map(|input| past_cell(view, input));
        let readable = line.images().filter(|image| image.is_readable());
        describe(line, most_common(readable.map(|image| image.repository)), cells.collect())
    };
    lines::of_service(view.estate, service, view.moment).iter().map(line).collect()
}

pub(super) fn past_cell<'a>(view: &EstateAt<'a>, input: &CellInput<'a>) -> Cell {
    let drift = |Finding { detail, not_before }| CellDrift {
        kind: DriftKind::Rollout,
        since: not_before.unwrap_or(view.moment),
        detail,
    };
    let drifts = Vec::from_iter(rollout::find(view, input).map(drift));
    let verdict = Verdict::of_the_past(&drifts);
    cell(view, input, drifts, verdict, None)
}

/// The worst state of some cells, and its reason. That names the environment, unless it holds for them all.
pub(super) fn worst<'a>(cells: impl Iterator<Item = &'a Cell> + Clone) -> (State, String) {
    match cells.clone().min_by_key(|cell| cell.state) {
        None => (State::Unknown, "It runs nowhere.".to_owned()),
        Some(worst) if cells.into_iter().all(|cell| cell.state_reason == worst.state_reason) => {
            (worst.state, worst.state_reason.clone())
        }
        Some(worst) => (worst.state, format!("In {}: {}", worst.environment, worst.state_reason)),
    }
}

fn describe(line: &LineMembers<'_>, upstream: Option<&str>, cells: Vec<Cell>) -> Line {
    let (state, state_reason) = worst(cells.iter());
    Line {
        service: line.service.name.clone(),
        component: line.name.component().map(str::to_owned),
        app: line.name.app.clone(),
        app_source: line.app.map(|app| app.source()),
        split: line.name.split,
        owner: line.owner().map(str::to_owned),
        upstream: upstream.map(str::to_owned),
        latest: None,
        latest_released_at: None,
        upstream_error: None,
        state,
        state_reason,
        cells,
    }
}

pub(super) fn cell<'a>(
    view: &EstateAt<'_>,
    input: &CellInput<'a>,
    drifts: Vec<CellDrift>,
    verdict: Verdict,
    comparison: Option<&UpstreamComparison<'a>>,
) -> Cell {
    let from_declared = input.only_declares();
    let shown = if from_declared { &input.declared } else { &input.running };
    let mut versions: Vec<CellVersion> =
        shown.iter().flat_map(|count| cell_versions(view, count, from_declared, comparison)).collect();
    // A board lives long, and room to spare would be most of its size.
    versions.shrink_to_fit();
    Cell {
        environment: view.estate.config.environment_name(input.environment).to_owned(),
        versions,
        drifts,
        exploited: Vec::new(),
        state: verdict.state(),
        state_reason: verdict.into_reason(),
        stale: input.stale,
        declared: input.declared.iter().map(|count| count.version.to_string()).collect(),
        from_declared,
    }
}

/// One, unless a moving tag stands for several releases at once.
fn cell_versions<'a>(
    view: &EstateAt<'_>,
    count: &Count<'a>,
    only_declared: bool,
    comparison: Option<&UpstreamComparison<'a>>,
) -> Vec<CellVersion> {
    let parts = comparison.map(|comparison| comparison.by_release(count)).unwrap_or_default();
    if parts.is_empty() {
        return vec![cell_version(view, count, only_declared)];
    }
    let shown = |(exact, part): &(Option<&str>, Count<'_>)| CellVersion {
        exact: exact.map(str::to_owned),
        ..cell_version(view, part, only_declared)
    };
    parts.iter().map(shown).collect()
}

pub(super) fn cell_version(view: &EstateAt<'_>, count: &Count<'_>, only_declared: bool) -> CellVersion {
    let mut digests = count.items.iter().filter_map(|(seen, run)| seen.image(run).digest);
    let digest = digests
        .next()
        .filter(|first| count.version != Version::Unknown && digests.all(|other| other == *first));
    let mut targets: Vec<&str> = count.items.iter().map(|(seen, _)| seen.target.name.as_str()).collect();
    targets.sort_unstable_by(|one, other| natural_order(one, other));
    targets.dedup();
    let healths = count.items.iter().filter(|_| !only_declared).map(|(seen, run)| (view.revision(seen), run));
    let (ready, pending) = healths.fold((0_u32, 0_u32), |(ready, pending), (revision, run)| {
        (ready.saturating_add(revision.ready(run)), pending.saturating_add(revision.pending(run)))
    });
    CellVersion {
        reason: count.items.iter().find_map(|(seen, run)| view.revision(seen).trouble(run)?.reason.clone()),
        ready,
        pending: Some(pending).filter(|pending| *pending > 0),
        tag: count.version.tag().map(str::to_owned),
        exact: None,
        digest: digest.map(ToString::to_string),
        running: if only_declared { 0 } else { count.running },
        targets: targets.into_iter().map(str::to_owned).collect(),
    }
}
