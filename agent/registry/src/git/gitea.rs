//! The API of Gitea and Forgejo.

use anyhow::{Context, ensure};
use goliash_shared::api::{Commit, PullRequest};
use goliash_shared::git::{GitRef, commit_hash};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::api::{Api, encoded};
use super::github::{WireCommit, WirePull};
use super::{Answer, GitHost, Range};
use crate::http::header;

const PAGE_SIZE: usize = 50;
/// Each of these would run Git once more for every commit.
const BRIEF: &str = "stat=false&files=false&verification=false";

pub struct Gitea(pub Api);

#[derive(Deserialize)]
struct Tag {
    commit: TagTarget,
}

#[derive(Deserialize)]
struct TagTarget {
    sha: String,
}

impl GitHost for Gitea {
    fn is_readable<'a>(&'a self, path: &'a str) -> Answer<'a, bool> {
        Box::pin(async move { Ok(self.0.read::<IgnoredAny>(&format!("repos/{path}")).await?.is_some()) })
    }

    fn commit<'a>(&'a self, path: &'a str, name: &'a GitRef) -> Answer<'a, Option<Commit>> {
        Box::pin(async move {
            let hash = match name {
                GitRef::Hash(hash) => hash.clone(),
                GitRef::Tag(tag) => {
                    match self.0.read::<Tag>(&format!("repos/{path}/tags/{}", encoded(tag))).await? {
                        Some(tag) => commit_hash(&tag.commit.sha).with_context(|| self.0.unexpected())?,
                        None => return Ok(None),
                    }
                }
            };
            let found =
                self.0.read::<WireCommit>(&format!("repos/{path}/git/commits/{hash}?{BRIEF}")).await?;
            found.map(|found| found.convert(&self.0, path, "pulls")).transpose()
        })
    }

    /// Its `compare` is not paged, and takes seconds for a few hundred commits.
    fn range<'a>(&'a self, path: &'a str, base: &'a str, head: &'a str, limit: usize) -> Answer<'a, Range> {
        Box::pin(async move {
            let (mut range, size) = (Range::default(), limit.min(PAGE_SIZE));
            for page in 1.. {
                let route =
                    format!("repos/{path}/commits?sha={head}&not={base}&{BRIEF}&limit={size}&page={page}");
                let reply = self.0.get(&route).await?.with_context(|| self.0.cannot_compare())?;
                let total = header(&reply, "x-total-count").and_then(|count| count.parse::<usize>().ok());
                let (total, found) =
                    (total.with_context(|| self.0.unexpected())?, self.0.parse::<Vec<WireCommit>>(&reply)?);
                ensure!(total == 0 || !found.is_empty(), "{} left commits out of its answer", self.0.name);
                for one in found.into_iter().take(limit - range.commits.len()) {
                    range.commits.push(one.convert(&self.0, path, "pulls")?);
                }
                range.total = Some(total);
                if range.commits.len() >= total.min(limit) {
                    break;
                }
            }
            Ok(range)
        })
    }

    fn pull_request<'a>(&'a self, path: &'a str, sha: &'a str) -> Answer<'a, Option<PullRequest>> {
        Box::pin(async move {
            let pull = self.0.read::<WirePull>(&format!("repos/{path}/commits/{sha}/pull")).await?;
            Ok(pull.and_then(|pull| pull.convert(&self.0, path, "pulls")))
        })
    }
}
