use leptos::prelude::*;
use leptos::{ev, html};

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
    // Closing, unlike removing, gives the focus back.
    on_cleanup(move || element.try_get_untracked().flatten().iter().for_each(|element| element.close()));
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
