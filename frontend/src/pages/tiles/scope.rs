//! Which environments colour the board, and the legend that counts its lines.

use std::sync::Arc;

use goliash_shared::api::State;
use goliash_shared::matrix;
use goliash_view_model::estate::Entry;
use goliash_view_model::text::digits;
use leptos::prelude::*;

use crate::components::{state_shape, state_word};

pub const SIDE_BY_SIDE: &str = "side";

/// The environments that colour the board.
#[derive(Clone, PartialEq)]
pub enum Scope {
    All,
    One(String),
    /// A board for each.
    Side,
}

impl Scope {
    pub fn environment(self) -> Option<String> {
        if let Self::One(name) = self { Some(name) } else { None }
    }
}

/// What each colour means, and how many lines have it.
#[component]
pub fn Legend(scope: Memo<Scope>, entries: Memo<Vec<Arc<Entry>>>) -> impl IntoView {
    let states = Memo::new(move |_| {
        let (entries, environment) = (entries.read(), scope.get().environment());
        let lines = entries.iter().map(|entry| &entry.line);
        let there = lines.filter(|line| matrix::cells_in(line, environment.as_deref()).next().is_some());
        there.map(|line| matrix::state_of([line], environment.as_deref())).collect::<Vec<State>>()
    });
    let item = move |&state: &State| {
        let number = Memo::new(move |_| states.read().iter().filter(|own| **own == state).count());
        let words = move || match (state, number.get()) {
            (State::Attention, 0 | 2..) => "need attention".to_owned(),
            _ => state_word(state).to_lowercase(),
        };
        view! { <li><i data-state=state.as_str()>{state_shape(state)}</i> <b>{move || digits(number.get())}</b> " " {words}</li> }
    };
    view! { <ul class="legend" aria-label="Services by state">{State::ALL.iter().map(item).collect_view()}</ul> }
}
