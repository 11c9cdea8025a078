//! A board and its cells.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use gloo_timers::future::sleep;
use goliash_shared::api::{CellVersion, State};
use goliash_shared::matrix;
use goliash_view_model::tally::Tally;
use goliash_view_model::text::{count, digits, sentence};
use goliash_view_model::tiles::{Tile, TileSummary};
use leptos::prelude::*;

use crate::browser::address::Query;
use crate::browser::{focus, scoped_memo, spawn_owned};
use crate::components::{Icon, Logo, icon, state_shape, state_word};
use crate::pages::shown::Shown;
use crate::server::Live;

const PULSE: Duration = Duration::from_secs(4);
const NAMES_SHOWN: usize = 12;

/// What the cells of a board stand for.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Groups,
    Services,
}

#[component]
pub fn Board(
    tiles: Memo<Vec<Arc<Tile>>>,
    level: Level,
    /// The environment that colours the cells, or none for all.
    #[prop(into)]
    environment: Signal<Option<String>>,
    /// The key of the cell that is open.
    #[prop(into)]
    marked: Signal<Option<String>>,
) -> impl IntoView {
    let tiles = scoped_memo(move || tiles.get());
    let by_key = Memo::new(move |_| {
        tiles.read().iter().map(|tile| (tile.key.clone(), tile.clone())).collect::<HashMap<_, _>>()
    });
    let environments = expect_context::<Shown>().environments();
    let cell = move |first: Arc<Tile>| {
        // A tile that has just left is read once more before it is removed.
        let tile = scoped_memo(move || by_key.read().get(&first.key).unwrap_or(&first).clone());
        view! { <TileView tile level environment environments marked /> }
    };
    view! { <div class="cells"><For each=focus::kept(move || tiles.get()) key=|tile| tile.key.clone() children=cell /></div> }
}

#[component]
fn TileView(
    tile: Memo<Arc<Tile>>,
    level: Level,
    environment: Signal<Option<String>>,
    environments: Memo<Vec<String>>,
    marked: Signal<Option<String>>,
) -> impl IntoView {
    let (query, now) = (Query::of_page(), Live::of_page().now);
    let is_past = expect_context::<Shown>().travel.is_past;
    let is_past = scoped_memo(move || is_past.get());
    let key = StoredValue::new(tile.read_untracked().key.clone());
    let environment = scoped_memo(move || environment.get());
    let is_marked = scoped_memo(move || marked.read().as_ref() == Some(&key.read_value()));
    let summary = scoped_memo(move || {
        tile.read().summary(environment.read().as_deref(), &environments.read(), now.get_untracked())
    });
    let state = Memo::new(move |_| summary.read().state);

    let pulsing = RwSignal::new(false);
    Effect::new(move |before: Option<(Option<String>, Option<State>)>| {
        let shown = (environment.get(), state.get());
        // Looking at another environment changes the colour, but nothing has happened.
        let changed = before.is_some_and(|before| before.0 == shown.0 && before.1 != shown.1);
        pulsing.set(changed);
        if changed {
            spawn_owned(async move {
                sleep(PULSE).await;
                pulsing.set(false);
            });
        }
        shown
    });
    let href = scoped_memo(move || match level {
        Level::Groups => query.link(&[("app", &key.read_value()), ("service", "")]),
        Level::Services => query.link(&[("service", &key.read_value())]),
    });
    view! {
        <a
            class="tile"
            class:double=move || tile.read().double
            class:pulse=pulsing
            href=move || href.get()
            data-noscroll=""
            data-state=move || state.get().map_or("absent", State::as_str)
            aria-current=move || is_marked.get().then_some("true")
        >
            {move || content(&tile.read(), summary.get(), level, environment.read().as_deref(), is_past.get())}
        </a>
    }
}

