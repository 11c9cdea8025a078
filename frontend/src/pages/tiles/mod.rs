//! The matrix drawn like the logo: a board with a cell per application, team or state.

mod arrows;
mod board;
mod cards;
mod scope;
mod tv;

use std::sync::Arc;

use goliash_shared::api::{Me, Role};
use goliash_shared::matrix::Grouping;
use goliash_shared::names::find_named;
use goliash_view_model::estate::Entry;
use goliash_view_model::tiles::{self, Fit, Tile};
use leptos::prelude::*;
use leptos::{ev, html};

use super::first_steps::FirstSteps;
use super::shown::Shown;
use crate::browser::address::{Query, param};
use crate::browser::{focus, on_resize, on_window, scoped_memo};
use crate::components::{
    Icon, ProblemNotice, SearchBox, Segments, Skeleton, Switch, TimeTravelBar, ViewSwitch, icon, named,
    set_title,
};
use crate::server::may;
use board::{Board, Level};
use cards::GroupCard;
use scope::{Legend, SIDE_BY_SIDE, Scope};
use tv::TvHeader;

/// Without a sign-in this is a display link's page, which stays in TV mode.
#[component]
pub fn TilesPage() -> impl IntoView {
    set_title("Tiles");
    let (shown, query, signed_in) = (Shown::of_page(), Query::of_page(), use_context::<Me>().is_some());
    provide_context(shown);
    let [group, env, app, tv] = ["group", "env", "app", "tv"].map(param);
    let tv = Memo::new(move |_| tv.get() == "1" || !signed_in);
    let grouping = Memo::new(move |_| {
        group
            .read()
            .parse()
            .ok()
            .filter(|grouping| *grouping != Grouping::None)
            .unwrap_or(Grouping::Application)
    });
    let environments = shown.environments();
    let cycled = tv::cycle(tv, environments);
    let scope = Memo::new(move |_| {
        let wanted = env.read().trim().to_lowercase();
        let named = find_named(environments.get(), &wanted, |name| name);
        let chosen = if env.get() == SIDE_BY_SIDE { Some(Scope::Side) } else { named.map(Scope::One) };
        cycled.get().or(chosen).unwrap_or(Scope::All)
    });
    let environment = Signal::derive(move || scope.get().environment());
    let entries = Memo::new(move |_| {
        let (estate, keeps) = (shown.estate().read(), shown.filter());
        estate
            .iter()
            .flat_map(|estate| &estate.entries)
            .filter(|entry| keeps(entry))
            .cloned()
            .collect::<Vec<_>>()
    });
    let tiles =
        Memo::new(move |_| tiles::of_groups(&entries.read(), grouping.get(), environment.read().as_deref()));
    let open = Memo::new(move |_| {
        let (tiles, app) = (tiles.read(), app.get());
        let by_part = || tiles.iter().find(|tile| tile.parts.contains(&app));
        tiles.iter().find(|tile| tile.key == app).or_else(by_part).cloned()
    });
    let open_key = Memo::new(move |_| open.read().as_ref().map(|tile| tile.key.clone()));
    let is_empty = Memo::new(move |_| shown.estate().read().as_ref().map(|estate| estate.entries.is_empty()));
    let is_filtered_out = Memo::new(move |_| entries.read().is_empty());

    on_window(ev::keydown, move |event| arrows::follow(&event));
    focus::shortcut("Escape", move || {
        if open_key.read_untracked().is_some() {
            cards::close_card(query);
        } else if signed_in && tv.get_untracked() {
            tv::leave(query);
        }
    });

    let card = move |_| {
        let first = open.get_untracked().unwrap_or_default();
        let tile = Memo::new(move |_| open.get().unwrap_or_else(|| first.clone()));
        view! { <GroupCard tile environment grouping signed_in /> }
    };
    let admin = signed_in && may(Role::Admin);
    let content = move || match is_empty.get() {
        None => shown.asked.problem.read().is_none().then(Skeleton).into_any(),
        Some(true) if shown.travel.is_past.get() => {
            view! { <p class="blank">"Nothing ran then."</p> }.into_any()
        }
        Some(true) if tv.get() => view! { <p class="blank">"No service runs yet."</p> }.into_any(),
        Some(true) => view! { <FirstSteps admin /> }.into_any(),
        Some(false) if is_filtered_out.get() => shown.no_match(),
        Some(false) => {
            view! { <Boards tiles entries grouping scope environments marked=open_key tv /> }.into_any()
        }
    };
    let header = move || {
        match tv.get() {
        true => view! { <TvHeader scope entries cycling=Signal::derive(move || cycled.read().is_some()) can_leave=signed_in /> }.into_any(),
        false => view! { <Controls scope entries grouping environments /> }.into_any(),
    }
    };
    // Otherwise a wall set to a deleted environment would show all of them as if they were that one.
    let unknown = move || {
        (is_empty.get().is_some() && scope.get() == Scope::All && !env.read().is_empty()).then(|| {
            view! { <p class="notice" data-state="behind" role="alert">{format!("No environment is named “{}”, so all are shown.", env.get())}</p> }
        })
    };
    view! {
        <div class="page tiles-page" class:tv=tv>
            {header}
            {unknown}
            {shown.unreported_notice()}
            <ProblemNotice problem=shown.asked.problem retry=true />
            {content}
            <For each=move || open_key.get() key=String::clone children=card />
        </div>
    }
}

