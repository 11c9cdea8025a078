//! Controls whose value lives in the address.

use goliash_shared::api::{Place, Places};
use leptos::html::Input;
use leptos::prelude::*;

use super::{Icon, icon};
use crate::browser::address::{Query, param};
use crate::browser::focus;
use crate::server::Remote;

/// Values and their labels.
pub type Options = Vec<(String, String)>;

/// Options that are labelled with their own values.
pub fn named(names: impl IntoIterator<Item = String>) -> Options {
    names.into_iter().map(|name| (name.clone(), name)).collect()
}

/// A text filter. `/` jumps to a page's `main` one, and Escape empties it.
#[component]
pub fn SearchBox(
    label: &'static str,
    value: RwSignal<String>,
    #[prop(optional)] main: bool,
) -> impl IntoView {
    let input = NodeRef::<Input>::new();
    if main {
        focus::shortcut("/", move || input.get_untracked().iter().for_each(|input| focus::set(input)));
    }
    view! {
        <div class="search" class:main=main>
            {main.then(|| icon(Icon::Search))}
            <input
                type="search"
                node_ref=input
                aria-label=label
                placeholder=label
                autocomplete="off"
                spellcheck="false"
                bind:value=value
            />
            {main.then(|| view! { <kbd aria-hidden="true">"/"</kbd> })}
        </div>
    }
}

#[component]
pub fn FilterSelect(
    name: &'static str,
    label: &'static str,
    /// The label of no choice.
    any: &'static str,
    #[prop(into)] options: Signal<Options>,
) -> impl IntoView {
    let (chosen, query) = (param(name), Query::of_page());
    let all = move || {
        let mut all = [vec![(String::new(), any.to_owned())], options.get()].concat();
        // A link may name what is gone, and the list is still filtered by it.
        if all.iter().all(|(value, _)| *value != *chosen.read()) {
            all.extend(named([chosen.get()]));
        }
        option_views(all, &chosen.read())
    };
    view! {
        <select
            aria-label=label
            class:unset=move || chosen.read().is_empty()
            on:change=move |event| query.push(&[(name, &event_target_value(&event))])
        >
            {all}
        </select>
    }
}

/// A choice of environment and one of target, with those that were deleted.
pub fn place_filters() -> AnyView {
    let places = Remote::<Places>::at("places");
    let options = move |list: fn(&Places) -> &[Place]| {
        let option = |Place { name, deleted }: &Place| {
            (name.clone(), if *deleted { format!("{name} (deleted)") } else { name.clone() })
        };
        Signal::derive(move || places.value.read().iter().flat_map(list).map(option).collect::<Options>())
    };
    view! {
        <FilterSelect name="environment" label="Environment" any="All environments" options=options(|places| &places.environments) />
        <FilterSelect name="target" label="Target" any="All targets" options=options(|places| &places.targets) />
    }
    .into_any()
}

/// An on or off filter, which the address holds as `name=1`.
#[component]
pub fn Switch(name: &'static str, label: &'static str) -> impl IntoView {
    let (value, query) = (param(name), Query::of_page());
    view! {
        <label class="switch">
            <input
                type="checkbox"
                role="switch"
                prop:checked=move || value.get() == "1"
                on:change=move |event| query.push(&[(name, if event_target_checked(&event) { "1" } else { "" })])
            />
            {label}
        </label>
    }
}

/// A choice of a few, all in view. The first is the default, and stays out of the address.
#[component]
pub fn Segments(
    name: &'static str,
    label: &'static str,
    #[prop(into)] options: Signal<Options>,
    #[prop(into)] chosen: Signal<String>,
) -> impl IntoView {
    let query = Query::of_page();
    let segment = move |(index, (value, text)): (usize, (String, String))| {
        let param = if index == 0 { String::new() } else { value.clone() };
        view! {
            <label>
                <input
                    type="radio"
                    name=name
                    prop:checked=move || chosen.get() == value
                    on:change=move |_| query.push(&[(name, &param)])
                />
                <span class="clip">{text}</span>
            </label>
        }
    };
    view! {
        <div class="segments" role="radiogroup" aria-label=label>
            <span aria-hidden="true">{label}</span>
            <div>{move || options.get().into_iter().enumerate().map(segment).collect_view()}</div>
        </div>
    }
}

pub fn option_views(options: Options, chosen: &str) -> AnyView {
    let option = |(value, text): (String, String)| {
        let selected = value == chosen;
        view! { <option value=value prop:selected=selected>{text}</option> }
    };
    options.into_iter().map(option).collect_view().into_any()
}
