//! Release notes. They are fetched when someone looks, since GitHub allows sixty requests an hour and reading an
//! image's source counts as a pull. They name people, so they are kept in a table and never in the log.

use std::sync::Arc;
use std::time::Duration;

use goliash_core::decide::names;
use goliash_core::lines::image_name;
use goliash_core::log::published::PolicyDefinition;
use goliash_core::mapping::ranking::words;
use goliash_core::refusal::Refusal;
use goliash_core::state::Check;
use goliash_core::state::EstateAt;
use goliash_core::views::releases::Program;
use goliash_registry::{GitHubRelease, ReleasePage};
use goliash_shared::api::{Release, Releases, ServiceChange};
use goliash_shared::github::github_repository;
use goliash_shared::time::{Span, Timestamp};
use goliash_shared::version;
use goliash_store::StoreError;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{markdown, request};
use crate::app::App;
use crate::failure::Failure;
use crate::threads::blocking;

const SOURCE_TIMEOUT: Duration = Duration::from_secs(8);
/// Notes can be published after their image.
const REFRESH_WHILE_MISSING: Span = Span::hours(6);
/// An open page asks again after every change to the estate.
const REST_AFTER_FAILURE: Span = Span::minutes(10);
const MAX_NOTES_CHARACTERS: usize = 20_000;

/// What is kept for one GitHub repository.
#[derive(Default, Serialize, Deserialize)]
pub struct Kept {
    pub page: ReleasePage,
    pub fetched_at: Option<Timestamp>,
    /// The image tags that have been looked for in it.
    pub sought: Vec<String>,
    /// The last fetch, if it failed.
    pub failure: Option<(Timestamp, String)>,
}

struct Subject {
    releases: Vec<Release>,
    more: usize,
    policy: PolicyDefinition,
    check: Option<Check>,
    /// A tag that the registry has.
    sample: Option<String>,
    /// The registry has been asked when that was built.
    is_dated: bool,
}

impl Subject {
    fn needs_source(&self) -> bool {
        self.policy.github.is_none() && self.policy.changelog.is_none() && self.sample.is_some()
    }
}

pub async fn releases(
    app: Arc<App>,
    service: String,
    component: Option<String>,
) -> Result<Releases, Failure> {
    let read = move |view: &EstateAt<'_>| subject(view, &service, component.as_deref());
    read_newest_image(&app, &app.read(read.clone()).await??).await?;
    let subject = app.read(read).await??;
    let needs_source = subject.needs_source();
    let Subject { mut releases, more, policy, check, .. } = subject;
    let image = check.as_ref().map(|check| check.subject.clone()).unwrap_or_default();
    let mut github = policy.github.as_deref().and_then(github_repository);
    let mut notice = (policy.github.is_some() && github.is_none() && policy.changelog.is_none()).then(|| {
        "Notes are read only from GitHub. To link to them elsewhere, name a changelog in the policy."
            .to_owned()
    });
    if let Some(Check { source, .. }) = check.filter(|_| needs_source) {
        github = source.as_deref().filter(|source| source.contains("github.com")).and_then(github_repository);
        notice = match (source, &github) {
            (_, Some(_)) => None,
            (None, _) => Some("The image's source is not known yet. To see notes now, name a GitHub repository or a changelog in the policy."),
            (Some(_), _) => Some("The image names no source on GitHub. To see notes, name a GitHub repository or a changelog in the policy."),
        }
        .map(str::to_owned);
    }
    let mut kept = Kept::default();
    if let Some(repository) = github.as_deref().filter(|_| !releases.is_empty()) {
        (kept, notice) = fetched(&app, repository, &image, &releases).await?;
    }
    blocking(move || {
        for release in &mut releases {
            let repository = github.as_deref().unwrap_or_default();
            find(&kept.page.releases, repository, &image, &release.tag)
                .into_iter()
                .for_each(|found| describe(release, found));
            if let Some(template) = &policy.changelog {
                release.url = Some(
                    template
                        .replace("{version}", version::release_name(&release.tag))
                        .replace("{tag}", &release.tag),
                );
            }
        }
        Releases { github, notice, releases, more }
    })
    .await
}

pub async fn keep(app: &App, repository: &str, kept: &Kept) -> Result<(), Failure> {
    let mut write = app.store.write().await?;
    let save = "INSERT INTO release_notes (repository, body) VALUES ($1, $2)
                ON CONFLICT (repository) DO UPDATE SET body = excluded.body";
    let body = serde_json::to_string(kept).map_err(StoreError::from)?;
    sqlx::query(save).bind(repository.to_lowercase()).bind(body).execute(write.connection()).await?;
    Ok(write.commit().await?)
}

