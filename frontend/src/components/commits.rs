//! What is in a promotion, where a commit runs, and the versions that deserve a second look.

use goliash_shared::api::{
    CellVersion, Commit, CommitPlace, Commits, CommitsStatus, Difference, Line, Promotion, State,
    VersionWarning, Whereabouts, line_title,
};
use goliash_shared::git::short_hash;
use goliash_shared::matrix::STALE_BADGE;
use leptos::prelude::*;

use super::{
    Icon, Loaded, Overlay, PAGE_SIZE, SearchBox, Section, ago, badge, clipped, code, icon, line_link,
    or_dash, row, status, table,
};
use crate::browser::address::with_query;
use crate::server::Remote;

/// A line's service, program and application.
type LineName<'a> = (&'a str, Option<&'a str>, Option<&'a str>);

pub fn promotion_commits(one: &Promotion) -> AnyView {
    let line = (one.service.as_str(), one.component.as_deref(), one.app.as_deref().filter(|_| one.split));
    commits_button(line, [("from_env", &one.to), ("to_env", &one.from)])
}

/// Nothing unless the two sides run different images.
pub fn difference_commits(one: &Difference) -> AnyView {
    let name = |version: &CellVersion| match (&version.tag, &version.digest) {
        (Some(tag), Some(digest)) => Some(format!("{tag}@{digest}")),
        (tag, digest) => tag.clone().or(digest.clone()),
    };
    let [from, to] = [&one.from, &one.to].map(|versions| versions.first().and_then(name));
    let line = (one.service.as_str(), one.component.as_deref(), one.app.as_deref());
    from.zip(to)
        .filter(|(from, to)| from != to)
        .map(|(from, to)| commits_button(line, [("from", &from), ("to", &to)]))
        .into_any()
}

/// A row for each two neighbouring environments of a service that run different images.
pub fn commits_section(lines: &[Line]) -> AnyView {
    let Some(service) = lines.first().map(|line| line.service.clone()) else { return ().into_any() };
    let mut rows = Vec::new();
    for line in lines {
        let name =
            (line.service.as_str(), line.component.as_deref(), line.app.as_deref().filter(|_| line.split));
        let running = line.cells.iter().filter(|cell| !cell.from_declared);
        let cells: Vec<_> =
            running.filter_map(|cell| Some((&cell.environment, cell.versions.first()?))).collect();
        for (&(from, earlier), &(to, later)) in cells.iter().zip(cells.iter().skip(1)) {
            let is_retagged =
                earlier.digest.as_ref().zip(later.digest.as_ref()).is_some_and(|(one, other)| one != other);
            if earlier.label() != later.label() || is_retagged {
                let program = if lines.len() > 1 {
                    format!("{}: ", line_title(name.0, name.1, name.2))
                } else {
                    String::new()
                };
                rows.push(row![
                    clipped(format!("{program}{from} → {to}")),
                    code(earlier.label()),
                    code(later.label()),
                    commits_button(name, [("from_env", to), ("to_env", from)]),
                ]);
            }
        }
    }
    let columns =
        [("Promotion", "grow more"), ("Version", "grow"), ("Replaces", "grow muted"), ("", "buttons")];
    let list = match rows.is_empty() {
        true => note("No environment runs another version than the one before it.".to_owned()),
        false => table("Promotions", &columns, rows),
    };
    view! { <Section title="Commits" actions=move || find_commit_button(&service)>{list}</Section> }
        .into_any()
}

/// Shows only while there is a warning. An empty `service` or `environment` means all.
pub fn version_warnings(service: String) -> AnyView {
    let warnings =
        Remote::<Vec<VersionWarning>>::following(move || with_query("warnings", &[("service", &service)]));
    (move || warnings.value.get().and_then(warning_list)).into_any()
}

pub fn warning_list(found: Vec<VersionWarning>) -> Option<AnyView> {
    let cells = |one: VersionWarning| {
        row![
            line_link(&one.service, one.component.as_deref(), one.app.as_deref()),
            view! { <span class="mark" data-state="behind">{icon(Icon::Warning)}</span> <span>{one.detail}</span> },
            ago(one.at),
        ]
    };
    let columns = [("Service", "grow more"), ("Warning", "grow most wraps"), ("When", "fit muted")];
    let more = if found.len() > PAGE_SIZE {
        format!(" The first {PAGE_SIZE} of {}.", found.len())
    } else {
        String::new()
    };
    let lead =
        format!("Versions that run or wait now, and skipped an environment or were rolled back.{more}");
    let list = (!found.is_empty())
        .then(|| table("Warnings", &columns, found.into_iter().take(PAGE_SIZE).map(cells)))?;
    Some(view! { <Section title="Warnings" lead>{list}</Section> }.into_any())
}

/// Asks where a commit runs. An empty `service` means any.
pub fn find_commit_button(service: &str) -> AnyView {
    let (overlay, service) = (Overlay::of_page(), service.to_owned());
    let open = move |_| {
        let service = service.clone();
        overlay.open("Where does a commit run?", move || find_commit(service.clone()));
    };
    view! { <button type="button" class="button" on:click=open>{icon(Icon::Search)} "Find a commit"</button> }
        .into_any()
}

