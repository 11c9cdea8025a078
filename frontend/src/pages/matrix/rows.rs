//! What the rows of the matrix hold.

use goliash_shared::api::{DriftKind, Line, State};
use leptos::prelude::*;

use super::layout::{Heading, has_upstream};
use crate::components::{CellView, Icon, app_caption, code, count, icon, or_dash, service_link, state_mark};

pub fn line_view(line: &Line, environments: &[String], past: bool) -> AnyView {
    let app = line.app.as_ref().filter(|_| line.split);
    view! {
        <div role="rowheader">
            {(!past).then(|| state_mark(line.state))}
            {service_link(&line.service)}
            {app.map(|app| view! { <span class="clip in-app">{format!("in {app}")}</span> })}
            {line.owner.clone().map(|owner| view! { <span class="clip owner">{owner}</span> })}
        </div>
        {cells(line, environments, past)}
    }
    .into_any()
}

fn cells(line: &Line, environments: &[String], past: bool) -> AnyView {
    let cell = |environment: &String| {
        let cell = line.cells.iter().find(|cell| cell.environment == *environment);
        view! {
            <div
                role="cell"
                class="cell"
                class:vacant=cell.is_none()
                data-environment=environment.clone()
                data-drift=cell.filter(|cell| !cell.drifts.is_empty()).map(|cell| cell.state.as_str())
                data-stale=cell.is_some_and(|cell| cell.stale)
            >
                <div>{or_dash(cell.map(|cell| view! { <CellView cell=cell.clone() /> }.into_any()))}</div>
            </div>
        }
    };
    let latest = (!past).then(|| {
        let failure = line.upstream_error.as_ref().map(|reason| {
            let words = format!("The last check failed: {reason}");
            view! { <span class="mark" data-state="behind" role="img" aria-label=words.clone() data-tip=words>{icon(Icon::Warning)}</span> }
        });
        let mut drifts = line.cells.iter().flat_map(|cell| &cell.drifts);
        view! {
            <div role="cell" class="cell latest" class:vacant=!has_upstream(line) class:ahead=drifts.any(|drift| drift.kind == DriftKind::Upstream)>
                <div class="version">{or_dash(line.latest.clone().map(code))} {failure}</div>
            </div>
        }
    });
    view! { {environments.iter().map(cell).collect_view()} {latest} }.into_any()
}

pub fn heading_view(Heading { group, tally }: &Heading, past: bool) -> AnyView {
    let total = group.lines.len();
    let share = |&(state, lines): &(State, usize)| {
        (lines > 0)
            .then(|| view! { <span data-state=state.as_str() style:flex-grow=lines.to_string()></span> })
    };
    let progress = if past {
        count(total, "service").into_any()
    } else {
        view! {
            <span class="bar" aria-hidden="true">{tally.iter().map(share).collect_view()}</span>
            {format!("{} of {total} up to date", tally[0].1)}
        }
        .into_any()
    };
    view! {
        <div role="rowheader">
            <strong class="clip">{group.title.clone()}</strong>
            <span class="clip caption">{app_caption(&group.parts, group.source.as_ref())}</span>
            <span class="progress">{progress}</span>
        </div>
    }
    .into_any()
}
