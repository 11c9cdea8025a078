//! Keyboard focus and shortcuts.

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{
    Element, FocusOptions, HtmlElement, HtmlInputElement, KeyboardEvent, ScrollIntoViewOptions,
    ScrollLogicalPosition,
};

use super::on_window;

/// Where a key is typed text, or belongs to a dialog.
const TEXT_INPUT_OR_DIALOG: &str =
    "input:not([type=checkbox], [type=radio], [type=range]), textarea, select, dialog";

/// Focuses an element. A field's text is selected, so that typing replaces it.
pub fn set(element: &Element) {
    if let Some(element) = element.dyn_ref::<HtmlElement>() {
        _ = element.focus();
    }
    if let Some(field) = element.dyn_ref::<HtmlInputElement>() {
        field.select();
    }
}

/// Wraps the items of a keyed list. Such a list takes rows out of the page to put others before them, and the
/// browser drops the focus of a row that is taken out.
pub fn kept<Items>(items: impl Fn() -> Items) -> impl Fn() -> Items {
    move || {
        restore_after_update();
        items()
    }
}

fn restore_after_update() {
    let Some(focused) = document().active_element() else { return };
    queue_microtask(move || {
        let is_dropped = document().active_element() == document().body().map(Element::from);
        if let Some(focused) = focused.dyn_ref::<HtmlElement>().filter(|_| is_dropped) {
            let options = FocusOptions::new();
            options.set_prevent_scroll(true);
            _ = focused.focus_with_options(&options);
        }
    });
}

/// The focused element, with its text if it is a field.
pub fn current() -> Option<(Element, Option<String>)> {
    let element = document().active_element()?;
    let text = element.dyn_ref::<HtmlInputElement>().map(HtmlInputElement::value);
    Some((element, text))
}

pub fn all(selector: &str) -> Vec<Element> {
    let Ok(nodes) = document().query_selector_all(selector) else { return Vec::new() };
    (0..nodes.length()).filter_map(|index| nodes.get(index)?.dyn_into().ok()).collect()
}

/// Scrolls as little as brings an element into view.
pub fn reveal(element: &Element) {
    let options = ScrollIntoViewOptions::new();
    options.set_block(ScrollLogicalPosition::Nearest);
    element.scroll_into_view_with_scroll_into_view_options(&options);
}

/// Absent in the key events that autofill sends.
pub fn key(event: &KeyboardEvent) -> Option<String> {
    js_sys::Reflect::get(event, &"key".into()).ok()?.as_string()
}

/// Whether a key is free to be a shortcut: nobody is typing, and it is not one of the browser's.
pub fn is_shortcut(event: &KeyboardEvent) -> bool {
    closest(event, TEXT_INPUT_OR_DIALOG).is_none() && !event.ctrl_key() && !event.meta_key()
}

pub fn shortcut(wanted: &'static str, action: impl Fn() + 'static) {
    on_window(ev::keydown, move |event: KeyboardEvent| {
        if key(&event).as_deref() == Some(wanted) && is_shortcut(&event) {
            event.prevent_default();
            action();
        }
    });
}

/// The event's target, or its nearest ancestor, that matches a selector.
pub fn closest(event: &web_sys::Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}
