//! Keeps a double click, or a key that is held down, from acting twice.

use std::cell::RefCell;

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

use super::focus;

thread_local! {
    static RUNNING: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// By the second click, another row or a dialog may lie under the pointer, so this is no job for each button.
/// Inside `data-repeats`, buttons only step through a view, and take quick clicks.
pub fn ignore_everywhere() {
    intercept("click", |event| {
        event.unchecked_ref::<ev::MouseEvent>().detail() > 1 && focus::closest(event, "button, a").is_some()
    });
    intercept("keydown", |event| {
        let key = event.unchecked_ref::<ev::KeyboardEvent>();
        focus::key(key).is_some_and(|name| name == "Enter")
            && key.repeat()
            && focus::closest(event, "textarea").is_none()
    });
}

/// For a button outside a form: runs its work, unless work of that name is still under way.
pub fn spawn_once(name: String, work: impl Future<Output = ()> + 'static) {
    if RUNNING.with_borrow(|running| running.contains(&name)) {
        return;
    }
    RUNNING.with_borrow_mut(|running| running.push(name.clone()));
    leptos::task::spawn_local(async move {
        work.await;
        RUNNING.with_borrow_mut(|running| running.retain(|other| *other != name));
    });
}

/// Stops an event in the capture phase, before any handler has it.
fn intercept(kind: &str, is_repeat: fn(&web_sys::Event) -> bool) {
    let listener = Closure::<dyn Fn(web_sys::Event)>::new(move |event: web_sys::Event| {
        if is_repeat(&event) && focus::closest(&event, "[data-repeats]").is_none() {
            event.prevent_default();
            event.stop_propagation();
        }
    });
    _ = window().add_event_listener_with_callback_and_bool(
        kind,
        listener.into_js_value().unchecked_ref(),
        true,
    );
}
