use leptos::prelude::*;
use leptos::{ev, html};

use crate::browser::focus;

/// A modal dialog that is open for as long as it is mounted. Escape and a click beside it ask to close it.
#[component]
pub fn Modal(
    class: &'static str,
    #[prop(into)] label: String,
    #[prop(into)] on_close: UnsyncCallback<()>,
    children: Children,
) -> impl IntoView {
    let element = NodeRef::<html::Dialog>::new();
    Effect::new(move || element.get().iter().for_each(|element| _ = element.show_modal()));
    // The browser gives the focus back when a dialog closes, but not when it is removed.
    let opener = StoredValue::new_local(document().active_element());
    on_cleanup(move || {
        let opener = opener.try_get_value().flatten();
        leptos::task::spawn_local(async move {
            if focus::all("body :focus").is_empty() {
                opener.iter().for_each(focus::set);
            }
        });
    });
    let close = move |event: &web_sys::Event| {
        event.prevent_default();
        event.stop_propagation();
        on_close.run(());
    };
    view! {
        <dialog
            class=class
            node_ref=element
            aria-label=label
            on:cancel=move |event: web_sys::Event| close(&event)
            on:keydown=move |event: ev::KeyboardEvent| if event.key() == "Escape" { close(&event) }
            on:click=move |event: ev::MouseEvent| if event.target() == event.current_target() { close(&event) }
        >
            {children()}
        </dialog>
    }
}
