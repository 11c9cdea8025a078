//! Editing and deleting a service.

use std::collections::BTreeMap;

use goliash_shared::api::{DriftKind, Service, ServiceChange, VersionPolicy};
use goliash_shared::time::Span;
use goliash_view_model::selection::Selection;
use goliash_view_model::text::count;
use leptos::prelude::*;

use super::route::edit_of;
use crate::browser::address::child;
use crate::components::{Confirmation, Field, Form, FormView, Overlay, filled};
use crate::server::{Call, refusal};

/// Each kind of drift with its label, and its delay when a service sets none.
const DELAYS: [(DriftKind, &str, &str); 6] = [
    (DriftKind::Rollout, "Failing or stuck", "5m"),
    (DriftKind::Env, "Behind the environment before", "7d"),
    (DriftKind::Inconsistent, "Targets disagree", "15m"),
    (DriftKind::Declared, "Differs from its Compose file", "30m"),
    (DriftKind::Upstream, "Newer release", "at once"),
    (DriftKind::Eol, "End of life", "at once"),
];

#[component]
pub fn ServiceForm(service: Service, selection: Selection) -> impl IntoView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let from_label = service.owner.clone().filter(|_| !service.owner_set_by_hand).unwrap_or_default();
    let edit = edit_of(form, service, selection.clone());
    let owner = edit.field("Owner", |service| {
        service.owner.clone().filter(|_| service.owner_set_by_hand).unwrap_or_default()
    });
    let delays = DELAYS.map(|(kind, label, default)| {
        let saved = move |service: &Service| {
            let delays = service.version_policy.drift_alert_after.as_ref();
            delays.and_then(|delays| delays.get(&kind)).map(Span::to_string).unwrap_or_default()
        };
        (kind, label, default, edit.field(label, saved))
    });
    let field_name = |kind: DriftKind| format!("version_policy.drift_alert_after.{kind}");
    let is_program = selection.component.is_some();
    let hint = match selection.component {
        Some(_) => "For this program only. Left empty, it comes from the service or from the labels.",
        None => "Left empty, it comes from the label goliash.team, team or owner, or from the application.",
    };
    let submit = move || {
        let (selection, has_new_delays) =
            (selection.clone(), delays.iter().any(|(.., text)| edit.is_edited(*text)));
        let (owner, typed) =
            (filled(owner).unwrap_or_default(), delays.map(|(kind, .., text)| (kind, filled(text))));
        form.submit(async move {
            let mut delays = BTreeMap::new();
            for (kind, text) in typed {
                if let Some(text) = text {
                    delays.insert(
                        kind,
                        text.parse::<Span>().map_err(|error| refusal(&field_name(kind), error))?,
                    );
                }
            }
            let drift_alert_after = has_new_delays.then_some(delays);
            let change = ServiceChange {
                component: selection.component.clone(),
                owner: Some(owner),
                version_policy: Some(VersionPolicy { drift_alert_after, ..VersionPolicy::default() }),
                ..ServiceChange::default()
            };
            let call = Call::patch(child("services", &selection.service));
            edit.send(&|etag| call.clone().json(&ServiceChange { etag, ..change.clone() })).await?;
            overlay.done(format!("Saved {}.", selection.title()));
            Ok(())
        });
    };
    view! {
        <FormView form action="Save" on_submit=submit cancel=true>
            <Field form name="owner" label="Owner" value=owner placeholder=from_label hint />
            // The delays are the whole service's.
            <fieldset hidden=is_program>
                <legend>"Announce drift after"</legend>
                <p class="note">"A badge shows at once. The history records the drift when it has lasted this long, such as 30m or 7d."</p>
                <div class="pair">
                    {delays.map(|(kind, label, default, value)| view! { <Field form name=field_name(kind) label value placeholder=default /> })}
                </div>
            </fieldset>
        </FormView>
    }
}

pub fn deletion(service: &Service) -> Confirmation {
    Confirmation {
        title: format!("Delete {}?", service.name),
        consequence: format!(
            "This removes the service with its owner, its policy, its acknowledgements and {}. Its history stays.",
            count(service.rules, "mapping rule")
        ),
        action: "Delete service",
        call: Call::delete(child("services", &service.name)),
        done: format!("Deleted {}.", service.name),
        then: Some("/services"),
    }
}
