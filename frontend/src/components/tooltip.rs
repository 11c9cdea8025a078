//! The one tooltip.

use leptos::prelude::*;
use leptos::{ev, html};

use crate::browser::{focus, on_window};

/// Shows an element's `data-tip`, or the whole of a clipped text, on hover and on focus.
#[component]
pub fn Tooltip() -> impl IntoView {
    const WIDEST: f64 = 360.0;
    const MARGIN: f64 = 8.0;
    let tip = RwSignal::new(None::<(String, f64, f64, bool)>);
    let point_at = move |event: &web_sys::Event| {
        // A focused link shows the clipped name inside it.
        let inside = || focus::closest(event, "a:focus-visible")?.query_selector(".clip").ok()?;
        let found = focus::closest(event, "[data-tip], .clip").or_else(inside).and_then(|element| {
            let cut = element.has_attribute("data-tail")
                || element.scroll_width() > element.client_width()
                || element.scroll_height() > element.client_height() + 4;
            let text =
                element.get_attribute("data-tip").or_else(|| element.text_content().filter(|_| cut))?;
            let (anchor, page) = (element.get_bounding_client_rect(), document().document_element()?);
            let width = WIDEST.min(text.chars().count() as f64 * 7.0 + 2.0 * MARGIN);
            let left = anchor.left().min(f64::from(page.client_width()) - width - MARGIN).max(MARGIN);
            let above = anchor.top() > f64::from(page.client_height()) / 2.0;
            Some((text, left, if above { anchor.top() } else { anchor.bottom() }, above))
        });
        tip.set(found);
    };
    on_window(ev::mouseover, move |event| point_at(&event));
    on_window(ev::focusin, move |event| {
        if focus::closest(&event, ":focus-visible:not(dialog > header *)").is_some() {
            point_at(&event);
        }
    });
    on_window(ev::focusout, move |_| tip.set(None));
    on_window(ev::wheel, move |_| tip.set(None));
    // A finger cannot hover, so a tap shows the same, unless it does something else.
    on_window(ev::click, move |event| {
        match focus::closest(&event, "a, label, summary, button:not(.why), [aria-haspopup]") {
            Some(_) => tip.set(None),
            None => point_at(&event),
        }
    });
    on_window(ev::touchmove, move |_| tip.set(None));
    on_window(ev::keydown, move |_| tip.set(None));
    move || {
        tip.get().map(|(text, left, top, above)| {
            // A popover, since nothing else lies above an open dialog.
            let element = NodeRef::<html::Div>::new();
            Effect::new(move || element.get().iter().for_each(|element| _ = element.show_popover()));
            view! {
                <div class="tooltip" node_ref=element popover="manual" class:above=above aria-hidden="true" style:left=format!("{left}px") style:top=format!("{top}px")>
                    {text}
                </div>
            }
        })
    }
}
