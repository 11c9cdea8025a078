//! Choosing what to compare.

use goliash_shared::time::{Span, Timestamp};
use leptos::prelude::*;

use crate::browser::address::{Query, param, with_query};
use crate::browser::clock;
use crate::components::{FilterSelect, Icon, icon, icon_button, named, option_views};
use crate::server::Live;

pub const DEFAULT_FROM: &str = "24h";
const LOOK_BACKS: [(&str, &str); 3] = [("1h", "1 hour"), (DEFAULT_FROM, "24 hours"), ("7d", "7 days")];

#[component]
pub fn Controls(by_environment: Memo<bool>, from: Memo<String>) -> impl IntoView {
    let environments = Live::of_page().environments();
    // The last two, where a difference matters most.
    let last_two = move || match &environments.read()[..] {
        [.., one, other] => Some(with_query("/compare", &[("from_env", one), ("to_env", other)])),
        _ => None,
    };
    let current = move |wanted: bool| move || (by_environment.get() == wanted).then_some("true");
    let fields = move || match by_environment.get() {
        true => view! { <Environments environments /> }.into_any(),
        false => view! { <Moments from environments /> }.into_any(),
    };
    view! {
        <div class="toolbar compare">
            <nav class="segments" aria-label="What to compare" hidden=move || last_two().is_none()>
                <div>
                    <a href="/compare" aria-current=current(false)>"Two moments"</a>
                    <a href=last_two aria-current=current(true)>"Two environments"</a>
                </div>
            </nav>
            {fields}
        </div>
    }
}

#[component]
fn Environments(environments: Memo<Vec<String>>) -> impl IntoView {
    let (query, from, to) = (Query::of_page(), param("from_env"), param("to_env"));
    let choice = move |name: &'static str,
                       label: &'static str,
                       own: Memo<String>,
                       other_name: &'static str,
                       other: Memo<String>| {
        let choose = move |event| {
            // Choosing the other side's environment swaps the two.
            let (chosen, other) = (event_target_value(&event), other.get_untracked());
            query.push(&[
                (name, &chosen),
                (other_name, &if chosen == other { own.get_untracked() } else { other }),
            ]);
        };
        view! { <select aria-label=label on:change=choose>{move || option_views(named(environments.get()), &own.read())}</select> }
    };
    let swap = move || query.push(&[("from_env", &to.get_untracked()), ("to_env", &from.get_untracked())]);
    view! {
        {choice("from_env", "First environment", from, "to_env", to)}
        {icon_button(Icon::Swap, "Swap the environments".to_owned(), swap)}
        {choice("to_env", "Second environment", to, "from_env", from)}
    }
}

#[component]
fn Moments(from: Memo<String>, environments: Memo<Vec<String>>) -> impl IntoView {
    let (query, to) = (Query::of_page(), param("to"));
    let field_of =
        |text: &str| Timestamp::parse_relative(text, clock::now()).map(clock::to_field).unwrap_or_default();
    let [typed_from, typed_to] = [from, to].map(|saved| {
        let typed = RwSignal::new(String::new());
        Effect::new(move || typed.set(field_of(&saved.read())));
        typed
    });
    let refusal = RwSignal::new("");
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let [start, end] = [typed_from, typed_to].map(|typed| clock::from_field(&typed.read_untracked()));
        refusal.set(match start {
            Some(start) if end.is_some_and(|end| end <= start) => {
                "The first moment must come before the second."
            }
            Some(start) if !is_half_filled(".compare input") => {
                query.push(&[
                    ("from", &start.to_string()),
                    ("to", &end.map(|end| end.to_string()).unwrap_or_default()),
                ]);
                ""
            }
            _ => "Give a whole date and time.",
        });
    };
    // Counted back from the second moment, for "the hour before the incident".
    let look_back = move |(span, text): (&'static str, &'static str)| {
        let go = move |_| {
            if is_half_filled("#compare-to") {
                return refusal.set("Complete the second time, or empty it.");
            }
            refusal.set("");
            match clock::from_field(&typed_to.read_untracked()).zip(span.parse::<Span>().ok()) {
                Some((end, span)) => {
                    query.push(&[("from", &(end - span).to_string()), ("to", &end.to_string())])
                }
                None => query.push(&[("from", span), ("to", "")]),
            }
        };
        view! { <button type="button" class="button quiet" on:click=go>{text}</button> }
    };
    view! {
        <FilterSelect name="environment" label="Environment" any="All environments" options=Signal::derive(move || named(environments.get())) />
        <form novalidate on:submit=submit>
            <input type="datetime-local" step="1" aria-label="From" bind:value=typed_from />
            {icon(Icon::ArrowRight)}
            <input type="datetime-local" step="1" id="compare-to" aria-label="To" aria-describedby="compare-hint" bind:value=typed_to />
            <button class="button">"Compare"</button>
            <span role="group" aria-label="Look back from the second moment">{LOOK_BACKS.map(look_back)}</span>
        </form>
        <p id="compare-hint" class="note" class:refused=move || !refusal.get().is_empty() aria-live="polite">
            {move || match refusal.get() {
                "" => format!("Times are in {}. With no second time, the comparison runs up to now.", clock::zone()),
                reason => reason.to_owned(),
            }}
        </p>
    }
}

/// Such a field has no value, just like an empty one.
fn is_half_filled(fields: &str) -> bool {
    !crate::browser::focus::all(&format!("{fields}:invalid")).is_empty()
}
