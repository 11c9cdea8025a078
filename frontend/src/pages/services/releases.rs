//! The releases that a service could move to, with their notes.

use goliash_shared::api::{Release, Releases};
use goliash_view_model::selection::Selection;
use goliash_view_model::text::count;
use leptos::prelude::*;

use super::route::program_route;
use crate::browser::clock;
use crate::components::{Empty, Icon, Loaded, Section, icon};
use crate::server::Remote;

#[component]
pub fn ReleasesSection(selection: Selection) -> impl IntoView {
    let route = program_route(&selection, "/releases", "");
    let list = |found: Releases| {
        if found.releases.is_empty() {
            return view! { <Empty symbol=Icon::File title="No releases to show" text="Releases appear here once a running tag is known as a version." /> }.into_any();
        }
        let source = found.github.map(|repository| format!("Notes from {repository} on GitHub."));
        let more =
            (found.more > 0).then(|| format!("The list leaves out {}.", count(found.more, "older release")));
        let remarks: Vec<String> = [more, found.notice.or(source)].into_iter().flatten().collect();
        let items = found.releases.into_iter().enumerate().map(|(index, one)| release(one, index == 0));
        view! { <ul class="panel releases">{items.collect_view()}</ul> <p class="note">{remarks.join(" ")}</p> }.into_any()
    };
    view! {
        <Section title="Releases" lead=selection.leading_note()><Loaded remote={Remote::<Releases>::following(move || route.clone())} children=list /></Section>
    }
}

fn release(release: Release, open: bool) -> AnyView {
    let title =
        release.title.filter(|title| title.trim_start_matches('v') != release.tag.trim_start_matches('v'));
    let label = format!("Release notes of {}", release.tag);
    let link = release.url.map(|url| view! { <a class="link" href=url aria-label=label target="_blank" rel="noopener noreferrer">"Release notes"</a> });
    let heading = view! {
        <strong class="clip mono">{release.tag}</strong>
        {(!release.running_in.is_empty()).then(|| view! { <span class="tag">{format!("runs in {}", release.running_in.join(", "))}</span> })}
        <span class="clip muted title">{title}</span>
        {release.published_at.map(|at| view! { <time class="muted" datetime=at.to_string()>{clock::day(at)}</time> })}
    };
    match release.notes_html {
        // The server has taken out all that could run or load.
        Some(html) => view! {
            <li>
                <details open=open>
                    <summary class="release">{icon(Icon::ChevronRight)} {heading}</summary>
                    <div class="release-body"><div class="markdown" inner_html=html></div> {link}</div>
                </details>
            </li>
        }
        .into_any(),
        None => view! { <li class="release plain">{heading} {link}</li> }.into_any(),
    }
}
