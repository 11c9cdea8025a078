//! The switch between the table and the tiles, and the memory of which was used last.

use leptos::prelude::*;

use super::{Icon, icon};
use crate::browser::address::{param, with_query};
use crate::browser::storage;

const PREFERS_TILES: &str = "goliash.tiles";

/// The address of the view that was used last.
pub fn home() -> &'static str {
    if storage::load(PREFERS_TILES) == Some(true) { "/tiles" } else { "/" }
}

#[component]
pub fn ViewSwitch(tiles: bool) -> impl IntoView {
    // Following someone's link to a filtered or past matrix is no choice of the table.
    if tiles || leptos_router::hooks::use_location().search.read_untracked().is_empty() {
        storage::save(PREFERS_TILES, &tiles);
    }
    let [group, words, drift, show, at] = ["group", "q", "drift", "show", "at"].map(param);
    let link = move |path: &'static str, symbol: Icon, text: &'static str, is_tiles: bool| {
        let href = move || {
            let group = Some(group.get()).filter(|group| group != "none").unwrap_or_default();
            with_query(
                path,
                &[
                    ("q", &words.read()),
                    ("drift", &drift.read()),
                    ("show", &show.read()),
                    ("at", &at.read()),
                    ("group", &group),
                ],
            )
        };
        view! {
            <a href=href aria-current=(tiles == is_tiles).then_some("true") on:click=move |_| storage::save(PREFERS_TILES, &is_tiles)>
                {icon(symbol)} {text}
            </a>
        }
    };
    view! {
        <nav class="segments" aria-label="View">
            <span aria-hidden="true">"View"</span>
            <div>{link("/", Icon::Table, "Table", false)} {link("/tiles", Icon::Grid, "Tiles", true)}</div>
        </nav>
    }
}
