//! The history of deploys, drift and reporting.

use std::collections::BTreeSet;

use goliash_shared::api::{DriftKind, EventType, HistoryEvent, Resolution, State};
use goliash_shared::names::same_name;
use goliash_shared::time::Timestamp;
use goliash_view_model::estate::Estate;
use leptos::prelude::*;

use crate::browser::address::{Query, param, typed_param, with_query};
use crate::browser::clock;
use crate::components::{
    Empty, FilterSelect, Icon, Loaded, PAGE_SIZE, Page, SearchBox, clipped, code, icon, named, or_dash,
    place_filters, program_link, row, table,
};
use crate::server::{API, Live, Remote};

const FILTERS: [&str; 7] = ["service", "component", "environment", "target", "type", "since", "before"];
const ROLLBACK: &str = "rollback";
const PERIODS: [(&str, &str); 4] =
    [("1h", "Last hour"), ("24h", "Last 24 hours"), ("7d", "Last 7 days"), ("30d", "Last 30 days")];

#[component]
pub fn EventsPage() -> impl IntoView {
    let live = Live::of_page();
    let values = FILTERS.map(param);
    let route = move |path: &str, more: (&str, &str)| {
        let values = values.map(|value| value.get());
        let filters = FILTERS.into_iter().zip(values.iter().map(|value| value.trim()));
        let mut pairs: Vec<(&str, &str)> = filters.collect();
        pairs.push(more);
        with_query(path, &pairs)
    };
    // One more than a page tells whether there is another.
    let events = Remote::<Vec<HistoryEvent>>::following(move || {
        route("events", ("limit", &(PAGE_SIZE + 1).to_string()))
    });
    let programs = Memo::new(move |_| {
        let (estate, service) = (live.estate.read(), values[0].get());
        let own = estate
            .iter()
            .flat_map(Estate::lines)
            .filter(|line| line.component.is_some() && same_name(&line.service, &service));
        named(own.filter_map(|line| line.component.clone()).collect::<BTreeSet<String>>())
    });
    let has_programs = move || !programs.read().is_empty() || !values[1].read().is_empty();
    let types: Vec<(String, String)> =
        EventType::ALL.iter().map(|kind| (kind.to_string(), appearance(*kind).0.to_owned())).collect();

    let list = move |mut events: Vec<HistoryEvent>| {
        let more = events.len() > PAGE_SIZE;
        events.truncate(PAGE_SIZE);
        let older = events.last().filter(|_| more).map(|last| last.id.clone());
        let content = if !events.is_empty() {
            event_table(events, true)
        } else if values.iter().any(|value| !value.read().is_empty()) {
            view! {
                <Empty symbol=Icon::Search title="No event matches" text="A service is matched by its whole name.">
                    <a class="button" href="/events">"Clear filters"</a>
                </Empty>
            }
            .into_any()
        } else {
            view! {
                <Empty symbol=Icon::History title="Nothing has changed yet" text="A target's first snapshot is its baseline. Every change after that appears here." />
            }
            .into_any()
        };
        view! { {content} {newer_and_older(older)} }.into_any()
    };
    let actions = move || {
        view! {
            <a class="button" download="" href=move || route(&format!("{API}/events"), ("format", "csv"))>{icon(Icon::Download)} "Export CSV"</a>
        }
    };
    view! {
        <Page title="History" lead=format!("Every change to what runs, and every drift, newest first. Times are in {}.", clock::zone()) actions>
            <div class="toolbar">
                <SearchBox label="Service name" value=typed_param("service") main=true />
                <Show when=has_programs><FilterSelect name="component" label="Program" any="All programs" options=programs /></Show>
                {place_filters()}
                <FilterSelect name="type" label="Event type" any="All events" options=types />
                <FilterSelect name="since" label="Period" any="Any time" options=periods() />
            </div>
            <Loaded remote=events children=list />
        </Page>
    }
}

pub fn periods() -> Vec<(String, String)> {
    PERIODS.map(|(value, label)| (value.to_owned(), label.to_owned())).to_vec()
}

/// The pager of a list that runs back in time. `older` is the last id on this page, if there is another.
pub fn newer_and_older(older: Option<String>) -> AnyView {
    let (query, before) = (Query::of_page(), param("before"));
    view! {
        <div class="pager">
            <span></span>
            {move || (!before.read().is_empty()).then(|| view! { <a class="button" href=move || query.link(&[])>"Newest"</a> })}
            {older.map(|id| view! { <a class="button" href=move || query.link(&[("before", &id)])>"Older"</a> })}
        </div>
    }
    .into_any()
}

pub fn when(at: Timestamp) -> AnyView {
    view! { <time datetime=at.to_string()><span class="muted">{clock::day(at)}</span> " " {clock::time_of_day(at)}</time> }
        .into_any()
}

