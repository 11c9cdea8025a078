use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::image::short_digest;
use crate::time::Timestamp;

/// `GET matrix`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Matrix {
    /// In promotion order.
    pub environments: Vec<String>,
    /// How many workloads wait in the inbox.
    pub unmapped: usize,
    /// The targets that have never reported, so that lines may be missing. Empty for the past.
    #[serde(default)]
    pub unreported: Vec<String>,
    /// Sorted by [`Line::sort_key`]. Among a service's programs, the leading one comes first.
    pub services: Vec<Line>,
}

/// The query of `GET matrix`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MatrixQuery {
    /// An environment. The columns are then its targets, each judged by what it runs itself.
    pub targets_of: Option<String>,
    /// A past moment. The past has only `rollout` drift, and is otherwise `unknown`.
    pub at: Option<Timestamp>,
}

/// One program of a service, in one application when `split`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Line {
    pub service: String,
    /// Which of the service's programs, when it has several.
    pub component: Option<String>,
    pub app: Option<String>,
    pub app_source: Option<AppSource>,
    /// Whether the service has a line per application.
    pub split: bool,
    pub owner: Option<String>,
    /// The repository that most of its images are compared with.
    pub upstream: Option<String>,
    /// The newest acceptable release, when one is known.
    pub latest: Option<String>,
    /// When that release was built or first listed, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_released_at: Option<Timestamp>,
    /// Why the repository's last check failed. The answer before it still stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream_error: Option<String>,
    pub state: State,
    /// Why, in plain words.
    #[serde(default)]
    pub state_reason: String,
    /// Only the environments that have it, in promotion order.
    pub cells: Vec<Cell>,
}

impl Line {
    pub fn sort_key(&self) -> (String, Option<&str>) {
        (self.service.to_lowercase(), self.app.as_deref())
    }

    pub fn title(&self) -> String {
        line_title(&self.service, self.component.as_deref(), self.app.as_deref().filter(|_| self.split))
    }
}

/// Such as `postgresql / pgbouncer in orders`. `app` is given only for a service with a line per application.
pub fn line_title(service: &str, component: Option<&str>, app: Option<&str>) -> String {
    let program =
        component.map_or_else(|| service.to_owned(), |component| format!("{service} / {component}"));
    app.iter().fold(program, |program, app| format!("{program} in {app}"))
}

/// Where an application's name came from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AppSource {
    pub origin: AppOrigin,
    /// The label's key, when the name came from one.
    pub label: Option<String>,
    /// A generated suffix was dropped from the name, which marks it as one part of a project.
    pub generated: bool,
}

