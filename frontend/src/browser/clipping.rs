//! Cuts names in the middle, since tags and addresses often differ only at their end.
//!
//! CSS can cut only the end. So a `.clip` that overflows is given its last characters as `data-tail`, which the
//! style sheet draws after the ellipsis. Its own text stays whole, for copying, searching and screen readers.

use std::cell::Cell;
use std::time::Duration;

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{Element, MutationObserver, MutationObserverInit};

use super::focus;

/// Measuring waits, so that it never delays a keystroke's paint.
const DEBOUNCE: Duration = Duration::from_millis(60);
const TAIL_SHARE: f64 = 0.42;
/// Text with more spaces is a sentence or a list, whose start matters most.
const MAX_SPACES: usize = 2;

thread_local! {
    static IS_DUE: Cell<bool> = const { Cell::new(false) };
}

pub fn watch() {
    let changed = Closure::<dyn Fn()>::new(schedule).into_js_value();
    let options = MutationObserverInit::new();
    options.set_child_list(true);
    options.set_character_data(true);
    options.set_subtree(true);
    if let Ok(observer) = MutationObserver::new(changed.unchecked_ref()) {
        _ = observer.observe_with_options(&document(), &options);
    }
    // Both last as long as the page.
    _ = window_event_listener(ev::resize, |_| schedule());
}

fn schedule() {
    if !IS_DUE.replace(true) {
        set_timeout(mark_tails, DEBOUNCE);
    }
}

fn mark_tails() {
    IS_DUE.set(false);
    // An old tail would widen what is measured. All are measured before any is set, which takes one layout.
    focus::all("[data-tail]").iter().for_each(|element| _ = element.remove_attribute("data-tail"));
    let cut: Vec<_> = focus::all(".clip").into_iter().filter_map(|one| Some((tail(&one)?, one))).collect();
    cut.iter().for_each(|(tail, element)| _ = element.set_attribute("data-tail", tail));
}

fn tail(element: &Element) -> Option<String> {
    let (shown, whole) = (element.client_width(), element.scroll_width());
    let text = (whole > shown).then(|| element.text_content())??;
    let length = text.chars().count();
    let kept = (length as f64 * f64::from(shown) / f64::from(whole) * TAIL_SHARE) as usize;
    (kept > 1 && text.matches(' ').count() <= MAX_SPACES).then(|| text.chars().skip(length - kept).collect())
}
