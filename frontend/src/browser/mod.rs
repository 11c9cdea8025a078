//! What the browser provides: the address bar, the clock, focus and the viewport.

pub mod address;
pub mod clock;
pub mod focus;

use futures::future::{AbortHandle, Abortable};
use leptos::ev;
use leptos::prelude::*;

/// Matches the phone layout's media query in the style sheets.
const PHONE: &str = "(max-width: 720px)";

pub fn is_phone() -> bool {
    window().match_media(PHONE).ok().flatten().is_some_and(|query| query.matches())
}

/// Runs a task until the present component goes away, or the present effect runs again.
pub fn spawn_owned(task: impl Future<Output = ()> + 'static) {
    let (handle, registration) = AbortHandle::new_pair();
    on_cleanup(move || handle.abort());
    leptos::task::spawn_local(async move {
        _ = Abortable::new(task, registration).await;
    });
}

/// Listens on the window for as long as the present component lives.
pub fn on_window<E>(event: E, handler: impl Fn(E::EventType) + 'static)
where
    E: ev::EventDescriptor + 'static,
    E::EventType: wasm_bindgen::JsCast,
{
    let listener = window_event_listener(event, handler);
    on_cleanup(move || listener.remove());
}
