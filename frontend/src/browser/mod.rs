//! What the browser provides: the address bar, the clock, focus, storage and the viewport.

pub mod address;
pub mod clipping;
pub mod clock;
pub mod focus;
pub mod json;
mod memo;
pub mod repeats;
pub mod scroll;
pub mod storage;

use futures::future::{AbortHandle, Abortable, LocalBoxFuture};
use leptos::prelude::*;
use leptos::{ev, html};
use wasm_bindgen::prelude::*;
use web_sys::ResizeObserver;

pub use memo::scoped_memo;

/// Matches the phone layout's media query in the style sheets.
const PHONE: &str = "(max-width: 720px)";

pub fn is_phone() -> bool {
    matches_media(PHONE)
}

pub fn matches_media(query: &str) -> bool {
    window().match_media(query).ok().flatten().is_some_and(|query| query.matches())
}

/// Runs a task until the present component goes away, or the present effect runs again.
pub fn spawn_owned(task: impl Future<Output = ()> + 'static) {
    spawn_boxed(Box::pin(task));
}

/// Not generic, so that the download holds it once.
fn spawn_boxed(task: LocalBoxFuture<'static, ()>) {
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
    E::EventType: JsCast,
{
    let listener = window_event_listener(event, handler);
    on_cleanup(move || listener.remove());
}

/// Reports an element's width and height when it is drawn, and whenever they change.
pub fn on_resize(element: NodeRef<html::Div>, report: impl Fn(f64, f64) + 'static) {
    let measure = Closure::<dyn Fn()>::new(move || {
        if let Some(element) = element.try_get_untracked().flatten() {
            report(element.client_width().into(), element.client_height().into());
        }
    });
    let observer = ResizeObserver::new(measure.as_ref().unchecked_ref()).unwrap_throw();
    let kept = StoredValue::new_local((observer, measure));
    Effect::new(move || element.get().iter().for_each(|element| kept.read_value().0.observe(element)));
    on_cleanup(move || _ = kept.try_with_value(|(observer, _)| observer.disconnect()));
}