#[component]
fn Controls(
    scope: Memo<Scope>,
    entries: Memo<Vec<Arc<Entry>>>,
    grouping: Memo<Grouping>,
    environments: Memo<Vec<String>>,
) -> impl IntoView {
    let (query, shown) = (Query::of_page(), expect_context::<Shown>());
    let scopes = Signal::derive(move || {
        let own = |value: &str, text: &str| vec![(value.to_owned(), text.to_owned())];
        [own("", "All"), named(environments.get()), own(SIDE_BY_SIDE, "Side by side")].concat()
    });
    let chosen = Signal::derive(move || match scope.get() {
        Scope::All => String::new(),
        Scope::One(name) => name,
        Scope::Side => SIDE_BY_SIDE.to_owned(),
    });
    let groupings = [Grouping::Application, Grouping::Team, Grouping::Status];
    let groupings = groupings.map(|grouping| (grouping.to_string(), grouping.title().to_owned())).to_vec();
    view! {
        <header class="heading">
            <div><h1>"Tiles"</h1><Legend scope entries /></div>
            <div class="actions">
                <button class="button" on:click=move |_| tv::enter(query)>{icon(Icon::Screen)} "TV mode"</button>
                <ViewSwitch tiles=true />
            </div>
        </header>
        <TimeTravelBar travel=shown.travel note="Colours describe the present, so only failing rollouts have one." />
        {shown.summary()}
        <div class="toolbar">
            <SearchBox label="Filter services" value=shown.words main=true />
            <Show when=move || shown.only_drift.get()><Switch name="drift" label="Only with drift" /></Show>
            <Segments name="env" label="Env" options=scopes chosen />
            <Segments name="group" label="Group by" options=groupings chosen=Signal::derive(move || grouping.get().to_string()) />
        </div>
    }
}

#[component]
fn Boards(
    tiles: Memo<Vec<Arc<Tile>>>,
    entries: Memo<Vec<Arc<Entry>>>,
    grouping: Memo<Grouping>,
    scope: Memo<Scope>,
    environments: Memo<Vec<String>>,
    marked: Memo<Option<String>>,
    tv: Memo<bool>,
) -> impl IntoView {
    let side = Memo::new(move |_| scope.get() == Scope::Side);
    let (element, room) = (NodeRef::<html::Div>::new(), RwSignal::new((1920.0, 1080.0)));
    on_resize(element, move |width, height| room.set((width, height)));
    let boards = move || if side.get() { environments.read().len().max(1) } else { 1 };
    let fit = Memo::new(move |_| {
        let (width, height) = room.get();
        let doubles = tiles.read().iter().filter(|tile| tile.double).count();
        tv.get().then(|| Fit::of(tiles.read().len(), doubles, width / boards() as f64, height))
    });
    let detail = move || match fit.get() {
        Some(fit) => fit.detail(room.get().1),
        None if side.get() => "brief",
        None => "full",
    };
    let beside = move |name: String| {
        let environment = Signal::stored(Some(name.clone()));
        // A service's status differs between the boards, and its application and team do not.
        let tiles = scoped_memo(move || match grouping.get() {
            Grouping::Status => {
                tiles::of_groups(&entries.read(), Grouping::Status, environment.read().as_deref())
            }
            _ => tiles.get(),
        });
        view! {
            <section class="board" aria-label=name.clone()>
                <h2 class="clip">{name.clone()}</h2>
                <Board tiles level=Level::Groups environment marked />
            </section>
        }
    };
    let content = move || match side.get() {
        true => {
            let environments = scoped_memo(move || environments.get());
            view! { <For each=move || environments.get() key=String::clone children=beside /> }.into_any()
        }
        false => {
            let environment = Signal::derive(move || scope.get().environment());
            view! { <div class="board"><Board tiles level=Level::Groups environment marked /></div> }
                .into_any()
        }
    };
    view! {
        <div
            class="boards"
            class:side=side
            class:dimmed=move || marked.read().is_some()
            node_ref=element
            data-detail=detail
            style=("--columns", move || fit.get().map_or(1, |fit| fit.columns).to_string())
            style=("--size", move || format!("{:.1}px", fit.get().map_or(0.0, |fit| fit.size)))
        >
            {content}
        </div>
    }
}
