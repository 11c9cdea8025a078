//! `GET where`.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::future::join_all;
use goliash_core::commits::select::{self, Running};
use goliash_core::commits::{Located, Project, counts_as_hub_pull};
use goliash_core::estate::PRESENT;
use goliash_core::log::published::Ancestry;
use goliash_core::refusal::Refusal;
use goliash_shared::api::{Commit, CommitPlace, Unsearched, WhereQuery, Whereabouts};
use goliash_shared::git::{GITHUB, GitRef, GitRepository, commit_hash, short_hash};

use super::lookups::{Lookups, Repository, Unknown};
use super::sentence;
use crate::app::App;
use crate::checks::labels::{self, Wanted};
use crate::failure::Failure;

/// Of Git repositories that are searched, and of image repositories whose labels are asked for.
const MAX_REPOSITORIES: usize = 100;

/// A running version, and where its commit is to be found.
struct Candidate {
    /// An index into the projects.
    project: usize,
    running: Running,
    located: Result<Located, String>,
}

/// Whether a version contains the commit, and a remark.
type Verdict = (Option<bool>, Option<String>);

pub async fn whereabouts(app: Arc<App>, query: WhereQuery) -> Result<Whereabouts, Failure> {
    let typed = query
        .commit
        .trim()
        .split(['#', '?'])
        .next()
        .and_then(|address| address.trim_end_matches('/').rsplit('/').next());
    let hash = typed.and_then(commit_hash);
    let hash = hash.ok_or_else(|| {
        Refusal::invalid("commit", "give at least seven digits of a commit's hash, or its address")
    })?;
    let (projects, candidates) = candidates(&app, query.service).await?;

    let mut by_repository: BTreeMap<&GitRepository, Vec<(usize, &Located)>> = BTreeMap::new();
    for (index, candidate) in candidates.iter().enumerate() {
        if let Ok(located) = &candidate.located {
            by_repository.entry(&located.repository).or_default().push((index, located));
        }
    }
    // On github.com are also other people's projects, so a team's own host comes first.
    let mut repositories = Vec::from_iter(by_repository);
    repositories.sort_by_key(|(repository, _)| repository.host == GITHUB);
    let lookups = Lookups::new(&app);
    let searches: Vec<_> = repositories
        .iter()
        .take(MAX_REPOSITORIES)
        .map(|(name, own)| search(&lookups, name, &hash, own))
        .collect();
    let mut outcomes = join_all(searches).await.into_iter();
    lookups.save().await;

    // By candidate.
    let mut reasons: BTreeMap<usize, String> = candidates
        .iter()
        .enumerate()
        .filter_map(|(index, one)| Some((index, one.located.clone().err()?)))
        .collect();
    let (mut verdicts, mut found) = (BTreeMap::<usize, Verdict>::new(), None::<Commit>);
    let too_many = || {
        Err(Unknown::Missing(format!(
            "only {MAX_REPOSITORIES} repositories are searched at once; name the service"
        )))
    };
    for (_, own) in &repositories {
        let indexes = own.iter().map(|(index, _)| *index);
        match outcomes.next().unwrap_or_else(too_many) {
            Ok(None) => {}
            Ok(Some((commit, _))) if found.as_ref().is_some_and(|first| first.sha != commit.sha) => {
                return Err(Refusal::invalid(
                    "commit",
                    format!("several commits start with {hash}; give more digits"),
                )
                .into());
            }
            Ok(Some((commit, own))) => {
                found.get_or_insert(commit);
                verdicts.extend(indexes.zip(own));
            }
            Err(reason) => reasons.extend(indexes.map(|index| (index, reason.to_string()))),
        }
    }

    let (mut places, mut unsearched) = (Vec::new(), Vec::<Unsearched>::new());
    let with_commit: Vec<usize> = verdicts.keys().map(|index| candidates[*index].project).collect();
    for (index, Candidate { project: own, running, .. }) in candidates.iter().enumerate() {
        let (Project { service, component, app, .. }, reason) =
            (&projects[*own], reasons.get(&index).map(|reason| sentence(reason)));
        if with_commit.contains(own) {
            let elsewhere = || "It is built from another repository.".to_owned();
            let (contains, detail) =
                verdicts.remove(&index).unwrap_or_else(|| (None, Some(reason.unwrap_or_else(elsewhere))));
            places.push(CommitPlace {
                service: service.clone(),
                component: component.clone(),
                app: app.clone(),
                environment: running.environment.clone(),
                version: running.build.version.clone(),
                contains,
                detail,
                stale: running.stale,
            });
        } else if let Some(reason) = reason
            && unsearched.last().is_none_or(|last| (&last.service, &last.component) != (service, component))
        {
            unsearched.push(Unsearched { service: service.clone(), component: component.clone(), reason });
        }
    }
    Ok(Whereabouts { summary: summary(&hash, &places, unsearched.len()), commit: found, places, unsearched })
}

