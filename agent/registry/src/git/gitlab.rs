//! GitLab's REST API.

use anyhow::{Context, Result};
use goliash_shared::api::{Commit, PullRequest};
use goliash_shared::git::{GitRef, commit_hash};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::api::{Api, encoded};
use super::message::{merge_request_number, one_line};
use super::{Answer, GitHost, Range};

const PAGE_SIZE: usize = 100;

pub struct GitLab(pub Api);

#[derive(Deserialize)]
struct WireCommit {
    id: String,
    message: String,
    author_name: Option<String>,
    committed_date: Option<String>,
}

#[derive(Deserialize)]
struct Tag {
    commit: WireCommit,
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: u64,
    title: String,
    state: String,
    merge_commit_sha: Option<String>,
    squash_commit_sha: Option<String>,
}

impl GitLab {
    fn convert(&self, path: &str, found: WireCommit) -> Result<Commit> {
        let sha = commit_hash(&found.id).with_context(|| self.0.unexpected())?;
        Ok(Commit {
            url: Some(format!("{}/{path}/-/commit/{sha}", self.0.web)),
            sha,
            title: one_line(&found.message),
            author: found.author_name.as_deref().map(one_line),
            committed_at: found.committed_date.and_then(|date| date.parse().ok()),
            pull_request: merge_request_number(&found.message, path)
                .map(|number| self.merge_request(path, number)),
            removed: false,
        })
    }

    fn merge_request(&self, path: &str, number: u64) -> PullRequest {
        let url = Some(format!("{}/{path}/-/merge_requests/{number}", self.0.web));
        PullRequest { number, url, ..PullRequest::default() }
    }
}

fn repository(path: &str) -> String {
    format!("projects/{}/repository", encoded(path))
}

impl GitHost for GitLab {
    /// A guest can see a project but not its commits, so this asks for those.
    fn is_readable<'a>(&'a self, path: &'a str) -> Answer<'a, bool> {
        let route = format!("{}/commits?per_page=1", repository(path));
        Box::pin(async move { Ok(self.0.read::<Vec<IgnoredAny>>(&route).await?.is_some()) })
    }

    fn commit<'a>(&'a self, path: &'a str, name: &'a GitRef) -> Answer<'a, Option<Commit>> {
        Box::pin(async move {
            let found = match name {
                GitRef::Hash(hash) => {
                    self.0.read(&format!("{}/commits/{hash}?stats=false", repository(path))).await?
                }
                GitRef::Tag(tag) => {
                    let route = format!("{}/tags/{}", repository(path), encoded(tag));
                    self.0.read::<Tag>(&route).await?.map(|tag| tag.commit)
                }
            };
            found.map(|found| self.convert(path, found)).transpose()
        })
    }

    /// Its `compare` is not paged, and sends every diff.
    fn range<'a>(&'a self, path: &'a str, base: &'a str, head: &'a str, limit: usize) -> Answer<'a, Range> {
        Box::pin(async move {
            // It gives no count, so one commit more shows whether the list is whole.
            let (mut found, size) = (Vec::new(), PAGE_SIZE.min(limit + 1));
            for page in 1.. {
                let route = format!(
                    "{}/commits?ref_name={base}..{head}&per_page={size}&page={page}",
                    repository(path)
                );
                let more: Vec<WireCommit> =
                    self.0.read(&route).await?.with_context(|| self.0.cannot_compare())?;
                let is_last = more.len() < size;
                found.extend(more);
                if is_last || found.len() > limit {
                    break;
                }
            }
            let total = Some(found.len()).filter(|total| *total <= limit);
            let commits = found.into_iter().take(limit).map(|one| self.convert(path, one));
            Ok(Range { commits: commits.collect::<Result<_>>()?, total, is_fast_forward: false })
        })
    }

    fn pull_request<'a>(&'a self, path: &'a str, sha: &'a str) -> Answer<'a, Option<PullRequest>> {
        Box::pin(async move {
            let route = format!("{}/commits/{sha}/merge_requests", repository(path));
            let all = self.0.read::<Vec<MergeRequest>>(&route).await?;
            Ok(all.into_iter().flatten().find(|one| one.state == "merged").map(|one| PullRequest {
                title: Some(one_line(&one.title)),
                merged_as: one.squash_commit_sha.or(one.merge_commit_sha).as_deref().and_then(commit_hash),
                ..self.merge_request(path, one.iid)
            }))
        })
    }
}
