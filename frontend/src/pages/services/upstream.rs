//! How each running version stands against the repository, and why each newer-looking tag was offered or not.

use goliash_shared::api::{
    CheckRequest, CheckStatus, Checked, ReleaseCycle, Role, RunningVersion, State, Support, Upstream,
};
use goliash_shared::version::{Reason, Standing, Verdict};
use leptos::prelude::*;

use crate::browser::address::{child, typed_param, with_query};
use crate::components::{
    Icon, Overlay, ProblemNotice, SearchBox, Section, Skeleton, ago, badge, code, count, digits, icon,
    sentence, status,
};
use crate::server::{Call, Live, Remote};
use crate::shell::may;

#[component]
pub fn UpstreamSection(service: String) -> impl IntoView {
    let (route, wanted) = (child("services", &service) + "/upstream", typed_param("tag"));
    let upstream =
        Remote::<Upstream>::following(move || with_query(&route, &[("tag", wanted.read().trim())]));
    // Apart, so that a check that changes nothing closes no list of tags.
    let versions =
        Memo::new(move |_| upstream.value.read().as_ref().map(|upstream| upstream.versions.clone()));
    let member = may(Role::Member);
    let actions = move || {
        view! {
            <SearchBox label="Find a tag" value=wanted />
            {member.then(|| view! { <CheckButton service=service.clone() /> })}
        }
    };
    let list = move || match versions.get() {
        None => upstream.problem.read().is_none().then(Skeleton).into_any(),
        Some(versions) if versions.is_empty() => ().into_any(),
        Some(versions) => {
            let searching = !wanted.read_untracked().trim().is_empty();
            view! { <div class="panel">{standings(versions, searching)}</div> }.into_any()
        }
    };
    view! {
        <Section title="Upstream" actions>
            <ProblemNotice problem=upstream.problem retry=true />
            {move || upstream.value.read().as_ref().map(last_check)}
            {list}
        </Section>
    }
}

#[component]
fn CheckButton(service: String) -> impl IntoView {
    let (live, overlay, busy) = (Live::of_page(), Overlay::of_page(), RwSignal::new(false));
    let check = move |_| {
        if busy.get() {
            return;
        }
        busy.set(true);
        let call = Call::post("check").json(&CheckRequest { service: Some(service.clone()) });
        leptos::task::spawn_local(async move {
            match call.read::<Vec<Checked>>().await.map(|mut checked| checked.pop()) {
                Ok(Some(Checked { status: CheckStatus::Ok, tags, .. })) => {
                    overlay.say(format!("Checked. The repository has {}.", count(tags, "tag")), Vec::new());
                }
                Ok(Some(Checked { status: CheckStatus::Pending, checked_by, .. })) => {
                    overlay.say(
                        format!("Asked {}. The answer will show here.", checked_by.join(" and ")),
                        Vec::new(),
                    );
                }
                Ok(checked) => overlay.fail(sentence(
                    &checked.and_then(|one| one.error).unwrap_or("There is no repository to check.".into()),
                )),
                Err(problem) => overlay.fail(sentence(&problem.detail)),
            }
            busy.try_set(false);
            live.refresh();
        });
    };
    view! {
        <button class="button" aria-disabled=move || busy.get().to_string() on:click=check>
            {icon(Icon::Rotate)} "Check upstream now"
        </button>
    }
}

pub fn standings(versions: Vec<RunningVersion>, searching: bool) -> AnyView {
    let item =
        |version: RunningVersion| view! { <li>{standing(&version)} {reasons(version, searching)}</li> };
    view! { <ul class="standings">{versions.into_iter().map(item).collect_view()}</ul> }.into_any()
}

fn last_check(upstream: &Upstream) -> AnyView {
    let notice = |state: State, text: String| {
        let symbol = if state == State::Unknown { Icon::Clock } else { Icon::Warning };
        view! { <div class="notice" data-state=state.as_str()>{icon(symbol)} <p>{text}</p></div> }
    };
    let checkers = match &upstream.checked_by[..] {
        [only] if only == "server" => "the server".to_owned(),
        [only] => format!("the agent {only}"),
        agents => format!("the agents {}", agents.join(", ")),
    };
    let kept = if upstream.checked_at.is_some() { " The last answer still stands." } else { "" };
    let error = upstream.error.as_deref().map(|error| sentence(error) + ".").unwrap_or_default();
    let trouble = match upstream.status {
        CheckStatus::Ok => None,
        CheckStatus::Failed => Some(notice(State::Behind, format!("{error}{kept}"))),
        CheckStatus::Pending => {
            Some(notice(State::Unknown, format!("Waiting for {checkers} to check. {error}")))
        }
        CheckStatus::Skipped => Some(notice(State::Unknown, format!("Not checked. {error}{kept}"))),
    };
    let answer = upstream.checked_at.map(|at| {
        let by = if upstream.checked_by.is_empty() { String::new() } else { format!(" Checks are made by {checkers}.") };
        view! {
            <p class="muted last-check">
                <code>{upstream.repository.clone()}</code> {format!(" had {} ", count(upstream.tags, "tag"))} {ago(at)} "." {by}
            </p>
        }
    });
    let cycles = upstream
        .eol_error
        .as_ref()
        .map(|error| notice(State::Behind, format!("End of life could not be looked up: {error}.")));
    view! { {answer} {trouble} {cycles} }.into_any()
}

/// One version, where it runs, and what is offered for it.
fn standing(version: &RunningVersion) -> AnyView {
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
        version.why_unknown.clone(),
        version.beyond_pin.as_ref().map(|tag| format!("{tag} is out, above the pinned major.")),
        version
            .newer_base
            .as_ref()
            .map(|tag| format!("The newest version is built only on a newer base system: {tag}.")),
    ];
    view! {
        <div class="standing">
            <div class="step">{code(running)} {verdict} {version.cycle.as_ref().map(cycle)}</div>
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
        return searching
            .then(|| view! { <p class="note">"No newer-looking tag holds that text."</p> })
            .into_any();
    }
    let more = (version.more_verdicts > 0).then(|| {
        format!(
            "And {} more for the same reasons. Find a tag to see any of them.",
            digits(version.more_verdicts)
        )
    });
    view! {
        <details open=searching>
            <summary>{icon(Icon::ChevronRight)} {format!("{}, and why", count(all, "newer-looking tag"))}</summary>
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
