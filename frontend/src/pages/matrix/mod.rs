//! The matrix: a line per program of a service, a column per environment.

mod grid;
mod reasons;
mod rows;

use std::sync::Arc;
use std::time::Duration;

use gloo_timers::future::sleep;
use goliash_shared::api::{Role, Severity};
use goliash_shared::matrix::Grouping;
use goliash_view_model::estate::{Entry, Estate};
use goliash_view_model::matrix::{Folding, group_rows, services_in, visible_rows};
use goliash_view_model::text::{count, digits};
use leptos::prelude::*;

use super::first_steps::FirstSteps;
use super::shown::Shown;
use crate::browser::address::{param, with_query};
use crate::browser::spawn_owned;
use crate::components::{
    Empty, FilterSelect, Icon, ProblemNotice, SearchBox, Segments, Skeleton, Switch, TimeTravelBar,
    TimeTravelButton, ViewSwitch, export_button, icon, set_title,
};
use crate::server::{API, Live, Remote, may};
use grid::Grid;

const FRAME: Duration = Duration::from_millis(16);
const LINES_PER_FRAME: usize = 250;

#[derive(Clone, Copy, PartialEq)]
enum Showing {
    Loading,
    Failed,
    NoServices,
    NoMatch,
    Lines,
}

/// All that the count of warnings needs of a finding.
#[derive(PartialEq, serde::Deserialize)]
struct FindingSeverity {
    severity: Severity,
}

