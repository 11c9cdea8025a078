//! What the rows of the matrix hold.

use std::sync::Arc;

use goliash_shared::api::{Cell, DriftKind, Line, State};
use goliash_view_model::matrix::{Family, Folding, Heading, Row, has_upstream, shows_reason};
use goliash_view_model::text::{app_caption, count, sentence};
use leptos::prelude::*;

use super::reasons::state_button;
use crate::components::{
    Icon, Overlay, cell_view, code, icon, or_dash, program_link, released, service_link,
};
use crate::pages::application_owner::owner_button;

#[derive(Clone, Copy)]
pub struct RowContext<'a> {
    pub environments: &'a [String],
    pub past: bool,
    /// Whether the columns are one environment's targets.
    pub by_target: bool,
    /// Whether headings are applications whose owner this person may set.
    pub edits_owners: bool,
    pub overlay: Overlay,
    pub folding: RwSignal<Folding>,
}

pub fn row_class(row: &Row) -> &'static str {
    match row {
        Row::Heading(_) => "group",
        Row::Family { folded: true, .. } => "line family folded",
        Row::Family { folded: false, .. } => "line family",
        Row::Program { last: false, .. } => "line program",
        Row::Program { last: true, .. } => "line program last",
        Row::Line(_) => "line",
    }
}

pub fn row_view(row: &Row, context: RowContext) -> AnyView {
    match row {
        Row::Heading(heading) => heading_view(heading, context),
        Row::Family { family, folded } => family_view(family, *folded, context),
        Row::Program { entry, .. } => line_view(&entry.line, false, context),
        Row::Line(entry) => line_view(&entry.line, entry.line.split, context),
    }
}

fn line_view(line: &Line, names_app: bool, context: RowContext) -> AnyView {
    let RowContext { environments, past, overlay, .. } = context;
    let cell = |environment: &String| {
        let own = line.cells.iter().find(|cell| cell.environment == *environment);
        // A target's own column need not name it again.
        cell_box(environment, own, context.by_target.then_some(""), past)
    };
    view! {
        <div role="rowheader">
            <div class="title">
                {(!past).then(|| state_button(overlay, line, line.title(), [line].into_iter()))}
                {program_link(&line.service, line.component.as_deref())}
                {line.app.as_deref().filter(|_| names_app).map(in_app)}
                {line.owner.clone().map(owner)}
            </div>
            {reason(line, false, past)}
        </div>
        {environments.iter().map(cell).collect_view()}
        {(!past).then(|| latest_cell(line))}
    }
    .into_any()
}

fn family_view(family: &Arc<Family>, folded: bool, context: RowContext) -> AnyView {
    let RowContext { environments, past, overlay, folding, .. } = context;
    let (leading, worst, title) = (&family.programs[0].line, family.worst_line(), family.title.clone());
    let programs = count(family.programs.len(), "program");
    let label = format!("{programs} of {title}");
    let cell = |environment: &String| match family.worst_cell(environment).filter(|_| folded) {
        Some((line, cell, tally)) => {
            let rank = if past || cell.state == State::Current { "first" } else { "worst" };
            let others = (tally.total() > 1).then(|| format!(", {rank} of {}", tally.total()));
            let caption = line.component.clone().unwrap_or_default() + &others.unwrap_or_default();
            cell_box(environment, Some(cell), Some(&caption), past)
        }
        None if folded => cell_box(environment, None, None, past),
        None => blank_cell(),
    };
    view! {
        <div role="rowheader">
            <div class="title">
                {(!past).then(|| state_button(overlay, worst, family.title.clone(), family.lines()))}
                {service_link(&leading.service)}
                {family.app.as_deref().map(in_app)}
                <button
                    type="button"
                    class="fold"
                    aria-label=label
                    aria-expanded=(!folded).to_string()
                    on:click=move |_| folding.write().toggle(&title)
                >
                    {programs} {icon(Icon::ChevronRight)}
                </button>
                {leading.owner.clone().filter(|_| folded).map(owner)}
            </div>
            {reason(worst, true, past).filter(|_| folded)}
        </div>
        {environments.iter().map(cell).collect_view()}
        {(!past).then(blank_cell)}
    }
    .into_any()
}

fn in_app(app: &str) -> AnyView {
    view! { <span class="clip in-app">{format!("in {app}")}</span> }.into_any()
}

fn owner(owner: String) -> AnyView {
    view! { <span class="clip owner">{owner}</span> }.into_any()
}

fn reason(line: &Line, names_program: bool, past: bool) -> Option<AnyView> {
    shows_reason(line, past).then(|| {
        let text = match line.component.as_ref().filter(|_| names_program) {
            Some(program) => format!("{program}: {}", line.state_reason),
            None => sentence(&line.state_reason),
        };
        view! { <span class="clip reason">{text}</span> }.into_any()
    })
}

fn cell_box(environment: &str, cell: Option<&Cell>, caption: Option<&str>, past: bool) -> AnyView {
    view! {
        <div
            role="cell"
            class="cell"
            class:vacant=cell.is_none()
            data-environment=environment.to_owned()
            data-drift=cell.filter(|cell| cell.state <= State::Behind).map(|cell| cell.state.as_str())
            data-unknown=!past && cell.is_some_and(|cell| cell.state == State::Unknown)
            data-stale=cell.is_some_and(|cell| cell.stale)
        >
            <div>{or_dash(cell.map(|cell| cell_view(cell, !past, caption)))}</div>
        </div>
    }
    .into_any()
}

fn blank_cell() -> AnyView {
    view! { <div role="cell" class="cell vacant"></div> }.into_any()
}

fn latest_cell(line: &Line) -> AnyView {
    let failure = line.upstream_error.as_ref().map(|reason| {
        let words = format!("The last check failed: {reason}");
        view! { <span class="mark" data-state="behind" role="img" aria-label=words.clone() data-tip=words>{icon(Icon::Warning)}</span> }
    });
    let ahead =
        line.cells.iter().flat_map(|cell| &cell.drifts).any(|drift| drift.kind == DriftKind::Upstream);
    view! {
        <div role="cell" class="cell latest" class:vacant=!has_upstream(line) class:ahead=ahead>
            <div class="version">
                {or_dash(line.latest.clone().map(code))} {failure} {line.latest_released_at.map(|at| released(at, true))}
            </div>
        </div>
    }
    .into_any()
}

fn heading_view(Heading { group, tally, services }: &Heading, context: RowContext) -> AnyView {
    let share = |state: State| {
        let lines = tally.of(state);
        (lines > 0)
            .then(|| view! { <span data-state=state.as_str() style:flex-grow=lines.to_string()></span> })
    };
    let progress = if context.past {
        count(*services, "service").into_any()
    } else {
        let shares = [State::Current, State::Behind, State::Attention, State::Unknown].map(share);
        view! { {tally.summary()} <span class="bar" aria-hidden="true">{shares}</span> }.into_any()
    };
    let application = group.name.clone().filter(|_| context.edits_owners);
    view! {
        <div role="rowheader">
            <strong class="clip">{group.title.clone()}</strong>
            <span class="clip caption">{app_caption(&group.parts, group.source.as_ref())}</span>
            {application.map(|name| owner_button(context.overlay, name))}
            <span class="progress">{progress}</span>
        </div>
    }
    .into_any()
}
