//! The scrolling table, which draws only the rows in view.

use std::cell::RefCell;
use std::time::Duration;

use gloo_timers::future::sleep;
use goliash_shared::api::Role;
use goliash_shared::matrix::Grouping;
use goliash_view_model::matrix::{Folding, Place, PooledRow, Row, RowPool, ViewKey, in_view, offsets};
use leptos::prelude::*;
use leptos::{ev, html};

use super::rows::{RowContext, row_class, row_view};
use crate::browser::address::{Query, param};
use crate::browser::{focus, matches_media, on_window, spawn_owned};
use crate::components::Overlay;
use crate::server::may;

/// Drawn beyond each edge, in pixels, so that Tab and a quick scroll find rows in place.
const OVERSCAN: f64 = 320.0;
/// After a keystroke, the rows beyond the edges wait this long for the next.
const OVERSCAN_DELAY: Duration = Duration::from_millis(250);

/// Matches the cards' media query in the style sheet. It takes in a phone on its side.
const CARDS: &str = "(max-width: 960px)";
/// The share of the table's height that a page key scrolls.
const PAGE_STEP: f64 = 0.85;

thread_local! {
    /// Where the matrix was left, so that Back from a service returns there.
    static LEFT_AT: RefCell<Option<(ViewKey, Place)>> = const { RefCell::new(None) };
}

#[component]
pub fn Grid(
    rows: Memo<Vec<Row>>,
    environments: Memo<Vec<String>>,
    is_past: Memo<bool>,
    grouping: Memo<Grouping>,
    /// When it changes, the list starts from its top.
    view_key: Memo<ViewKey>,
    folding: RwSignal<Folding>,
) -> impl IntoView {
    let (scroller, body) = (NodeRef::<html::Div>::new(), NodeRef::<html::Div>::new());
    let (opened, query) = (param("targets_of"), Query::of_page());
    let phone = RwSignal::new(matches_media(CARDS));
    let offsets = Memo::new(move |_| offsets(&rows.read(), phone.get(), is_past.get()));
    let window_height =
        || window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or_default();
    // Measured against the window, since on a phone the page scrolls rather than the table.
    let scrolled_to = move || Some(-body.try_get_untracked()??.get_bounding_client_rect().top());
    let scroll_by = move |distance: f64| match scroller.get_untracked().filter(|_| !phone.get_untracked()) {
        Some(scroller) => scroller.scroll_by_with_x_and_y(0.0, distance),
        None => window().scroll_by_with_x_and_y(0.0, distance),
    };

    // None until the view has been scrolled. The table then stands at its top.
    let place = RwSignal::new(LEFT_AT.take().filter(|(view, _)| *view == *view_key.read_untracked()));
    let top = Memo::new(move |_| {
        let place = place.read();
        let (_, place) = place.as_ref().filter(|(view, _)| *view == *view_key.read())?;
        Some(place.top(&rows.read(), &offsets.read()))
    });
    let measure = move || {
        if let Some(top) = scrolled_to() {
            let own =
                (view_key.get_untracked(), Place::at(top, &rows.read_untracked(), &offsets.read_untracked()));
            LEFT_AT.set(Some(own.clone()));
            place.set(Some(own));
        }
    };
    // Rows above the view have changed, or the matrix has been opened again.
    Effect::new(move || {
        let distance = top.get().zip(body.get()).and_then(|(top, _)| Some(top - scrolled_to()?));
        distance.filter(|distance| distance.abs() >= 1.0).into_iter().for_each(scroll_by);
    });
    on_window(ev::scroll, move |_| measure());
    on_window(ev::resize, move |_| {
        measure();
        if phone.get_untracked() != matches_media(CARDS) {
            phone.set(matches_media(CARDS));
        }
    });
    // The browser would scroll the page with these keys, but it is the table that overflows.
    on_window(ev::keydown, move |event: ev::KeyboardEvent| {
        let (pages, owners) = match focus::key(&event).as_deref() {
            Some(" ") => (if event.shift_key() { -1.0 } else { 1.0 }, "button, input, select, dialog"),
            Some("PageDown") => (1.0, "select, dialog"),
            Some("PageUp") => (-1.0, "select, dialog"),
            _ => return,
        };
        let is_free = focus::closest(&event, owners).is_none() && !event.ctrl_key() && !phone.get_untracked();
        if let Some(scroller) = scroller.get_untracked().filter(|_| is_free) {
            event.prevent_default();
            scroll_by(pages * PAGE_STEP * f64::from(scroller.client_height()));
        }
    });
    let overscanned_view = RwSignal::new(None::<ViewKey>);
    Effect::new(move || {
        let view = view_key.get();
        // Only when needed, since it forces a layout before the keystroke's rows are in place.
        if place.read_untracked().as_ref().is_some_and(|(own, _)| *own != view) {
            place.set(None);
            scroller.get_untracked().iter().for_each(|scroller| scroller.set_scroll_top(0));
        }
        spawn_owned(async move {
            sleep(OVERSCAN_DELAY).await;
            overscanned_view.set(Some(view));
        });
    });

    let range = Memo::new(move |_| {
        // It is also set when the window's height changes.
        place.track();
        let top = top.get().unwrap_or_default();
        let beyond = if overscanned_view.read().as_ref() == Some(&*view_key.read()) { OVERSCAN } else { 0.0 };
        in_view(&offsets.read(), top - beyond, top + window_height() + beyond)
    });
    let pool = Memo::new(move |before: Option<&RowPool>| {
        before.unwrap_or(&RowPool::default()).assign(view_key.get(), &rows.read(), range.get())
    });
    let (overlay, member) = (Overlay::of_page(), may(Role::Member));
    let edits_owners =
        Memo::new(move |_| member && !is_past.get() && grouping.get() == Grouping::Application);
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
                phone: phone.get(),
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
        <div class="matrix panel" node_ref=scroller on:scroll=move |_| measure()>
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
                    <For each=focus::kept(move || pool.read().rows.clone()) key=|row| row.element children=row />
                    <div class="spacer" style:height=below></div>
                </div>
            </div>
        </div>
    }
}
