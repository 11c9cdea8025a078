//! Accepting every name at once, after a summary of what that does.

use goliash_view_model::inbox::{Batch, BatchEntry};
use goliash_view_model::text::{count, digits, full_sentence};
use leptos::prelude::*;

use super::queue::{apply, preview};
use crate::browser::spawn_owned;
use crate::components::{Form, FormView, Icon, Overlay, ProblemNotice, Skeleton, clipped, code, icon};

const ENTRIES_SHOWN: usize = 200;

#[component]
pub fn AcceptAll(batch: Batch) -> impl IntoView {
    let previewed = RwSignal::new(None);
    spawn_owned(async move {
        previewed.set(Some(preview(&batch.actions()).await.map(|effects| batch.with_effects(&effects))));
    });
    let changed = RwSignal::new(false);
    let on_change = Callback::new(move |batch| {
        changed.set(true);
        previewed.set(Some(Ok(batch)));
    });
    let content = move || match previewed.get() {
        None => Skeleton().into_any(),
        Some(Err(problem)) => view! { <ProblemNotice problem=Some(problem) /> }.into_any(),
        Some(Ok(batch)) => view! { <Summary batch on_change /> }.into_any(),
    };
    view! {
        <p class="note refused" role="alert">{move || changed.get().then_some("More would merge now, so nothing was saved. Check the list again.")}</p>
        {content}
    }
}

#[component]
fn Summary(batch: Batch, on_change: Callback<Batch>) -> impl IntoView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let (merging, plain): (Vec<&BatchEntry>, Vec<&BatchEntry>) =
        batch.entries.iter().partition(|entry| entry.merges.is_some());
    let (merges, harmless) = (merging.len(), plain.len());
    let item = |entry: &BatchEntry| {
        view! {
            <li>
                <div class="step">{code(entry.title.clone())} {icon(Icon::ArrowRight)} <span class="unseen">" to "</span> <strong>{clipped(entry.service.clone())}</strong></div>
                {entry.merges.as_deref().map(|words| view! { <p class="warning">{icon(Icon::Merge)} {full_sentence(words)}</p> })}
            </li>
        }
    };
    let items = merging.into_iter().chain(plain).take(ENTRIES_SHOWN).map(item).collect_view();
    let remarks = [
        (batch.entries.len() > ENTRIES_SHOWN)
            .then(|| format!("The list shows the first {ENTRIES_SHOWN}, and those that merge come first.")),
        (batch.unnamed > 0)
            .then(|| format!("It leaves {} whose field is empty.", count(batch.unnamed, "image"))),
    ];
    let remarks = remarks.into_iter().flatten().collect::<Vec<String>>().join(" ");
    let verdict = match merges {
        0 => "Nothing is merged.".to_owned(),
        _ => format!("{} would merge with something else.", count(merges, "image")),
    };
    let (summary, batch) = (format!("Maps {}. ", batch.summary()), StoredValue::new(batch));
    let accept = move |with_merges: bool| {
        let shown = batch.get_value();
        form.submit(async move {
            // A service may have appeared while the dialog was open.
            let fresh = shown.clone().with_effects(&preview(&shown.actions()).await?);
            if fresh != shown {
                on_change.try_run(fresh);
                return Ok(());
            }
            let chosen = if with_merges { shown } else { shown.without_merges() };
            let done = format!("Mapped {}.", count(chosen.entries.len(), "image"));
            apply(&chosen.actions(), done, overlay).await.map(|()| overlay.close())
        });
    };
    let only_harmless = (merges > 0 && harmless > 0).then(|| {
        view! {
            <button type="button" class="button" on:click=move |_| accept(false)>
                {format!("Accept only the {} without a merge", digits(harmless))}
            </button>
        }
    });
    view! {
        <FormView form action="Accept all" on_submit=move || accept(true) cancel=true>
            <p class="wide">{summary} <strong>{verdict}</strong></p>
            <ul class="batch scrolls" aria-label="Images and their services" tabindex="0">{items}</ul>
            <p class="note">{remarks}</p>
            {only_harmless}
        </FormView>
    }
}
