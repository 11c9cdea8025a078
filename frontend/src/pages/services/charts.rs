//! The Helm releases that a service is part of, and naming a chart's repository.

use goliash_shared::api::{ChartInstallation, ChartRelease, ChartRepositoryChange, Role, State};
use leptos::prelude::*;

use crate::browser::address::{child, with_query};
use crate::components::{
    Field, Form, FormView, Icon, Overlay, ProblemNotice, Section, ago, clipped, code, filled, icon, or_dash,
    reason_button, row, state_word, table,
};
use crate::pages::updates::source_link;
use crate::server::{Call, Remote, may};

pub fn charts_section(service: &str) -> AnyView {
    let route = with_query("charts", &[("service", service)]);
    let remote = Remote::<Vec<ChartRelease>>::following(move || route.clone());
    let section = move || {
        let releases: Vec<AnyView> = remote.value.get()?.into_iter().map(release).collect();
        (!releases.is_empty()).then(|| view! { <Section title="Charts">{releases}</Section> }.into_any())
    };
    view! { <ProblemNotice problem=remote.problem retry=true /> {section} }.into_any()
}

fn release(ChartRelease { release, chart, installations, .. }: ChartRelease) -> AnyView {
    let repository = installations.iter().find_map(|one| one.repository.clone());
    let is_open = installations.iter().any(|one| one.repository.is_none() || one.repository_set_by_hand);
    let button = chart
        .clone()
        .filter(|_| is_open)
        .map(|chart| repository_button(chart, repository.clone().unwrap_or_default()));
    let title = chart
        .filter(|chart| *chart != release)
        .map_or(release.clone(), |chart| format!("{release} · chart {chart}"));
    let remark = installations
        .iter()
        .find(|one| matches!(one.state, State::Attention | State::Unknown))
        .map(|one| one.state_reason.clone());
    let columns = [
        ("Environment", "fit stacked"),
        ("Chart version", "fit stacked"),
        ("Before", "grow muted"),
        ("Changed in", "grow more wraps muted"),
    ];
    view! {
        <div class="line-title">
            <h3>{clipped(title)}</h3>
            {code(repository.unwrap_or_default())}
            {button}
        </div>
        {remark.map(|remark| view! { <p class="note">{remark}</p> }.into_any())}
        {table("Chart versions", &columns, installations.into_iter().map(cells))}
    }
    .into_any()
}

fn cells(one: ChartInstallation) -> Vec<AnyView> {
    let newer = one.safe.iter().filter(|safe| Some(*safe) != one.latest.as_ref()).chain(&one.latest);
    let newer: Vec<AnyView> = newer
        .map(|version| {
            view! { {icon(Icon::ArrowRight)} <span class="unseen">" to "</span> {code(version.clone())} }
                .into_any()
        })
        .collect();
    let before: Vec<&str> = one.history.iter().skip(1).map(|run| run.version.as_str()).collect();
    let below = |content: AnyView| view! { <span class="clip below">{content}</span> }.into_any();
    row![
        vec![clipped(one.environment), below(one.target.into_any())],
        view! {
            <div class="step">{reason_button(one.state, state_word(one.state), &one.state_reason)} {or_dash(one.version.map(code))} {newer}</div>
            {one.history.first().map(|run| below(ago(run.since)))}
        },
        or_dash((!before.is_empty()).then(|| code(before.join(", ")))),
        source_link(&one.source)
    ]
}

/// Nothing for those who may not. `saved` is empty while the repository is unknown.
pub fn repository_button(chart: String, saved: String) -> AnyView {
    let (overlay, text) =
        (Overlay::of_page(), if saved.is_empty() { "Name its repository" } else { "Change repository" });
    let open = move |_| {
        let (chart, saved) = (chart.clone(), saved.clone());
        overlay.open(format!("Repository of the chart {chart}"), move || {
            repository_form(chart.clone(), saved.clone())
        });
    };
    may(Role::Admin).then(|| view! { <button type="button" class="button quiet" on:click=open>{icon(Icon::Pencil)} {text}</button> }.into_any()).into_any()
}

fn repository_form(chart: String, saved: String) -> AnyView {
    let (form, overlay, is_saved) = (Form::new(), Overlay::of_page(), !saved.is_empty());
    let repository = RwSignal::new(saved);
    let submit = move || {
        let route = child("chart-repositories", &chart);
        let call = match filled(repository) {
            None if is_saved => Call::delete(route),
            typed => Call::put(route).json(&ChartRepositoryChange { repository: typed.unwrap_or_default() }),
        };
        form.submit(async move {
            call.send().await?;
            overlay.done("Saved the chart's repository.");
            Ok(())
        });
    };
    let hint = "What you gave to helm repo add, or an oci:// address without the chart's name. Argo CD's and Flux's own word comes first.";
    view! {
        <FormView form action="Save" on_submit=submit cancel=true>
            <Field form name="repository" label="Repository" value=repository placeholder="https://charts.example.com" mono=true hint />
        </FormView>
    }
    .into_any()
}
