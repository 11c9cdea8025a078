//! The scrolling table, which draws only the rows in view.

use goliash_shared::matrix::Grouping;
use leptos::prelude::*;
use leptos::{ev, html};

use super::layout::{Item, in_view, offsets};
use super::rows::{HeadingRow, LineRow};
use crate::browser::{is_phone, on_window};

#[component]
pub fn Grid(
    items: Memo<Vec<Item>>,
    environments: Memo<Vec<String>>,
    is_past: Memo<bool>,
    /// The filters and the grouping. When they change, the list starts from its top.
    view_key: Memo<(String, bool, Grouping)>,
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
    on_window(ev::scroll, move |_| measure());
    on_window(ev::resize, move |_| {
        if phone.get_untracked() != is_phone() {
            phone.set(is_phone());
        }
        measure();
    });
    Effect::watch(
        move || view_key.track(),
        move |(), _, _| {
            if let Some(scroller) = scroller.get_untracked() {
                scroller.set_scroll_top(0);
            }
        },
        false,
    );

    let offsets = Memo::new(move |_| offsets(&items.read(), phone.get()));
    let range = Memo::new(move |_| {
        let (top, bottom) = viewport.get();
        in_view(&offsets.read(), top, bottom)
    });
    let drawn = Memo::new(move |_| {
        let (range, items) = (range.get(), items.read());
        range.map(|index| (items[index].key(), index, items[index].clone())).collect::<Vec<_>>()
    });
    let row = move |(key, index, first): ((Option<String>, Option<String>), usize, Item)| {
        let placed = Memo::new(move |before: Option<&(usize, Item)>| {
            let found = drawn.read().iter().find(|row| row.0 == key).map(|row| (row.1, row.2.clone()));
            // A row that has just left is read once more before it is removed.
            found.or_else(|| before.cloned()).unwrap_or_else(|| (index, first.clone()))
        });
        let item = Memo::new(move |_| placed.read().1.clone());
        let content = match item.get_untracked() {
            Item::Heading(_) => view! { <HeadingRow item is_past /> }.into_any(),
            Item::Line(entry) => {
                view! { <LineRow service=entry.line.service.clone() item environments is_past /> }.into_any()
            }
        };
        view! {
            <div
                role="row"
                class=if matches!(item.get_untracked(), Item::Line(_)) { "line" } else { "group" }
                aria-rowindex=move || placed.read().0 + 2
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
        <div class="matrix panel" node_ref=scroller on:scroll=move |_| measure()>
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
                    <For each=move || drawn.get() key=|row| row.0.clone() children=row />
                    <div class="spacer" style:height=below></div>
                </div>
            </div>
        </div>
    }
}
