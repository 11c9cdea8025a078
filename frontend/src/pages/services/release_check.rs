//! The last check of a service's repository, and asking for a new one.

use goliash_shared::api::{CheckRequest, CheckStatus, Checked, Role, State, Upstream};
use goliash_view_model::selection::Selection;
use goliash_view_model::text::{count, sentence};
use leptos::prelude::*;

use super::route::program_route;
use super::standings::standings;
use crate::browser::address::typed_param;
use crate::components::{Icon, Overlay, ProblemNotice, SearchBox, Section, Skeleton, ago, icon};
use crate::server::{Call, Live, Remote, may};

#[component]
pub fn UpstreamSection(selection: Selection) -> impl IntoView {
    let (service, lead, wanted) = (selection.service.clone(), selection.leading_note(), typed_param("tag"));
    let upstream =
        Remote::<Upstream>::following(move || program_route(&selection, "/upstream", wanted.read().trim()));
    // A memo of its own, so that a check which finds nothing new leaves open lists of tags open.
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
        <Section title="Release check" lead actions>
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
            // Of several repositories, one that did not answer is what there is to say.
            let worst = |checked: Vec<Checked>| {
                (checked.len(), checked.into_iter().min_by_key(|one| one.status == CheckStatus::Ok))
            };
            match call.read().await.map(worst) {
                Ok((1, Some(Checked { status: CheckStatus::Ok, tags, .. }))) => {
                    overlay.say(format!("Checked. The repository has {}.", count(tags, "tag")), Vec::new());
                }
                Ok((all, Some(Checked { status: CheckStatus::Ok, .. }))) => {
                    overlay.say(format!("Checked {all} repositories."), Vec::new());
                }
                Ok((_, Some(Checked { status: CheckStatus::Pending, checked_by, .. }))) => {
                    overlay.say(
                        format!("Asked {}. The answer will show here.", checked_by.join(" and ")),
                        Vec::new(),
                    );
                }
                Ok((_, checked)) => overlay.fail(sentence(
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
            {icon(Icon::Rotate)} "Check now"
        </button>
    }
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
