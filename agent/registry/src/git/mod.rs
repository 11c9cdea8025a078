//! Commits and pull requests on GitHub, GitLab and Gitea.
//!
//! Links are made from the configured address and a checked hash or number, and never taken from an answer.

mod api;
mod gitea;
mod github;
mod gitlab;
mod hosts;
mod message;

use anyhow::Result;
use futures::future::BoxFuture;
use goliash_shared::api::{Commit, PullRequest};
use goliash_shared::git::GitRef;
use serde::{Deserialize, Serialize};

pub use hosts::GitHosts;

pub type Answer<'a, T> = BoxFuture<'a, Result<T>>;

/// One Git host. A `path` is a repository's, and `base`, `head` and `sha` are whole hashes.
pub trait GitHost: Send + Sync {
    /// False for a repository that is missing, or hidden from the token.
    fn is_readable<'a>(&'a self, path: &'a str) -> Answer<'a, bool>;

    /// None when the host has no such commit, or no such repository.
    fn commit<'a>(&'a self, path: &'a str, name: &'a GitRef) -> Answer<'a, Option<Commit>>;

    /// The newest `limit` commits that `head` has and `base` lacks.
    fn range<'a>(&'a self, path: &'a str, base: &'a str, head: &'a str, limit: usize) -> Answer<'a, Range>;

    /// The merged pull request that brought a commit.
    fn pull_request<'a>(&'a self, path: &'a str, sha: &'a str) -> Answer<'a, Option<PullRequest>>;
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Range {
    /// Newest first.
    pub commits: Vec<Commit>,
    /// None when there are more than are listed, and the host does not count them.
    pub total: Option<usize>,
    /// The host has said that `head` contains `base`, which saves asking the other way.
    pub is_fast_forward: bool,
}
