//! The search, which jumps to any service, program, application, target or page.

use goliash_shared::api::{State, Target};
use goliash_view_model::text::full_sentence;
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use leptos_router::hooks::use_navigate;
use nucleo_matcher::{Config, Matcher};

use super::destinations::{ServiceName, best_matches, destinations};
use super::navigation::nav_items;
use crate::browser::{address, focus, storage};
use crate::components::{Icon, Modal, icon, state_mark, state_word};
use crate::server::{Live, Remote};

const RECENTS: &str = "goliash.recents";
const RECENTS_KEPT: usize = 5;

#[component]
pub fn Palette(open: RwSignal<bool>) -> impl IntoView {
    let (live, navigate) = (Live::of_page(), use_navigate());
    let (targets, services) =
        (Remote::<Vec<Target>>::at("targets"), Remote::<Vec<ServiceName>>::at("services"));
    let all = Memo::new(move |_| {
        let (targets, services) = (targets.value.read(), services.value.read());
        destinations(
            live.estate.read().as_ref(),
            services.as_deref().unwrap_or_default(),
            targets.as_deref().unwrap_or_default(),
        )
    });
    let (typed, active) = (RwSignal::new(String::new()), RwSignal::new(0));
    let recents = StoredValue::new(storage::load::<Vec<String>>(RECENTS).unwrap_or_default());
    let matcher = StoredValue::new_local(Matcher::new(Config::DEFAULT));
    // Each with whether it is offered as a recent one.
    let results = Memo::new(move |_| {
        let (all, typed, recents) = (all.read(), typed.read(), recents.read_value());
        if !typed.trim().is_empty() {
            let found = best_matches(&all, &typed, &mut matcher.write_value());
            return found.into_iter().map(|one| (one.clone(), false)).collect::<Vec<_>>();
        }
        let recent = recents.iter().filter_map(|href| all.iter().find(|one| one.href == *href));
        let pages = all.iter().take(nav_items().len()).filter(|one| !recents.contains(&one.href));
        recent.map(|one| (one.clone(), true)).chain(pages.map(|one| (one.clone(), false))).collect()
    });
    let chosen = Memo::new(move |_| active.get().min(results.read().len().saturating_sub(1)));
    let pick = UnsyncCallback::new(move |index: usize| {
        let Some(href) = results.read_untracked().get(index).map(|(one, _)| one.href.clone()) else { return };
        let others = recents.get_value().into_iter().filter(|other| *other != href);
        storage::save(
            RECENTS,
            &[href.clone()].into_iter().chain(others).take(RECENTS_KEPT).collect::<Vec<_>>(),
        );
        if address::needs_page_load(&href) {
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
        let look = Memo::new(move |_| {
            let results = results.read();
            let (one, recent) = results.get(index)?;
            let status = one.status.as_ref();
            let tag = status.and_then(|status| status.unknown.clone());
            Some((one.kind, status.map(|status| status.state), tag, *recent))
        });
        let content =
            move |(kind, state, tag, recent): (&'static str, Option<State>, Option<String>, bool)| {
                let symbol = if kind == "Target" { Icon::Server } else { Icon::ArrowRight };
                view! {
                    {state.map_or_else(|| icon(symbol), state_mark)}
                    <span class="clip name">{name}</span>
                    {tag.map(|tag| view! { <span class="tag">{tag}</span> })}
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
    let reason = move || {
        let status = results.read().get(chosen.get())?.0.status.clone()?;
        Some(format!("{}. {}", state_word(status.state), full_sentence(&status.reason)))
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
                    aria-describedby="result-reason"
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
            <p id="result-reason" class="note reason">{reason}</p>
            <footer class="keys note">
                <span><kbd>"↑"</kbd><kbd>"↓"</kbd> "move"</span>
                <span><kbd>"Enter"</kbd> "open"</span>
                <span><kbd>"Esc"</kbd> "close"</span>
            </footer>
        </Modal>
    }
}