fn commits_button((service, component, app): LineName<'_>, sides: [(&str, &String); 2]) -> AnyView {
    let line = [
        ("service", service),
        ("component", component.unwrap_or_default()),
        ("app", app.unwrap_or_default()),
    ];
    let route =
        with_query("commits", &[&line[..], &sides.map(|(key, value)| (key, value.as_str()))].concat());
    let (overlay, title) =
        (Overlay::of_page(), format!("Commits of {}", line_title(service, component, app)));
    let label = title.clone();
    let open = move |_| {
        let route = route.clone();
        overlay.open(title.clone(), move || {
            let route = route.clone();
            let remote = Remote::<Commits>::following(move || route.clone());
            view! { <div class="wide commits"><Loaded remote children=commit_list /></div> }.into_any()
        });
    };
    view! { <button type="button" class="button quiet" aria-label=label on:click=open>"Commits"</button> }
        .into_any()
}

fn commit_list(found: Commits) -> AnyView {
    let is_diverged = found.status == CommitsStatus::Diverged;
    let cells = |commit: Commit| {
        let side = if commit.removed { &found.from } else { &found.to };
        let mark =
            is_diverged.then(|| view! { <span class="tag">{format!("only in {}", side.version)}</span> });
        row![
            outside_link(short_hash(&commit.sha).to_owned(), commit.url, None),
            view! { <span>{commit.title}</span> {mark} },
            or_dash(commit.pull_request.map(|one| outside_link(
                format!("#{}", one.number),
                one.url,
                one.title
            ))),
            or_dash(commit.author.map(clipped)),
            or_dash(commit.committed_at.map(ago)),
        ]
    };
    let columns = [
        ("Commit", "fit"),
        ("Title", "grow most wraps"),
        ("Pull request", "fit"),
        ("Author", "grow more muted"),
        ("When", "fit muted"),
    ];
    let list = (!found.commits.is_empty())
        .then(|| table("Commits", &columns, found.commits.clone().into_iter().map(cells)));
    let warning = |one: VersionWarning| view! { <div class="notice" data-state="behind">{icon(Icon::Warning)} <p>{one.detail}</p></div> };
    let authors = (!found.authors.is_empty()).then(|| format!("By {}.", found.authors.join(", ")));
    let source = found.repository.map(|name| format!("From {name}."));
    let notes: Vec<String> = authors.into_iter().chain(source).chain(found.notes).collect();
    view! {
        <p>{found.summary}</p>
        {found.warnings.into_iter().map(warning).collect_view()}
        {list}
        {note(notes.join(" "))}
    }
    .into_any()
}

fn find_commit(service: String) -> AnyView {
    let (typed, asked) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let route = move || {
        Some(with_query("where", &[("commit", &asked.read()), ("service", &service)]))
            .filter(|_| !asked.read().is_empty())
    };
    let remote = Remote::<Whereabouts>::once(route);
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        asked.set(typed.get());
    };
    let has_asked = Memo::new(move |_| !asked.read().is_empty());
    view! {
        <div class="wide commits">
            <form class="toolbar" on:submit=submit>
                <SearchBox label="A commit's hash or address" value=typed />
                <button class="button primary">"Find"</button>
            </form>
            {move || has_asked.get().then(|| view! { <Loaded remote children=places /> }.into_any())}
        </div>
    }
    .into_any()
}

fn places(found: Whereabouts) -> AnyView {
    let cells = |place: CommitPlace| {
        let verdict = match place.contains {
            Some(true) => status(State::Current, "Contains it"),
            Some(false) => status(State::Behind, "Lacks it"),
            None => status(State::Unknown, "Unknown"),
        };
        let stale = place.stale.then(|| badge(State::Unknown, Icon::Clock, STALE_BADGE.to_owned(), None));
        row![
            clipped(line_title(&place.service, place.component.as_deref(), place.app.as_deref())),
            clipped(place.environment),
            code(place.version),
            vec![verdict, stale.into_any(), note(place.detail.unwrap_or_default())],
        ]
    };
    let columns =
        [("Service", "grow"), ("Environment", "grow"), ("Version", "grow"), ("Commit", "grow more stacked")];
    let commit = found.commit.map(|commit| {
        let author = commit.author.map(|author| format!(", by {author}")).unwrap_or_default();
        view! { <p>{outside_link(short_hash(&commit.sha).to_owned(), commit.url, None)} {format!(" {}{author}", commit.title)}</p> }
    });
    let list = (!found.places.is_empty())
        .then(|| table("Where it runs", &columns, found.places.into_iter().map(cells)));
    let reasons = found.unsearched.into_iter().map(|one| {
        note(format!("{}: {}", line_title(&one.service, one.component.as_deref(), None), one.reason))
    });
    let reasons: Vec<AnyView> = reasons.collect();
    let unsearched = (!reasons.is_empty())
        .then(|| view! { <details><summary>"Not searched"</summary>{reasons}</details> });
    view! { {commit} <p>{found.summary}</p> {list} {unsearched} }.into_any()
}

fn outside_link(text: String, url: Option<String>, tip: Option<String>) -> AnyView {
    match url.filter(|url| url.starts_with("https://") || url.starts_with("http://")) {
        Some(url) => view! { <a class="link mono" href=url data-tip=tip target="_blank" rel="noopener noreferrer">{text}</a> }.into_any(),
        None => view! { <span class="mono">{text}</span> }.into_any(),
    }
}

fn note(text: String) -> AnyView {
    view! { <p class="note">{Some(text).filter(|text| !text.is_empty())}</p> }.into_any()
}
