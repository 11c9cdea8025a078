//! What one environment runs of one service.

use goliash_shared::api::{Cell, CellDrift, CellVersion, DriftKind, Line, State};
use goliash_shared::matrix::{DECLARED_ONLY_BADGE, STALE_BADGE, drift_badge, exploited_badge};
use goliash_shared::names::summarised;
use goliash_view_model::text::{explain_drift, full_sentence};
use leptos::prelude::*;

use super::{Icon, badge, clipped, icon, state_mark};
use crate::browser::clock;

/// A row of text for each version and each badge, which the matrix's layout counts on.
///
/// `marks_unknown` is for a cell with no state beside it. `caption` stands in place of the targets.
pub fn cell_view(cell: &Cell, marks_unknown: bool, caption: Option<&str>) -> AnyView {
    let note = |symbol: Icon, text: &str, explanation: &str| {
        badge(State::Unknown, symbol, text.to_owned(), Some(explanation.to_owned()))
    };
    let stale = "A target has stopped reporting. This is what it last reported.";
    let declared_only = "A Compose file declares this. Nothing is known to run it.";
    let mut unknown = (marks_unknown && cell.state == State::Unknown).then(|| {
        view! {
            <span class="mark unknown" data-tip=format!("Unknown. {}", full_sentence(&cell.state_reason))>
                {icon(Icon::OpenCircle)} <span class="unseen">"unknown: "</span>
            </span>
        }
        .into_any()
    });
    view! {
        {cell.versions.iter().map(|version| version_view(version, cell, unknown.take(), caption)).collect_view()}
        {exploited_view(&cell.exploited)}
        {cell.drifts.iter().map(drift_view).collect_view()}
        {cell.stale.then(|| note(Icon::Clock, STALE_BADGE, stale))}
        {cell.from_declared.then(|| note(Icon::File, DECLARED_ONLY_BADGE, declared_only))}
    }
    .into_any()
}

/// A line as a card per environment, each with the reason for its state.
pub fn stages(line: &Line, environments: &[String]) -> AnyView {
    let card = |environment: &String| {
        let cell = line.cells.iter().find(|cell| cell.environment == *environment);
        let (vacant, mark) = (cell.is_none(), cell.map(|cell| state_mark(cell.state)));
        let content = match cell {
            Some(cell) => view! { {cell_view(cell, false, None)} <p class="note reason">{full_sentence(&cell.state_reason)}</p> }.into_any(),
            None => view! { <span class="muted">"Not deployed"</span> }.into_any(),
        };
        view! {
            <div class="panel stage" class:vacant=vacant data-environment=environment.clone()>
                <header>{clipped(environment.clone())} {mark}</header>
                {content}
            </div>
        }
    };
    view! { <div class="stages">{environments.iter().map(card).collect_view()}</div> }.into_any()
}

fn version_view(version: &CellVersion, cell: &Cell, mark: Option<AnyView>, caption: Option<&str>) -> AnyView {
    let replicas = (!cell.from_declared)
        .then(|| view! { " " <span class="replicas">{format!("×{}", version.running)}</span> });
    let is_summarised = caption.is_none() && version.targets.len() > 3;
    let is_declared = !cell.from_declared && cell.declared.iter().any(|tag| tag == version.label());
    let as_declared = is_declared.then(|| {
        let meaning = "As a Compose file declares";
        view! { <span class="as-declared" role="img" aria-label=meaning data-tip=meaning>{icon(Icon::File)}</span> }
    });
    view! {
        <div class="version">
            {mark}
            <span class="running"><code class="clip">{version.shown()}</code>{replicas}</span>
            {version.readiness().map(|words| view! { <span class="readiness" data-tip=version.reason.clone()>{words}</span> })}
            {as_declared}
            <span class="clip targets" data-tip=is_summarised.then(|| version.targets.join(", "))>
                {caption.map_or_else(|| summarised(&version.targets), str::to_owned)}
            </span>
        </div>
    }
    .into_any()
}

pub fn exploited_view(ids: &[String]) -> Option<AnyView> {
    let text = exploited_badge(ids)?;
    Some(badge(
        State::Attention,
        Icon::Shield,
        text,
        Some(format!("Known to be exploited: {}.", ids.join(", "))),
    ))
}

pub fn drift_view(drift: &CellDrift) -> AnyView {
    let symbol = match drift.kind {
        DriftKind::Env => Icon::ArrowDown,
        DriftKind::Upstream => Icon::ArrowUp,
        DriftKind::Declared => Icon::File,
        DriftKind::Inconsistent | DriftKind::Eol | DriftKind::Rollout => Icon::Warning,
    };
    let explanation = format!("{} Since {}.", explain_drift(drift), clock::in_full(drift.since));
    badge(drift.kind.state(), symbol, drift_badge(drift), Some(explanation))
}
