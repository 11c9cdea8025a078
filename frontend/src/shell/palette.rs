//! The search, which jumps to any service, application, target or page.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use goliash_shared::api::{Line, State, Target};
use goliash_shared::matrix::{self, Grouping};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use leptos_router::hooks::use_navigate;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32String};

use super::places::places;
use crate::browser::address::{self, child, with_query};
use crate::browser::{focus, storage};
use crate::components::{Icon, Modal, icon, state_mark};
use crate::server::{Estate, Live, Remote};

const RECENTS: &str = "goliash.recents";
const RECENTS_KEPT: usize = 5;
const RESULTS_SHOWN: usize = 20;

#[derive(Clone, PartialEq)]
struct Destination {
    kind: &'static str,
    name: String,
    href: String,
    state: Option<State>,
    letters: Utf32String,
}

/// All that the search needs of a service.
#[derive(PartialEq, serde::Deserialize)]
struct Named {
    name: String,
}

#[component]
pub fn Palette(open: RwSignal<bool>) -> impl IntoView {
    let (live, navigate) = (Live::of_page(), use_navigate());
    let (targets, services) = (Remote::<Vec<Target>>::at("targets"), Remote::<Vec<Named>>::at("services"));
    let all = Memo::new(move |_| {
        let (targets, services) = (targets.value.read(), services.value.read());
        destinations(
            live.estate.read().as_ref(),
            services.as_deref().unwrap_or_default(),
            targets.as_deref().unwrap_or_default(),
        )
    });
    let (typed, active) = (RwSignal::new(String::new()), RwSignal::new(0));
    let recents = StoredValue::new(storage::recall::<Vec<String>>(RECENTS).unwrap_or_default());
    let matcher = StoredValue::new_local(Matcher::new(Config::DEFAULT));
    // Each with whether it is offered as a recent one.
    let results = Memo::new(move |_| {
        let (all, typed, recents) = (all.read(), typed.read(), recents.read_value());
        if !typed.trim().is_empty() {
            let found = best(&all, &typed, &mut matcher.write_value());
            return found.into_iter().map(|one| (one.clone(), false)).collect::<Vec<_>>();
        }
        let recent = recents.iter().filter_map(|href| all.iter().find(|one| one.href == *href));
        let pages = all.iter().take(places().len()).filter(|one| !recents.contains(&one.href));
        recent.map(|one| (one.clone(), true)).chain(pages.map(|one| (one.clone(), false))).collect()
    });
    let chosen = Memo::new(move |_| active.get().min(results.read().len().saturating_sub(1)));
    let pick = UnsyncCallback::new(move |index: usize| {
        let Some(href) = results.read_untracked().get(index).map(|(one, _)| one.href.clone()) else { return };
        let others = recents.get_value().into_iter().filter(|other| *other != href);
        storage::remember(
            RECENTS,
            &[href.clone()].into_iter().chain(others).take(RECENTS_KEPT).collect::<Vec<_>>(),
        );
        if address::confuses_router(&href) {
            address::load(&href)
        } else {
            navigate(&href, Default::default())
        }
        open.set(false);
    });
    let keys = move |event: KeyboardEvent| {
        let count = results.read_untracked().len().max(1);
        match focus::key(&event).as_deref() {
            Some("ArrowDown") => active.set((chosen.get_untracked() + 1) % count),
            Some("ArrowUp") => active.set((chosen.get_untracked() + count - 1) % count),
            Some("Enter") if !event.is_composing() => pick.run(chosen.get_untracked()),
            _ => return,
        }
        event.prevent_default();
        request_animation_frame(|| {
            focus::all(".palette [aria-selected=true]").iter().for_each(focus::reveal)
        });
    };
    // A place in the list keeps its element, so that a keystroke mostly changes text.
    let option = move |index: usize| {
        let name = move || results.read().get(index).map(|(one, _)| one.name.clone()).unwrap_or_default();
        let look =
            Memo::new(move |_| results.read().get(index).map(|(one, recent)| (one.kind, one.state, *recent)));
        let content = move |(kind, state, recent): (&'static str, Option<State>, bool)| {
            let symbol = if kind == "Target" { Icon::Server } else { Icon::ArrowRight };
            view! {
                {state.map_or_else(|| icon(symbol), state_mark)}
                <span class="clip name">{name}</span>
                {recent.then(|| view! { <span class="tag">"recent"</span> })}
                <span class="kind">{kind}</span>
            }
        };
        view! {
            <li
                role="option"
                id=format!("result-{index}")
                aria-selected=move || (chosen.get() == index).to_string()
                on:pointermove=move |_| active.set(index)
                on:click=move |_| pick.run(index)
            >
                {move || look.get().map(content)}
            </li>
        }
    };
    let nothing = move || results.read().is_empty();
    view! {
        <Modal class="palette" label="Search" on_close=move || open.set(false)>
            <header>
                {icon(Icon::Search)}
                <input
                    role="combobox"
                    aria-label="Search"
                    aria-controls="results"
                    aria-expanded=move || (!nothing()).to_string()
                    aria-activedescendant=move || (!nothing()).then(|| format!("result-{}", chosen.get()))
                    placeholder="Search services, applications, targets and pages"
                    autocomplete="off"
                    autocapitalize="off"
                    spellcheck="false"
                    on:keydown=keys
                    on:input=move |event| {
                        typed.set(event_target_value(&event));
                        active.set(0);
                    }
                />
            </header>
            <ul id="results" role="listbox" aria-label="Results" hidden=nothing>
                <For each=move || 0..results.read().len() key=|index| *index children=option />
            </ul>
            <p class="nothing" role="status">{move || nothing().then_some("Nothing has those letters in that order.")}</p>
            <footer class="keys note">
                <span><kbd>"↑"</kbd><kbd>"↓"</kbd> "move"</span>
                <span><kbd>"Enter"</kbd> "open"</span>
                <span><kbd>"Esc"</kbd> "close"</span>
            </footer>
        </Modal>
    }
}

