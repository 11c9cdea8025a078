use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DriftKind, Jump, Update, Urgency};
use crate::time::{Span, Timestamp};
use crate::version;

/// `GET updates?group=change`: one thing that a person would edit, across environments.
/// Most urgent first, and the acknowledged ones last.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// What `POST put-offs` takes. It starts with the kind and a colon.
    pub id: String,
    pub kind: ChangeKind,
    /// The chart, the image's repository or the platform's product.
    pub name: String,
    /// What people call it: a release, a service or a cluster.
    pub title: String,
    /// It is an image that runs only as a sidecar or an init container here.
    pub sidecar: bool,
    /// Absent when it has none, or when its parts have several.
    pub owner: Option<String>,
    /// The worst of its own and its parts'. It is `behind` when all that is left is to promote `latest`.
    pub urgency: Urgency,
    /// The oldest version that needs changing. The steps are measured from it.
    pub running: String,
    /// The newest version that the policy accepts, or else the one in an earlier environment.
    pub latest: Option<String>,
    pub latest_released_at: Option<Timestamp>,
    /// The newest release within the running minor version, else within the major. It may equal `latest`.
    pub safe: Option<String>,
    pub safe_released_at: Option<Timestamp>,
    /// At or near an end of life, the nearest version that is supported for longer.
    pub supported: Option<String>,
    /// The last day of support, as `2027-04-30`, when that is past or near.
    pub eol: Option<String>,
    /// The earliest known date of a release above `running`. Releases with no known date may be older.
    pub behind_since: Option<Timestamp>,
    /// Where the change is made. If that differs by environment, it is that of the last one that is behind.
    pub source: Option<ChangeSource>,
    /// Every environment that runs it, in promotion order.
    pub environments: Vec<ChangeEnvironment>,
    pub parts: Vec<ChangePart>,
    /// The ids of what is known exploited in its images, or is critical or high and has a fix. The worst first.
    #[serde(default)]
    pub vulnerabilities: Vec<String>,
    /// Whole sentences: what else to know, and what could not be checked.
    pub notes: Vec<String>,
    /// The lines of `GET updates` that it stands for. There may be none.
    pub items: Vec<Update>,
    pub acknowledged: bool,
    /// Those that hold for it, or for any of its items.
    pub put_offs: Vec<PutOff>,
}

impl Change {
    /// The newest version that it names, which "put off this version" reaches.
    pub fn newest(&self) -> &str {
        self.latest.as_ref().or(self.supported.as_ref()).unwrap_or(&self.running)
    }

    /// Whether `safe` stays within the running minor version. A later one may break things too.
    pub fn safe_is_patch(&self) -> bool {
        self.safe.as_ref().is_some_and(|safe| version::jump(&self.running, safe) == Some(Jump::Patch))
    }

    /// Whether its items tell all of it. Other entries have findings that no plain line or event holds.
    pub fn is_only_items(&self) -> bool {
        self.kind == ChangeKind::Image && !self.sidecar
    }

    /// The environments in which anything is to be changed.
    pub fn behind_in(&self) -> Vec<&str> {
        self.environments.iter().filter(|one| one.behind).map(|one| one.environment.as_str()).collect()
    }

    /// Each environment in which the entry itself, or one of its parts, is behind.
    pub fn places(&self) -> Vec<(Option<&ChangePart>, &str)> {
        let mut places: Vec<_> = self.behind_in().into_iter().map(|name| (None, name)).collect();
        for part in &self.parts {
            places.extend(part.environments.iter().map(|name| (Some(part), name.as_str())));
        }
        places
    }

    /// Since when an earlier environment has been ahead, if promotion is all that it needs.
    pub fn waiting_since(&self) -> Option<Timestamp> {
        let drifts =
            self.items.iter().flat_map(|item| &item.drifts).filter(|drift| drift.kind == DriftKind::Env);
        drifts.map(|drift| drift.since).min().filter(|_| self.urgency == Urgency::Behind)
    }

    pub fn owner_of<'a>(&'a self, part: Option<&'a ChangePart>) -> Option<&'a String> {
        part.and_then(|part| part.owner.as_ref()).or(self.owner.as_ref())
    }
}

vocabulary! {
    ChangeKind { Chart = "chart", Image = "image", Platform = "platform" }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChangeEnvironment {
    pub environment: String,
    /// Oldest first.
    pub versions: Vec<String>,
    /// Whether anything is to be changed here.
    pub behind: bool,
    /// A target has stopped reporting, so this is the last that is known.
    pub stale: bool,
    pub source: Option<ChangeSource>,
}

/// Something that moves with a [`Change`]: a service's program, a sidecar, or a target.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChangePart {
    pub name: String,
    pub service: Option<String>,
    /// Which of the service's programs, when it has several.
    pub component: Option<String>,
    pub app: Option<String>,
    pub owner: Option<String>,
    /// Those in which it is behind, in promotion order.
    pub environments: Vec<String>,
    /// Its oldest version there.
    pub running: String,
    /// The version that it could move to.
    pub to: Option<String>,
    /// Absent for a part that is only listed.
    pub urgency: Option<Urgency>,
    pub eol: Option<String>,
}

/// What deploys something, and from where.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangeSource {
    pub tool: SourceTool,
    /// The Application, HelmRelease, Kustomization or Helm release, as `namespace/name`.
    pub name: Option<String>,
    /// The address of a Git or chart repository, without credentials.
    pub repository: Option<String>,
    pub path: Option<String>,
    pub chart: Option<String>,
    pub revision: Option<String>,
    pub sync: Option<SyncState>,
    /// A page for a browser. Always `http` or `https`.
    pub url: Option<String>,
}

vocabulary! {
    SourceTool { Helm = "helm", ArgoCd = "argocd", Flux = "flux" }
}

vocabulary! {
    SyncState {
        Synced = "synced",
        OutOfSync = "out_of_sync",
        Failed = "failed",
        Suspended = "suspended",
        Unknown = "unknown",
    }
}

/// `GET updates/unchecked`: something whose updates may be missing from the list.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Unchecked {
    pub kind: UncheckedKind,
    pub name: String,
    /// Why, as a sentence.
    pub reason: String,
}

vocabulary! {
    UncheckedKind {
        Service = "service",
        Sidecar = "sidecar",
        Chart = "chart",
        Platform = "platform",
        /// It waits in the inbox.
        Workload = "workload",
        /// It has never reported.
        Target = "target",
    }
}

/// `GET put-offs`: those whose time has not run out. `DELETE put-offs/{id}` withdraws one with its acknowledgements.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PutOff {
    pub id: u32,
    /// The id of the [`Change`].
    pub change: String,
    pub title: String,
    /// It lapses when there is a newer version to move to.
    pub until_version: Option<String>,
    pub until: Option<Timestamp>,
    /// The ids of those that it made for the entry's items.
    pub acknowledgements: Vec<u32>,
    pub reason: Option<String>,
    pub created_at: Timestamp,
}

/// `POST put-offs`: puts off a [`Change`] with all its items, or does nothing. It needs a version or a time.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPutOff {
    /// Its id, or a title or name that only one entry has.
    pub change: String,
    /// The newest version that the entry names, so that one that nobody has seen is never put off.
    pub until_version: Option<String>,
    pub until: Option<Timestamp>,
    /// In place of `until`, counted from now.
    #[serde(rename = "for")]
    pub duration: Option<Span>,
    /// Why, for the audit report. It stays in the log for good.
    pub reason: Option<String>,
}