async fn candidates(
    app: &Arc<App>,
    service: Option<String>,
) -> Result<(Vec<Project>, Vec<Candidate>), Failure> {
    let is_narrow = service.is_some();
    let select = app.read_whole(PRESENT, move |view| {
        let (lines, mut wanted) = (select::running(view, service.as_deref())?, Wanted::new());
        for (project, running) in &lines {
            for Running { build, .. } in running {
                let has_room = wanted.len() < MAX_REPOSITORIES || wanted.contains_key(&build.repository);
                let may_read = has_room && (is_narrow || !counts_as_hub_pull(&build.repository));
                if let Some(reference) = project.labels_to_read(view.estate, build).filter(|_| may_read) {
                    wanted.entry(build.repository.clone()).or_default().insert(reference);
                }
            }
        }
        Ok::<_, Failure>((lines, wanted))
    });
    let (lines, wanted) = select.await??;
    let pending = labels::read(app, wanted).await?;
    app.read(move |view| {
        let (mut projects, mut candidates) = (Vec::new(), Vec::new());
        for (project, running) in lines {
            for running in running {
                let (build, is_unread) = (&running.build, running.build.origin(view.estate).is_none());
                let located = project.locate(view.estate, &[build]).map_err(|reason| {
                    if is_unread && pending.contains(&build.repository) {
                        "the labels of its image are being read; ask again shortly".to_owned()
                    } else if is_unread && !is_narrow && counts_as_hub_pull(&build.repository) {
                        "the labels of an image on Docker Hub cost a pull, and are read only when the service is named".to_owned()
                    } else {
                        reason
                    }
                });
                candidates.push(Candidate { project: projects.len(), running, located });
            }
            projects.push(project);
        }
        (projects, candidates)
    })
    .await
}

/// The commit, and a verdict on each of `versions`. None when the repository does not have it.
async fn search(
    lookups: &Lookups<'_>,
    name: &GitRepository,
    hash: &str,
    versions: &[(usize, &Located)],
) -> Result<Option<(Commit, Vec<Verdict>)>, Unknown> {
    let repository = lookups.open(name)?;
    let Some(found) = repository.find(&[GitRef::Hash(hash.to_owned())]).await? else { return Ok(None) };
    let mut commit = found.commit;
    if let Ok(Some(pull_request)) = repository.pull_request(&commit.sha).await {
        commit.pull_request = Some(pull_request);
    }
    let mut verdicts = Vec::new();
    for (_, located) in versions {
        let verdict = judge(&repository, &commit, &located.names[0]).await;
        verdicts.push(verdict.unwrap_or_else(|reason| (None, Some(sentence(&reason.to_string())))));
    }
    Ok(Some((commit, verdicts)))
}

async fn judge(repository: &Repository<'_>, commit: &Commit, names: &[GitRef]) -> Result<Verdict, Unknown> {
    let version = repository.require(names).await?;
    if contains(repository, &version.commit.sha, &commit.sha).await? {
        return Ok((Some(true), version.tag.map(|tag| format!("By the Git tag {tag}."))));
    }
    // A squash or a rebase brings a commit's change under another hash.
    let merged_as = commit.pull_request.as_ref().and_then(|pull_request| pull_request.merged_as.as_ref());
    if let Some(sha) = merged_as.filter(|sha| **sha != commit.sha)
        && contains(repository, &version.commit.sha, sha).await?
    {
        return Ok((
            Some(true),
            Some(format!("As {}, which its pull request was merged as.", short_hash(sha))),
        ));
    }
    Ok((Some(false), version.tag.map(|tag| format!("By the Git tag {tag}."))))
}

async fn contains(repository: &Repository<'_>, head: &str, sha: &str) -> Result<bool, Unknown> {
    Ok(matches!(repository.compare(sha, head, 1).await?.ancestry(), Ancestry::Ancestor | Ancestry::Same))
}

fn summary(hash: &str, places: &[CommitPlace], unsearched: usize) -> String {
    let environments = |contains: Option<bool>| {
        let mut names: Vec<&str> = Vec::new();
        for place in places.iter().filter(|place| place.contains == contains) {
            names
                .extend((!names.contains(&place.environment.as_str())).then_some(place.environment.as_str()));
        }
        names
    };
    let (hash, with, without, unknown) =
        (short_hash(hash), environments(Some(true)), environments(Some(false)), environments(None));
    let with: Vec<String> = with
        .iter()
        .map(|name| if without.contains(name) { format!("part of {name}") } else { (*name).to_owned() })
        .collect();
    let mut summary = match (places, &with[..]) {
        ([], _) => format!("None of the repositories that were searched has {hash}."),
        (_, []) => format!("No version that could be checked contains {hash}."),
        _ => format!("{hash} runs in {}.", with.join(", ")),
    };
    if !unknown.is_empty() {
        summary += &format!(" For {} it is unknown.", unknown.join(", "));
    }
    match unsearched {
        0 => summary,
        1 => summary + " One service could not be searched.",
        count => format!("{summary} {count} services could not be searched."),
    }
}