/// The pages come first.
fn destinations(estate: Option<&Estate>, services: &[Named], targets: &[Target]) -> Vec<Destination> {
    let mut all = Vec::new();
    let mut add = |kind, name: &str, href, state| {
        all.push(Destination { kind, name: name.to_owned(), href, state, letters: name.into() });
    };
    places().iter().for_each(|place| add("Page", place.title, place.path.to_owned(), None));

    let lines: Vec<&Line> =
        estate.iter().flat_map(|estate| &estate.entries).map(|entry| &entry.line).collect();
    for own in lines.chunk_by(|one, other| one.service == other.service) {
        let name = &own[0].service;
        add("Service", name, child("/services", name), Some(matrix::state_of(own.iter().copied(), None)));
    }
    let running: BTreeSet<&String> = lines.iter().map(|line| &line.service).collect();
    for Named { name } in services.iter().filter(|service| !running.contains(&service.name)) {
        add("Service", name, child("/services", name), Some(State::Unknown));
    }
    for group in matrix::group(&lines, Grouping::Application) {
        let Some(heading) = &group.name else { continue };
        let members = || group.lines.iter().map(|index| lines[*index]);
        add(
            "Application",
            heading,
            with_query("/tiles", &[("app", heading)]),
            Some(matrix::state_of(members(), None)),
        );
        for part in group.parts.iter().filter(|part| *part != heading) {
            let state = matrix::state_of(members().filter(|line| line.app.as_ref() == Some(part)), None);
            add("Application", part, with_query("/tiles", &[("app", part)]), Some(state));
        }
    }
    targets.iter().for_each(|target| add("Target", &target.name, child("/targets", &target.id), None));
    all
}

fn best<'a>(all: &'a [Destination], typed: &str, matcher: &mut Matcher) -> Vec<&'a Destination> {
    let pattern = Pattern::new(typed, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    // Kept in order as it fills, since a first letter matches thousands and sorting them all would show.
    let mut found = Vec::with_capacity(RESULTS_SHOWN + 1);
    for one in all {
        let Some(score) = pattern.score(one.letters.slice(..), matcher) else { continue };
        let rank = (Reverse(score), one.name.len());
        if found.get(RESULTS_SHOWN - 1).is_none_or(|(last, _)| rank < *last) {
            found.insert(found.partition_point(|(other, _)| *other <= rank), (rank, one));
            found.truncate(RESULTS_SHOWN);
        }
    }
    found.into_iter().map(|(_, one)| one).collect()
}
