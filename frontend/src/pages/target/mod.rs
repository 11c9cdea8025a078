//! One target at a glance.

mod cards;
mod overview;
mod platform;

use goliash_shared::api::{HistoryEvent, Role, State, Target, TargetWorkload};
use goliash_shared::matrix::Filter;
use goliash_view_model::target::{self as model, Card, GROUPINGS};
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;

use super::agents::{
    NamespaceProposal, edit_target, environments_of, has_namespaces, open_namespaces, platform_title,
    target_status,
};
use super::events::event_table;
use super::vulnerabilities::vulnerabilities_section;
use crate::browser::address::{child, param, typed_param, with_query};
use crate::components::{
    Empty, Icon, Loaded, Overlay, Page, ProblemNotice, SearchBox, Section, Segments, Skeleton, ago, clipped,
    icon, or_dash, page_offset, paged, status,
};
use crate::server::{Live, Remote, may};
use overview::Overview;

const RECENT_CHANGES: &str = "10";

#[component]
pub fn TargetPage() -> impl IntoView {
    let params = use_params_map();
    // Keyed, so that nothing of one target lingers on the page of the next.
    view! { <For each=move || params.read().get("id") key=String::clone children=|id| view! { <TargetLoader id /> } /> }
}

#[component]
fn TargetLoader(id: String) -> impl IntoView {
    let target = Remote::<Target>::following(move || child("targets", &id));
    let found = Memo::new(move |_| {
        target.value.read().as_ref().map(|target| (target.id.clone(), target.name.clone()))
    });
    let missing =
        Memo::new(move |_| target.problem.read().as_ref().is_some_and(|problem| problem.status == 404));
    move || {
        match found.get() {
        Some((id, name)) => view! { <Found id name target /> }.into_any(),
        None if missing.get() => view! {
            <Page title="Target not found">
                <Empty symbol=Icon::Search title="No target is at this address" text="If it was deleted, what ran there is still in the history.">
                    <a class="button" href="/agents">"All targets"</a>
                </Empty>
            </Page>
        }
        .into_any(),
        None => view! {
            <Page title="Target">
                <ProblemNotice problem=target.problem retry=true />
                {move || target.problem.read().is_none().then(Skeleton)}
            </Page>
        }
        .into_any(),
    }
    }
}

#[component]
fn Found(id: String, name: String, target: Remote<Target>) -> impl IntoView {
    let (estate, overlay, admin) = (Live::of_page().estate, Overlay::of_page(), may(Role::Admin));
    let (id, name) = (StoredValue::new(id), StoredValue::new(name));
    let workloads =
        Remote::<Vec<TargetWorkload>>::following(move || child("targets", &id.read_value()) + "/workloads");
    let judged = move || Some(model::cards(workloads.value.read().as_ref()?, estate.read().as_ref()?));
    let cards = Memo::new(move |_| judged().unwrap_or_default());
    let ready = Memo::new(move |_| workloads.value.read().is_some() && estate.read().is_some());
    let events = Remote::<Vec<HistoryEvent>>::following(move || {
        let kinds = "deployed,version_changed,removed,rollout_abandoned,container_changed,config_changed";
        with_query("events", &[("target", &id.read_value()), ("type", kinds), ("limit", RECENT_CHANGES)])
    });
    let filtered = move |path: &str| with_query(path, &[("target", &name.read_value())]);
    let edit = move |_| target.value.get().into_iter().for_each(|target| edit_target(overlay, target));
    let namespaced = target.value.read_untracked().as_ref().is_some_and(has_namespaces);
    let namespaces = move |_| open_namespaces(overlay, id.get_value(), &name.read_value());
    let actions = move || {
        view! {
            <a class="button quiet" href=filtered("/inventory")>{icon(Icon::Server)} "Containers"</a>
            {namespaced.then(|| view! { <button class="button" on:click=namespaces>{icon(Icon::Table)} "Namespaces"</button> })}
            {admin.then(|| view! { <button class="button" on:click=edit>{icon(Icon::Pencil)} "Edit"</button> })}
        }
    };
    let content = move || match ready.get() {
        true => view! { <Overview id=id.get_value() cards /> <Workloads cards /> }.into_any(),
        false => workloads.problem.read().is_none().then(Skeleton).into_any(),
    };
    let changes = |events: Vec<HistoryEvent>| {
        if events.is_empty() {
            return view! { <Empty symbol=Icon::History title="No deploys yet" text="The first snapshot is the baseline. Every change after it appears here." /> }.into_any();
        }
        event_table(events, true)
    };
    view! {
        <Page title=name.get_value() actions>
            {move || target.value.get().map(facts)}
            {namespaced.then(|| view! { <NamespaceProposal id=id.get_value() name=name.get_value() /> })}
            <ProblemNotice problem=workloads.problem retry=true />
            {content}
            {vulnerabilities_section("target", &name.read_value())}
            <Section title="What changed here" actions=move || view! { <a class="button" href=filtered("/events")>"All its history"</a> }>
                <Loaded remote=events children=changes />
            </Section>
            {platform::history(id.get_value())}
        </Page>
    }
}

