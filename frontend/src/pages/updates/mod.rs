//! What to upgrade, most urgent first.

mod put_off;

use std::collections::BTreeSet;

use goliash_shared::api::{
    CellDrift, DriftKind, Role, State, Update, UpdateQuery, Urgency, markdown_checklist,
};
use goliash_shared::matrix::{Filter, STALE_BADGE, drift_badge, unchecked_services};
use goliash_shared::names::comparable;
use goliash_view_model::text::{count, digits, explain_drift};
use leptos::prelude::*;

use crate::browser::address::{param, typed_param};
use crate::components::{
    Empty, FilterSelect, Icon, Loaded, Overlay, PAGE_SIZE, Page, SearchBox, Section, Skeleton, ago, badge,
    clipped, code, copy_text, icon, named, or_dash, page_offset, paged, program_link, row, table,
};
use crate::server::{Live, Remote, may};
use put_off::put_off_buttons;
pub use put_off::{how_long, withdraw_button};

const UNCHECKED_LINES: &str = "/?q=unknown";

#[component]
pub fn UpdatesPage() -> impl IntoView {
    let (overlay, member, offset) = (Overlay::of_page(), may(Role::Member), page_offset());
    let (updates, words) = (Remote::<Vec<Update>>::at("updates"), typed_param("q"));
    let filters = ["environment", "app", "owner", "urgency"].map(param);
    let matching = move |mut all: Vec<Update>| {
        let [environment, app, owner, urgency] =
            filters.map(|value| Some(value.get()).filter(|value| !value.is_empty()));
        let query = UpdateQuery {
            service: None,
            component: None,
            app,
            owner,
            environment,
            urgency: urgency.and_then(|word| word.parse().ok()),
        };
        let filter = Filter::new(&words.read());
        all.retain(|update| {
            query.accepts(update) && (filter.is_empty() || filter.accepts(&search_text(update)))
        });
        all.into_iter().partition::<Vec<Update>, _>(|update| !update.acknowledged)
    };
    let values = move |field: fn(&Update) -> &Option<String>| {
        Signal::derive(move || {
            named(
                updates.value.read().iter().flatten().flat_map(field).cloned().collect::<BTreeSet<String>>(),
            )
        })
    };
    let (apps, owners, environments) =
        (values(|update| &update.app), values(|update| &update.owner), Live::of_page().environments());
    let estate = Live::of_page().estate;
    let unchecked =
        Memo::new(move |_| estate.read().as_ref().map(|estate| unchecked_services(estate.lines())));
    let urgencies: Vec<(String, String)> =
        Urgency::ALL.iter().map(|urgency| (urgency.to_string(), urgency.title().to_owned())).collect();

    let copy = move |_| match matching(updates.value.get().unwrap_or_default()).0 {
        open if open.is_empty() => overlay.say("There is nothing to copy.", Vec::new()),
        open => copy_text(overlay, markdown_checklist(&open)),
    };
    let actions = move || view! { <button class="button" on:click=copy>{icon(Icon::Copy)} "Copy as Markdown checklist"</button> };
    let list = move |all: Vec<Update>| {
        let any_open = all.iter().any(|update| !update.acknowledged);
        let (open, acknowledged) = matching(all);
        let to_do = match (open.is_empty(), any_open) {
            (false, _) => paged(open, offset.get(), |page| open_table(page, member)),
            (true, true) => view! {
                <Empty symbol=Icon::Search title="No update matches" text="Each word must be in a service, application, owner, version or badge.">
                    <a class="button" href="/updates">"Clear filters"</a>
                </Empty>
            }
            .into_any(),
            (true, false) => (move || nothing_waiting(unchecked.get())).into_any(),
        };
        let notice = any_open
            .then_some(move || unchecked.get().filter(|services| *services > 0).map(unchecked_notice));
        view! { {notice} {to_do} {(!acknowledged.is_empty()).then(|| acknowledged_section(acknowledged, member))} }
            .into_any()
    };
    view! {
        <Page title="Updates" lead="What to upgrade, most urgent first." actions>
            <div class="toolbar">
                <SearchBox label="Filter updates" value=words main=true />
                <FilterSelect name="urgency" label="Urgency" any="Any urgency" options=urgencies />
                <FilterSelect name="environment" label="Environment" any="All environments" options=Signal::derive(move || named(environments.get())) />
                <FilterSelect name="app" label="Application" any="All applications" options=apps />
                <FilterSelect name="owner" label="Owner" any="All owners" options=owners />
            </div>
            <Loaded remote=updates children=list />
        </Page>
    }
}

fn unchecked_notice(services: usize) -> AnyView {
    view! {
        <div class="notice" data-state="unknown">
            {icon(Icon::OpenCircle)}
            <p><strong>{count(services, "service")} " could not be checked"</strong> ", so this list may be missing updates."</p>
            <a class="button" href=UNCHECKED_LINES>"See why"</a>
        </div>
    }
    .into_any()
}

