//! What to upgrade, most urgent first.

mod changes;
mod lines;
mod put_off;

use std::collections::BTreeSet;

use goliash_shared::api::{
    Change, ChangePart, Role, State, Unchecked, UncheckedKind, Update, UpdateQuery, Urgency,
};
use goliash_shared::matrix::Filter;
use goliash_shared::updates::{change_checklist, line_checklist, unchecked_summary, urgency_title};
use goliash_view_model::text::digits;
use leptos::prelude::*;

use crate::browser::address::{param, typed_param};
use crate::components::{
    Empty, FilterSelect, Icon, Loaded, Overlay, PAGE_SIZE, Page, ProblemNotice, SearchBox, Section, Segments,
    Skeleton, badge, copy_text, icon, named, page_offset, paged, service_link,
};
use crate::pages::services::repository_button;
use crate::server::{Live, Remote, may};
pub use changes::source_link;
pub use put_off::{how_long, withdraw_button};

#[component]
pub fn UpdatesPage() -> impl IntoView {
    let (overlay, member, offset) = (Overlay::of_page(), may(Role::Member), page_offset());
    let (updates, unchecked) = (
        Remote::<Vec<Change>>::at("updates?group=change"),
        Remote::<Vec<Unchecked>>::at("updates/unchecked"),
    );
    let (words, group, unfolded) = (typed_param("q"), param("group"), RwSignal::new(Vec::new()));
    let is_plain = move || *group.read() == "none";
    let filters = ["environment", "app", "owner", "urgency"].map(param);
    let asked = move || {
        let [environment, app, owner, urgency] =
            filters.map(|value| Some(value.get()).filter(|value| !value.is_empty()));
        let urgency = urgency.and_then(|word| word.parse().ok());
        (
            UpdateQuery { app, owner, environment, urgency, ..UpdateQuery::default() },
            Filter::new(&words.read()),
        )
    };
    // Each gives the open ones, and the acknowledged ones.
    let matching_changes = move |mut all: Vec<Change>| {
        let (query, filter) = asked();
        all.retain(|one| {
            query.accepts_change(one) && (filter.is_empty() || filter.accepts(&changes::search_text(one)))
        });
        all.into_iter().partition::<Vec<Change>, _>(|one| !one.acknowledged)
    };
    let matching_lines = move |all: Vec<Change>| {
        let ((query, filter), mut all) = (asked(), lines::of(all));
        all.retain(|one| {
            query.accepts(one) && (filter.is_empty() || filter.accepts(&lines::search_text(one)))
        });
        all.into_iter().partition::<Vec<Update>, _>(|one| !one.acknowledged)
    };
    let values = move |field: for<'a> fn(&'a Change, Option<&'a ChangePart>) -> Option<&'a String>| {
        Signal::derive(move || {
            let mut names = BTreeSet::new();
            for change in updates.value.read().iter().flatten() {
                names
                    .extend(change.places().into_iter().filter_map(|(part, _)| field(change, part).cloned()));
            }
            named(names)
        })
    };
    let (apps, owners) = (values(|_, part| part?.app.as_ref()), values(|change, part| change.owner_of(part)));
    let environments = Live::of_page().environments();
    let urgencies: Vec<(String, String)> = Urgency::ALL
        .iter()
        .map(|urgency| (urgency.to_string(), urgency_title(*urgency).to_owned()))
        .collect();
    let views =
        vec![("change".to_owned(), "Changes".to_owned()), ("none".to_owned(), "Every line".to_owned())];

    let copy = move |_| {
        let all = updates.value.get().unwrap_or_default();
        let text = match is_plain() {
            true => line_checklist(&matching_lines(all).0),
            false => change_checklist(&matching_changes(all).0, &unchecked.value.get().unwrap_or_default()),
        };
        if text.is_empty() {
            overlay.say("There is nothing to copy.", Vec::new())
        } else {
            copy_text(overlay, text)
        }
    };
    let actions = move || view! { <button class="button" on:click=copy>{icon(Icon::Copy)} "Copy as Markdown checklist"</button> };
    let list = move |all: Vec<Change>| {
        let any_open = all.iter().any(|one| !one.acknowledged);
        let (to_do, put_off) = if is_plain() {
            let (open, acknowledged) = matching_lines(all);
            (
                (!open.is_empty()).then(|| paged(open, offset.get(), |page| lines::open_table(page, member))),
                acknowledged_section(acknowledged, |first| lines::acknowledged_table(first, member)),
            )
        } else {
            let (open, acknowledged) = matching_changes(all);
            (
                (!open.is_empty()).then(|| {
                    paged(open, offset.get(), |page| changes::list("Updates", page, member, unfolded))
                }),
                acknowledged_section(acknowledged, |first| {
                    changes::list("Acknowledged updates", first, member, unfolded)
                }),
            )
        };
        let to_do = to_do.unwrap_or_else(|| match any_open {
            true => view! {
                <Empty symbol=Icon::Search title="No update matches" text="Each word must be in a name, application, owner, environment, version or urgency.">
                    <a class="button" href="/updates">"Clear filters"</a>
                </Empty>
            }
            .into_any(),
            false => (move || nothing_waiting(unchecked.value.get())).into_any(),
        });
        view! { {to_do} {put_off} }.into_any()
    };
    view! {
        <Page title="Updates" lead="What to change, most urgent first." actions>
            <div class="toolbar">
                <SearchBox label="Filter updates" value=words main=true />
                <FilterSelect name="urgency" label="Urgency" any="Any urgency" options=urgencies />
                <FilterSelect name="environment" label="Environment" any="All environments" options=Signal::derive(move || named(environments.get())) />
                <FilterSelect name="app" label="Application" any="All applications" options=apps />
                <FilterSelect name="owner" label="Owner" any="All owners" options=owners />
                <Segments name="group" label="View" options=views chosen=Signal::derive(move || if is_plain() { "none" } else { "change" }.to_owned()) />
            </div>
            <ProblemNotice problem=Signal::derive(move || unchecked.problem.get().filter(|_| updates.problem.read().is_none())) retry=true />
            {move || unchecked_notice(unchecked.value.get().unwrap_or_default())}
            <Loaded remote=updates children=list />
        </Page>
    }
}

