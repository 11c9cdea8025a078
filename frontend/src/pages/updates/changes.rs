//! The grouped list: an entry for each thing to edit, under a heading for each urgency.

use goliash_shared::api::{Change, ChangeKind, ChangePart, ChangeSource, Urgency};
use goliash_shared::names::comparable;
use goliash_shared::updates::{Step, caption, source_text, steps, urgency_title};
use goliash_view_model::text::{count, release_age};
use leptos::prelude::*;

use super::put_off::{holds, put_off_change, withdraw_change};
use super::{more_than_a_page, urgency_badge};
use crate::browser::clock;
use crate::components::{
    Icon, PAGE_SIZE, clipped, code, icon, or_dash, program_link, released, service_address,
};

/// The ids of the entries whose parts show. They outlast a new answer from the server.
type Unfolded = RwSignal<Vec<String>>;

pub fn list(label: &'static str, changes: Vec<Change>, member: bool, unfolded: Unfolded) -> AnyView {
    let group = |same: &[Change]| {
        let urgency = same[0].urgency;
        let meaning = match urgency {
            Urgency::Exploited => "Attackers use a vulnerability in what runs.",
            Urgency::Eol => "Regular support has ended.",
            Urgency::EolSoon => "Support ends within 60 days.",
            Urgency::Major => "Read the release notes first.",
            Urgency::Minor => "New features and fixes.",
            Urgency::Behind => "An earlier environment runs it already.",
            Urgency::Patch => "Fixes only.",
        };
        view! {
            <div class="urgency" data-urgency=urgency.as_str()>
                <header>
                    <h2>{urgency_badge(urgency, urgency_title(urgency).to_owned(), None)}</h2>
                    <span class="count">{same.len()}</span>
                    <span class="note">{meaning}</span>
                </header>
                <ul>{same.iter().map(|change| entry(change, member, unfolded)).collect::<Vec<AnyView>>()}</ul>
            </div>
        }
        .into_any()
    };
    let groups: Vec<AnyView> = changes.chunk_by(|one, next| one.urgency == next.urgency).map(group).collect();
    view! { <div class="panel changes" role="group" aria-label=label>{groups}</div> }.into_any()
}

pub fn search_text(change: &Change) -> String {
    let mut texts =
        vec![caption(change), urgency_title(change.urgency).to_owned(), change.behind_in().join("\n")];
    texts.extend([&change.title, &change.running].into_iter().chain(&change.owner).cloned());
    texts.extend(steps(change).iter().map(|step| step.version.to_owned()));
    for part in &change.parts {
        texts.extend([&part.name, &part.running].into_iter().chain(&part.app).chain(&part.owner).cloned());
    }
    comparable(&texts.join("\n"))
}

fn entry(change: &Change, member: bool, unfolded: Unfolded) -> AnyView {
    let service = change.items.first().filter(|_| change.is_only_items());
    let title = match service.filter(|first| {
        change.items.iter().all(|item| (&item.service, &item.component) == (&first.service, &first.component))
    }) {
        Some(item) if !item.split && item.component.as_ref() != Some(&item.service) => {
            program_link(&item.service, item.component.as_deref())
        }
        Some(item) => link(&item.service, item.component.as_deref(), change.title.clone()),
        None => view! { <span class="clip name">{change.title.clone()}</span> }.into_any(),
    };
    let mut owners: Vec<&String> = change.parts.iter().filter_map(|part| part.owner.as_ref()).collect();
    owners.sort();
    owners.dedup();
    let owner = change.owner.clone().or((!owners.is_empty()).then(|| count(owners.len(), "owner")));
    let steps: Vec<AnyView> = steps(change).into_iter().map(step).collect();
    let action = match change.acknowledged {
        true => view! { <span class="note">{holds(change)}</span> {member.then(|| withdraw_change(change))} }
            .into_any(),
        false => (member && change.urgency != Urgency::Exploited).then(|| put_off_change(change)).into_any(),
    };
    let remarks: Vec<AnyView> =
        remarks(change).into_iter().map(|text| view! { <p>{text}</p> }.into_any()).collect();
    view! {
        <li class="change">
            <div class="what">{title} <span class="clip note">{caption(change)}</span></div>
            <div class="move">
                <code class="clip muted">{change.running.clone()}</code>
                <div>{steps}</div>
            </div>
            <div class="where">{clipped(change.behind_in().join(", "))} <span class="note">{or_dash(owner.map(clipped))}</span></div>
            <div class="decide">{action}</div>
            <div class="beneath note">
                {change.source.as_ref().map(source_link)}
                {remarks}
                {(change.parts.len() > usize::from(change.is_only_items())).then(|| folded_parts(change, unfolded))}
            </div>
        </li>
    }
    .into_any()
}