/// An empty list is good news only when every service was checked.
fn nothing_waiting(unchecked: Option<usize>) -> AnyView {
    match unchecked {
        None => Skeleton().into_any(),
        Some(0) => view! {
            <Empty symbol=Icon::Check title="No updates waiting" text="A service appears here when it is behind upstream or the environment before, or near its end of life.">
                <a class="button" href="/?group=status">"Services by status"</a>
            </Empty>
        }
        .into_any(),
        Some(services) => {
            let text = format!("{} could not be checked, so there may be updates that Goliash cannot see.", count(services, "service"));
            view! {
                <Empty symbol=Icon::OpenCircle title="No known updates" text>
                    <a class="button primary" href=UNCHECKED_LINES>"See why"</a>
                </Empty>
            }
            .into_any()
        }
    }
}

fn open_table(updates: Vec<Update>, member: bool) -> AnyView {
    let columns = [
        ("Urgency", "fit"),
        ("Service", "grow more stacked"),
        ("Environment", "grow"),
        ("Update", "grow more stacked"),
        ("Owner", "grow muted"),
        ("Since", "fit muted"),
        ("Put off", "fit"),
    ];
    let cells = |update: Update| {
        let rest =
            row![or_dash(update.owner.clone().map(clipped)), ago(update.since), put_off_buttons(&update)];
        description(&update).into_iter().chain(rest).collect()
    };
    table("Updates", &columns[..columns.len() - usize::from(!member)], updates.into_iter().map(cells))
}

fn acknowledged_section(updates: Vec<Update>, member: bool) -> AnyView {
    let columns = [
        ("Urgency", "fit"),
        ("Service", "grow more stacked"),
        ("Environment", "grow"),
        ("Update", "grow more stacked"),
        ("Holds", "grow more muted"),
        ("", "buttons"),
    ];
    let cells = move |update: Update| {
        let holds: Vec<String> = update.acknowledgements.iter().map(how_long).collect();
        let rest =
            row![clipped(holds.join("; ")), member.then(|| withdraw_button(update.acknowledgements.clone()))];
        description(&update).into_iter().chain(rest).collect()
    };
    let more = (updates.len() > PAGE_SIZE)
        .then(|| format!("And {} more. The filters reach them.", digits(updates.len() - PAGE_SIZE)));
    view! {
        <Section title="Acknowledged" lead="Put off for now. Their badges and history stay.">
            {table("Acknowledged updates", &columns, updates.into_iter().take(PAGE_SIZE).map(cells))}
            <p class="note">{more}</p>
        </Section>
    }
    .into_any()
}

/// The cells for the urgency, the service, the environment and the step.
fn description(update: &Update) -> Vec<AnyView> {
    let symbol = match update.urgency {
        Urgency::Eol => Icon::Warning,
        Urgency::EolSoon => Icon::Clock,
        Urgency::Behind => Icon::ArrowDown,
        Urgency::Major | Urgency::Minor | Urgency::Patch => Icon::ArrowUp,
    };
    let own = update.drifts.iter().find(|drift| drift.kind == update.kind);
    let title = match own.filter(|_| update.urgency == Urgency::Behind) {
        Some(drift) => drift_badge(drift),
        None => update.urgency.title().to_lowercase(),
    };
    let says_more = |drift: &CellDrift| {
        drift.kind != update.kind && (drift.kind != DriftKind::Upstream || drift.detail.other != update.to)
    };
    let others = update
        .drifts
        .iter()
        .filter(|drift| says_more(drift))
        .map(|drift| format!("also {}", drift_badge(drift)));
    let remarks: Vec<String> =
        update.eol.iter().map(|day| format!("last day of support {day}")).chain(others).collect();
    let below = |text: String| view! { <span class="clip below">{text}</span> };
    row![
        badge(update.kind.state(), symbol, title, own.map(explain_drift)),
        view! { {program_link(&update.service, update.component.as_deref())} {update.app.as_ref().filter(|app| **app != update.service).map(|app| below(format!("in {app}")))} },
        view! { {clipped(update.environment.clone())} {update.stale.then(|| badge(State::Unknown, Icon::Clock, STALE_BADGE.to_owned(), None))} },
        view! {
            <div class="step">
                <code class="clip muted">{update.running.clone()}</code>
                {update.to.clone().map(|to| view! { {icon(Icon::ArrowRight)} <span class="unseen">" to "</span> {code(to)} })}
            </div>
            {(!remarks.is_empty()).then(|| below(remarks.join(" · ")))}
        },
    ]
}

fn search_text(update: &Update) -> String {
    let fields = [&update.service, &update.environment, &update.running]
        .into_iter()
        .chain(&update.component)
        .chain(&update.app)
        .chain(&update.owner);
    let texts = fields
        .cloned()
        .chain(update.drifts.iter().map(drift_badge))
        .chain([update.urgency.title().to_owned()]);
    texts.map(|text| comparable(&text) + "\n").collect()
}
