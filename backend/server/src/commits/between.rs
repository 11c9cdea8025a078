//! `GET commits`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use futures::future::join_all;
use goliash_core::commits::Located;
use goliash_core::commits::select::{self, Pair};
use goliash_core::log::published::Ancestry;
use goliash_shared::api::{Commit, Commits, CommitsQuery, CommitsSide, CommitsStatus};
use goliash_shared::git::short_hash;

use super::lookups::{Lookups, Repository, Unknown};
use super::sentence;
use crate::app::App;
use crate::checks::labels::{self, Wanted};
use crate::failure::Failure;

/// Of each side.
const MAX_COMMITS: usize = 250;
/// Each costs a request, unless its message names its pull request.
const MAX_PULL_REQUEST_LOOKUPS: usize = 30;

pub async fn between(app: Arc<App>, query: CommitsQuery) -> Result<Commits, Failure> {
    let select = app.read(move |view| {
        let (pair, mut wanted) = (select::pair(view, &query)?, Wanted::new());
        let is_one_image = pair.builds[0].is_same_image(&pair.builds[1], view.estate);
        for build in pair.builds.iter().filter(|_| !is_one_image) {
            if let Some(reference) = pair.project.labels_to_read(view.estate, build) {
                wanted.entry(build.repository.clone()).or_default().insert(reference);
            }
        }
        Ok::<_, Failure>((pair, wanted, is_one_image))
    });
    let (Pair { project, builds, environments, notes, warnings }, wanted, is_one_image) = select.await??;
    let side = |index: usize| CommitsSide {
        version: builds[index].version.clone(),
        environment: environments[index].clone(),
        ..CommitsSide::default()
    };
    let mut answer = Commits {
        service: project.service.clone(),
        component: project.component.clone(),
        repository: None,
        from: side(0),
        to: side(1),
        status: CommitsStatus::Identical,
        summary: String::new(),
        commits: Vec::new(),
        authors: Vec::new(),
        notes,
        warnings,
    };
    if is_one_image {
        answer.summary = format!("{} and {} are one image.", title(&answer.from), title(&answer.to));
        (answer.from.own_commits, answer.to.own_commits) = (Some(0), Some(0));
        return Ok(answer);
    }

    let are_two_builds =
        builds[0].version != builds[1].version || builds.iter().all(|build| build.digest.is_some());
    let is_pending = !labels::read(&app, wanted).await?.is_empty();
    let located = app.read(move |view| project.locate(view.estate, &builds.each_ref())).await?;
    let lookups = Lookups::new(&app);
    let outcome = match located {
        Ok(located) => fill(&mut answer, &lookups, &located, are_two_builds).await,
        Err(reason) => Err(Unknown::Missing(reason)),
    };
    lookups.save().await;
    match outcome {
        Ok(()) => {}
        Err(Unknown::Missing(_)) if is_pending => {
            answer.status = CommitsStatus::Pending;
            answer.summary =
                "The images' labels are being read from their registry. Ask again shortly.".to_owned();
        }
        Err(reason) => {
            answer.status = CommitsStatus::Unknown;
            answer.summary = format!("The commits are unknown: {reason}.");
        }
    }
    Ok(answer)
}

