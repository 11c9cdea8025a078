//! The keys that work on every page, and the list of all keys.

use goliash_shared::time::{Span, Timestamp};
use leptos::ev::{self, KeyboardEvent};
use leptos::prelude::*;
use leptos_router::hooks::use_navigate;

use super::navigation::nav_items;
use crate::browser::{clock, focus, on_window};
use crate::components::Overlay;

/// How long `g` waits for its letter.
const CHORD_TIMEOUT: Span = Span::seconds(2);

pub fn listen(searching: RwSignal<bool>) {
    let (overlay, navigate) = (Overlay::of_page(), use_navigate());
    let nav_items = nav_items();
    let began = StoredValue::new(None::<Timestamp>);
    on_window(ev::keydown, move |event: KeyboardEvent| {
        let Some(key) = focus::key(&event).map(|key| key.to_lowercase()) else { return };
        if key == "k" && (event.ctrl_key() || event.meta_key()) && !event.shift_key() && !event.alt_key() {
            event.prevent_default();
            return searching.update(|open| *open = !*open);
        }
        let after_g = began.write_value().take().is_some_and(|at| clock::now() < at + CHORD_TIMEOUT);
        if !focus::is_shortcut(&event) {
            // Leaves a field, so that the shortcuts work again. A filter with text is first emptied by the browser.
            let field = "main input:not(dialog *, [type=search]:not(:placeholder-shown))";
            if key == "escape" && focus::closest(&event, field).is_some() {
                focus::all("#content").iter().for_each(focus::set);
            }
            return;
        }
        match nav_items.iter().find(|item| after_g && item.key == key) {
            Some(item) => navigate(item.path, Default::default()),
            None if key == "g" => began.set_value(Some(clock::now())),
            None if key == "?" => overlay.open("Keyboard shortcuts", List),
            None => return,
        }
        event.prevent_default();
    });
}

/// The key that opens the search together with K.
pub fn command_key() -> &'static str {
    if window().navigator().platform().is_ok_and(|name| name.starts_with("Mac")) { "⌘" } else { "Ctrl" }
}

#[component]
fn List() -> impl IntoView {
    let group = |title: &'static str, rows: Vec<(&'static str, Vec<&'static str>)>| {
        let row = |(action, keys): (&'static str, Vec<&'static str>)| {
            let keys = keys.into_iter().map(|key| view! { <kbd>{key}</kbd> " " }).collect_view();
            view! { <div><dt>{action}</dt><dd>{keys}</dd></div> }
        };
        view! { <section><h3>{title}</h3><dl>{rows.into_iter().map(row).collect_view()}</dl></section> }
    };
    view! {
        <div class="shortcuts">
            {group("Anywhere", vec![
                ("Search", vec![command_key(), "K"]),
                ("Filter the page", vec!["/"]),
                ("This list", vec!["?"]),
                ("Close, or leave a field", vec!["Esc"]),
            ])}
            {group("Tiles", vec![("Move", vec!["←", "↑", "↓", "→"]), ("Open", vec!["Enter"])])}
            {group("Timeline", vec![("Previous or next change", vec!["←", "→"])])}
            {group("Inbox", vec![("Map", vec!["Enter"]), ("Ignore", vec!["Alt", "I"]), ("Start, or move", vec!["↑", "↓"])])}
            {group("Go to", nav_items().iter().map(|item| (item.title, vec!["g", item.key])).collect())}
        </div>
    }
}
