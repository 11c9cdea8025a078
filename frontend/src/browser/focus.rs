//! Keyboard focus and shortcuts.

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, HtmlInputElement, KeyboardEvent};

use super::on_window;

/// Where a key is typed text, or belongs to a dialog.
const KEYS_ARE_TAKEN: &str = "input:not([type=checkbox], [type=radio]), textarea, select, dialog";

/// Focuses an element. A field's text is selected, so that typing replaces it.
pub fn enter(element: &Element) {
    if let Some(element) = element.dyn_ref::<HtmlElement>() {
        _ = element.focus();
    }
    if let Some(field) = element.dyn_ref::<HtmlInputElement>() {
        field.select();
    }
}

pub fn all(selector: &str) -> Vec<Element> {
    let Ok(nodes) = document().query_selector_all(selector) else { return Vec::new() };
    (0..nodes.length()).filter_map(|index| nodes.get(index)?.dyn_into().ok()).collect()
}

/// Runs `action` on a plain key, except while someone types.
pub fn shortcut(key: &'static str, action: impl Fn() + 'static) {
    on_window(ev::keydown, move |event: KeyboardEvent| {
        let taken = closest(&event, KEYS_ARE_TAKEN).is_some();
        if !taken && event.key() == key && !event.ctrl_key() && !event.meta_key() {
            event.prevent_default();
            action();
        }
    });
}

/// The event's target, or its nearest ancestor, that matches a selector.
pub fn closest(event: &web_sys::Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}
