use goliash_shared::api::State::{self, Attention, Behind, Current, Unknown};
use leptos::prelude::*;

const BRAND: [State; 9] = [Current, Current, Current, Current, Current, Behind, Current, Unknown, Attention];

/// A navy board of three by three cells, each in a state's colour.
#[component]
pub fn Logo(#[prop(default = BRAND)] cells: [State; 9]) -> impl IntoView {
    let cell = |(index, state): (usize, State)| {
        let (x, y) = (5 + 8 * (index % 3), 5 + 8 * (index / 3));
        view! { <rect x=x y=y width="6" height="6" rx="1.75" data-state=state.as_str() /> }
    };
    view! {
        <svg class="logo" viewBox="0 0 32 32" aria-hidden="true">
            <rect width="32" height="32" rx="8" />
            {cells.into_iter().enumerate().map(cell).collect_view()}
        </svg>
    }
}
