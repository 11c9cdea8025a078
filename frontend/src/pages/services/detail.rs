//! The page of one service, or with `component` in the address, of one of its programs.

use goliash_shared::api::{HistoryEvent, Line, Role, Service};
use goliash_view_model::selection::Selection;
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;

use super::acknowledgements::AcknowledgementsSection;
use super::charts::charts_section;
use super::facts::facts;
use super::lanes::LanesSection;
use super::naming::{open_merge, open_rename};
use super::policy::PolicyForm;
use super::release_check::UpstreamSection;
use super::releases::ReleasesSection;
use super::settings::{ServiceForm, deletion};
use super::versions::{drift_section, line_view};
use crate::browser::address::{child, param, with_query};
use crate::browser::scoped_memo;
use crate::components::{
    Empty, FilterSelect, Icon, Loaded, Overlay, Page, ProblemNotice, Section, Segments, Skeleton,
    commits_section, icon, named, version_warnings,
};
use crate::pages::events::event_table;
use crate::pages::vulnerabilities::vulnerabilities_section;
use crate::server::{Live, Remote, may};

/// With more programs than this, they are chosen from a list.
const PROGRAMS_IN_A_ROW: usize = 4;
const RECENT_EVENTS: &str = "15";

#[component]
pub fn ServicePage() -> impl IntoView {
    let params = use_params_map();
    // Keyed, so that nothing of one service lingers on the page of the next.
    view! { <For each=move || params.read().get("name") key=String::clone children=|name| view! { <ServiceLoader name /> } /> }
}

#[component]
fn ServiceLoader(name: String) -> impl IntoView {
    let route = child("services", &name);
    let service = Remote::<Service>::following(move || route.clone());
    let found = Memo::new(move |_| service.value.read().as_ref().map(|service| service.name.clone()));
    let missing =
        Memo::new(move |_| service.problem.read().as_ref().is_some_and(|problem| problem.status == 404));
    move || match found.get() {
        Some(name) => view! { <ServiceView name service /> }.into_any(),
        None if missing.get() => {
            let history = with_query("/events", &[("service", &name)]);
            view! {
                <Page title=name.clone()>
                    <Empty symbol=Icon::Search title="No service has this name" text="If it was deleted, its history is still there.">
                        <a class="button" href="/services">"All services"</a>
                        <a class="button" href=history>"Its history"</a>
                    </Empty>
                </Page>
            }
            .into_any()
        }
        None => view! {
            <Page title=name.clone()>
                <ProblemNotice problem=service.problem retry=true />
                {move || service.problem.read().is_none().then(Skeleton)}
            </Page>
        }
        .into_any(),
    }
}

