//! TV mode: the tiles fill the screen, and may show the environments in turn.

use std::sync::Arc;
use std::time::Duration;

use gloo_timers::future::sleep;
use goliash_shared::time::Span;
use leptos::prelude::*;

use super::model::Tile;
use super::{Legend, Scope};
use crate::browser::address::{Query, param};
use crate::browser::{clock, spawn_owned};
use crate::components::{Icon, Logo, icon};
use crate::server::{Connection, Live};

const DEFAULT_PACE_SECONDS: i64 = 30;
/// A cell's width for its height, at which its text is largest.
const BEST_SHAPE: f64 = 1.5;

/// Each environment in turn and then all side by side, while the address holds `cycle`.
pub fn cycle(tv: Memo<bool>, environments: Memo<Vec<String>>) -> Memo<Option<Scope>> {
    let typed = param("cycle");
    let pace = Memo::new(move |_| {
        let typed = Some(typed.get()).filter(|typed| tv.get() && !typed.is_empty())?;
        let seconds = typed.trim().parse().or_else(|_| typed.parse().map(Span::as_seconds));
        Some(seconds.unwrap_or(DEFAULT_PACE_SECONDS).clamp(0, 86_400).unsigned_abs())
            .filter(|seconds| *seconds > 0)
    });
    let turn = RwSignal::new(0);
    Effect::new(move || {
        let Some(seconds) = pace.get() else { return turn.set(0) };
        spawn_owned(async move {
            loop {
                sleep(Duration::from_secs(seconds)).await;
                turn.set((turn.get_untracked() + 1) % (environments.read_untracked().len() + 1));
            }
        });
    });
    Memo::new(move |_| {
        pace.get().map(|_| environments.read().get(turn.get()).cloned().map_or(Scope::Side, Scope::One))
    })
}

/// How the cells of a board fill it.
#[derive(Clone, Copy, PartialEq)]
pub struct Fit {
    pub columns: usize,
    /// The height of the largest box of the best shape in a cell, in pixels.
    pub size: f64,
}

impl Fit {
    pub fn of(tiles: &[Arc<Tile>], width: f64, height: f64) -> Self {
        let doubles = tiles.iter().filter(|tile| tile.double).count();
        let places = (tiles.len() + doubles).max(1);
        let with = |columns: usize| {
            let rows = places.div_ceil(columns).max(doubles.div_ceil((columns / 2).max(1)));
            let size = (height / rows as f64).min(width / columns as f64 / BEST_SHAPE);
            // Empty places count against a layout, since they read as something missing.
            (Self { columns, size }, size * (places as f64 / (rows * columns) as f64).powi(2))
        };
        let fewest = if doubles > 0 { 2 } else { 1 };
        (fewest..=places)
            .map(with)
            .max_by(|one, other| one.1.total_cmp(&other.1))
            .unwrap_or_else(|| with(1))
            .0
    }

    /// How much a cell of this size can say and still be read, on a screen of this height.
    pub fn detail(self, screen: f64) -> &'static str {
        match self.size / screen.max(1080.0) * 1080.0 {
            ..52.0 => "name",
            ..125.0 => "brief",
            _ => "full",
        }
    }
}

pub fn enter(query: Query) {
    // Refused where the browser does not allow it, and then the tiles fill the window.
    if document().fullscreen_enabled() {
        document().document_element().iter().for_each(|root| _ = root.request_fullscreen());
    }
    query.push(&[("tv", "1"), ("app", ""), ("service", "")]);
}

pub fn leave(query: Query) {
    if document().fullscreen_element().is_some() {
        document().exit_fullscreen();
    }
    query.push(&[("tv", ""), ("cycle", "")]);
}

#[component]
pub fn TvHeader(scope: Memo<Scope>, cycling: Signal<bool>, can_leave: bool) -> impl IntoView {
    let (live, query) = (Live::of_page(), Query::of_page());
    let title = move || match scope.get() {
        Scope::All => "All environments".to_owned(),
        Scope::One(name) => name,
        Scope::Side => "Side by side".to_owned(),
    };
    let pace = DEFAULT_PACE_SECONDS.to_string();
    let toggle = move |_| query.push(&[("cycle", if cycling.get_untracked() { "" } else { &pace })]);
    let connection = move || match live.connection.get() {
        Connection::Open => format!("Live · {}", clock::minute_of_day(live.now.get())),
        Connection::Connecting => "Connecting".to_owned(),
        Connection::Lost(_) | Connection::Revoked => "Disconnected".to_owned(),
    };
    view! {
        <header class="tv-header">
            <Logo />
            <h1 class="clip">{title}</h1>
            <Legend scope />
            <span class="clock">{connection}</span>
            <button class="button" aria-pressed=move || cycling.get().to_string() on:click=toggle>
                {icon(Icon::Rotate)} "Cycle environments"
            </button>
            {can_leave.then(|| view! { <button class="button" on:click=move |_| leave(query)>{icon(Icon::Close)} "Leave TV mode"</button> })}
        </header>
    }
}
