use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

/// The query of `GET commits`: either `from` and `to`, or `from_env` and `to_env`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommitsQuery {
    pub service: String,
    /// Which of the service's programs, when the versions do not tell.
    pub component: Option<String>,
    /// Which application's, when the service has a line for each.
    pub app: Option<String>,
    /// A tag, a digest, or `tag@digest`.
    pub from: Option<String>,
    pub to: Option<String>,
    /// Stands for the primary version that runs there now.
    pub from_env: Option<String>,
    pub to_env: Option<String>,
}

/// `GET commits`: the commits that only one of two versions has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Commits {
    pub service: String,
    pub component: Option<String>,
    /// Such as `github.com/acme/api`.
    pub repository: Option<String>,
    pub from: CommitsSide,
    pub to: CommitsSide,
    pub status: CommitsStatus,
    /// The answer in a sentence, or why there is none.
    pub summary: String,
    /// Those of `to`, then those of `from`. Each are newest first, and at most 250.
    pub commits: Vec<Commit>,
    /// Of the listed commits, the busiest first.
    pub authors: Vec<String>,
    /// What the answer leaves out, or rests on.
    pub notes: Vec<String>,
    /// Those about either version.
    pub warnings: Vec<VersionWarning>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CommitsSide {
    pub version: String,
    pub environment: Option<String>,
    /// The commit that it was built from.
    pub commit: Option<String>,
    /// How many commits only this side has. Null when the Git host does not say.
    pub own_commits: Option<usize>,
}

vocabulary! {
    /// How `to` stands to `from`.
    CommitsStatus {
        Ahead = "ahead",
        /// Going from the one to the other is a rollback.
        Behind = "behind",
        Diverged = "diverged",
        Identical = "identical",
        /// The images' labels are being read. Ask again shortly.
        Pending = "pending",
        Unknown = "unknown",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    pub sha: String,
    /// The first line of its message.
    pub title: String,
    pub author: Option<String>,
    pub committed_at: Option<Timestamp>,
    pub url: Option<String>,
    pub pull_request: Option<PullRequest>,
    /// Only `from` has it.
    pub removed: bool,
}

/// On GitLab, a merge request.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequest {
    pub number: u64,
    /// Null when the commit's own message gave the number.
    pub title: Option<String>,
    pub url: Option<String>,
    /// The commit that it was merged or squashed as, where the Git host was asked.
    pub merged_as: Option<String>,
}

/// The query of `GET where`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WhereQuery {
    /// At least seven digits of its hash, or its web address.
    pub commit: String,
    /// Searches only this service's repositories.
    pub service: Option<String>,
}

/// `GET where`: the environments whose version contains a commit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Whereabouts {
    /// Null when none of the repositories that were searched has it.
    pub commit: Option<Commit>,
    pub summary: String,
    /// Every running version of the services whose repository has it.
    pub places: Vec<CommitPlace>,
    /// The services that may run it all the same.
    pub unsearched: Vec<Unsearched>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CommitPlace {
    pub service: String,
    pub component: Option<String>,
    /// Set when the service has a line per application.
    pub app: Option<String>,
    pub environment: String,
    pub version: String,
    /// Null when that is unknown.
    pub contains: Option<bool>,
    /// Why it is unknown, or what the answer rests on.
    pub detail: Option<String>,
    /// A target is not reporting, so another version may run by now.
    pub stale: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unsearched {
    pub service: String,
    pub component: Option<String>,
    pub reason: String,
}

/// The query of `GET warnings`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WarningsQuery {
    pub service: Option<String>,
    pub environment: Option<String>,
}

/// `GET warnings`: a version that runs in a later environment, or waits to, and deserves a second look.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VersionWarning {
    pub service: String,
    pub component: Option<String>,
    /// Set when the service has a line per application.
    pub app: Option<String>,
    pub environment: String,
    pub version: String,
    pub kind: WarningKind,
    /// It does not run in the environment yet.
    pub waiting: bool,
    /// When it reached the environment, or was rolled back.
    pub at: Timestamp,
    pub detail: String,
}

vocabulary! {
    WarningKind {
        /// It never ran in the environment before this one.
        SkippedEnvironment = "skipped_environment",
        RolledBack = "rolled_back",
    }
}
