//! What one environment runs of one service.

use goliash_shared::api::{Cell, CellDrift, CellVersion, DriftKind, Jump, Line, State};
use goliash_shared::matrix::{DECLARED_ONLY_BADGE, STALE_BADGE, drift_badge, exploited_badge};
use goliash_shared::names::summarised;
use goliash_view_model::matrix::repeats_latest;
use goliash_view_model::text::{explain_drift, full_sentence};
use leptos::prelude::*;

use super::{Icon, badge, clipped, icon, state_mark};
use crate::browser::clock;

/// What stands around a cell.
#[derive(Clone, Copy, Default)]
pub struct CellSetting<'a> {
    /// No state stands beside it, so it says by itself when it is unknown.
    pub marks_unknown: bool,
    /// It stands in place of the targets.
    pub caption: Option<&'a str>,
    /// The release that the row's last column names.
    pub latest: Option<&'a str>,
}

/// A row of text for each version and each badge, which the matrix's layout counts on.
pub fn cell_view(cell: &Cell, CellSetting { marks_unknown, caption, latest }: CellSetting) -> AnyView {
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
    let mut step = cell.drifts.iter().find(|drift| repeats_latest(drift, latest)).map(|drift| {
        let size = drift.detail.jump.map_or("update", Jump::as_str);
        view! { <span class="jump" data-state="behind" data-tip=explanation(drift)>{icon(Icon::ArrowUp)} <span>{size}</span></span> }.into_any()
    });
    view! {
        {cell.versions.iter().map(|version| version_view(version, cell, [unknown.take(), step.take()], caption)).collect_view()}
        {exploited_view(&cell.exploited)}
        {cell.drifts.iter().filter(|drift| !repeats_latest(drift, latest)).map(drift_view).collect_view()}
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
            Some(cell) => view! { {cell_view(cell, CellSetting::default())} <p class="note reason">{full_sentence(&cell.state_reason)}</p> }.into_any(),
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

fn version_view(
    version: &CellVersion,
    cell: &Cell,
    [mark, step]: [Option<AnyView>; 2],
    caption: Option<&str>,
) -> AnyView {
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
            {step}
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
    badge(drift.kind.state(), symbol, drift_badge(drift), Some(explanation(drift)))
}

fn explanation(drift: &CellDrift) -> String {
    format!("{} Since {}.", explain_drift(drift), clock::in_full(drift.since))
}
