use goliash_shared::api::{Cell, CellDrift, HistoryEvent, Jump, Line, Role, Service, VersionPolicy};
use goliash_shared::matrix::drift_badge;
use goliash_shared::time::Timestamp;
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;

use super::acknowledgements::AcknowledgementsSection;
use super::lanes::LanesSection;
use super::policy::PolicyForm;
use super::releases::ReleasesSection;
use super::service_status;
use super::settings::{ServiceForm, deletion};
use super::upstream::UpstreamSection;
use crate::browser::address::{child, with_query};
use crate::components::{
    Empty, Icon, Loaded, Overlay, Page, ProblemNotice, Section, Skeleton, ago, clipped, code, count,
    explain_drift, icon, or_dash, row, sentence, stages, status, table,
};
use crate::pages::events::event_table;
use crate::server::{Live, Remote};
use crate::shell::may;

const RECENT_EVENTS: &str = "15";

#[component]
pub fn ServicePage() -> impl IntoView {
    let params = use_params_map();
    // Keyed, so that nothing of one service lingers on the page of the next.
    view! { <For each=move || params.read().get("name") key=String::clone children=|name| view! { <Named name /> } /> }
}

#[component]
fn Named(name: String) -> impl IntoView {
    let route = child("services", &name);
    let service = Remote::<Service>::following(move || route.clone());
    let found = Memo::new(move |_| service.value.read().as_ref().map(|service| service.name.clone()));
    let missing =
        Memo::new(move |_| service.problem.read().as_ref().is_some_and(|problem| problem.status == 404));
    move || match found.get() {
        Some(name) => view! { <Found name service /> }.into_any(),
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
fn Found(name: String, service: Remote<Service>) -> impl IntoView {
    let (live, overlay) = (Live::of_page(), Overlay::of_page());
    let name = StoredValue::new(name);
    let lines = Memo::new(move |_| {
        live.estate
            .read()
            .as_ref()
            .map(|estate| estate.lines_of(&name.read_value()).cloned().collect::<Vec<Line>>())
    });
    let environments = live.environments();
    let link =
        move |path: &str, limit: &str| with_query(path, &[("service", &name.read_value()), ("limit", limit)]);
    let events = Remote::<Vec<HistoryEvent>>::following(move || link("events", RECENT_EVENTS));

    let (member, admin) = (may(Role::Member), may(Role::Admin));
    let edit = move |_| {
        if let Some(service) = service.value.get() {
            overlay.open(
                format!("Edit {}", service.name),
                move || view! { <ServiceForm service=service.clone() /> },
            );
        }
    };
    let edit_policy = move |_| {
        if let Some(service) = service.value.get() {
            overlay.open(
                format!("Version policy of {}", service.name),
                move || view! { <PolicyForm service=service.clone() /> },
            );
        }
    };
    let delete = move |_| service.value.get().iter().for_each(|service| overlay.confirm(deletion(service)));
    let unused =
        Memo::new(move |_| service.value.read().as_ref().is_some_and(|service| service.workloads == 0));
    let actions = move || {
        view! {
            <a class="button quiet" href=link("/inventory", "")>{icon(Icon::Server)} "Containers"</a>
            {member.then(|| view! { <button class="button" on:click=edit_policy>{icon(Icon::ArrowUp)} "Version policy"</button> })}
            {member.then(|| view! { <button class="button" on:click=edit>{icon(Icon::Pencil)} "Edit"</button> })}
            {move || (admin && unused.get()).then(|| view! { <button class="button" on:click=delete>{icon(Icon::Trash)} "Delete"</button> })}
        }
    };
    let versions = move || {
        match lines.get() {
        None => Skeleton().into_any(),
        Some(lines) if lines.is_empty() => {
            view! { <Empty symbol=Icon::Server title="Runs nowhere" text="No workload maps to this service now." /> }.into_any()
        }
        Some(lines) => lines.iter().map(|line| line_view(line, &environments.read())).collect_view().into_any(),
    }
    };
    let history = |events: Vec<HistoryEvent>| {
        if events.is_empty() {
            return view! { <Empty symbol=Icon::History title="No changes yet" text="Its deploys and drift will appear here." /> }.into_any();
        }
        event_table(events, false)
    };
    view! {
        <Page title=name.get_value() actions>
            <ProblemNotice problem=service.problem retry=true />
            {move || service.value.get().map(facts)}
            <Section title="Versions">{versions}</Section>
            <LanesSection service=name.get_value() />
            {move || drift_view(&lines.get().unwrap_or_default())}
            <UpstreamSection service=name.get_value() />
            <ReleasesSection service=name.get_value() />
            <AcknowledgementsSection name=name.get_value() service />
            <Section title="History" actions=move || view! { <a class="button" href=link("/events", "")>"All its history"</a> }>
                <Loaded remote=events children=history />
            </Section>
        </Page>
    }
}

fn facts(service: Service) -> impl IntoView {
    let fact = |term: &'static str, value: AnyView| view! { <div><dt>{term}</dt><dd>{value}</dd></div> };
    let delays = service.version_policy.drift_alert_after.iter().flatten();
    let delays: Vec<String> = delays.map(|(kind, delay)| format!("{kind} {delay}")).collect();
    let policy = policy_summary(&service.version_policy);
    view! {
        <dl class="summary">
            {fact("State", service_status(&service))}
            {fact("Owner", or_dash(service.owner.map(clipped)))}
            {fact(if service.upstream_set_by_hand { "Compared with" } else { "Image" }, or_dash(service.upstream.map(code)))}
            {fact("Applications", or_dash((!service.apps.is_empty()).then(|| clipped(service.apps.join(", ")))))}
            {fact("Runs as", count(service.workloads, "workload").into_any())}
            {(!policy.is_empty()).then(|| fact("Version policy", clipped(policy)))}
            {(!delays.is_empty()).then(|| fact("Drift announced after", clipped(delays.join(", "))))}
        </dl>
    }
}

/// What differs from the default.
fn policy_summary(policy: &VersionPolicy) -> String {
    let parts = [
        policy.track.filter(|track| *track != Jump::Patch).map(|track| format!("tracks {track} releases")),
        policy.pin_major.flatten().map(|pin| format!("pinned to major {pin}")),
        policy.tag_filter.clone().flatten().map(|filter| format!("tags matching {filter}")),
        (policy.prerelease == Some(true)).then(|| "accepts pre-releases".to_owned()),
    ];
    sentence(&parts.into_iter().flatten().collect::<Vec<String>>().join(", "))
}

fn line_view(line: &Line, environments: &[String]) -> AnyView {
    view! {
        {line.app.clone().filter(|_| line.split).map(|app| view! { <h3 class="clip">{format!("in {app}")}</h3> })}
        {stages(line, environments)}
    }
    .into_any()
}

/// The environments of a line that have the very same drift share a row.
fn drift_view(lines: &[Line]) -> AnyView {
    let mut rows = Vec::new();
    for line in lines {
        let mut shared: Vec<(&CellDrift, Vec<&Cell>, Timestamp)> = Vec::new();
        for (cell, drift) in
            line.cells.iter().flat_map(|cell| cell.drifts.iter().map(move |drift| (cell, drift)))
        {
            match shared
                .iter_mut()
                .find(|(known, ..)| (known.kind, &known.detail) == (drift.kind, &drift.detail))
            {
                Some((_, cells, since)) => {
                    cells.push(cell);
                    *since = drift.since.min(*since);
                }
                None => shared.push((drift, vec![cell], drift.since)),
            }
        }
        let app = line.app.iter().filter(|_| line.split).map(|app| format!(" in {app}")).collect::<String>();
        rows.extend(shared.into_iter().map(|(drift, cells, since)| {
            let environments: Vec<&str> = cells.iter().map(|cell| cell.environment.as_str()).collect();
            row![
                status(drift.kind.state(), drift_badge(drift)),
                clipped(environments.join(", ") + &app),
                explain_drift(drift),
                ago(since)
            ]
        }));
    }
    let columns =
        [("Drift", "grow"), ("Environment", "grow more"), ("Why", "grow more wraps"), ("Since", "fit muted")];
    (!rows.is_empty())
        .then(|| view! { <Section title="Drift">{table("Drift", &columns, rows)}</Section> })
        .into_any()
}