fn step(Step { version, label, released_at }: Step<'_>) -> AnyView {
    view! {
        <div class="step">
            {icon(Icon::ArrowRight)} <span class="unseen">" to "</span> {code(version)}
            <span class="tag">{label}</span>
            {released_at.map(|at| released(at, false))}
        </div>
    }
    .into_any()
}

fn remarks(change: &Change) -> Vec<String> {
    let age = |since| release_age(clock::now() - since).0;
    let delay = match change.waiting_since() {
        Some(since) => Some(format!("Waiting for {}.", age(since))),
        None => change
            .behind_since
            .filter(|since| (clock::now() - *since).as_seconds() >= 86_400)
            .map(|since| format!("Behind for at least {}.", age(since))),
    };
    let eol = change.eol.as_ref().map(|day| format!("Last day of support {day}."));
    eol.into_iter().chain(delay).chain(change.notes.iter().cloned()).collect()
}

pub fn source_link(source: &ChangeSource) -> AnyView {
    let href = source.url.clone().filter(|url| url.starts_with("https://") || url.starts_with("http://"));
    view! { <p><a class:link=href.is_some() href=href rel="external noreferrer">{source_text(source)}</a></p> }.into_any()
}

fn folded_parts(change: &Change, unfolded: Unfolded) -> AnyView {
    let (id, parts, owner) = (change.id.clone(), change.parts.clone(), change.owner.clone());
    let label = count(parts.len(), "part");
    let is_mixed =
        parts.iter().any(|part| part.urgency != Some(change.urgency)) || change.kind != ChangeKind::Image;
    let (own_id, name) = (id.clone(), format!("{label} of {}", change.title));
    let is_unfolded = Signal::derive(move || unfolded.read().contains(&own_id));
    let toggle = move |_| match is_unfolded.get_untracked() {
        true => unfolded.write().retain(|other| *other != id),
        false => unfolded.write().push(id.clone()),
    };
    let rows = move || {
        is_unfolded.get().then(|| {
            let rows: Vec<AnyView> =
                parts.iter().take(PAGE_SIZE).map(|one| part(one, owner.as_ref(), is_mixed)).collect();
            view! { <ul class="parts">{rows}<li>{more_than_a_page(parts.len())}</li></ul> }.into_any()
        })
    };
    view! {
        <button type="button" class="fold" aria-label=name aria-expanded=move || is_unfolded.get().to_string() on:click=toggle>
            {icon(Icon::ChevronRight)} {label}
        </button>
        {rows}
    }
    .into_any()
}

/// `is_mixed` when the heading does not say the urgency of every part.
fn part(part: &ChangePart, usual_owner: Option<&String>, is_mixed: bool) -> AnyView {
    let name = match &part.service {
        Some(service) => link(service, part.component.as_deref(), part.name.clone()),
        None => clipped(part.name.clone()),
    };
    let ending = part.urgency.filter(|urgency| is_mixed && urgency.is_end_of_life());
    let owner =
        part.owner.as_ref().filter(|owner| Some(*owner) != usual_owner).map(|owner| format!(" · {owner}"));
    view! {
        <li>
            {name}
            <div class="step">
                {code(part.running.clone())}
                {part.to.clone().map(|to| view! { {icon(Icon::ArrowRight)} <span class="unseen">" to "</span> {code(to)} }.into_any())}
                {ending.map(|urgency| urgency_badge(urgency, urgency.title().to_lowercase(), part.eol.clone()))}
            </div>
            {clipped(part.environments.join(", ") + &owner.unwrap_or_default())}
        </li>
    }
    .into_any()
}

fn link(service: &str, component: Option<&str>, text: String) -> AnyView {
    let href = service_address(service, component);
    let rel = crate::browser::address::needs_page_load(&href).then_some("external");
    view! { <a class="clip name" href=href rel=rel>{text}</a> }.into_any()
}
