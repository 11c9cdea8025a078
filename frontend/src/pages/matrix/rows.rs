//! What the rows of the matrix hold.

use std::sync::Arc;

use goliash_shared::api::{Cell, DriftKind, Line, State};
use goliash_view_model::matrix::{Family, Folding, Heading, Row, has_upstream, shows_reason};
use goliash_view_model::text::{app_caption, count, sentence};
use leptos::prelude::*;

use super::reasons::state_button;
use crate::components::{
    CellSetting, Icon, Overlay, cell_view, clipped, code, icon, or_dash, program_link, released, service_link,
};
use crate::pages::application_owner::owner_button;

#[derive(Clone, Copy)]
pub struct RowContext<'a> {
    pub environments: &'a [String],
    pub past: bool,
    /// Whether lines are cards, in which each cell names its column.
    pub phone: bool,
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
        Row::Program { entry, .. } => line_view(&entry.line, None, context),
        Row::Line(entry) => {
            line_view(&entry.line, entry.line.app.as_deref().filter(|_| entry.line.split), context)
        }
    }
}

fn line_view(line: &Line, app: Option<&str>, context: RowContext) -> AnyView {
    let RowContext { past, overlay, .. } = context;
    view! {
        <div role="rowheader">
            <div class="title">
                {(!past).then(|| state_button(overlay, line, line.title(), [line].into_iter()))}
                {program_link(&line.service, line.component.as_deref())}
                {app.map(in_app)}
                {line.owner.clone().map(owner)}
            </div>
            {reason(line, false, past)}
        </div>
        {line_cells(line, context)}
    }
    .into_any()
}

fn line_cells(line: &Line, context: RowContext) -> AnyView {
    let cell = |environment: &String| {
        let own = line.cells.iter().find(|cell| cell.environment == *environment);
        // A target's own column need not name it again.
        let setting = CellSetting {
            caption: context.by_target.then_some(""),
            latest: line.latest.as_deref(),
            ..CellSetting::default()
        };
        cell_box(environment, own, setting, context)
    };
    view! { {context.environments.iter().map(cell).collect_view()} {(!context.past).then(|| latest_cell(line, context))} }.into_any()
}

fn family_view(family: &Arc<Family>, folded: bool, context: RowContext) -> AnyView {
    let RowContext { environments, past, overlay, folding, .. } = context;
    let (leading, worst, title) = (&family.programs[0].line, family.worst_line(), family.title.clone());
    let programs = count(family.programs.len(), if family.is_release { "part" } else { "program" });
    let release = family.app.clone().filter(|_| family.is_release);
    let name = release.clone().unwrap_or_else(|| title.clone());
    let label = format!("{programs} of {name}");
    let cell = |environment: &String| match family.worst_cell(environment).filter(|_| folded) {
        Some((line, cell, tally)) => {
            let rank = if past || cell.state == State::Current { "first" } else { "worst" };
            let others = (tally.total() > 1).then(|| format!(", {rank} of {}", tally.total()));
            let caption = line.component.clone().unwrap_or_default() + &others.unwrap_or_default();
            cell_box(
                environment,
                Some(cell),
                CellSetting { caption: Some(&caption), ..CellSetting::default() },
                context,
            )
        }
        None if folded => cell_box(environment, None, CellSetting::default(), context),
        None => blank_cell(),
    };
    let cells = match family.merged.as_ref().filter(|_| folded) {
        Some(line) => line_cells(line, context),
        None => {
            view! { {environments.iter().map(cell).collect_view()} {(!past).then(blank_cell)} }.into_any()
        }
    };
    let names = match release {
        Some(release) => view! { <span class="clip name">{release}</span> }.into_any(),
        None => view! { {service_link(&leading.service)} {family.app.as_deref().map(in_app)} }.into_any(),
    };
    view! {
        <div role="rowheader">
            <div class="title">
                {(!past).then(|| state_button(overlay, worst, name, family.lines()))}
                {names}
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
        {cells}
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

fn cell_box(environment: &str, cell: Option<&Cell>, setting: CellSetting, context: RowContext) -> AnyView {
    let past = context.past;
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
            {context.phone.then(|| clipped(environment))}
            <div>{or_dash(cell.map(|cell| cell_view(cell, CellSetting { marks_unknown: !past, ..setting })))}</div>
        </div>
    }
    .into_any()
}

fn blank_cell() -> AnyView {
    view! { <div role="cell" class="cell vacant"></div> }.into_any()
}

fn latest_cell(line: &Line, context: RowContext) -> AnyView {
    let failure = line.upstream_error.as_ref().map(|reason| {
        let words = format!("The last check failed: {reason}");
        view! { <span class="mark" data-state="behind" role="img" aria-label=words.clone() data-tip=words>{icon(Icon::Warning)}</span> }
    });
    let ahead =
        line.cells.iter().flat_map(|cell| &cell.drifts).any(|drift| drift.kind == DriftKind::Upstream);
    view! {
        <div role="cell" class="cell latest" class:vacant=!has_upstream(line) class:ahead=ahead>
            {context.phone.then(|| clipped("Latest"))}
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