#[component]
pub fn MatrixPage() -> impl IntoView {
    set_title("Matrix");
    let (live, shown) = (Live::of_page(), Shown::of_page());
    let Shown { travel, words, is_asked, asked, .. } = shown;
    let (is_past, estate) = (travel.is_past, move || shown.estate().read());
    let (all_environments, environments) = (live.environments(), shown.environments());
    let [opened, group, by_name] = ["targets_of", "group", "by_name"].map(param);
    let grouping = Memo::new(move |_| group.read().parse().unwrap_or(Grouping::Application));

    let fold = param("fold");
    let folding = RwSignal::new(Folding::of_all(fold.get_untracked() == "1"));
    Effect::watch(move || fold.get() == "1", move |all, _, _| folding.set(Folding::of_all(*all)), false);
    let any_programs =
        Memo::new(move |_| estate().iter().flat_map(Estate::lines).any(|line| line.component.is_some()));

    // Grouped apart from filtering, so that a keystroke only filters.
    let groups = Memo::new_with_compare(
        move |_| {
            group_rows(
                estate().as_ref().map_or(&[], |estate| &estate.entries),
                grouping.get(),
                by_name.get() == "1",
            )
        },
        |_, _| true,
    );
    let rows = Memo::new(move |_| {
        visible_rows(&groups.read(), grouping.get() != Grouping::None, &folding.read(), shown.filter())
    });
    let total = Memo::new(move |_| {
        estate().as_ref().map(|estate| {
            estate.entries.chunk_by(|one, other| one.line.service == other.line.service).count()
        })
    });
    Effect::new(move || {
        total.track();
        live.connection.track();
        spawn_owned(prepare_filter(
            untrack(estate).iter().flat_map(|estate| estate.entries.clone()).collect(),
        ));
    });
    let showing = Memo::new(move |_| match total.get() {
        None if asked.problem.read().is_some() => Showing::Failed,
        None => Showing::Loading,
        Some(0) => Showing::NoServices,
        Some(_) if rows.read().is_empty() => Showing::NoMatch,
        Some(_) => Showing::Lines,
    });
    let summary = move || {
        let rows = rows.read();
        match (total.get(), services_in(&rows)) {
            (Some(total), shown) if shown < total => {
                format!("{} of {}", digits(shown), count(total, "service"))
            }
            (Some(total @ 1..), _) => count(total, "service"),
            _ => String::new(),
        }
    };
    let view_key = Memo::new(move |_| {
        let parts = [
            words.get(),
            shown.concern.get(),
            group.get(),
            by_name.get(),
            shown.only_drift.get().to_string(),
        ];
        parts.join("\n")
    });
    let export =
        move || with_query(&format!("{API}/inventory"), &[("format", "csv"), ("at", &travel.at.read())]);
    let groupings: Vec<_> =
        Grouping::ALL.iter().map(|one| (one.to_string(), one.title().to_owned())).collect();
    let admin = may(Role::Admin);

    let content = move || {
        match showing.get() {
        Showing::Loading => Skeleton().into_any(),
        Showing::Failed => ().into_any(),
        Showing::NoServices if is_past.get() => view! {
            <Empty symbol=Icon::History title="Nothing ran then" text="No target had reported a mapped service at that moment." />
        }
        .into_any(),
        Showing::NoServices if is_asked.get() => view! {
            <Empty symbol=Icon::Server title="Nothing runs there" text="None of that environment's targets reports a mapped service." />
        }
        .into_any(),
        Showing::NoServices => view! { <FirstSteps admin /> }.into_any(),
        Showing::NoMatch => shown.no_match(),
        Showing::Lines => view! { <Grid rows environments is_past grouping view_key folding /> }.into_any(),
    }
    };

    view! {
        <div class="page matrix-page" class:past=is_past>
            <header class="heading">
                <div><h1>"Matrix"</h1><p aria-live="polite">{summary}</p></div>
                <div class="actions">
                    <HygieneLink />
                    <TimeTravelButton travel />
                    {export_button(travel, asked.problem, Box::new(export))}
                    <ViewSwitch tiles=false />
                </div>
            </header>
            <TimeTravelBar travel note="Drift and releases describe the present, so they are left out." />
            {shown.summary()}
            <div class="toolbar" hidden=move || total.get() == Some(0) && opened.read().is_empty()>
                <SearchBox label="Filter services" value=words main=true />
                <FilterSelect
                    name="targets_of"
                    label="A column for each target of"
                    any="All environments"
                    options=Signal::derive(move || all_environments.get().into_iter().map(|name| (name.clone(), format!("Targets of {name}"))).collect::<Vec<_>>())
                />
                <Show when=move || !is_past.get()><Switch name="drift" label="Only with drift" /></Show>
                <Show when=move || any_programs.get()><Switch name="fold" label="Fold programs" /></Show>
                <Switch name="by_name" label="Sort by name" />
                <Segments
                    name="group"
                    label="Group by"
                    options=groupings
                    chosen=Signal::derive(move || grouping.get().to_string())
                />
            </div>
            {shown.unreported_notice()}
            <ProblemNotice problem=asked.problem retry=true />
            <div class="loaded" aria-busy=move || (is_asked.get() && asked.outdated.get() && asked.problem.read().is_none()).to_string()>
                {content}
            </div>
        </div>
    }
}

/// Works out the lines' search texts between frames, or else the first keystroke would pay for all.
async fn prepare_filter(entries: Vec<Arc<Entry>>) {
    for batch in entries.chunks(LINES_PER_FRAME) {
        sleep(FRAME).await;
        batch.iter().for_each(|entry| _ = entry.search_text());
    }
}

#[component]
fn HygieneLink() -> impl IntoView {
    let findings = Remote::<Vec<FindingSeverity>>::at("hygiene");
    let warnings = move || {
        let number = findings
            .value
            .read()
            .iter()
            .flatten()
            .filter(|finding| finding.severity == Severity::Warning)
            .count();
        let words = if number == 1 { " warning" } else { " warnings" };
        (number > 0).then(|| {
            view! { " " <span class="count" data-state="behind">{digits(number)}<span class="unseen">{words}</span></span> }
        })
    };
    view! { <a class="button quiet" href="/hygiene">{icon(Icon::Shield)} "Image hygiene" {warnings}</a> }
}
