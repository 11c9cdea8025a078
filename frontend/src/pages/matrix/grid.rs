//! The scrolling table, which draws only the rows in view.

use std::time::Duration;

use gloo_timers::future::sleep;
use goliash_shared::api::Role;
use goliash_shared::matrix::Grouping;
use goliash_view_model::matrix::{Folding, PooledRow, Row, RowPool, ViewKey, in_view, offsets};
use leptos::prelude::*;
use leptos::{ev, html};

use super::rows::{RowContext, row_class, row_view};
use crate::browser::address::{Query, param};
use crate::browser::{is_phone, on_window, spawn_owned};
use crate::components::Overlay;
use crate::server::may;

/// Drawn beyond each edge, in pixels, so that Tab and a quick scroll find rows in place.
const OVERSCAN: f64 = 320.0;
/// After a keystroke, the rows beyond the edges wait this long for the next.
const OVERSCAN_DELAY: Duration = Duration::from_millis(250);

#[component]
pub fn Grid(
    rows: Memo<Vec<Row>>,
    environments: Memo<Vec<String>>,
    is_past: Memo<bool>,
    /// When it changes, the list starts from its top.
    view_key: Memo<ViewKey>,
    folding: RwSignal<Folding>,
) -> impl IntoView {
    let (scroller, body) = (NodeRef::<html::Div>::new(), NodeRef::<html::Div>::new());
    let (opened, query) = (param("targets_of"), Query::of_page());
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
    let (overscanned_view, scrolled) = (RwSignal::new(None::<ViewKey>), StoredValue::new(false));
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
            sleep(OVERSCAN_DELAY).await;
            measure();
            overscanned_view.set(Some(view));
        });
    });

    let offsets = Memo::new(move |_| offsets(&rows.read(), phone.get(), is_past.get()));
    let range = Memo::new(move |_| {
        let (top, bottom) = viewport.get();
        let beyond = if overscanned_view.read().as_ref() == Some(&*view_key.read()) { OVERSCAN } else { 0.0 };
        in_view(&offsets.read(), top - beyond, bottom + beyond)
    });
    let pool = Memo::new(move |before: Option<&RowPool>| {
        before.unwrap_or(&RowPool::default()).assign(view_key.get(), &rows.read(), range.get())
    });
    let (overlay, member) = (Overlay::of_page(), may(Role::Member));
    let edits_owners =
        Memo::new(move |_| member && !is_past.get() && view_key.read().2 == Grouping::Application);
    let row = move |first: PooledRow| {
        let placed = Memo::new(move |before: Option<&PooledRow>| {
            // A row that has just left is read once more before it is removed.
            pool.read()
                .rows
                .iter()
                .find(|row| row.element == first.element)
                .or(before)
                .unwrap_or(&first)
                .clone()
        });
        let row = Memo::new(move |_| placed.read().row.clone());
        let content = move || {
            let environments = &environments.read();
            let context = RowContext {
                environments,
                past: is_past.get(),
                by_target: !opened.read().is_empty(),
                edits_owners: edits_owners.get(),
                overlay,
                folding,
            };
            row_view(&row.read(), context)
        };
        view! {
            <div
                role="row"
                class=move || row_class(&row.read())
                aria-rowindex=move || placed.read().index + 2
                style:height=move || format!("{}px", row.read().height(phone.get(), is_past.get()))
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

    let environment = move |name: String| {
        let (tip, own) = (format!("Show each target of {name}"), name.clone());
        match opened.read().is_empty() {
            true => view! {
                <div role="columnheader">
                    <button class="clip" data-tip=tip on:click=move |_| query.push(&[("targets_of", &own)])>{name}</button>
                </div>
            }
            .into_any(),
            false => column(name).into_any(),
        }
    };

    view! {
        <div class="matrix panel" node_ref=scroller on:scroll=move |_| on_scroll()>
            <div
                role="table"
                aria-label="Versions by service and environment"
                aria-rowcount=move || rows.read().len() + 1
                style=("--environments", move || environments.read().len().max(1).to_string())
            >
                <div role="row" class="columns" aria-rowindex="1">
                    <div role="columnheader">"Service"</div>
                    {move || environments.get().into_iter().map(environment).collect_view()}
                    {move || (!is_past.get()).then(|| column("Latest".to_owned()))}
                </div>
                <div role="rowgroup" node_ref=body>
                    <div class="spacer" style:height=above></div>
                    <For each=move || pool.read().rows.clone() key=|row| row.element children=row />
                    <div class="spacer" style:height=below></div>
                </div>
            </div>
        </div>
    }
}