async fn fill(
    answer: &mut Commits,
    lookups: &Lookups<'_>,
    located: &Located,
    are_two_builds: bool,
) -> Result<(), Unknown> {
    answer.repository = Some(located.repository.to_string());
    answer.notes.extend(located.doubts.iter().map(|doubt| sentence(doubt)));
    let repository = lookups.open(&located.repository)?;
    let (from, to) =
        (repository.require(&located.names[0]).await?, repository.require(&located.names[1]).await?);
    if let Some(tag) = from.tag.as_ref().filter(|tag| are_two_builds && to.tag.as_ref() == Some(tag)) {
        return Err(Unknown::Missing(format!(
            "both images lead only to the Git tag {tag}, which need not be the commit of both"
        )));
    }
    for (side, found) in [(&mut answer.from, &from), (&mut answer.to, &to)] {
        side.commit = Some(found.commit.sha.clone());
        answer.notes.extend(
            found.tag.iter().map(|tag| format!("{} is taken to be the Git tag {tag}.", side.version)),
        );
    }
    let comparison = repository.compare(&from.commit.sha, &to.commit.sha, MAX_COMMITS).await?;
    let ancestry = comparison.ancestry();
    let [removed, added] = comparison.0;
    (answer.from.own_commits, answer.to.own_commits) = (removed.total, added.total);

    let (older, newer) = (title(&answer.from), title(&answer.to));
    let (lost, gained) = (count(removed.total), count(added.total));
    (answer.status, answer.summary) = match ancestry {
        Ancestry::Ancestor => (CommitsStatus::Ahead, format!("{newer} has {gained} that {older} lacks.")),
        Ancestry::Descendant => {
            (CommitsStatus::Behind, format!("{newer} is behind: it lacks {lost} that {older} has."))
        }
        Ancestry::Diverged => (
            CommitsStatus::Diverged,
            format!(
                "They have diverged: {newer} has {gained} of its own, and lacks {lost} that {older} has."
            ),
        ),
        Ancestry::Same => (
            CommitsStatus::Identical,
            format!("{older} and {newer} are both at commit {}.", short_hash(&to.commit.sha)),
        ),
    };
    if [&removed, &added].iter().any(|range| range.total != Some(range.commits.len())) {
        answer.notes.push(format!("Only the newest {MAX_COMMITS} commits are listed."));
    }
    let removed = removed.commits.into_iter().map(|commit| Commit { removed: true, ..commit });
    answer.commits = added.commits.into_iter().chain(removed).collect();
    answer.notes.extend(add_pull_requests(&repository, &mut answer.commits).await);
    answer.authors = authors(&answer.commits);
    Ok(())
}

/// Gives a note if some may be missing.
async fn add_pull_requests(repository: &Repository<'_>, commits: &mut [Commit]) -> Option<String> {
    let mut open: Vec<&mut Commit> =
        commits.iter_mut().filter(|commit| commit.pull_request.is_none()).collect();
    let mut note = (open.len() > MAX_PULL_REQUEST_LOOKUPS)
        .then(|| format!("Pull requests were looked up for only {MAX_PULL_REQUEST_LOOKUPS} commits."));
    open.truncate(MAX_PULL_REQUEST_LOOKUPS);
    // A few at a time, so that the client can stop when the rate limit runs low.
    for batch in open.chunks_mut(4) {
        let lookups: Vec<_> = batch.iter().map(|commit| repository.pull_request(&commit.sha)).collect();
        let answers = join_all(lookups).await;
        let has_failed = answers.iter().any(Result::is_err);
        for (commit, answer) in batch.iter_mut().zip(answers) {
            match answer {
                Ok(found) => commit.pull_request = found,
                Err(reason) => note = Some(format!("Some pull requests may be missing: {reason}.")),
            }
        }
        if has_failed {
            break;
        }
    }
    note
}

fn authors(commits: &[Commit]) -> Vec<String> {
    let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
    for author in commits.iter().flat_map(|commit| &commit.author).filter(|author| !author.is_empty()) {
        *counts.entry(author).or_default() += 1;
    }
    let mut authors: Vec<&String> = counts.keys().copied().collect();
    authors.sort_by_key(|author| Reverse(counts[author]));
    authors.into_iter().cloned().collect()
}

fn title(side: &CommitsSide) -> String {
    side.environment
        .iter()
        .fold(side.version.clone(), |version, environment| format!("{version} in {environment}"))
}

fn count(commits: Option<usize>) -> String {
    match commits {
        Some(1) => "1 commit".to_owned(),
        Some(number) => format!("{number} commits"),
        None => format!("more than {MAX_COMMITS} commits"),
    }
}
