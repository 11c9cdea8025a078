//! Draws the dialog, the toast and the tooltip.

use std::time::Duration;

use gloo_timers::future::sleep;
use leptos::html;
use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::overlay::{Dialog, Overlay, Toast};
use super::tooltip::Tooltip;
use super::{Icon, icon, icon_button};
use crate::browser::{focus, spawn_owned};
use crate::server::Live;

const TOAST_DURATION: Duration = Duration::from_secs(8);

#[component]
pub fn Overlays() -> impl IntoView {
    view! { <DialogView /> <ToastView /> <Tooltip /> }
}

#[component]
fn DialogView() -> impl IntoView {
    let overlay = Overlay::of_page();
    let element = NodeRef::<html::Dialog>::new();
    let path = use_location().pathname;
    let shown = Memo::new(move |_| overlay.dialogs.read().first().map(|dialog| dialog.id));
    let close = move || Overlay { own: shown.get_untracked(), ..overlay }.close();
    Effect::watch(move || path.get(), move |_, _, _| close(), false);
    Effect::new(move || match (element.get(), shown.get().is_some()) {
        (Some(element), true) => {
            _ = element.show_modal();
            // After the body is drawn, and in place of the browser's choice, which is the close button.
            spawn_owned(async {
                let controls =
                    focus::all("dialog[aria-labelledby] .body :is(input, select, textarea, button)");
                controls.iter().take(1).for_each(focus::set);
            });
        }
        (Some(element), false) => element.close(),
        (None, _) => {}
    });
    let content = move |Dialog { id, title, body }| {
        provide_context(Overlay { own: Some(id), ..overlay });
        view! {
            <header>
                <h2 id="dialog-title">{title}</h2>
                {icon_button(Icon::Close, "Close".to_owned(), close)}
            </header>
            <div class="body">{body()}</div>
        }
    };
    // The close event is asynchronous, so another dialog may have opened since.
    let closed = move |_| {
        if element.get_untracked().is_some_and(|element| !element.open()) {
            close();
        }
    };
    view! {
        <dialog node_ref=element aria-labelledby="dialog-title" on:close=closed>
            // Keyed by identity, so that one dialog never inherits the fields of the last.
            <For each=move || overlay.dialogs.read().first().cloned() key=|dialog| dialog.id children=content />
        </dialog>
    }
}

#[component]
fn ToastView() -> impl IntoView {
    let (overlay, live) = (Overlay::of_page(), Live::of_page());
    Effect::new(move || {
        if overlay.toast.read().as_ref().is_some_and(|toast| !toast.failed) {
            spawn_owned(async move {
                sleep(TOAST_DURATION).await;
                // Undo must not vanish under the pointer or the focus.
                while !focus::all(".toast:is(:hover, :focus-within)").is_empty() {
                    sleep(TOAST_DURATION).await;
                }
                overlay.toast.set(None);
            });
        }
    });
    let undo = move |_| {
        let calls = overlay.toast.write().take().map(|toast| toast.undo).unwrap_or_default();
        leptos::task::spawn_local(async move {
            for call in calls {
                if let Err(problem) = call.send().await {
                    overlay.fail(format!("Not all was undone: {problem}"));
                }
            }
            live.refresh();
        });
    };
    let toast = move |toast: Toast| {
        view! {
            <div class="toast">
                {icon(if toast.failed { Icon::Warning } else { Icon::Check })}
                <span>{toast.text}</span>
                {(!toast.undo.is_empty()).then(|| view! { <button class="button" on:click=undo>"Undo"</button> })}
                {icon_button(Icon::Close, "Dismiss".to_owned(), move || overlay.toast.set(None))}
            </div>
        }
    };
    view! { <div class="toasts" role="status">{move || overlay.toast.get().map(toast)}</div> }
}
