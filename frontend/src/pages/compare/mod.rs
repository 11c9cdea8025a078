//! What changed between two moments, or what differs between two environments.

mod controls;
mod period;

use goliash_shared::api::{CellVersion, Diff, Difference, DifferenceKind, State};
use goliash_shared::image::short_digest;
use goliash_shared::matrix::STALE_BADGE;
use goliash_shared::matrix::diff::{change_title, markdown};
use goliash_view_model::text::{count, digits, sentence};
use leptos::prelude::*;

use crate::browser::address::{param, with_query};
use crate::browser::clock;
use crate::components::{
    Empty, Icon, Loaded, Overlay, Page, badge, clipped, code, copy_text, difference_commits, icon, line_link,
    or_dash, page_offset, paged, row, table, warning_list,
};
use crate::server::Remote;
use controls::{Controls, DEFAULT_FROM};

#[component]
pub fn ComparePage() -> impl IntoView {
    let [from, to, environment, from_env, to_env] =
        ["from", "to", "environment", "from_env", "to_env"].map(param);
    let by_environment = Memo::new(move |_| !from_env.read().is_empty() || !to_env.read().is_empty());
    let from = Memo::new(move |_| {
        Some(from.get()).filter(|from| !from.is_empty()).unwrap_or(DEFAULT_FROM.to_owned())
    });
    let diff = Remote::<Diff>::following(move || match by_environment.get() {
        true => with_query("diff", &[("from_env", &from_env.read()), ("to_env", &to_env.read())]),
        false => with_query(
            "diff",
            &[("from", &from.read()), ("to", &to.read()), ("environment", &environment.read())],
        ),
    });
    let (overlay, offset) = (Overlay::of_page(), page_offset());
    let copy = move |_| {
        if let Some(diff) = diff.value.read_untracked().as_ref().filter(|_| !diff.outdated.get_untracked()) {
            copy_text(overlay, markdown(diff));
        }
    };
    let compared = move |diff: Diff| {
        let period = diff.period.clone().map(|period| period::in_between(period, &diff.from, &diff.to));
        let warnings = warning_list(diff.warnings.clone());
        view! { {differences(diff, offset.get())} {period} {warnings} }.into_any()
    };
    let actions = move || {
        view! { <button class="button" disabled=move || diff.value.read().is_none() on:click=copy>{icon(Icon::Copy)} "Copy as Markdown"</button> }
    };
    view! {
        <Page title="Compare" lead="What changed between two moments, or what differs between two environments." actions>
            <Controls by_environment from />
            <Loaded remote=diff children=compared />
        </Page>
    }
}

fn differences(diff: Diff, offset: usize) -> AnyView {
    let environments =
        diff.from.environment.clone().zip(diff.to.environment.clone()).filter(|(one, other)| one != other);
    let scope = match &environments {
        Some((one, other)) => format!("between {one} and {other}"),
        None => format!("from {} to {}", clock::in_full(diff.from.at), clock::in_full(diff.to.at)),
    };
    let mut same = format!("{} the same", digits(diff.same));
    if diff.same_but_stale > 0 {
        same += &format!(", {} of them only in stale data", digits(diff.same_but_stale));
    }
    let late = diff.period.iter().flat_map(|period| &period.late_targets).map(|late| {
        view! { <p class="note">{format!("{} was not reporting until {}. What it ran before is unknown.", late.name, clock::in_full(late.since))}</p> }
    });
    let summary = view! {
        <p class="outcome"><strong>{count(diff.differences.len(), "difference")}</strong> " " {format!("{scope}; {same}.")}</p>
        {late.collect_view()}
        {diff.doubt().map(|doubt| view! { <p class="note">{doubt}</p> })}
    };
    if diff.differences.is_empty() {
        if diff.period.as_ref().is_some_and(|period| period.change_count > 0) {
            return view! { {summary} <p class="note">"Both ends are the same, but there were changes in between."</p> }.into_any();
        }
        if !diff.unobserved.is_empty() {
            let text = "What could be observed is the same on both sides.";
            return view! { {summary} <Empty symbol=Icon::OpenCircle title="No differences were seen" text /> }.into_any();
        }
        let text = if diff.same == 0 {
            "No service runs on either side."
        } else {
            "Both sides run the same versions."
        };
        return view! { {summary} <Empty symbol=Icon::Check title="No differences" text /> }.into_any();
    }
    let placed = diff.from.environment.is_none();
    let (before, after) = environments.unwrap_or_else(|| ("Before".to_owned(), "After".to_owned()));
    let mut columns = vec![
        ("Service", "grow more"),
        ("Environment", "grow"),
        ("Change", "fit"),
        (before.as_str(), "grow stacked"),
        (after.as_str(), "grow stacked"),
        ("", "buttons"),
    ];
    if !placed {
        columns.remove(1);
    }
    let cells = |one: Difference| {
        let symbol = match one.change {
            DifferenceKind::Added => Icon::Plus,
            DifferenceKind::FirstSeen => Icon::OpenCircle,
            DifferenceKind::Removed => Icon::Minus,
            DifferenceKind::Upgraded => Icon::ArrowUp,
            DifferenceKind::Downgraded => Icon::ArrowDown,
            DifferenceKind::Changed | DifferenceKind::Retagged => Icon::Rotate,
            DifferenceKind::Scaled => Icon::Server,
        };
        let stale = one.stale.then(|| badge(State::Unknown, Icon::Clock, STALE_BADGE.to_owned(), None));
        let (title, commits) =
            (sentence(&change_title(&one, [&diff.from, &diff.to])), difference_commits(&one));
        let mut cells = row![
            line_link(&one.service, one.component.as_deref(), one.app.as_deref()),
            clipped(one.environment.unwrap_or_default()),
            view! { <span class="status">{icon(symbol)} {clipped(title)}</span> {stale} },
            versions(&one.from, one.change),
            versions(&one.to, one.change),
            commits,
        ];
        if !placed {
            cells.remove(1);
        }
        cells
    };
    let list =
        paged(diff.differences, offset, |page| table("Differences", &columns, page.into_iter().map(cells)));
    view! { {summary} {list} }.into_any()
}

fn versions(versions: &[CellVersion], change: DifferenceKind) -> AnyView {
    let version = |version: &CellVersion| {
        let detail = match change {
            DifferenceKind::Retagged => {
                version.digest.as_deref().map(|digest| short_digest(digest).to_owned())
            }
            DifferenceKind::Scaled => Some(version.targets.join(", ")),
            _ => None,
        };
        let detail = version.readiness().or(detail);
        view! {
            <span class="running">{code(version.label())} " " <span class="replicas">{format!("×{}", version.running)}</span></span>
            {detail.map(|detail| view! { <span class="clip below">{detail}</span> })}
        }
    };
    or_dash((!versions.is_empty()).then(|| versions.iter().map(version).collect_view().into_any()))
}
