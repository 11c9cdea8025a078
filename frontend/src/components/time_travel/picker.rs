//! The button and the bar that choose a moment.

use goliash_shared::time::{Span, Timestamp};
use leptos::prelude::*;

use super::moment::TimeTravel;
use super::timeline::TimelineStrip;
use crate::browser::{clock, focus};
use crate::components::{Icon, icon};

const SHORTCUTS: [(&str, Span); 3] =
    [("1 hour ago", Span::hours(1)), ("1 day ago", Span::days(1)), ("1 week ago", Span::days(7))];

#[component]
pub fn TimeTravelButton(travel: TimeTravel) -> impl IntoView {
    let toggle = move |_| {
        travel.picking.update(|picking| *picking = !*picking);
        request_animation_frame(|| focus::all(".travel [type=datetime-local]").iter().for_each(focus::set));
    };
    view! {
        <button id="time-travel" class="button" aria-expanded=move || travel.is_open().to_string() on:click=toggle>
            {icon(Icon::History)} "Time travel"
        </button>
    }
}

/// The picker, which turns into a banner while the past shows.
#[component]
pub fn TimeTravelBar(travel: TimeTravel, #[prop(optional)] note: &'static str) -> impl IntoView {
    view! { <Show when=move || travel.is_open()><Picker travel note /></Show> }
}

#[component]
fn Picker(travel: TimeTravel, note: &'static str) -> impl IntoView {
    let (typed, refusal) = (RwSignal::new(String::new()), RwSignal::new(""));
    Effect::new(move || {
        typed.set(clock::to_field(travel.moment().unwrap_or_else(clock::now)));
        refusal.set("");
        travel.is_edited.set(false);
    });
    on_cleanup(move || _ = travel.is_edited.try_set(false));
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let shown = travel.moment().map(clock::to_field).and_then(|field| clock::from_field(&field));
        match clock::from_field(&typed.read()) {
            None => refusal.set("Give a whole date and time."),
            Some(moment) if moment > clock::now() => refusal.set("That moment is still to come."),
            // The field cannot hold fractions of a second, so sending it unchanged must not drop them.
            Some(moment) if Some(moment) == shown => {
                refusal.set("");
                travel.is_edited.set(false);
            }
            Some(moment) => travel.go(moment),
        }
    };
    let shortcut = move |(text, back): (&'static str, Span)| {
        let go = move |_| travel.go(Timestamp::from_seconds(clock::now().seconds()) - back);
        view! { <button type="button" class="button quiet" on:click=go>{text}</button> }
    };
    let headline = move || match (travel.moment(), travel.is_past.get()) {
        (Some(moment), _) => format!("Showing the past: {}", clock::in_full(moment)),
        (None, true) => "The address holds no readable time".to_owned(),
        (None, false) => "See what ran at any moment".to_owned(),
    };
    view! {
        <form class="travel" class:past=travel.is_past aria-label="Time travel" novalidate on:submit=submit>
            <div class="headline">
                {icon(Icon::History)}
                <div>
                    <strong aria-live="polite">{headline}</strong>
                    <p>{move || if travel.is_past.get() { note } else { "" }}</p>
                </div>
            </div>
            <div class="actions">
                <Show when=move || !travel.is_past.get()>{SHORTCUTS.map(shortcut)}</Show>
                <label>
                    <span class="unseen">"Date and time in "</span>
                    <span class="zone">{clock::zone()}</span>
                    <input type="datetime-local" step="1" bind:value=typed on:input=move |_| travel.is_edited.set(true) />
                </label>
                <button class="button">"Show"</button>
                <button type="button" class="button" class:primary=travel.is_past on:click=move |_| travel.leave()>
                    {move || if travel.is_past.get() { "Back to now" } else { "Cancel" }}
                </button>
            </div>
            <p class="note refused" role="alert">{refusal}</p>
            <TimelineStrip travel />
        </form>
    }
}