fn content(
    tile: &Tile,
    mut summary: TileSummary,
    level: Level,
    environment: Option<&str>,
    is_past: bool,
) -> AnyView {
    // The past is unknown throughout, which needs no reason on each tile.
    summary.urgent.take_if(|urgent| is_past && urgent.change.is_empty());
    let tally: Tally = summary.lines.iter().copied().collect();
    let (current, unknown) = (tally.of(State::Current), tally.of(State::Unknown));
    let (foot, words) = match (summary.state, level) {
        (None, _) => ("Not here".to_owned(), ""),
        (Some(_), Level::Groups) if is_past => (count(tally.total(), "service"), ""),
        (Some(_), Level::Services) if is_past => (String::new(), ""),
        (Some(_), Level::Groups) if unknown == tally.total() => (digits(unknown) + " unknown", ""),
        (Some(_), Level::Groups) => {
            (format!("{} of {}", digits(current), digits(tally.total())), " up to date")
        }
        (Some(state), Level::Services) => (state_word(state).to_owned(), ""),
    };
    // With nothing to upgrade, there is room to say what the group holds.
    let names = (level == Level::Groups && summary.urgent.is_none()).then(|| {
        let there = tile.lines().filter(|line| matrix::cells_in(line, environment).next().is_some());
        let mut names: Vec<&str> = there.map(|line| line.service.as_str()).collect();
        names.dedup();
        let more = if names.len() > NAMES_SHOWN { ", …" } else { "" };
        names.truncate(NAMES_SHOWN);
        view! { <span class="clip names">{names.join(", ") + more}</span> }
    });
    let last_cell = tile.lines().flat_map(|line| matrix::cells_in(line, environment)).last();
    let version =
        || last_cell.and_then(|cell| cell.versions.first()).map(CellVersion::shown).unwrap_or_default();
    let (subject, change, reason) = match (summary.urgent, level) {
        (Some(urgent), Level::Groups) if urgent.change.is_empty() => {
            (urgent.service, String::new(), format!("Unknown. {}", sentence(&urgent.reason)))
        }
        (Some(urgent), Level::Groups) => (urgent.service, urgent.change, urgent.reason),
        (Some(urgent), Level::Services) if urgent.change.is_empty() => {
            (String::new(), version(), urgent.reason)
        }
        (Some(urgent), Level::Services) => (String::new(), urgent.change, urgent.reason),
        (None, Level::Groups) => Default::default(),
        // A current tile stays quiet. Its reason is on the card that it opens.
        (None, Level::Services) => (String::new(), version(), String::new()),
    };
    let square = |(name, state, lines): (String, Option<State>, Tally)| {
        let unknown = lines.unknown().filter(|_| state != Some(State::Unknown));
        let words = format!("{name}: {}", state.map_or("Not here", state_word));
        let words = unknown.iter().fold(words, |words, unknown| format!("{words}, {unknown}"));
        view! {
            <i role="img" aria-label=words.clone() data-tip=words class:partly=unknown.is_some() data-state=state.map_or("absent", State::as_str)></i>
        }
    };
    let mark = summary.state.map(|state| {
        // A tile stays bright with unknown lines in it, so their number shows at every size.
        let count = tally.unknown().filter(|_| unknown < tally.total()).map(|words| {
            view! {
                <span class="unknown-count" role="img" aria-label=words.clone() data-tip=words>{state_shape(State::Unknown)} {digits(unknown)}</span>
            }
        });
        let stale = summary.stale.then(|| {
            view! { <span class="unknown-count stale" role="img" aria-label=matrix::STALE_BADGE data-tip=matrix::STALE_BADGE>{icon(Icon::Clock)} <span>"stale"</span></span> }
        });
        view! { <span class="shape">{stale} {count} <span role="img" aria-label=state_word(state)>{state_shape(state)}</span></span> }
    });
    let logo =
        (level == Level::Groups && summary.state.is_some()).then(|| view! { <Logo cells=summary.lines /> });
    view! {
        <span class="title"><strong class="clip">{tile.title.clone()}</strong> {mark}</span>
        <span class="middle">
            {logo}
            <span class="urgent">
                <b class="clip">{subject}</b> " " <code class="clip">{change}</code> " " <span class="clip reason">{reason}</span>
                {names}
            </span>
        </span>
        <span class="foot">
            <span class="clip">{foot}<span class="words">{words}</span></span>
            <span class="squares">{summary.strip.into_iter().map(square).collect_view()}</span>
        </span>
    }
    .into_any()
}
