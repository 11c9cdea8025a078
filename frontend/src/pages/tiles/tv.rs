//! TV mode: the tiles fill the screen, and may show the environments in turn.

use std::sync::Arc;
use std::time::Duration;

use gloo_timers::future::sleep;
use goliash_shared::time::Span;
use goliash_view_model::estate::Entry;
use leptos::prelude::*;

use super::scope::{Legend, Scope};
use crate::browser::address::{Query, param};
use crate::browser::{clock, spawn_owned};
use crate::components::{Icon, Logo, icon};
use crate::pages::shown::Shown;
use crate::server::{Connection, Live};

const DEFAULT_CYCLE_SECONDS: i64 = 30;

/// Each environment in turn and then all side by side, while the address holds `cycle`.
pub fn cycle(tv: Memo<bool>, environments: Memo<Vec<String>>) -> Memo<Option<Scope>> {
    let typed = param("cycle");
    let interval = Memo::new(move |_| {
        let typed = Some(typed.get()).filter(|typed| tv.get() && !typed.is_empty())?;
        let seconds = typed.trim().parse().or_else(|_| typed.parse().map(Span::as_seconds));
        Some(seconds.unwrap_or(DEFAULT_CYCLE_SECONDS).clamp(0, 86_400).unsigned_abs())
            .filter(|seconds| *seconds > 0)
    });
    let turn = RwSignal::new(0);
    Effect::new(move || {
        let Some(seconds) = interval.get() else { return turn.set(0) };
        spawn_owned(async move {
            loop {
                sleep(Duration::from_secs(seconds)).await;
                turn.set((turn.get_untracked() + 1) % (environments.read_untracked().len() + 1));
            }
        });
    });
    Memo::new(move |_| {
        interval.get().map(|_| environments.read().get(turn.get()).cloned().map_or(Scope::Side, Scope::One))
    })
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
pub fn TvHeader(
    scope: Memo<Scope>,
    entries: Memo<Vec<Arc<Entry>>>,
    cycling: Signal<bool>,
    can_leave: bool,
) -> impl IntoView {
    let (live, query) = (Live::of_page(), Query::of_page());
    let shown = expect_context::<Shown>();
    let title = move || {
        let scope = match scope.get() {
            Scope::All => "All environments".to_owned(),
            Scope::One(name) => name,
            Scope::Side => "Side by side".to_owned(),
        };
        scope + if shown.is_filtered() { ", filtered" } else { "" }
    };
    let interval = DEFAULT_CYCLE_SECONDS.to_string();
    let toggle = move |_| query.push(&[("cycle", if cycling.get_untracked() { "" } else { &interval })]);
    let connection = move || match live.connection.get() {
        _ if shown.travel.is_past.get() => format!("The past: {}", shown.travel.at.read()),
        Connection::Open => format!("Live · {}", clock::minute_of_day(live.now.get())),
        Connection::Connecting => "Connecting".to_owned(),
        Connection::Lost(_) | Connection::Revoked => "Disconnected".to_owned(),
    };
    view! {
        <header class="tv-header">
            <Logo />
            <h1 class="clip">{title}</h1>
            <Legend scope entries />
            <span class="clock">{connection}</span>
            <button class="button" aria-pressed=move || cycling.get().to_string() on:click=toggle>
                {icon(Icon::Rotate)} "Cycle environments"
            </button>
            {can_leave.then(|| view! { <button class="button" on:click=move |_| leave(query)>{icon(Icon::Close)} "Leave TV mode"</button> })}
        </header>
    }
}
