//! States, each shown as a colour together with a shape and a word.

use goliash_shared::api::State;
use leptos::prelude::*;

use super::{Icon, clipped, icon};

/// A state's shape alone, named for screen readers and on hover.
pub fn state_mark(state: State) -> AnyView {
    let word = state_word(state);
    view! {
        <span class="mark" data-state=state.as_str() role="img" aria-label=word data-tip=word>
            {state_shape(state)}
        </span>
    }
    .into_any()
}

/// A state's shape with a word of the caller's.
pub fn status(state: State, word: impl Into<String>) -> AnyView {
    view! { <span class="status" data-state=state.as_str()>{state_shape(state)} {clipped(word)}</span> }
        .into_any()
}

pub fn badge(state: State, symbol: Icon, text: String, explanation: Option<String>) -> AnyView {
    view! {
        <span class="badge" data-state=state.as_str() data-tip=explanation>
            {icon(symbol)}
            <span>{text}</span>
        </span>
    }
    .into_any()
}

pub fn state_word(state: State) -> &'static str {
    goliash_shared::matrix::state_title(state)
}

pub fn state_shape(state: State) -> AnyView {
    icon(match state {
        State::Attention => Icon::Warning,
        State::Behind => Icon::DownCircle,
        State::Unknown => Icon::OpenCircle,
        State::Current => Icon::CheckCircle,
    })
}

/// A state's shape, which shows its reason on hover, on focus and on a tap.
pub fn reason_button(state: State, word: &str, reason: &str) -> AnyView {
    let words = format!("{word}. {reason}");
    view! {
        <button type="button" class="why mark" data-state=state.as_str() aria-label=words.clone() data-tip=words>
            {state_shape(state)}
        </button>
    }
    .into_any()
}