vocabulary! {
    AppOrigin {
        /// Someone chose the name, so it is never shortened or grouped.
        Label = "label",
        ComposeProject = "compose_project",
        SwarmStack = "swarm_stack",
        NomadJob = "nomad_job",
        Namespace = "namespace",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cell {
    pub environment: String,
    /// The primary version first.
    pub versions: Vec<CellVersion>,
    pub drifts: Vec<CellDrift>,
    /// The known exploited vulnerabilities in its containers, sidecars included.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exploited: Vec<String>,
    pub state: State,
    /// Why, in plain words.
    #[serde(default)]
    pub state_reason: String,
    pub stale: bool,
    /// The versions that Compose files declare here.
    pub declared: Vec<String>,
    /// Only Compose files cover the cell, so `versions` are declared and nothing is known to run.
    pub from_declared: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CellVersion {
    /// Absent for a digest-only pin, and for an image that is no valid reference.
    pub tag: Option<String>,
    /// The release behind a moving or short tag, or behind a pin, where its digest has told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exact: Option<String>,
    /// Absent when unknown, or when the tag runs as several images.
    pub digest: Option<String>,
    pub running: u32,
    /// How many of those are ready.
    #[serde(default)]
    pub ready: u32,
    /// Replicas that have not started, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending: Option<u32>,
    /// The platform's code for why some are not ready, such as `CrashLoopBackOff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub targets: Vec<String>,
}

impl CellVersion {
    pub fn label(&self) -> &str {
        version_label(self.tag.as_deref(), self.digest.as_deref())
    }

    /// Such as `0 ready` or `2 pending`, unless every replica is ready.
    pub fn readiness(&self) -> Option<String> {
        let ready = (self.ready < self.running).then(|| format!("{} ready", self.ready));
        let parts: Vec<String> =
            ready.into_iter().chain(self.pending.map(|count| format!("{count} pending"))).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    /// The label with the release behind it: `latest = 1.27.3`.
    pub fn shown(&self) -> String {
        self.exact
            .as_ref()
            .map_or_else(|| self.label().to_owned(), |exact| format!("{} = {exact}", self.label()))
    }
}

/// What people read as the version: the tag, else the start of the digest.
pub fn version_label<'a>(tag: Option<&'a str>, digest: Option<&'a str>) -> &'a str {
    tag.or(digest.map(short_digest)).unwrap_or("unknown")
}

vocabulary! {
    /// Worst first.
    State {
        Attention = "attention",
        Behind = "behind",
        /// No drift shows, but nothing proves that it is up to date.
        Unknown = "unknown",
        Current = "current",
    }
}

impl State {
    /// The state of a line or a service, which is `current` only when all its parts are.
    pub fn worst(parts: impl IntoIterator<Item = State>) -> State {
        parts.into_iter().min().unwrap_or(State::Unknown)
    }

    /// The colour of a heading or tile, from each line's state and whether its data is stale.
    ///
    /// It is `unknown` only when nothing in it is known or something is stale, so show its unknown lines beside it.
    pub fn of_group(members: impl IntoIterator<Item = (State, bool)>) -> State {
        let telling = members.into_iter().filter_map(|(state, stale)| match state {
            State::Unknown | State::Current if stale => Some(State::Unknown),
            State::Unknown => None,
            _ => Some(state),
        });
        telling.min().unwrap_or(State::Unknown)
    }
}

vocabulary! {
    DriftKind {
        Rollout = "rollout",
        Env = "env",
        Upstream = "upstream",
        Inconsistent = "inconsistent",
        Declared = "declared",
        Eol = "eol",
    }
}

vocabulary! {
    RolloutStatus {
        /// No replica of the version is ready.
        Failing = "failing",
        Stuck = "stuck",
    }
}

vocabulary! {
    /// Why a drift ended.
    Resolution {
        Upgraded = "upgraded",
        Policy = "policy",
        Removed = "removed",
        Remapped = "remapped",
        /// A failing or stuck rollout has finished, or was rolled back.
        Recovered = "recovered",
        /// The release or end of life is no longer published, or the earlier environment is no longer ahead.
        Withdrawn = "withdrawn",
    }
}

impl Resolution {
    /// Whether what runs is better for it.
    pub const fn is_a_fix(self) -> bool {
        matches!(self, Self::Upgraded | Self::Recovered)
    }
}

impl DriftKind {
    pub const fn state(self) -> State {
        match self {
            Self::Inconsistent | Self::Eol | Self::Rollout => State::Attention,
            Self::Env | Self::Upstream | Self::Declared => State::Behind,
        }
    }
}

vocabulary! {
    /// Which number of a version differs, smallest first.
    Jump { Patch = "patch", Minor = "minor", Major = "major" }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CellDrift {
    pub kind: DriftKind,
    pub since: Timestamp,
    pub detail: DriftDetail,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DriftDetail {
    pub running: String,
    /// The version to move to.
    pub other: Option<String>,
    /// The environment that runs `other`, or the Compose target that declares it.
    pub other_in: Option<String>,
    pub jump: Option<Jump>,
    /// When targets disagree, the versions on each. For a rollout, the targets that it is in trouble on.
    pub targets: BTreeMap<String, Vec<String>>,
    pub eol: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<RolloutStatus>,
    /// The platform's code for why a version is failing, such as `CrashLoopBackOff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl DriftDetail {
    /// A `rollout` drift as a sentence.
    pub fn rollout_sentence(&self) -> String {
        let (running, targets) =
            (&self.running, self.targets.keys().cloned().collect::<Vec<String>>().join(", "));
        match (self.status, &self.reason) {
            (Some(RolloutStatus::Stuck), _) => format!("The rollout of {running} on {targets} is stuck."),
            (_, Some(reason)) => format!("{running} is failing on {targets}: {reason}."),
            (_, None) => format!("No replica of {running} on {targets} is ready."),
        }
    }
}

/// `GET drifts`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Drift {
    pub service: String,
    /// Which of the service's programs, when it has several.
    pub component: Option<String>,
    pub app: Option<String>,
    pub environment: String,
    pub kind: DriftKind,
    pub since: Timestamp,
    pub detail: DriftDetail,
}
