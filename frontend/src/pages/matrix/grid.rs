//! The scrolling table, which draws only the rows in view.

use std::time::Duration;

use gloo_timers::future::sleep;
use leptos::prelude::*;
use leptos::{ev, html};

use super::drawn::{Drawn, Row, ViewKey};
use super::layout::{Item, in_view, offsets};
use super::rows::{heading_view, line_view};
use crate::browser::{is_phone, on_window, spawn_owned};

/// Drawn beyond each edge, in pixels, so that Tab and a quick scroll find rows in place.
const OVERSCAN: f64 = 320.0;
/// After a keystroke, the rows beyond the edges wait this long for the next.
const OVERSCAN_PAUSE: Duration = Duration::from_millis(250);

#[component]
pub fn Grid(
    items: Memo<Vec<Item>>,
    environments: Memo<Vec<String>>,
    is_past: Memo<bool>,
    /// When it changes, the list starts from its top.
    view_key: Memo<ViewKey>,
) -> impl IntoView {
    let (scroller, body) = (NodeRef::<html::Div>::new(), NodeRef::<html::Div>::new());
    let phone = RwSignal::new(is_phone());
    let window_height =
        || window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or_default();
    // Measured against the window, since on a phone the page scrolls rather than the table.
    let viewport = RwSignal::new((0.0, window_height()));
    let measure = move || {
        if let Some(body) = body.try_get_untracked().flatten() {
            let top = -body.get_bounding_client_rect().top();
            viewport.set((top, top + window_height()));
        }
    };
    let (rested, scrolled) = (RwSignal::new(None::<ViewKey>), StoredValue::new(false));
    let on_scroll = move || {
        scrolled.set_value(true);
        measure();
    };
    on_window(ev::scroll, move |_| on_scroll());
    on_window(ev::resize, move |_| {
        if phone.get_untracked() != is_phone() {
            phone.set(is_phone());
        }
        measure();
    });
    Effect::new(move || {
        let view = view_key.get();
        // Only when needed, since it forces a layout before the keystroke's rows are in place.
        if std::mem::take(&mut *scrolled.write_value()) {
            scroller.get_untracked().iter().for_each(|scroller| scroller.set_scroll_top(0));
        }
        spawn_owned(async move {
            sleep(OVERSCAN_PAUSE).await;
            measure();
            rested.set(Some(view));
        });
    });

    let offsets = Memo::new(move |_| offsets(&items.read(), phone.get()));
    let range = Memo::new(move |_| {
        let (top, bottom) = viewport.get();
        let beyond = if rested.read().as_ref() == Some(&*view_key.read()) { OVERSCAN } else { 0.0 };
        in_view(&offsets.read(), top - beyond, bottom + beyond)
    });
    let drawn = Memo::new(move |before: Option<&Drawn>| {
        before.unwrap_or(&Drawn::default()).followed_by(view_key.get(), &items.read(), range.get())
    });
    let row = move |first: Row| {
        let placed = Memo::new(move |before: Option<&Row>| {
            // A row that has just left is read once more before it is removed.
            drawn
                .read()
                .rows
                .iter()
                .find(|row| row.element == first.element)
                .or(before)
                .unwrap_or(&first)
                .clone()
        });
        let item = Memo::new(move |_| placed.read().item.clone());
        let content = move || match &*item.read() {
            Item::Heading(heading) => heading_view(heading, is_past.get()),
            Item::Line(entry) => line_view(&entry.line, &environments.read(), is_past.get()),
        };
        view! {
            <div
                role="row"
                class=move || if matches!(*item.read(), Item::Line(_)) { "line" } else { "group" }
                aria-rowindex=move || placed.read().index + 2
                style:height=move || format!("{}px", item.read().height(phone.get()))
            >
                {content}
            </div>
        }
    };
    let above = move || format!("{}px", offsets.read()[range.get().start]);
    // A spacer rather than a height on the rows' parent, which would turn the browser's scroll anchoring off.
    let below =
        move || format!("{}px", offsets.read().last().unwrap_or(&0) - offsets.read()[range.get().end]);
    let column = |name: String| view! { <div role="columnheader"><span class="clip">{name}</span></div> };

    view! {
        <div class="matrix panel" node_ref=scroller on:scroll=move |_| on_scroll()>
            <div
                role="table"
                aria-label="Versions by service and environment"
                aria-rowcount=move || items.read().len() + 1
                style=("--environments", move || environments.read().len().max(1).to_string())
            >
                <div role="row" class="columns" aria-rowindex="1">
                    <div role="columnheader">"Service"</div>
                    {move || environments.get().into_iter().map(column).collect_view()}
                    {move || (!is_past.get()).then(|| column("Latest".to_owned()))}
                </div>
                <div role="rowgroup" node_ref=body>
                    <div class="spacer" style:height=above></div>
                    <For each=move || drawn.read().rows.clone() key=|row| row.element children=row />
                    <div class="spacer" style:height=below></div>
                </div>
            </div>
        </div>
    }
}
