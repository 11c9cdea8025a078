//! Mapping one workload of a group.

use gloo_timers::future::sleep;
use goliash_shared::api::{InboxAction, InboxEffect, WorkloadSummary};
use goliash_view_model::inbox::warnings;
use leptos::prelude::*;

use super::effect::effect_view;
use super::queue::{apply, preview_one};
use crate::browser::address::TYPING_DEBOUNCE;
use crate::browser::spawn_owned;
use crate::components::{Field, Form, FormView, Overlay, filled};

#[component]
pub fn MapOnlyForm(workload: WorkloadSummary, group: String) -> impl IntoView {
    let (form, overlay, service) = (Form::new(), Overlay::of_page(), RwSignal::new(workload.name.clone()));
    let hint = format!(
        "Maps {} in every environment that runs it, and wins over rules for its image.",
        workload.name
    );
    let picked = StoredValue::new((workload, group));
    let action = move || {
        let (WorkloadSummary { name, namespace, .. }, group) = picked.get_value();
        InboxAction::MapOnly {
            workload: name,
            service: filled(service).unwrap_or_default(),
            group: Some(group),
            namespace,
        }
    };
    let effect = RwSignal::new(None::<InboxEffect>);
    // The warnings that the last press of the button brought up, and that the next one confirms.
    let asked = RwSignal::new(Vec::<String>::new());
    Effect::new(move || {
        let blank = service.read().trim().is_empty();
        asked.set(Vec::new());
        let action = action();
        spawn_owned(async move {
            sleep(TYPING_DEBOUNCE).await;
            effect.set(if blank { None } else { preview_one(&action).await.ok() });
        });
    });
    let submit = move || {
        let (action, confirmed) = (action(), asked.get());
        let done =
            format!("Mapped {} to {}.", picked.read_value().0.name, filled(service).unwrap_or_default());
        form.submit(async move {
            let found = preview_one(&action).await?;
            let warnings = warnings(&found);
            if !warnings.is_empty() && warnings != confirmed {
                effect.try_set(Some(found));
                asked.try_set(warnings);
                return Ok(());
            }
            apply(&[action], done, overlay).await.map(|()| overlay.close())
        });
    };
    let words = Signal::derive(move || if asked.read().is_empty() { "Map workload" } else { "Map anyway" });
    view! {
        <FormView form action=words on_submit=submit cancel=true>
            <Field form name="service" label="Service" value=service hint />
            <div class="preview effect" role="region" aria-label="What it would catch" aria-live="polite" tabindex="0">
                {move || effect.read().as_ref().map(effect_view)}
            </div>
        </FormView>
    }
}
