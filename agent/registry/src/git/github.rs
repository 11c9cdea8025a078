//! GitHub's REST API, whose commits and pull requests Gitea copies.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};
use goliash_shared::api::{Commit, PullRequest};
use goliash_shared::git::{GitRef, commit_hash};
use goliash_shared::time::Timestamp;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::api::Api;
use super::message::{one_line, pull_request_number};
use super::{Answer, GitHost, Range};
use crate::http::header;

const PAGE_SIZE: usize = 100;
/// Of the hourly quota, which is 60 with no token, this much is not spent on pull requests.
const RESERVED_REQUESTS: u64 = 40;

pub struct GitHub {
    api: Api,
    /// As the last answer said.
    remaining_requests: AtomicU64,
}

#[derive(Deserialize)]
pub struct WireCommit {
    sha: String,
    commit: Details,
}

#[derive(Deserialize)]
struct Details {
    message: String,
    author: Option<Signature>,
    committer: Option<Signature>,
}

#[derive(Deserialize)]
struct Signature {
    name: Option<String>,
    date: Option<String>,
}

#[derive(Deserialize)]
pub struct WirePull {
    number: u64,
    title: String,
    merged_at: Option<String>,
    merge_commit_sha: Option<String>,
}

#[derive(Deserialize)]
struct Comparison {
    total_commits: usize,
    behind_by: usize,
    /// Oldest first.
    commits: Vec<WireCommit>,
}

impl WireCommit {
    /// `pulls` is the word for pull requests in the host's addresses.
    pub fn convert(self, api: &Api, path: &str, pulls: &str) -> Result<Commit> {
        let (sha, title) =
            (commit_hash(&self.sha).with_context(|| api.unexpected())?, one_line(&self.commit.message));
        let pull_request = |number| PullRequest {
            number,
            url: Some(format!("{}/{path}/{pulls}/{number}", api.web)),
            ..PullRequest::default()
        };
        Ok(Commit {
            url: Some(format!("{}/{path}/commit/{sha}", api.web)),
            pull_request: pull_request_number(&title).map(pull_request),
            author: self.commit.author.and_then(|author| author.name).as_deref().map(one_line),
            committed_at: self
                .commit
                .committer
                .and_then(|committer| committer.date?.parse::<Timestamp>().ok()),
            sha,
            title,
            removed: false,
        })
    }
}

impl WirePull {
    /// None unless it was merged.
    pub fn convert(self, api: &Api, path: &str, pulls: &str) -> Option<PullRequest> {
        self.merged_at.map(|_| PullRequest {
            number: self.number,
            title: Some(one_line(&self.title)),
            url: Some(format!("{}/{path}/{pulls}/{}", api.web, self.number)),
            merged_as: self.merge_commit_sha.as_deref().and_then(commit_hash),
        })
    }
}

impl GitHub {
    pub fn new(api: Api) -> Self {
        Self { api, remaining_requests: AtomicU64::new(u64::MAX) }
    }

    async fn read<T: DeserializeOwned>(&self, route: String) -> Result<Option<T>> {
        let Some(reply) = self.api.get(&route).await? else { return Ok(None) };
        let remaining = header(&reply, "x-ratelimit-remaining").and_then(|count| count.parse().ok());
        self.remaining_requests.store(remaining.unwrap_or(u64::MAX), Ordering::Relaxed);
        self.api.parse(&reply).map(Some)
    }
}

impl GitHost for GitHub {
    fn is_readable<'a>(&'a self, path: &'a str) -> Answer<'a, bool> {
        Box::pin(async move { Ok(self.read::<IgnoredAny>(format!("repos/{path}")).await?.is_some()) })
    }

    fn commit<'a>(&'a self, path: &'a str, name: &'a GitRef) -> Answer<'a, Option<Commit>> {
        let route = match name {
            GitRef::Hash(hash) => format!("repos/{path}/commits/{hash}?per_page=1"),
            GitRef::Tag(tag) => format!("repos/{path}/commits/tags/{tag}?per_page=1"),
        };
        Box::pin(async move {
            self.read::<WireCommit>(route)
                .await?
                .map(|found| found.convert(&self.api, path, "pull"))
                .transpose()
        })
    }

    fn range<'a>(&'a self, path: &'a str, base: &'a str, head: &'a str, limit: usize) -> Answer<'a, Range> {
        Box::pin(async move {
            let size = limit.min(PAGE_SIZE);
            let route =
                |page: usize| format!("repos/{path}/compare/{base}...{head}?per_page={size}&page={page}");
            let first: Comparison = self.read(route(1)).await?.with_context(|| self.api.cannot_compare())?;
            let (total, mut found) = (first.total_commits, first.commits);
            // The newest are on the last pages.
            let start = total.saturating_sub(limit) / size + 1;
            if start > 1 {
                found.clear();
            }
            for page in start.max(2)..=total.div_ceil(size) {
                let more: Comparison =
                    self.read(route(page)).await?.with_context(|| self.api.cannot_compare())?;
                found.extend(more.commits);
            }
            ensure!(found.len() >= total.min(limit), "{} left commits out of its answer", self.api.name);
            let commits = found.into_iter().rev().take(limit).map(|one| one.convert(&self.api, path, "pull"));
            Ok(Range {
                commits: commits.collect::<Result<_>>()?,
                total: Some(total),
                is_fast_forward: first.behind_by == 0,
            })
        })
    }

    fn pull_request<'a>(&'a self, path: &'a str, sha: &'a str) -> Answer<'a, Option<PullRequest>> {
        Box::pin(async move {
            ensure!(
                self.remaining_requests.load(Ordering::Relaxed) > RESERVED_REQUESTS,
                "little is left of the rate limit of {}",
                self.api.name
            );
            let pulls = self.read::<Vec<WirePull>>(format!("repos/{path}/commits/{sha}/pulls")).await?;
            Ok(pulls.into_iter().flatten().find_map(|pull| pull.convert(&self.api, path, "pull")))
        })
    }
}