/// Without `subjects`, for a page about one service.
pub fn event_table(events: Vec<HistoryEvent>, subjects: bool) -> AnyView {
    let columns = [
        ("When", "fit"),
        ("Event", "fit"),
        (if subjects { "Service" } else { "Workload" }, "grow more"),
        ("Change", "grow more"),
        ("Where", "grow muted"),
        ("", "buttons"),
    ];
    let cells = |event: HistoryEvent| {
        let (title, symbol, state) = look_of(&event);
        let container = event.container.clone().filter(|_| event.kind == EventType::ContainerChanged);
        let several = event.subject().filter(|_| event.vulnerability.is_some() && subjects);
        let subject = match (
            event.service.as_deref().filter(|_| subjects),
            event.workload.as_ref().or(event.agent.as_ref()),
        ) {
            (Some(service), _) => Some(program_link(service, event.component.as_deref())),
            (None, name) => {
                let name = name.or(several.as_ref());
                let program = event.component.as_ref().filter(|program| Some(*program) != name);
                let names: Vec<&str> = program.into_iter().chain(name).map(String::as_str).collect();
                (!names.is_empty()).then(|| clipped(names.join(" · ")))
            }
        };
        let app = event.app.filter(|app| Some(app) != event.service.as_ref());
        let found_in = event.vulnerability.map(|found| found.environments.join(", "));
        let place: Vec<String> = found_in.or(event.environment).into_iter().chain(event.target).collect();
        let is_rollout = event.note.as_deref() == Some(DriftKind::Rollout.as_str());
        let (from, to, kept) = match event.kind {
            EventType::RolloutAbandoned => (None, event.to, event.from.map(|kept| format!("{kept} stays"))),
            _ => (event.from, event.to, None),
        };
        let arrow = (from.is_some() && to.is_some())
            .then(|| view! { {icon(Icon::ArrowRight)} <span class="unseen">" to "</span> });
        let note =
            event.note.filter(|note| Some(note) != event.agent.as_ref() && note != ROLLBACK && !is_rollout);
        let cause = event.reason.and_then(cause_words).map(str::to_owned).or(kept);
        let note = note.map(|note| note.parse().map_or(note, |kind| drift_words(kind).to_owned()));
        row![
            when(event.at),
            view! { <span class="status" data-state=state.as_str()>{icon(symbol)} {title}</span> },
            view! { {or_dash(subject)} {app.map(|app| view! { <span class="clip muted yields">{format!("in {app}")}</span> })} },
            view! {
                {container.map(|name| view! { <span class="clip">{name}</span> })}
                {from.map(|from| view! { <code class="clip muted">{from}</code> })}
                {arrow}
                {to.map(code)}
                {note.into_iter().chain(cause).map(|note| view! { <span class="tag">{note}</span> }).collect_view()}
            },
            clipped(place.join(" / ")),
            view! {
                <a class="button quiet" href=with_query("/", &[("at", &event.at.to_string())])>{icon(Icon::Grid)} "Matrix then"</a>
            },
        ]
    };
    table("Events", &columns, events.into_iter().map(cells))
}

pub fn event_title(kind: EventType) -> &'static str {
    appearance(kind).0
}

/// Only a drift that was put right is shown as resolved.
fn look_of(event: &HistoryEvent) -> (&'static str, Icon, State) {
    let is_rollout = event.note.as_deref() == Some(DriftKind::Rollout.as_str());
    match event.kind {
        EventType::VersionChanged if event.note.as_deref() == Some(ROLLBACK) => {
            ("Rolled back", Icon::History, State::Behind)
        }
        _ if event.reason.is_some_and(|reason| !reason.is_a_fix()) => {
            ("Drift ended", Icon::OpenCircle, State::Unknown)
        }
        _ if event.vulnerability.as_ref().is_some_and(|found| found.known_exploited) => {
            ("Known exploited", Icon::Shield, State::Attention)
        }
        EventType::DriftDetected if is_rollout => ("Failing or stuck", Icon::Warning, State::Attention),
        EventType::DriftResolved if is_rollout => ("Recovered", Icon::CheckCircle, State::Current),
        kind => appearance(kind),
    }
}

fn cause_words(reason: Resolution) -> Option<&'static str> {
    match reason {
        Resolution::Upgraded | Resolution::Recovered => None,
        Resolution::Policy => Some("policy changed"),
        other => Some(other.as_str()),
    }
}

fn appearance(kind: EventType) -> (&'static str, Icon, State) {
    match kind {
        EventType::Deployed => ("Deployed", Icon::Plus, State::Unknown),
        EventType::VersionChanged => ("Version changed", Icon::Rotate, State::Unknown),
        EventType::Removed => ("Removed", Icon::Minus, State::Unknown),
        EventType::RolloutAbandoned => ("Rollout abandoned", Icon::Ban, State::Behind),
        EventType::ContainerChanged => ("Container changed", Icon::Swap, State::Unknown),
        EventType::ConfigChanged => ("Config changed", Icon::Pencil, State::Unknown),
        EventType::TargetRemoved => ("Target deleted", Icon::Trash, State::Unknown),
        EventType::NewRelease => ("New release", Icon::ArrowUp, State::Unknown),
        EventType::DriftDetected => ("Drift detected", Icon::DownCircle, State::Behind),
        EventType::DriftResolved => ("Drift resolved", Icon::CheckCircle, State::Current),
        EventType::VulnerabilityFound => ("Vulnerability found", Icon::Shield, State::Behind),
        EventType::AgentStale => ("Agent silent", Icon::Warning, State::Attention),
        EventType::TargetStale => ("Target silent", Icon::Warning, State::Attention),
        EventType::TargetRecovered => ("Target recovered", Icon::CheckCircle, State::Current),
    }
}

/// A drift event's note is the kind's name in the API.
fn drift_words(kind: DriftKind) -> &'static str {
    match kind {
        DriftKind::Env => "behind",
        DriftKind::Upstream => "newer release",
        DriftKind::Inconsistent => "targets disagree",
        DriftKind::Declared => "declared",
        DriftKind::Eol => "end of life",
        DriftKind::Rollout => "failing or stuck",
    }
}
