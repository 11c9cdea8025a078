use goliash_shared::api::State::{self, Attention, Behind, Current, Unknown};
use leptos::prelude::*;

const BRAND: [State; 9] = [Current, Current, Current, Current, Current, Behind, Current, Unknown, Attention];

/// A navy board with a cell per state, in as many rows as columns.
#[component]
pub fn Logo(#[prop(default = BRAND.to_vec())] cells: Vec<State>) -> impl IntoView {
    let side = (cells.len().saturating_sub(1).isqrt() + 1).max(2);
    let size = 8 + 8 * side;
    // Rows that stay empty are shared between the top and the bottom.
    let drop = 4 * (side - cells.len().div_ceil(side));
    let cell = |(index, state): (usize, State)| {
        let (x, y) = logo_cell(index, side);
        view! { <rect x=x y=y + drop width="6" height="6" rx="1.75" data-state=state.as_str() /> }
    };
    view! {
        <svg class="logo" viewBox=format!("0 0 {size} {size}") aria-hidden="true">
            <rect width=size height=size rx=(size / 4).min(10) />
            {cells.into_iter().enumerate().map(cell).collect_view()}
        </svg>
    }
}

/// The corner of a cell, on a board with `side` cells to a row.
pub fn logo_cell(index: usize, side: usize) -> (usize, usize) {
    (5 + 8 * (index % side), 5 + 8 * (index / side))
}
