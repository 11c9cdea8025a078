use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Jump;
use crate::time::Timestamp;
use crate::version::{Standing, Verdict};

/// How many verdicts with one reason an answer holds for each running version.
pub const MAX_VERDICTS_PER_REASON: usize = 50;

/// `GET services/{name}/upstream`: how a service stands against its repository.
///
/// `POST services/{name}/upstream/preview` takes a [`super::ServiceChange`], saves nothing, and answers as if it
/// had been saved. Both take an [`UpstreamQuery`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Upstream {
    /// Absent when the service runs no readable image and names no repository.
    pub repository: Option<String>,
    /// Which of the service's programs, when it has several.
    pub component: Option<String>,
    pub status: CheckStatus,
    /// Why the last check failed or was not made. The last answer still stands.
    pub error: Option<String>,
    /// `server`, or the names of the agents that the repository is handed to.
    pub checked_by: Vec<String>,
    /// When the registry last answered.
    pub checked_at: Option<Timestamp>,
    /// How many tags the repository has.
    pub tags: usize,
    /// The product on endoflife.date.
    pub eol_product: Option<String>,
    /// Why its release cycles could not be read. The last answer still stands.
    pub eol_error: Option<String>,
    /// In promotion order of the first environment that runs each.
    pub versions: Vec<RunningVersion>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpstreamQuery {
    /// Only verdicts on tags that hold this text.
    pub tag: Option<String>,
    /// Which of the service's programs. The leading one unless given.
    pub component: Option<String>,
}

vocabulary! {
    CheckStatus {
        Ok = "ok",
        Failed = "failed",
        /// A check is due, and its answer has not come yet.
        Pending = "pending",
        /// There is no repository, or `GOLIASH_OFFLINE` forbids its registry.
        Skipped = "skipped",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunningVersion {
    pub running: String,
    /// What it is compared with, which may differ between the versions of one program.
    pub repository: Option<String>,
    /// The release behind a moving or short tag, which is then what is compared.
    pub exact: Option<String>,
    pub environments: Vec<String>,
    pub standing: Standing,
    pub why_unknown: Option<String>,
    /// The tag to offer.
    pub newest: Option<String>,
    /// When the newest accepted release was built or first listed, where that is known.
    pub newest_released_at: Option<Timestamp>,
    pub jump: Option<Jump>,
    /// Whether the jump is as large as the policy tracks.
    pub opens_drift: bool,
    /// The newest tag, when only the pinned major keeps it from being accepted.
    pub beyond_pin: Option<String>,
    /// The same flavour on a newer base system, when only that has the newest version.
    pub newer_base: Option<String>,
    pub cycle: Option<ReleaseCycle>,
    /// On the tags that look newer, highest first.
    pub verdicts: Vec<Verdict>,
    /// How many more there are. [`UpstreamQuery::tag`] reaches them.
    pub more_verdicts: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReleaseCycle {
    pub name: String,
    /// Its last day of support, as `2027-04-30`, if that is known.
    pub eol: Option<String>,
    pub support: Support,
}

vocabulary! {
    Support {
        Ended = "ended",
        /// Within 60 days.
        EndsSoon = "ends_soon",
        Supported = "supported",
    }
}

/// `GET services/{name}/releases`, which takes an [`UpstreamQuery`]: the accepted releases above what runs, then what runs, newest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Releases {
    /// The GitHub repository that the notes come from.
    pub github: Option<String>,
    /// Why notes are missing or may be out of date.
    pub notice: Option<String>,
    pub releases: Vec<Release>,
    /// How many accepted releases were left out for length.
    pub more: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Release {
    pub tag: String,
    pub running_in: Vec<String>,
    pub title: Option<String>,
    pub published_at: Option<Timestamp>,
    /// Always `http` or `https`.
    pub url: Option<String>,
    /// Markdown as its author wrote it, and so not to be trusted.
    pub notes: Option<String>,
    /// The notes with no script, style, image or raw HTML.
    pub notes_html: Option<String>,
}

/// `GET services/{name}/explain`, which takes an [`UpstreamQuery`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    pub service: String,
    pub workloads: Vec<MappedWorkload>,
    pub upstream: Upstream,
    /// The same for the service's other programs.
    #[serde(default)]
    pub other_components: Vec<Upstream>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MappedWorkload {
    pub environment: String,
    pub target: String,
    pub namespace: Option<String>,
    pub workload: String,
    /// Which of the service's programs, when it has several.
    pub component: Option<String>,
    /// The container that carries the version.
    pub container: Option<String>,
    /// The label or rule that maps it.
    pub why: String,
}

/// `POST check`: checks now, and answers a [`Checked`] for each repository once the results are in.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckRequest {
    /// Every service when absent.
    pub service: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Checked {
    pub repository: String,
    pub services: Vec<String>,
    /// The services that have it as a sidecar or an init container.
    #[serde(default)]
    pub sidecar_of: Vec<String>,
    pub status: CheckStatus,
    pub error: Option<String>,
    pub checked_by: Vec<String>,
    pub tags: usize,
}