#[component]
fn ServiceView(name: String, service: Remote<Service>) -> impl IntoView {
    let (overlay, wanted) = (Overlay::of_page(), param("component"));
    let whole = Selection::whole(&name);
    let selection = Memo::new(move |_| {
        service
            .value
            .read()
            .as_ref()
            .map_or_else(|| whole.clone(), |service| Selection::of(service, &wanted.read()))
    });
    let (name, member, admin) = (StoredValue::new(name), may(Role::Member), may(Role::Admin));
    let narrowed = move || Some(selection.read().narrow(service.value.get()?));

    let open = move |title: &str, form: fn(Service, Selection) -> AnyView| {
        if let Some(service) = narrowed() {
            let selection = selection.get();
            overlay.open(format!("{title} {}", selection.title()), move || {
                form(service.clone(), selection.clone())
            });
        }
    };
    let edit =
        move |_| open("Edit", |service, selection| view! { <ServiceForm service selection /> }.into_any());
    let edit_policy = move |_| {
        open("Version policy of", |service, selection| view! { <PolicyForm service selection /> }.into_any())
    };
    let rename = move |_| service.value.get().into_iter().for_each(|service| open_rename(overlay, service));
    let merge = move |_| service.value.get().into_iter().for_each(|service| open_merge(overlay, service));
    let delete = move |_| service.value.get().iter().for_each(|service| overlay.confirm(deletion(service)));
    let unused =
        Memo::new(move |_| service.value.read().as_ref().is_some_and(|service| service.workloads == 0));
    let actions = move || {
        view! {
            <a class="button quiet" href=with_query("/inventory", &[("service", &name.read_value())])>{icon(Icon::Server)} "Containers"</a>
            {member.then(|| view! { <button class="button quiet" on:click=rename>{icon(Icon::Tag)} "Rename"</button> })}
            {admin.then(|| view! { <button class="button quiet" on:click=merge>{icon(Icon::Merge)} "Merge"</button> })}
            {member.then(|| view! { <button class="button" on:click=edit_policy>{icon(Icon::ArrowUp)} "Version policy"</button> })}
            {member.then(|| view! { <button class="button" on:click=edit>{icon(Icon::Pencil)} "Edit"</button> })}
            {move || (admin && unused.get()).then(|| view! { <button class="button" on:click=delete>{icon(Icon::Trash)} "Delete"</button> })}
        }
    };
    let programs = Memo::new(move |_| {
        named(
            service
                .value
                .read()
                .iter()
                .flat_map(|service| &service.components)
                .map(|program| program.name.clone()),
        )
    });
    let chooser = move || {
        let chosen = Signal::derive(move || selection.get().component.unwrap_or_default());
        let control = match programs.get() {
            options if options.is_empty() => return None,
            options if options.len() > PROGRAMS_IN_A_ROW => {
                view! { <FilterSelect name="component" label="Program" any="All programs" options /> }
                    .into_any()
            }
            options => {
                let options = [vec![(String::new(), "All".to_owned())], options].concat();
                view! { <Segments name="component" label="Program" options chosen /> }.into_any()
            }
        };
        Some(view! { <div class="toolbar programs">{control}</div> })
    };
    view! {
        <Page title=name.get_value() actions>
            <ProblemNotice problem=service.problem retry=true />
            {chooser}
            {move || narrowed().map(|service| facts(service, selection.read().component.is_none()))}
            // Keyed, so that nothing of one program lingers under the name of the next.
            <For
                each=move || [selection.get()]
                key=|selection| (selection.component.clone(), selection.leading.clone())
                children=move |selection| view! { <Sections selection service /> }
            />
        </Page>
    }
}

#[component]
fn Sections(selection: Selection, service: Remote<Service>) -> impl IntoView {
    let (live, own) = (Live::of_page(), selection.clone());
    let lines = scoped_memo(move || {
        let estate = live.estate.read();
        let lines = estate.as_ref()?.lines_of(&own.service).filter(|line| own.covers_line(line));
        Some(lines.cloned().collect::<Vec<Line>>())
    });
    let environments = live.environments();
    let versions = move || {
        match lines.get() {
        None => Skeleton().into_any(),
        Some(lines) if lines.is_empty() => {
            view! { <Empty symbol=Icon::Server title="Runs nowhere" text="No workload maps to this service now." /> }.into_any()
        }
        Some(lines) => lines.iter().map(|line| line_view(line, &environments.read())).collect_view().into_any(),
    }
    };
    let history_at = |path: &str, limit: &str| {
        let component = selection.component.as_deref().unwrap_or_default();
        with_query(path, &[("service", &selection.service), ("component", component), ("limit", limit)])
    };
    let (recent, all) = (history_at("events", RECENT_EVENTS), history_at("/events", ""));
    let events = Remote::<Vec<HistoryEvent>>::following(move || recent.clone());
    let history = |events: Vec<HistoryEvent>| {
        if events.is_empty() {
            return view! { <Empty symbol=Icon::History title="No changes yet" text="Its deploys and drift will appear here." /> }.into_any();
        }
        event_table(events, false)
    };
    view! {
        <Section title="Versions">{versions}</Section>
        <LanesSection selection=selection.clone() lines />
        {move || drift_section(&lines.get().unwrap_or_default())}
        {version_warnings(selection.service.clone())}
        {move || lines.get().map(|lines| commits_section(&lines))}
        {vulnerabilities_section("service", &selection.service)}
        {charts_section(&selection.service)}
        <UpstreamSection selection=selection.clone() />
        <ReleasesSection selection=selection.clone() />
        <AcknowledgementsSection selection service />
        <Section title="History" actions=move || view! { <a class="button" href=all.clone()>"All its history"</a> }>
            <Loaded remote=events children=history />
        </Section>
    }
}
