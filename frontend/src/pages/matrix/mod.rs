//! The matrix: a line per program of a service, a column per environment.

mod grid;
mod reasons;
mod rows;

use std::sync::Arc;
use std::time::Duration;

use gloo_timers::future::sleep;
use goliash_shared::api::{Role, Severity};
use goliash_shared::matrix::{self, Filter, Grouping};
use goliash_view_model::estate::{Entry, Estate};
use goliash_view_model::matrix::{Folding, group_rows, services_in, visible_rows};
use goliash_view_model::text::{count, digits};
use leptos::prelude::*;

use super::first_steps::FirstSteps;
use crate::browser::address::{Query, param, typed_param, with_query};
use crate::browser::spawn_owned;
use crate::components::{
    Empty, FilterSelect, Icon, ProblemNotice, SearchBox, Segments, Skeleton, Switch, TimeTravel,
    TimeTravelBar, TimeTravelButton, ViewSwitch, icon, set_title,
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
    let (live, travel, query) = (Live::of_page(), TimeTravel::of_page(), Query::of_page());
    let is_past = travel.is_past;
    let opened = param("targets_of");
    // The live stream carries the present by environment, and any other matrix is asked for.
    let is_asked = Memo::new(move |_| is_past.get() || !opened.read().is_empty());
    let asked = Remote::<Estate>::while_wanted(
        move || !is_past.get(),
        move || {
            is_asked
                .get()
                .then(|| with_query("matrix", &[("at", &travel.at.read()), ("targets_of", &opened.read())]))
        },
    );
    let estate = move || if is_asked.get() { asked.value } else { live.estate }.read();
    let all_environments = live.environments();

    let (words, drift, group) = (typed_param("q"), param("drift"), param("group"));
    let grouping = Memo::new(move |_| group.read().parse().unwrap_or(Grouping::Application));
    let only_drift = move || drift.get() == "1" && !is_past.get();

    let fold = param("fold");
    let folding = RwSignal::new(Folding::of_all(fold.get_untracked() == "1"));
    Effect::watch(move || fold.get() == "1", move |all, _, _| folding.set(Folding::of_all(*all)), false);
    let any_programs =
        Memo::new(move |_| estate().iter().flat_map(Estate::lines).any(|line| line.component.is_some()));

    // Grouped apart from filtering, so that a keystroke only filters.
    let groups = Memo::new_with_compare(
        move |_| group_rows(estate().as_ref().map_or(&[], |estate| &estate.entries), grouping.get()),
        |_, _| true,
    );
    let rows = Memo::new(move |_| {
        let (filter, only_drift) = (Filter::new(&words.read()), only_drift());
        visible_rows(&groups.read(), grouping.get() != Grouping::None, &folding.read(), |entry| {
            (!only_drift || matrix::has_drift(&entry.line))
                && (filter.is_empty() || filter.accepts(entry.search_text()))
        })
    });
    let environments =
        Memo::new(move |_| estate().iter().flat_map(|estate| estate.environments.clone()).collect());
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
    let clear = move |_| {
        words.set(String::new());
        query.push(&[("q", ""), ("drift", "")]);
    };
    let view_key = Memo::new(move |_| (words.get(), only_drift(), grouping.get()));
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
        Showing::NoMatch => view! {
            <Empty
                symbol=Icon::Search
                title="No service matches"
                text=match (words.read().trim().is_empty(), only_drift()) {
                    (true, _) => "No service has drift.",
                    (false, true) => "No service with drift has all those words.",
                    (false, false) => "Each word must be in a service's name, programs, owner, versions, targets or badges.",
                }
            >
                <button class="button" on:click=clear>"Clear filters"</button>
            </Empty>
        }
        .into_any(),
        Showing::Lines => view! { <Grid rows environments is_past view_key folding /> }.into_any(),
    }
    };

    view! {
        <div class="page matrix-page" class:past=is_past>
            <header class="heading">
                <div><h1>"Matrix"</h1><p aria-live="polite">{summary}</p></div>
                <div class="actions">
                    <HygieneLink />
                    <TimeTravelButton travel />
                    <a
                        class="button"
                        download=""
                        href=move || with_query(&format!("{API}/inventory"), &[("format", "csv"), ("at", &travel.at.read())])
                    >
                        {icon(Icon::Download)} "Export CSV"
                    </a>
                    <ViewSwitch tiles=false />
                </div>
            </header>
            <TimeTravelBar travel note="Drift and releases describe the present, so they are left out." />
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
                <Segments
                    name="group"
                    label="Group by"
                    options=groupings
                    chosen=Signal::derive(move || grouping.get().to_string())
                />
            </div>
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