/// Colour is kept for an exploit and an end of life, so that it ranks.
fn urgency_badge(urgency: Urgency, text: String, explanation: Option<String>) -> AnyView {
    let (state, symbol) = match urgency {
        Urgency::Exploited => (State::Attention, Icon::Shield),
        Urgency::Eol => (State::Attention, Icon::Warning),
        Urgency::EolSoon => (State::Behind, Icon::Clock),
        Urgency::Behind => (State::Unknown, Icon::ArrowRight),
        Urgency::Major | Urgency::Minor | Urgency::Patch => (State::Unknown, Icon::ArrowUp),
    };
    badge(state, symbol, text, explanation)
}

fn acknowledged_section<T>(mut all: Vec<T>, show: impl FnOnce(Vec<T>) -> AnyView) -> Option<AnyView> {
    let more = more_than_a_page(all.len()).map(|more| more + " The filters reach them.");
    all.truncate(PAGE_SIZE);
    let shown = (!all.is_empty()).then(|| show(all))?;
    Some(acknowledged_frame(shown, more))
}

fn acknowledged_frame(shown: AnyView, more: Option<String>) -> AnyView {
    view! {
        <Section title="Acknowledged" lead="Put off for now. Their badges and history stay.">
            {shown}
            <p class="note">{more}</p>
        </Section>
    }
    .into_any()
}

fn more_than_a_page(count: usize) -> Option<String> {
    (count > PAGE_SIZE).then(|| format!("And {} more.", digits(count - PAGE_SIZE)))
}

fn unchecked_notice(all: Vec<Unchecked>) -> Option<AnyView> {
    let (summary, more) = (unchecked_summary(&all)?, more_than_a_page(all.len()));
    let row = |Unchecked { kind, name, reason }: Unchecked| {
        let is_unnamed = kind == UncheckedKind::Chart && reason.contains("goliash chart set");
        let button = is_unnamed.then(|| repository_button(name.clone(), String::new()));
        let name = match kind {
            UncheckedKind::Service => service_link(&name),
            UncheckedKind::Workload => view! { <a class="clip name" href="/inbox">{name}</a> }.into_any(),
            _ => view! { <span class="clip name">{format!("{kind} {name}")}</span> }.into_any(),
        };
        view! { <dt>{name}</dt><dd>{reason} {button}</dd> }
    };
    let notice = view! {
        <details class="unchecked" data-state="unknown">
            <summary>
                {icon(Icon::OpenCircle)}
                <span><strong>{summary}</strong> ", so updates may be missing."</span>
                <span class="link">"Which, and why"</span>
            </summary>
            <dl>{all.into_iter().take(PAGE_SIZE).map(row).collect_view()}</dl>
            <p class="note">{more}</p>
        </details>
    };
    Some(notice.into_any())
}

/// An empty list is good news only when everything was checked.
fn nothing_waiting(unchecked: Option<Vec<Unchecked>>) -> AnyView {
    let (symbol, title, text) = match unchecked.as_deref() {
        None => return Skeleton().into_any(),
        Some([]) => (
            Icon::Check,
            "No updates waiting",
            "An entry appears here when something has a newer release, is behind the environment before, or nears its end of life.",
        ),
        Some(_) => (
            Icon::OpenCircle,
            "No known updates",
            "What could not be checked may have updates that Goliash cannot see.",
        ),
    };
    view! { <Empty symbol title text><a class="button" href="/?group=status">"Services by status"</a></Empty> }.into_any()
}
