//! A column of workload cards.

use goliash_shared::api::{CellVersion, Role, State};
use goliash_shared::matrix::STALE_BADGE;
use goliash_view_model::target::{Card, Column};
use goliash_view_model::text::{count, digits, full_sentence};
use leptos::prelude::*;

use crate::components::{Icon, badge, code, drift_view, exploited_view, icon, program_link, reason_button};
use crate::server::may;

const CARDS_SHOWN: usize = 12;
const DOTS_SHOWN: u32 = 40;

/// `expanded` holds the titles of the columns that show all their cards.
pub fn column_view(column: Column, expanded: RwSignal<Vec<String>>) -> AnyView {
    let Column { title, caption, cards } = column;
    let total = cards.len();
    let limit = if expanded.read().contains(&title) { total } else { CARDS_SHOWN };
    let more = (total > limit).then(|| {
        let title = title.clone();
        view! { <button class="button" on:click=move |_| expanded.write().push(title.clone())>{format!("Show all {}", digits(total))}</button> }
    });
    view! {
        <div class="column" role="group" aria-label=title.clone()>
            <header>
                <h3 class="clip">{title.clone()}</h3>
                <span class="count">{digits(total)}</span>
                <span class="clip caption">{caption}</span>
            </header>
            <ul>{cards.into_iter().take(limit).map(card_view).collect_view()}</ul>
            {more}
        </div>
    }
    .into_any()
}

fn card_view(card: Card) -> AnyView {
    let status = card.status();
    let preview = card.is_preview();
    let Card { workload, newer, .. } = card;
    let (state, reason) = (workload.state, full_sentence(&workload.state_reason));
    // Badges and the footer explain the other cards.
    let unknown = (state == State::Unknown && workload.service.is_some() && !preview).then(|| reason.clone());
    let mut newer = newer.map(|tag| {
        view! { <span class="newer">{icon(Icon::ArrowRight)} <span class="unseen">"newer: "</span> {code(tag)}</span> }
    });
    let versions = workload.versions.iter().map(|version| {
        view! { <div class="version">{code(version.shown())} {newer.take()} {dots(version)}</div> }
    });
    let service = match &workload.service {
        Some(service) => program_link(service, workload.component.as_deref()),
        None if workload.in_inbox => {
            let text = if may(Role::Member) { "Map it in the inbox" } else { "Waits in the inbox" };
            view! { <a class="link" href="/inbox">{text}</a> }.into_any()
        }
        None => view! { <span>"No service"</span> }.into_any(),
    };
    let chart = workload
        .chart
        .as_ref()
        .map(|chart| format!("chart {chart} {}", workload.chart_version.as_deref().unwrap_or_default()));
    let place: Vec<&str> =
        workload.namespace.iter().map(String::as_str).chain([workload.kind.as_str()]).collect();
    view! {
        <li class="workload" data-state=state.as_str()>
            <header>
                <strong class="clip">{workload.name.clone()}</strong>
                {preview.then(|| view! { <span class="tag">"preview"</span> })}
                {reason_button(state, status, &reason)}
            </header>
            {versions.collect_view()}
            <code class="clip muted">{workload.image.clone()}</code>
            {chart.map(|text| view! { <span class="clip note">{text}</span> })}
            <div class="badges">
                {exploited_view(&workload.exploited)}
                {workload.drifts.iter().map(drift_view).collect_view()}
                {workload.stale.then(|| badge(State::Unknown, Icon::Clock, STALE_BADGE.to_owned(), None))}
            </div>
            <p class="note reason">{unknown}</p>
            <footer>{service} <span class="clip">{place.join(" · ")}</span></footer>
        </li>
    }
    .into_any()
}

fn dots(version: &CellVersion) -> AnyView {
    let words = count(version.running as usize, "running replica");
    let words = version
        .readiness()
        .iter()
        .chain(&version.reason)
        .fold(words, |words, readiness| format!("{words}, {readiness}"));
    let wanted = version.running.saturating_add(version.pending.unwrap_or_default());
    let rest = match wanted {
        0 => Some("none running".to_owned()),
        wanted => (wanted > DOTS_SHOWN).then(|| format!("+{}", wanted - DOTS_SHOWN)),
    };
    // Those that are not ready come first, so that they are never the ones left out.
    let unready = wanted.saturating_sub(version.ready);
    view! {
        <span class="dots" role="img" aria-label=words.clone() data-tip=words>
            {(0..wanted.min(DOTS_SHOWN)).map(|index| view! { <i class:unready={index < unready}></i> }).collect_view()}
            {rest}
        </span>
    }
    .into_any()
}
