//! Images that make what runs hard to know or to trust.

use goliash_shared::api::{Finding, FindingKind, Severity, State, Workspace};
use goliash_view_model::text::{count, digits};
use leptos::prelude::*;

use crate::browser::address::{Query, param, with_query};
use crate::components::{Empty, Icon, Loaded, Page, badge, clipped, page_offset, paged, row, table};
use crate::server::Remote;

const PLACES_SHOWN: usize = 2;

#[component]
pub fn HygienePage() -> impl IntoView {
    let (query, offset, kind) = (Query::of_page(), page_offset(), param("kind"));
    let chosen = move || kind.read().parse::<FindingKind>().ok();
    let (findings, workspace) = (Remote::<Vec<Finding>>::at("hygiene"), Remote::<Workspace>::at("workspace"));

    let card = move |&kind: &FindingKind| {
        let unchecked = move || {
            let no_list = workspace
                .value
                .read()
                .as_ref()
                .is_some_and(|workspace| workspace.allowed_registries.is_empty());
            kind == FindingKind::UntrustedRegistry && no_list
        };
        let number = move || match &*findings.value.read() {
            Some(_) if unchecked() => "Off".to_owned(),
            Some(findings) => digits(findings.iter().filter(|finding| finding.kind == kind).count()),
            None => "–".to_owned(),
        };
        let active = move || chosen() == Some(kind);
        view! {
            <button
                class="stat panel"
                aria-pressed=move || active().to_string()
                on:click=move |_| query.push(&[("kind", if active() { "" } else { kind.as_str() })])
            >
                <span>{describe(kind).0}</span>
                <strong>{number}</strong>
                <span class="note">
                    {move || if unchecked() { "Set GOLIASH_ALLOWED_REGISTRIES to check this." } else { describe(kind).1 }}
                </span>
            </button>
        }
    };
    let list = move |mut findings: Vec<Finding>| {
        findings.retain(|finding| chosen().is_none_or(|kind| finding.kind == kind));
        if findings.is_empty() {
            let text = if chosen().is_some() {
                "No running image has this finding."
            } else {
                "No running image has a finding."
            };
            return view! { <Empty symbol=Icon::Shield title="Nothing to report" text /> }.into_any();
        }
        let columns =
            [("Finding", "fit"), ("Image", "grow more stacked"), ("Where", "grow more stacked muted")];
        paged(findings, offset.get(), |page| table("Findings", &columns, page.into_iter().map(cells)))
    };
    view! {
        <Page title="Image hygiene" lead="Running images that make it hard to know, or to trust, what runs. Sidecars count too.">
            <div class="stats">{FindingKind::ALL.iter().map(card).collect_view()}</div>
            <Loaded remote=findings children=list />
        </Page>
    }
}

fn cells(finding: Finding) -> Vec<AnyView> {
    let (state, symbol) = match finding.severity {
        Severity::Warning => (State::Behind, Icon::Warning),
        Severity::Info => (State::Unknown, Icon::OpenCircle),
    };
    let everywhere = with_query("/inventory", &[("image", &finding.image)]);
    let more = (finding.places.len() > PLACES_SHOWN)
        .then(|| view! { <a class="link" href=everywhere.clone()>{format!("All {}", count(finding.places.len(), "place"))}</a> });
    row![
        badge(state, symbol, describe(finding.kind).0.to_lowercase(), Some(finding.severity.to_string())),
        view! { <a class="clip mono" href=everywhere>{finding.image}</a> <span class="note">{finding.detail}</span> },
        view! { {finding.places.into_iter().take(PLACES_SHOWN).map(clipped).collect_view()} {more} },
    ]
}

fn describe(kind: FindingKind) -> (&'static str, &'static str) {
    match kind {
        FindingKind::MovingTag => ("Moving tag", "A restart may pull another image."),
        FindingKind::Retagged => ("Retagged", "One tag runs as different images."),
        FindingKind::UntrustedRegistry => ("Untrusted registry", "Not from an allowed registry."),
        FindingKind::Unpinned => ("Unpinned", "No digest is known. For information."),
    }
}
