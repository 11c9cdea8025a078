//! Who changed what.

use goliash_shared::api::{ActorKind, AuditEntry, Role};
use leptos::prelude::*;

use super::events::{newer_and_older, periods, when};
use crate::browser::address::{param, typed_param, with_query};
use crate::browser::clock;
use crate::components::{
    Empty, FilterSelect, Icon, Loaded, PAGE_SIZE, Page, SearchBox, clipped, icon, or_dash, row, table,
};
use crate::server::{API, Remote, may};

const FILTERS: [&str; 3] = ["q", "actor", "since"];
const ACTORS: [(ActorKind, &str); 5] = [
    (ActorKind::Person, "People"),
    (ActorKind::Token, "API tokens"),
    (ActorKind::CommandLine, "Command line"),
    (ActorKind::Bootstrap, "Bootstrap file"),
    (ActorKind::Provider, "Identity provider"),
];

#[component]
pub fn AuditPage() -> impl IntoView {
    if may(Role::Admin) {
        return Trail().into_any();
    }
    view! {
        <Page title="Audit trail" narrow=true>
            <Empty symbol=Icon::Shield title="Only admins see the audit trail" text="What was deployed, and when, is in the history.">
                <a class="button" href="/events">"Open the history"</a>
            </Empty>
        </Page>
    }
    .into_any()
}

#[component]
fn Trail() -> impl IntoView {
    let (values, before) = (FILTERS.map(param), param("before"));
    let route = move |path: &str, more: &[(&str, &str)]| {
        let values = values.map(|value| value.get());
        let filters = FILTERS.into_iter().zip(values.iter().map(|value| value.trim()));
        with_query(path, &filters.chain(more.iter().copied()).collect::<Vec<(&str, &str)>>())
    };
    // One more than a page tells whether there is another.
    let entries = Remote::<Vec<AuditEntry>>::following(move || {
        route("audit", &[("before", &before.get()), ("limit", &(PAGE_SIZE + 1).to_string())])
    });
    let list = move |mut entries: Vec<AuditEntry>| {
        let older = (entries.len() > PAGE_SIZE).then(|| entries[PAGE_SIZE - 1].id.clone());
        entries.truncate(PAGE_SIZE);
        let content = if !entries.is_empty() {
            let columns = [
                ("When", "fit"),
                ("Who", "grow"),
                ("What", "grow most wraps"),
                ("Detail", "grow most wraps muted"),
            ];
            table("Changes", &columns, entries.into_iter().map(cells))
        } else if values.iter().chain([&before]).any(|value| !value.read().is_empty()) {
            view! {
                <Empty symbol=Icon::Search title="No change matches" text="Try an email address, a name, or a word such as role.">
                    <a class="button" href="/audit">"Clear filters"</a>
                </Empty>
            }
            .into_any()
        } else {
            view! { <Empty symbol=Icon::Shield title="Nobody has changed anything yet" text="Every change to people, tokens, targets, rules and policies appears here." /> }.into_any()
        };
        view! { {content} {newer_and_older(older)} }.into_any()
    };
    let actors = ACTORS.map(|(kind, label)| (kind.to_string(), label.to_owned())).to_vec();
    let actions = move || {
        view! {
            <a class="button" download="" href=move || route(&format!("{API}/audit"), &[("format", "csv")])>
                {icon(Icon::Download)} "Export CSV"
            </a>
        }
    };
    view! {
        <Page title="Audit trail" lead=format!("Who changed what, newest first. Times are in {}.", clock::zone()) actions>
            <div class="toolbar">
                <SearchBox label="Filter changes" value=typed_param("q") main=true />
                <FilterSelect name="actor" label="Who" any="Anyone" options=actors />
                <FilterSelect name="since" label="Period" any="Any time" options=periods() />
            </div>
            <Loaded remote=entries children=list />
        </Page>
    }
}

fn cells(entry: AuditEntry) -> Vec<AnyView> {
    let token = (entry.actor_kind == ActorKind::Token).then(|| view! { <span class="tag">"token"</span> });
    row![
        when(entry.at),
        view! { {clipped(entry.actor)} {token} },
        view! { <span>{entry.action} " " <strong>{entry.subject}</strong></span> },
        or_dash(entry.detail.map(IntoAny::into_any)),
    ]
}
