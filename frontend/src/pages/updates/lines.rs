//! The plain list: a line for each service, application and environment.

use goliash_shared::api::{CellDrift, Change, DriftKind, State, Update, Urgency};
use goliash_shared::matrix::{STALE_BADGE, drift_badge};
use goliash_shared::names::comparable;
use goliash_view_model::text::explain_drift;
use leptos::prelude::*;

use super::put_off::{how_long, put_off_line, withdraw_button};
use super::urgency_badge;
use crate::components::{Icon, ago, badge, clipped, code, icon, or_dash, program_link, row, table};

/// Every line is an item of exactly one entry.
pub fn of(changes: Vec<Change>) -> Vec<Update> {
    let mut lines: Vec<Update> = changes.into_iter().flat_map(|change| change.items).collect();
    lines.sort_by_cached_key(|line| (line.urgency, line.eol.clone(), line.service.to_lowercase()));
    lines
}

pub fn open_table(updates: Vec<Update>, member: bool) -> AnyView {
    let columns = [
        ("Urgency", "fit"),
        ("Service", "grow more stacked"),
        ("Environment", "grow"),
        ("Update", "grow more stacked"),
        ("Owner", "grow muted"),
        ("Since", "fit muted"),
        ("Put off", "fit"),
    ];
    let cells = |update: Update| {
        let rest = row![or_dash(update.owner.clone().map(clipped)), ago(update.since), put_off_line(&update)];
        description(&update).into_iter().chain(rest).collect()
    };
    table("Updates", &columns[..columns.len() - usize::from(!member)], updates.into_iter().map(cells))
}

pub fn acknowledged_table(updates: Vec<Update>, member: bool) -> AnyView {
    let columns = [
        ("Urgency", "fit"),
        ("Service", "grow more stacked"),
        ("Environment", "grow"),
        ("Update", "grow more stacked"),
        ("Holds", "grow more muted"),
        ("", "buttons"),
    ];
    let cells = move |update: Update| {
        let holds: Vec<String> = update.acknowledgements.iter().map(how_long).collect();
        let rest =
            row![clipped(holds.join("; ")), member.then(|| withdraw_button(update.acknowledgements.clone()))];
        description(&update).into_iter().chain(rest).collect()
    };
    table("Acknowledged updates", &columns, updates.into_iter().map(cells))
}

/// The cells for the urgency, the service, the environment and the step.
fn description(update: &Update) -> Vec<AnyView> {
    let own = update.drifts.iter().find(|drift| drift.kind == update.kind);
    let title = match own.filter(|_| update.urgency == Urgency::Behind) {
        Some(drift) => drift_badge(drift),
        None => update.urgency.title().to_lowercase(),
    };
    let says_more = |drift: &CellDrift| {
        drift.kind != update.kind && (drift.kind != DriftKind::Upstream || drift.detail.other != update.to)
    };
    let others = update
        .drifts
        .iter()
        .filter(|drift| says_more(drift))
        .map(|drift| format!("also {}", drift_badge(drift)));
    let remarks: Vec<String> =
        update.eol.iter().map(|day| format!("last day of support {day}")).chain(others).collect();
    let below = |text: String| view! { <span class="clip below">{text}</span> };
    row![
        urgency_badge(update.urgency, title, own.map(explain_drift)),
        view! { {program_link(&update.service, update.component.as_deref())} {update.app.as_ref().filter(|app| **app != update.service).map(|app| below(format!("in {app}")))} },
        view! { {clipped(update.environment.clone())} {update.stale.then(|| badge(State::Unknown, Icon::Clock, STALE_BADGE.to_owned(), None))} },
        view! {
            <div class="step">
                <code class="clip muted">{update.running.clone()}</code>
                {update.to.clone().map(|to| view! { {icon(Icon::ArrowRight)} <span class="unseen">" to "</span> {code(to)} })}
            </div>
            {(!remarks.is_empty()).then(|| below(remarks.join(" · ")))}
        },
    ]
}

pub fn search_text(update: &Update) -> String {
    let fields = [&update.service, &update.environment, &update.running]
        .into_iter()
        .chain(&update.component)
        .chain(&update.app)
        .chain(&update.owner);
    let texts = fields
        .cloned()
        .chain(update.drifts.iter().map(drift_badge))
        .chain([update.urgency.title().to_owned()]);
    texts.map(|text| comparable(&text) + "\n").collect()
}
