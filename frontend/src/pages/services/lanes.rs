//! The last thirty days, as a lane per environment.

use goliash_shared::api::{Lane, Lanes, Line, Stretch};
use goliash_shared::time::{Span, Timestamp};
use goliash_view_model::selection::Selection;
use leptos::prelude::*;

use crate::browser::address::child;
use crate::browser::clock;
use crate::components::{Loaded, Section, clipped};
use crate::server::Remote;

#[component]
pub fn LanesSection(selection: Selection, lines: Memo<Option<Vec<Line>>>) -> impl IntoView {
    let route = child("services", &selection.service) + "/lanes";
    let chart = move |mut all: Lanes| {
        // A lane that names no program belongs where its line does.
        let has_line = |lane: &Lane| {
            lines.read().iter().flatten().any(|line| line.component.is_none() && line.app == lane.app)
        };
        all.lanes.retain(|lane| {
            selection.component.is_none()
                || lane.component == selection.component
                || (lane.component.is_none() && has_line(lane))
        });
        chart(all)
    };
    view! {
        <Section title="Last 30 days"><Loaded remote={Remote::<Lanes>::following(move || route.clone())} children=chart /></Section>
    }
}

fn chart(Lanes { from, until, lanes }: Lanes) -> AnyView {
    if lanes.is_empty() {
        return view! { <p class="muted">"Nothing has run in this time."</p> }.into_any();
    }
    let share = |length: Span| {
        format!("{:.3}%", 100.0 * length.as_seconds() as f64 / (until - from).as_seconds().max(1) as f64)
    };
    let stretch = |one: Stretch| {
        let when =
            |moment: Timestamp| format!("{} {}", clock::day_of_year(moment), clock::minute_of_day(moment));
        let start = if one.from == from { String::new() } else { format!(" from {}", when(one.from)) };
        let end =
            if one.until == until { " until now".to_owned() } else { format!(" until {}", when(one.until)) };
        let period = format!("{start}{end}{}", if one.stale { ", as last reported" } else { "" });
        view! {
            <li class:stale=one.stale class:present={one.until == until} style:right=share(until - one.until) style:width=share(one.until - one.from) data-tip=format!("{}{period}", one.version)>
                <code>{one.version.clone()}</code> <span class="unseen">{period.clone()}</span>
            </li>
        }
    };
    let lane = |lane: Lane| {
        let name = [lane.component, Some(lane.environment), lane.app]
            .into_iter()
            .flatten()
            .collect::<Vec<String>>()
            .join(" · ");
        view! { {clipped(name.clone())} <ul class="lane" aria-label=name>{lane.stretches.into_iter().map(stretch).collect_view()}</ul> }
    };
    let third = Span::seconds((until - from).as_seconds() / 3);
    let ticks =
        [from, from + third, until - third].map(|moment| view! { <span>{clock::day_of_year(moment)}</span> });
    view! {
        <div class="panel padded lanes">
            {lanes.into_iter().map(lane).collect_view()}
            <div class="note axis" aria-hidden="true">{ticks} <span>"now"</span></div>
        </div>
    }
    .into_any()
}
