//! Why a line has its state: the mark at the start of a row, and the dialog that it opens.

use goliash_shared::api::Line;
use goliash_view_model::estate::Estate;
use goliash_view_model::text::full_sentence;
use leptos::prelude::*;

use crate::browser::scoped_memo;
use crate::components::{Overlay, released, stages, state_shape, state_word, status};
use crate::server::Live;

/// Shows the state of `worst`, and opens the reasons of all `lines`.
pub fn state_button<'a>(
    overlay: Overlay,
    worst: &Line,
    title: String,
    lines: impl Iterator<Item = &'a Line>,
) -> AnyView {
    let word = state_word(worst.state);
    let titles: Vec<String> = lines.map(Line::title).collect();
    let label = format!("{word}: reasons for {title}");
    let open = move |_| {
        let titles = titles.clone();
        overlay.open(title.clone(), move || view! { <Reasons titles=titles.clone() /> });
    };
    view! {
        <button type="button" class="why" aria-haspopup="dialog" aria-label=label data-tip=format!("{word}. {}", full_sentence(&worst.state_reason)) on:click=open>
            <span class="mark" data-state=worst.state.as_str() role="img" aria-label=word>{state_shape(worst.state)}</span>
        </button>
    }
    .into_any()
}

/// Follows the live matrix, since a dialog may stay open while a state changes.
#[component]
fn Reasons(titles: Vec<String>) -> impl IntoView {
    let (live, several) = (Live::of_page(), titles.len() > 1);
    let environments = live.environments();
    let lines = scoped_memo(move || {
        let estate = live.estate.read();
        let own = estate.iter().flat_map(Estate::lines);
        own.filter(|line| titles.contains(&line.title())).cloned().collect::<Vec<Line>>()
    });
    let section = move |line: Line| {
        let word =
            if several { line.component.as_ref().unwrap_or(&line.service) } else { state_word(line.state) }
                .to_owned();
        let latest = line.latest.clone().map(|tag| {
            view! { <p class="note">"Newest release: " <code>{tag}</code> " " {line.latest_released_at.map(|at| released(at, false))}</p> }
        });
        view! {
            <h3>{status(line.state, word)}</h3>
            {stages(&line, &environments.read())}
            {latest}
            <p class="note">{line.upstream_error.map(|reason| format!("The last check failed: {reason}"))}</p>
        }
    };
    let content = move || match lines.get() {
        lines if lines.is_empty() => {
            view! { <p class="muted">"This line is no longer in the matrix."</p> }.into_any()
        }
        lines => lines.into_iter().map(section).collect_view().into_any(),
    };
    view! { <div class="reasons wide">{content}</div> }
}
