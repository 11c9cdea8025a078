//! Text that is meant to be copied.

use leptos::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::{Icon, Overlay, icon};
use crate::browser::focus;

/// Copies text or, where the browser does not allow that, shows it selected.
pub fn copy_text(overlay: Overlay, text: String) {
    let copied = write_clipboard(&text);
    leptos::task::spawn_local(async move {
        if copied.await {
            return overlay.say("Copied.", Vec::new());
        }
        overlay.open("Press Ctrl+C to copy", move || {
            request_animation_frame(select_text);
            view! { <pre class="secret" tabindex="0">{text.clone()}</pre> }
        });
    });
}

/// A dialog's body for text that holds a token, and so is shown this once.
#[component]
pub fn Secret(#[prop(into)] intro: String, text: String) -> impl IntoView {
    let (overlay, label, own) = (Overlay::of_page(), RwSignal::new("Copy"), text.clone());
    let copy = move |_| {
        let copied = write_clipboard(&own);
        leptos::task::spawn_local(async move {
            if copied.await {
                label.try_set("Copied");
            } else {
                select_text();
                label.try_set("Selected: press Ctrl+C");
            }
        });
    };
    view! {
        <div class="form">
            <p>{intro}</p>
            <pre class="secret">{text}</pre>
            <p class="note">"The token is shown only now. Goliash keeps nothing but its hash."</p>
            <div class="actions">
                <button class="button" on:click=copy>{icon(Icon::Copy)} <span aria-live="polite">{label}</span></button>
                <button class="button primary" on:click=move |_| overlay.close()>"Done"</button>
            </div>
        </div>
    }
}

/// Browsers offer the clipboard only over HTTPS and on loopback, and only while a click is being handled.
fn write_clipboard(text: &str) -> impl Future<Output = bool> + use<> {
    let writing = window().is_secure_context().then(|| window().navigator().clipboard().write_text(text));
    async move {
        match writing {
            Some(writing) => JsFuture::from(writing).await.is_ok(),
            None => false,
        }
    }
}

fn select_text() {
    if let (Ok(Some(selection)), Some(block)) =
        (window().get_selection(), focus::all("dialog .secret").first())
    {
        _ = selection.select_all_children(block);
    }
}
