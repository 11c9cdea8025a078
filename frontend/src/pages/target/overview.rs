//! A target's figures: the ring, the counts and the deploys per day.

use std::collections::BTreeSet;

use goliash_shared::api::{State, Timeline};
use goliash_shared::time::Span;
use goliash_view_model::tally::Tally;
use goliash_view_model::target::Card;
use goliash_view_model::text::{count, digits};
use leptos::prelude::*;

use crate::browser::address::with_query;
use crate::browser::clock;
use crate::components::{ProblemNotice, deploy_bars};
use crate::server::{Live, Remote};

const DAYS: u32 = 30;

#[component]
pub fn Overview(id: String, cards: Memo<Vec<Card>>) -> impl IntoView {
    let figure = move |label: &'static str, number: fn(&[Card]) -> usize| {
        view! { <div><dt>{label}</dt><dd>{move || digits(number(&cards.read()))}</dd></div> }
    };
    view! {
        <div class="overview">
            <div class="panel share">
                {move || ring(&cards.read())}
                <dl>
                    {figure("Services", |cards| {
                        cards.iter().filter_map(|card| card.workload.service.as_ref()).collect::<BTreeSet<_>>().len()
                    })}
                    {figure("With drift", |cards| cards.iter().filter(|card| !card.workload.drifts.is_empty()).count())}
                    {figure("In the inbox", |cards| cards.iter().filter(|card| card.workload.in_inbox).count())}
                </dl>
            </div>
            <Deploys id />
        </div>
    }
}

fn ring(cards: &[Card]) -> AnyView {
    let tally: Tally =
        cards.iter().filter(|card| !card.is_preview()).map(|card| card.workload.state).collect();
    let (current, total) = (tally.of(State::Current), tally.total());
    let mut start = 0;
    let arcs = [State::Current, State::Behind, State::Attention].map(|state| {
        let (length, offset) = (tally.of(state), format!("-{start}"));
        start += length;
        view! {
            <circle cx="20" cy="20" r="17.5" data-state=state.as_str() pathLength=total.max(1) stroke-dasharray=format!("{length} {total}") stroke-dashoffset=offset />
        }
    });
    let previews =
        (cards.len() > total).then(|| format!("{} left out", count(cards.len() - total, "preview")));
    let remarks = [tally.unknown(), previews].into_iter().flatten();
    let remarks = remarks.map(|remark| view! { " " <span class="note">{remark}</span> }).collect_view();
    // Rounded down, so that 100% means all.
    let share =
        (100 * current).checked_div(total).map_or_else(|| "–".to_owned(), |share| format!("{share}%"));
    view! {
        <div class="ring">
            <svg viewBox="0 0 40 40" aria-hidden="true"><circle cx="20" cy="20" r="17.5" />{(total > 0).then_some(arcs)}</svg>
            <strong>{share}</strong>
        </div>
        <p><strong>{format!("{} of {}", digits(current), count(total, "workload"))}</strong> " " <span class="muted">"up to date"</span> {remarks}</p>
    }
    .into_any()
}

#[component]
fn Deploys(id: String) -> impl IntoView {
    let now = Live::of_page().now;
    let start = Memo::new(move |_| clock::start_of_day(now.get()) - Span::days(i64::from(DAYS) - 1));
    let timeline = Remote::<Timeline>::following(move || {
        let (from, to) = (start.get().to_string(), (start.get() + Span::days(DAYS.into())).to_string());
        let (slots, kinds) = (DAYS.to_string(), "deployed,version_changed");
        with_query(
            "timeline",
            &[("from", &from), ("to", &to), ("slots", &slots), ("target", &id), ("type", kinds)],
        )
    });
    let per_day = Memo::new(move |_| {
        let timeline = timeline.value.read();
        let on =
            |day: u32| Some(timeline.as_ref()?.marks.iter().find(|mark| mark.slot == day)?.events as usize);
        (0..DAYS).map(|day| on(day).unwrap_or(0)).collect::<Vec<usize>>()
    });
    // Named by their noon, which a change of the clocks cannot move to another day.
    let name = move |day: usize| clock::day_of_year(start.get() + Span::hours(24 * day as i64 + 12));
    let total = move || count(per_day.read().iter().sum(), "deploy");
    let bars = move || {
        let days = per_day.get().into_iter().enumerate().map(|(day, deploys)| (name(day), deploys));
        deploy_bars(
            "Deploys per day".to_owned(),
            days.collect(),
            per_day.read().iter().copied().max().unwrap_or(0),
        )
    };
    view! {
        <div class="panel deploys">
            <header>
                <strong>"Deploys per day"</strong>
                <span class="muted">{move || timeline.value.read().is_some().then(|| format!("{} in {DAYS} days", total()))}</span>
            </header>
            <ProblemNotice problem=timeline.problem retry=true />
            {bars}
            <footer class="note"><span>{move || name(0)}</span><span>"Today"</span></footer>
        </div>
    }
}