fn subject(view: &EstateAt<'_>, service: &str, component: Option<&str>) -> Result<Subject, Refusal> {
    let program =
        Program::find(view, names::service(view.estate, service)?, component, &ServiceChange::default())?;
    let (releases, more) = program.releases();
    let known = program.repository.as_ref().and_then(|name| view.estate.upstreams.repositories.get(name));
    let sample = releases
        .iter()
        .map(|release| &release.tag)
        .find(|tag| known.is_some_and(|known| known.tags.contains(tag.as_str())));
    let is_dated = sample.zip(known).is_some_and(|(tag, known)| known.is_dated(tag));
    let (sample, check) = (sample.cloned(), program.repository.map(|name| view.latest.check(&name)));
    Ok(Subject { releases, more, policy: program.policy, check, sample, is_dated })
}

/// Asks the repository's checker for the newest image's source and date, each once. If that fails, each later
/// check tries again.
async fn read_newest_image(app: &Arc<App>, subject: &Subject) -> Result<(), Failure> {
    let Some((check, tag)) = subject.check.as_ref().zip(subject.sample.as_ref()) else { return Ok(()) };
    let wants_source = subject.needs_source() && check.source.is_none() && check.source_of.is_none();
    let wants_date = !subject.is_dated && check.date_of.is_none();
    let amend = |check: &mut Check| {
        check.source_of = wants_source.then(|| tag.clone()).or(check.source_of.take());
        check.date_of = wants_date.then(|| tag.clone()).or(check.date_of.take());
    };
    if wants_source || wants_date {
        request::ask(app, &[&check.subject], SOURCE_TIMEOUT, amend).await
    } else {
        Ok(())
    }
}

/// What is kept, fetched again if a new tag has appeared. A failure leaves the last answer and a notice.
async fn fetched(
    app: &App,
    repository: &str,
    image: &str,
    releases: &[Release],
) -> Result<(Kept, Option<String>), Failure> {
    let load = sqlx::query_scalar("SELECT body FROM release_notes WHERE repository = $1")
        .bind(repository.to_lowercase());
    let body: Option<String> = load.fetch_optional(&app.store.database.pool).await?;
    let mut kept: Kept = body.and_then(|body| serde_json::from_str(&body).ok()).unwrap_or_default();
    let is_old = kept.fetched_at.is_none_or(|at| app.now() >= at + REFRESH_WHILE_MISSING);
    let is_missing =
        |found: &[GitHubRelease], release: &Release| find(found, repository, image, &release.tag).is_none();
    let is_wanted = |release: &Release| {
        (is_old || !kept.sought.contains(&release.tag)) && is_missing(&kept.page.releases, release)
    };
    if !releases.iter().any(is_wanted) {
        return Ok((kept, None));
    }
    if let Some((_, notice)) = kept.failure.take().filter(|(at, _)| app.now() < *at + REST_AFTER_FAILURE) {
        return Ok((kept, Some(notice)));
    }
    let Some(github) = &app.clients.upstream()?.github else {
        let notice = kept
            .fetched_at
            .is_none()
            .then(|| "GOLIASH_OFFLINE forbids GitHub unless GOLIASH_GITHUB_API_URL names it.".to_owned());
        return Ok((kept, notice));
    };
    let is_enough =
        |found: &[GitHubRelease]| releases.last().is_some_and(|oldest| !is_missing(found, oldest));
    match github.releases(repository, kept.page.etag.as_deref(), is_enough).await {
        Err(error) => {
            let notice = format!("The notes could not be fetched: {error:#}.");
            kept.failure = Some((app.now(), notice.clone()));
            keep(app, repository, &kept).await?;
            return Ok((kept, Some(notice)));
        }
        Ok(page) => kept.page = page.unwrap_or(kept.page),
    }
    for body in kept.page.releases.iter_mut().filter_map(|release| release.body.as_mut()) {
        if let Some((end, _)) = body.char_indices().nth(MAX_NOTES_CHARACTERS) {
            body.replace_range(end.., "…");
        }
    }
    kept.sought.retain(|tag| !is_old && releases.iter().all(|release| release.tag != *tag));
    kept.sought.extend(releases.iter().map(|release| release.tag.clone()));
    kept.fetched_at = Some(app.now());
    keep(app, repository, &kept).await?;
    Ok((kept, None))
}