fn facts(target: Target) -> impl IntoView {
    let fact = |term: &'static str, value: AnyView| view! { <div><dt>{term}</dt><dd>{value}</dd></div> };
    let ((health, cause), environments) = (target_status(&target), environments_of(&target));
    let version = target.platform_version.as_ref();
    let support = version.map(|version| {
        let (state, word) = version.standing();
        let until = version.eol.as_ref().filter(|_| state == State::Current);
        fact("Platform support", status(state, until.map_or(word.to_owned(), |day| format!("Until {day}"))))
    });
    view! {
        <dl class="summary">
            {fact("Status", health)}
            {fact("Platform", clipped(platform_title(&target)))}
            {support}
            {fact("Environment", clipped(environments))}
            {fact("Collected by", clipped(target.agent.unwrap_or_else(|| "This server".to_owned())))}
            {fact("Last snapshot", or_dash(target.last_snapshot_at.map(ago)))}
        </dl>
        {cause.map(|cause| view! { <div class="notice" data-state="behind">{icon(Icon::Warning)} <p>{cause}</p></div> })}
        {version.and_then(platform::notice)}
    }
}

#[component]
fn Workloads(cards: Memo<Vec<Card>>) -> impl IntoView {
    let (words, group, offset) = (typed_param("q"), param("group"), page_offset());
    let grouping = Memo::new(move |_| {
        GROUPINGS
            .into_iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(group.read().trim()))
            .unwrap_or(GROUPINGS[0])
            .0
    });
    let columns = Memo::new(move |_| model::columns(&cards.read(), grouping.get()));
    let expanded = RwSignal::default();
    let list = move || {
        let (filter, mut columns) = (Filter::new(&words.read()), columns.get());
        if columns.is_empty() {
            return view! { <Empty symbol=Icon::Server title="No workloads" text="This target has reported nothing that runs." /> }.into_any();
        }
        columns.retain_mut(|column| {
            column.cards.retain(|card| filter.is_empty() || filter.accepts(&card.search_text()));
            !column.cards.is_empty()
        });
        if columns.is_empty() {
            return view! { <Empty symbol=Icon::Search title="No workload matches" text="Each word must be in a workload's name, service, versions or badges." /> }.into_any();
        }
        paged(columns, offset.get(), |page| {
            let columns = page.into_iter().map(|column| cards::column_view(column, expanded));
            view! { <div class="workload-columns">{columns.collect_view()}</div> }.into_any()
        })
    };
    let options = GROUPINGS.map(|(key, title)| (key.to_owned(), title.to_owned())).to_vec();
    view! {
        <Section title="Workloads">
            <div class="toolbar">
                <SearchBox label="Filter workloads" value=words main=true />
                <Segments name="group" label="Group by" options chosen=Signal::derive(move || grouping.get().to_owned()) />
            </div>
            {list}
        </Section>
    }
}
