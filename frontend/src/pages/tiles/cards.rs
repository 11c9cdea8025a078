//! What lies over the board: a group's own board, and over that one service.

use std::sync::Arc;

use goliash_shared::api::{Line, Releases, Role, line_title};
use goliash_shared::matrix::Grouping;
use goliash_view_model::text::explain_drift;
use goliash_view_model::tiles::{NO_NAME_KEY, Tile};
use leptos::prelude::*;

use super::board::{Board, Level};
use crate::browser::address::{Query, child, needs_page_load, param, with_query};
use crate::browser::focus;
use crate::components::{
    Icon, Modal, Overlay, ProblemNotice, code, icon, icon_button, released, service_address, stages,
    state_word, status,
};
use crate::pages::application_owner::owner_button;
use crate::pages::shown::Shown;
use crate::server::{Remote, may};

#[component]
pub fn GroupCard(
    tile: Memo<Arc<Tile>>,
    environment: Signal<Option<String>>,
    grouping: Memo<Grouping>,
    signed_in: bool,
) -> impl IntoView {
    let (query, service) = (Query::of_page(), param("service"));
    let tiles = Memo::new(move |_| tile.read().line_tiles());
    let open = Memo::new(move |_| tiles.read().iter().find(|tile| tile.key == *service.read()).cloned());
    let open_key = Memo::new(move |_| open.read().as_ref().map(|tile| tile.key.clone()));
    request_animation_frame(|| {
        if focus::all("dialog[open]").is_empty() {
            focus::all(".card .tile").iter().take(1).for_each(focus::set);
        }
    });
    let title = move || tile.read().title.clone();
    let (overlay, member, key) =
        (Overlay::of_page(), signed_in && may(Role::Member), tile.read_untracked().key.clone());
    let owner = move || {
        (member && grouping.get() == Grouping::Application && key != NO_NAME_KEY)
            .then(|| owner_button(overlay, key.clone()))
    };
    let service_card = move |_| {
        let first = open.get_untracked().unwrap_or_default();
        let line = Memo::new(move |_| open.read().as_ref().unwrap_or(&first).entries[0].line.clone());
        view! { <ServiceCard line signed_in /> }
    };
    view! {
        <section class="card" aria-label=title>
            <header>
                <div>
                    <h2 class="clip">{title}</h2>
                    <p class="clip">
                        {move || environment.get().map(|name| format!("In {name} · "))}
                        {move || tile.read().caption.clone()}
                    </p>
                </div>
                {owner}
                {icon_button(Icon::Close, "Close".to_owned(), move || close_card(query))}
            </header>
            <Board tiles level=Level::Services environment marked=open_key />
        </section>
        <For each=move || open_key.get() key=String::clone children=service_card />
    }
}

/// Closes a group's card, and returns to its cell.
pub fn close_card(query: Query) {
    focus::all(".boards .tile[aria-current]").iter().take(1).for_each(focus::set);
    query.push(&[("app", ""), ("service", "")]);
}

#[component]
fn ServiceCard(line: Memo<Line>, signed_in: bool) -> impl IntoView {
    let (query, environments) = (Query::of_page(), expect_context::<Shown>().environments());
    let Line { service, component, .. } = line.get_untracked();
    let name = line_title(&service, component.as_deref(), None);
    let close = move || query.push(&[("service", "")]);
    let facts = move || {
        let line = line.get();
        let about: Vec<String> = line.app.into_iter().chain(line.owner).chain(line.upstream).collect();
        view! { {status(line.state, state_word(line.state))} <span class="clip muted">{about.join(" · ")}</span> }
    };
    let drifts = move || {
        let line = line.read();
        let all = line.cells.iter().flat_map(|cell| cell.drifts.iter().map(move |drift| (cell, drift)));
        let items: Vec<_> = all
            .map(|(cell, drift)| view! { <li>{status(drift.kind.state(), cell.environment.clone())} <span>{explain_drift(drift)}</span></li> })
            .collect();
        (!items.is_empty()).then(|| view! { <h3>"Drift"</h3> <ul class="drifts">{items}</ul> })
    };
    let href = service_address(&service, component.as_deref());
    let page = signed_in.then(|| {
        let rel = needs_page_load(&href).then_some("external");
        view! { <div class="actions"><a class="button primary" href=href rel=rel>"Open the service's page" {icon(Icon::ArrowRight)}</a></div> }
    });
    view! {
        <Modal class="service-card" label=name.clone() on_close=close>
            <header><h2>{name}</h2> {icon_button(Icon::Close, "Close".to_owned(), close)}</header>
            <div class="body">
                <p class="about">{facts}</p>
                {move || stages(&line.read(), &environments.read())}
                {drifts}
                <h3>"Newest release"</h3>
                <NewestRelease line signed_in />
                {page}
            </div>
        </Modal>
    }
}

/// A display link sees only the matrix, and so no notes.
#[component]
fn NewestRelease(line: Memo<Line>, signed_in: bool) -> impl IntoView {
    let latest = Memo::new(move |_| line.read().latest.clone());
    let released_at = Memo::new(move |_| line.read().latest_released_at);
    let releases = Remote::<Releases>::once(move || {
        let line = line.read_untracked();
        let component = [("component", line.component.as_deref().unwrap_or_default())];
        (latest.read().is_some() && signed_in)
            .then(|| with_query(&(child("services", &line.service) + "/releases"), &component))
    });
    let release = move || {
        let Some(tag) = latest.get() else {
            return view! { <p class="muted">"None is known."</p> }.into_any();
        };
        let found =
            releases.value.get().into_iter().flat_map(|all| all.releases).find(|release| release.tag == tag);
        let (published, url, notes) =
            found.map(|one| (one.published_at, one.url, one.notes_html)).unwrap_or_default();
        view! {
            <p class="about">
                {code(tag)}
                {published.or(released_at.get()).map(|at| released(at, false))}
                {url.map(|url| view! { <a class="link" href=url target="_blank" rel="noopener noreferrer">"Release notes"</a> })}
            </p>
            // The server has taken out all that could run or load.
            {notes.map(|html| view! { <div class="markdown" role="region" aria-label="Notes" tabindex="0" inner_html=html></div> })}
        }
        .into_any()
    };
    let failure = move || line.get().upstream_error.map(|reason| format!("The last check failed: {reason}"));
    view! { {release} <p class="note">{failure}</p> <ProblemNotice problem=releases.problem retry=true /> }
}
