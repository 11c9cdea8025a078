//! How each running version stands against its repository, and why each newer-looking tag was offered or not.

use goliash_shared::api::{ReleaseCycle, RunningVersion, State, Support};
use goliash_shared::version::{Reason, Standing, Verdict};
use goliash_view_model::text::{count, digits, sentence};
use leptos::prelude::*;

use crate::components::{Icon, badge, code, icon, released, status};

pub fn standings(versions: Vec<RunningVersion>, searching: bool) -> AnyView {
    let mixed = versions.iter().any(|version| version.repository != versions[0].repository);
    let item = |version: RunningVersion| view! { <li>{standing(&version, mixed)} {reasons(version, searching)}</li> };
    view! { <ul class="standings">{versions.into_iter().map(item).collect_view()}</ul> }.into_any()
}

/// One version, where it runs, and what is offered for it.
fn standing(version: &RunningVersion, names_repository: bool) -> AnyView {
    let running = version
        .exact
        .as_ref()
        .map_or(version.running.clone(), |exact| format!("{} = {exact}", version.running));
    let verdict = match (&version.newest, version.standing) {
        (Some(newest), _) => {
            let jump = version.jump.map_or("newer".to_owned(), |jump| jump.to_string());
            let (state, text) = if version.opens_drift {
                (State::Behind, jump)
            } else {
                (State::Unknown, jump + ", not tracked")
            };
            view! {
                {icon(Icon::ArrowRight)} <span class="unseen">" is offered "</span>
                <strong class="clip mono">{newest.clone()}</strong>
                {badge(state, Icon::ArrowUp, text, None)}
            }
            .into_any()
        }
        (None, Standing::Current) => status(State::Current, "Newest accepted"),
        (None, _) => status(State::Unknown, "Unknown"),
    };
    let remarks = [
        version.repository.as_ref().filter(|_| names_repository).map(|name| format!("Compared with {name}.")),
        version.why_unknown.clone(),
        version.beyond_pin.as_ref().map(|tag| format!("{tag} is out, above the pinned major.")),
        version
            .newer_base
            .as_ref()
            .map(|tag| format!("The newest version is built only on a newer base system: {tag}.")),
    ];
    view! {
        <div class="standing">
            <div class="step">{code(running)} {verdict} {version.newest_released_at.map(|at| released(at, false))} {version.cycle.as_ref().map(cycle)}</div>
            <span class="clip muted">{version.environments.join(", ")}</span>
        </div>
        {remarks.into_iter().flatten().map(|remark| view! { <p class="note">{remark}</p> }).collect_view()}
    }
    .into_any()
}

fn cycle(ReleaseCycle { name, eol, support }: &ReleaseCycle) -> AnyView {
    let day = |word: &str| eol.as_ref().map(|day| format!(" {word} {day}")).unwrap_or_default();
    match support {
        Support::Ended => {
            badge(State::Attention, Icon::Warning, format!("cycle {name} ended{}", day("on")), None)
        }
        Support::EndsSoon => {
            badge(State::Attention, Icon::Clock, format!("cycle {name} ends{}", day("on")), None)
        }
        Support::Supported => {
            view! { <span class="note">{format!("cycle {name} is supported{}", day("until"))}</span> }
                .into_any()
        }
    }
}

fn reasons(version: RunningVersion, searching: bool) -> AnyView {
    let all = version.verdicts.len() + version.more_verdicts;
    if all == 0 {
        return searching.then(|| view! { <p class="note">"No later tag has that text."</p> }).into_any();
    }
    let more = (version.more_verdicts > 0).then(|| {
        format!(
            "And {} more for the same reasons. Find a tag to see any of them.",
            digits(version.more_verdicts)
        )
    });
    view! {
        <details open=searching>
            <summary>{icon(Icon::ChevronRight)} {format!("Why {} offered or skipped", count(all, "later tag") + if all == 1 { " was" } else { " were" })}</summary>
            {verdicts(&version.verdicts)}
            <p class="note">{more}</p>
        </details>
    }
    .into_any()
}

/// Tags under their reasons, the offered one first.
fn verdicts(verdicts: &[Verdict]) -> AnyView {
    let group = |reason: &Reason| {
        let own = || verdicts.iter().filter(|verdict| verdict.reason == *reason);
        let tags = own().map(|verdict| view! { <code>{verdict.tag.clone()}</code> " " }).collect_view();
        let (title, why) = (sentence(&reason.as_str().replace('_', " ")), own().next()?.why.clone());
        Some(view! { <dt><strong>{title} ":"</strong> " " {why}</dt> <dd>{tags}</dd> })
    };
    view! { <dl class="verdicts">{Reason::ALL.iter().filter_map(group).collect_view()}</dl> }.into_any()
}