/// The release that an image is a build of: one that is named after the image, as in `controller-v1.2.3`, else one
/// of the whole project. `chart-1.2.3` is another part of the project, with numbers of its own.
fn find<'a>(
    releases: &'a [GitHubRelease],
    repository: &str,
    image: &str,
    tag: &str,
) -> Option<&'a GitHubRelease> {
    let project = repository.rsplit('/').next().unwrap_or_default().to_lowercase();
    let (image, of_project) = (image_name(image), words(&project));
    // The image `cert-manager-controller` of the project `cert-manager` is its `controller`.
    let part: Vec<String> = words(image).into_iter().filter(|word| !of_project.contains(word)).collect();
    let own_names = [image, &part.join("-")].map(str::to_owned);
    let after = |prefixes: &[&str], name: &str| {
        let lower = name.to_lowercase().replace('+', "-");
        let rest = prefixes.iter().find_map(|prefix| lower.strip_prefix(prefix))?;
        Some(rest.trim_start_matches(['-', '_', '/', '@', 'v']).to_owned())
    };
    let of_part: Vec<&str> = own_names.iter().map(String::as_str).filter(|_| !part.is_empty()).collect();
    let of_whole = ["release", "version", "rel", &project, ""];
    let (own, name) = (after(&of_whole, &tag.replace('_', "-"))?, version::release_name(tag));
    [&of_part[..], &of_whole[..]].into_iter().find_map(|prefixes| {
        let with = |is_it: &dyn Fn(&str) -> bool| {
            releases
                .iter()
                .find(|release| after(prefixes, &release.tag_name).is_some_and(|bare| is_it(&bare)))
        };
        with(&|other| other == own).or_else(|| with(&|other| other == name)).or_else(|| {
            with(&|other| version::release_name(other) == other && version::same_release(other, tag))
        })
    })
}

fn describe(release: &mut Release, found: &GitHubRelease) {
    release.title = found.name.clone().filter(|name| !name.trim().is_empty());
    release.published_at = found.published_at.or(release.published_at);
    release.url = found
        .html_url
        .as_deref()
        .and_then(|url| Url::parse(url).ok())
        .filter(markdown::is_web)
        .map(String::from);
    release.notes = found.body.clone().filter(|body| !body.trim().is_empty());
    release.notes_html =
        release.notes.as_deref().map(|notes| markdown::to_html(notes, release.url.as_deref()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_tag_finds_its_release_and_no_other() {
        let names = [
            "chart-1.3.0",
            "v1.2.0-rc.1",
            "v1.2.0",
            "release-1.27.3",
            "pay-2.0.0",
            "v1.30.2+k3s1",
            "v1.30.2+k3s2",
        ];
        let releases =
            names.map(|name| GitHubRelease { tag_name: name.to_owned(), ..GitHubRelease::default() });
        for (tag, release) in [
            ("1.2.0", Some("v1.2.0")),
            ("1.2.0-rc1", Some("v1.2.0-rc.1")),
            ("1.27.3-alpine", Some("release-1.27.3")),
            ("v2.0.0-debian-12-r4", Some("pay-2.0.0")),
            ("v1.30.2-k3s2", Some("v1.30.2+k3s2")),
            ("1.3.0", None),
            ("1.2", None),
        ] {
            assert_eq!(
                find(&releases, "acme/Pay", "ghcr.io/acme/pay", tag).map(|found| found.tag_name.as_str()),
                release,
                "{tag}"
            );
        }
    }

    #[test]
    fn a_release_that_is_named_after_the_image_comes_first() {
        let names =
            ["helm-chart-1.2.3", "gate-1.2.3", "webhook/v1.2.3", "controller-v1.2.3", "helm-chart-4.0.0"];
        let releases =
            names.map(|name| GitHubRelease { tag_name: name.to_owned(), ..GitHubRelease::default() });
        for (image, tag, release) in [
            ("registry.k8s.io/gate/controller", "v1.2.3", Some("controller-v1.2.3")),
            ("quay.io/acme/gate-webhook", "1.2.3-alpine", Some("webhook/v1.2.3")),
            ("quay.io/acme/gate", "1.2.3", Some("gate-1.2.3")),
            ("registry.k8s.io/gate/controller", "v4.0.0", None),
        ] {
            let found = find(&releases, "acme/gate", image, tag);
            assert_eq!(found.map(|found| found.tag_name.as_str()), release, "{image}:{tag}");
        }
    }
}
