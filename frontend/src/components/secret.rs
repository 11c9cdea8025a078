use leptos::html::Pre;
use leptos::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::{Icon, Overlay, icon};

/// A dialog's body for text that holds a token, and so is shown this once.
#[component]
pub fn Secret(#[prop(into)] intro: String, text: String) -> impl IntoView {
    let overlay = Overlay::of_page();
    let block = NodeRef::<Pre>::new();
    let label = RwSignal::new("Copy");
    let copied = text.clone();
    let copy = move |_| {
        // Browsers offer the clipboard only over HTTPS and on loopback.
        let writing =
            window().is_secure_context().then(|| window().navigator().clipboard().write_text(&copied));
        leptos::task::spawn_local(async move {
            if let Some(writing) = writing
                && JsFuture::from(writing).await.is_ok()
            {
                label.try_set("Copied");
            } else if let (Ok(Some(selection)), Some(Some(block))) =
                (window().get_selection(), block.try_get_untracked())
            {
                _ = selection.select_all_children(&block);
                label.set("Selected: press Ctrl+C");
            }
        });
    };
    view! {
        <div class="form">
            <p>{intro}</p>
            <pre class="secret" node_ref=block>{text}</pre>
            <p class="note">"The token is shown only now. Goliash keeps nothing but its hash."</p>
            <div class="actions">
                <button class="button" on:click=copy>{icon(Icon::Copy)} <span aria-live="polite">{label}</span></button>
                <button class="button primary" on:click=move |_| overlay.close()>"Done"</button>
            </div>
        </div>
    }
}
