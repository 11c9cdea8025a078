//! What one environment runs of one service.

use goliash_shared::api::{Cell, CellDrift, CellVersion, DriftKind, Line, State};
use goliash_shared::matrix::{DECLARED_ONLY_BADGE, STALE_BADGE, drift_badge};
use leptos::prelude::*;

use super::{Icon, badge, clipped, icon, state_mark};
use crate::browser::clock;

/// How many rows of text [`CellView`] draws, from which the matrix knows a line's height without measuring.
pub fn cell_rows(cell: &Cell) -> usize {
    cell.versions.len() + cell.drifts.len() + usize::from(cell.stale) + usize::from(cell.from_declared)
}

#[component]
pub fn CellView(cell: Cell) -> impl IntoView {
    let note = |symbol: Icon, text: &str, explanation: &str| {
        badge(State::Unknown, symbol, text.to_owned(), Some(explanation.to_owned()))
    };
    let stale = "A target has stopped reporting. This is what it last reported.";
    let declared_only = "A Compose file declares this. Nothing is known to run it.";
    view! {
        {cell.versions.iter().map(|version| version_view(version, &cell)).collect_view()}
        {cell.drifts.iter().map(drift_view).collect_view()}
        {cell.stale.then(|| note(Icon::Clock, STALE_BADGE, stale))}
        {cell.from_declared.then(|| note(Icon::File, DECLARED_ONLY_BADGE, declared_only))}
    }
}

/// A line as a card per environment.
pub fn stages(line: &Line, environments: &[String]) -> AnyView {
    let card = |environment: &String| {
        let cell = line.cells.iter().find(|cell| cell.environment == *environment);
        let (vacant, mark) = (cell.is_none(), cell.map(|cell| state_mark(cell.state)));
        let content = match cell.cloned() {
            Some(cell) => view! { <CellView cell /> }.into_any(),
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

pub fn explain_drift(drift: &CellDrift) -> String {
    let detail = &drift.detail;
    let running = &detail.running;
    let other = detail.other.as_deref().unwrap_or("another version");
    let place = |unnamed: &'static str| detail.other_in.as_deref().unwrap_or(unnamed);
    match drift.kind {
        DriftKind::Env => format!("Runs {running}, while {} runs {other}.", place("the environment before")),
        DriftKind::Upstream => format!("Runs {running}, and {other} is released."),
        DriftKind::Declared => format!("Runs {running}, while {} declares {other}.", place("a Compose file")),
        DriftKind::Eol => match &detail.eol {
            Some(date) => format!("The last day of support for {running} is {date}."),
            None => format!("Support for {running} has ended."),
        },
        DriftKind::Inconsistent => {
            let each =
                detail.targets.iter().map(|(target, tags)| format!("{target} runs {}", tags.join(" and ")));
            each.collect::<Vec<String>>().join("; ") + "."
        }
    }
}

fn version_view(version: &CellVersion, cell: &Cell) -> AnyView {
    let replicas = (!cell.from_declared)
        .then(|| view! { " " <span class="replicas">{format!("×{}", version.running)}</span> });
    let is_declared = !cell.from_declared && cell.declared.iter().any(|tag| tag == version.label());
    let as_declared = is_declared.then(|| {
        let meaning = "As a Compose file declares";
        view! { <span class="as-declared" role="img" aria-label=meaning data-tip=meaning>{icon(Icon::File)}</span> }
    });
    view! {
        <div class="version">
            <span class="running"><code class="clip">{version.shown()}</code>{replicas}</span>
            {as_declared}
            <span class="clip targets">{version.targets.join(", ")}</span>
        </div>
    }
    .into_any()
}

pub fn drift_view(drift: &CellDrift) -> AnyView {
    let symbol = match drift.kind {
        DriftKind::Env => Icon::ArrowDown,
        DriftKind::Upstream => Icon::ArrowUp,
        DriftKind::Declared => Icon::File,
        DriftKind::Inconsistent | DriftKind::Eol => Icon::Warning,
    };
    let explanation = format!("{} Since {}.", explain_drift(drift), clock::in_full(drift.since));
    badge(drift.kind.state(), symbol, drift_badge(drift), Some(explanation))
}
