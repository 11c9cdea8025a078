//! What an agent and the server say to each other under `/agent/v1`.
//!
//! Agents and servers of different releases meet, so unknown fields are ignored and new ones must be optional.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

use crate::pins::CredentialPins;
use crate::settings::{Platform, TargetSettings};
use crate::time::Timestamp;

pub const HEARTBEAT_INTERVAL_SECONDS: u32 = 60;
pub const REGISTRY_CHECK_INTERVAL_SECONDS: u32 = 3600;
pub const MAX_SNAPSHOT_SENT_BYTES: usize = 10 << 20;
pub const MAX_SNAPSHOT_INFLATED_BYTES: usize = 100 << 20;
pub const MAX_SNAPSHOT_WORKLOADS: usize = 50_000;
/// Of any text from an agent but a label's value.
pub const MAX_TEXT_BYTES: usize = 1000;
pub const MAX_LABEL_BYTES: usize = 8 << 10;
/// Of one workload, as is [`MAX_CONTAINERS`].
pub const MAX_LABELS: usize = 1000;
pub const MAX_CONTAINERS: usize = 500;

/// The headers that an agent may add to its calls.
pub mod header {
    /// Tells apart the agents that share a token. It stays the same over restarts on one host and data folder.
    pub const INSTANCE: &str = "x-goliash-instance";
    /// When a snapshot is sent, by the clock that dated it.
    pub const SENT_AT: &str = "x-goliash-sent-at";
}

/// The workload kinds that Goliash names. Any other kind is kept as sent.
pub mod kind {
    pub const DEPLOYMENT: &str = "deployment";
    pub const STATEFULSET: &str = "statefulset";
    pub const DAEMONSET: &str = "daemonset";
    pub const CRONJOB: &str = "cronjob";
    pub const ECS_SERVICE: &str = "ecs_service";
    pub const NOMAD_JOB: &str = "nomad_job";
    pub const SWARM_SERVICE: &str = "swarm_service";
    pub const COMPOSE_SERVICE: &str = "compose_service";
    pub const DOCKER_CONTAINER: &str = "docker_container";
    pub const LAMBDA_FUNCTION: &str = "lambda_function";
    pub const JOB: &str = "job";
    pub const POD: &str = "pod";
    pub const ECS_TASK: &str = "ecs_task";

    /// Work with no lasting owner, which would flood the history and the inbox.
    pub fn is_one_off(kind: &str) -> bool {
        [JOB, POD, ECS_TASK].iter().any(|one_off| one_off.eq_ignore_ascii_case(kind))
    }
}

/// What a platform can say of a container. Any other word counts as none.
pub mod role {
    pub const MAIN: &str = "main";
    pub const SIDECAR: &str = "sidecar";
    pub const INIT: &str = "init";
}

/// The label keys that have a meaning of their own.
pub mod label {
    pub const SERVICE: &str = "goliash.service";
    pub const ENVIRONMENT: &str = "goliash.env";
    pub const CONTAINER: &str = "goliash.container";
    pub const APPLICATION: &str = "goliash.app";
    pub const TEAM: &str = "goliash.team";
    pub const COMPOSE_PROJECT: &str = "com.docker.compose.project";
    pub const SWARM_STACK: &str = "com.docker.stack.namespace";
    pub const CHART: &str = "helm.sh/chart";
    /// These three are annotations in Kubernetes, and are sent among the labels.
    pub const RELEASE_NAME: &str = "meta.helm.sh/release-name";
    pub const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
    pub const ARGO_TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
    /// The keys of the namespace and the name of the object that Flux applied something for.
    pub const FLUX_HELM_RELEASE: [&str; 2] =
        ["helm.toolkit.fluxcd.io/namespace", "helm.toolkit.fluxcd.io/name"];
    pub const FLUX_KUSTOMIZATION: [&str; 2] =
        ["kustomize.toolkit.fluxcd.io/namespace", "kustomize.toolkit.fluxcd.io/name"];
}

/// The kinds of [`Source`].
pub mod source_kind {
    pub const APPLICATION: &str = "application";
    pub const HELM_RELEASE: &str = "helmrelease";
    pub const KUSTOMIZATION: &str = "kustomization";
}

/// Where the base images live that stand for the runtimes of `.zip` Lambda functions.
pub const LAMBDA_RUNTIME_PREFIX: &str = "public.ecr.aws/lambda/";
/// Their product on endoflife.date.
pub const LAMBDA_PRODUCT: &str = "aws-lambda";

pub const ENROLMENT_TOKEN_PREFIX: &str = "glsh_enrol_";

/// `POST enrol`, with an enrolment token.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Enrol {
    /// Of the agent, and of its target.
    pub name: String,
    pub platform: Platform,
    /// The namespaces or, on ECS, the clusters that it is to read. None means all.
    #[serde(default)]
    pub scope: Vec<String>,
    /// Secrets that only this host knows, and that outlast its data folder. The first is bound to the name, and
    /// whoever brings that one again gets the same token.
    pub identities: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Enrolled {
    /// The agent's own, for every other call.
    pub token: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Registration {
    pub version: String,
    pub hostname: String,
    #[serde(deserialize_with = "null_as_empty")]
    pub platforms: Vec<String>,
    pub started_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Registered {
    pub agent_id: String,
    pub workspace_id: String,
    pub server_time: Timestamp,
    /// What this agent's heartbeats reported, for when it has lost its data folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credential_pins: Option<CredentialPins>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Config {
    pub targets: Vec<Target>,
    pub heartbeat_interval_seconds: u32,
    #[serde(default, deserialize_with = "null_as_empty")]
    pub registries: Vec<RegistryCheck>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registry_check_interval_seconds: Option<u32>,
}

/// One thing to collect.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    pub id: String,
    /// Text rather than a [`Platform`], so that one from a newer server fails only its own target.
    pub platform: String,
    pub name: String,
    pub poll_interval_seconds: u32,
    /// For Nomad, which hides what a token may not read: the namespaces that had workloads when last reported.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub known_namespaces: Vec<String>,
    #[serde(flatten)]
    pub settings: TargetSettings,
}

impl Target {
    pub fn platform(&self) -> Result<Platform, crate::UnknownWord> {
        self.platform.parse()
    }
}

/// Everything that one target ran at one moment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Snapshot {
    /// A ULID or UUID. A retry sends the same one.
    pub snapshot_id: String,
    /// The id of the target's snapshot before it. That orders the two whatever the clock did, and shows a lost one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub follows: Option<String>,
    pub target_id: String,
    pub collected_at: Timestamp,
    /// False when part of the platform could not be read, so that a missing workload may still run.
    pub complete: bool,
    #[serde(deserialize_with = "null_as_empty")]
    pub workloads: Vec<Workload>,
    /// The labels of each namespace. Absent when they could not be read, and the last known then stand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace_labels: Option<BTreeMap<String, BTreeMap<String, String>>>,
    /// Absent when they could not be read, and the last known then stand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sources: Option<Vec<Source>>,
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_version: Option<String>,
    /// What runs the workloads. Without it, the last known version counts as stale.
    #[serde(default, deserialize_with = "ignore_if_unreadable", skip_serializing_if = "Option::is_none")]
    pub platform: Option<Installation>,
}

/// The software of a cluster's control plane, or a container engine.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Installation {
    /// Its name on endoflife.date, such as `amazon-eks`.
    pub product: String,
    /// As the platform spells it. Of several machines, the oldest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Why the version is missing, or why it or the product is in doubt. Its support is then unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Installation {
    pub fn unread(product: &str, reason: String) -> Self {
        Self { product: product.to_owned(), version: None, reason: Some(reason) }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Workload {
    /// Unique within the target, and the same from one deploy to the next.
    pub id: String,
    pub kind: String,
    pub name: String,
    /// In the order of the platform's own specification.
    #[serde(deserialize_with = "null_as_empty")]
    pub containers: Vec<Container>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub desired_replicas: Option<u32>,
    /// The platform's own id of the template that its newest replica was made from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// The platform says that its rollout has failed or makes no progress.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "std::ops::Not::not")]
    pub stuck: bool,
    /// It runs several versions on purpose, as a canary does that waits for promotion.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "std::ops::Not::not")]
    pub paused: bool,
}

/// An Argo CD Application, or a Flux HelmRelease or Kustomization.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Source {
    /// One of [`source_kind`].
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// The name or the address of the cluster that it deploys to, unless that is its own.
    pub cluster: Option<String>,
    /// The ids of the workloads that an Application lists. Flux marks its own with labels instead.
    #[serde(deserialize_with = "null_as_empty")]
    pub workloads: Vec<String>,
    #[serde(deserialize_with = "null_as_empty")]
    pub charts: Vec<SourceChart>,
    /// Where the files are that a person edits: its own, or those that declare it.
    pub repository: Option<String>,
    pub path: Option<String>,
    pub branch: Option<String>,
    /// The commit of `repository` that was last applied.
    pub revision: Option<String>,
    /// `synced`, `out_of_sync`, `failed` or `suspended`. Any other word counts as unknown.
    pub sync: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SourceChart {
    pub name: String,
    /// The one that was last deployed, never a range or a failed attempt.
    pub version: Option<String>,
    /// Absent for a chart that is kept in Git.
    pub repository: Option<String>,
}

/// One entry per name, image and digest, so a name repeats during a rollout.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Container {
    pub name: String,
    pub image: String,
    /// Zero for the template's image when nothing runs.
    pub running: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// One of [`role`], where the platform says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// How many of those that run are ready. Absent for all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready: Option<u32>,
    /// Replicas that have not started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending: Option<u32>,
    /// Why some are not ready, as a short code such as `CrashLoopBackOff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SnapshotReceipt {
    pub snapshot_id: String,
    pub status: SnapshotStatus,
}

vocabulary! {
    SnapshotStatus { Accepted = "accepted", Duplicate = "duplicate" }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Heartbeat {
    pub sent_at: Timestamp,
    #[serde(deserialize_with = "null_as_empty")]
    pub collectors: Vec<CollectorStatus>,
    pub uptime_seconds: Option<u64>,
    pub buffered_snapshots: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credential_pins: Option<CredentialPins>,
    /// This is its last call, so another agent with its token need not wait for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stopping: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HeartbeatReply {
    pub config_etag: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CollectorStatus {
    pub target_id: String,
    pub status: CollectorHealth,
    pub last_success_at: Option<Timestamp>,
    pub last_error: Option<String>,
}

vocabulary! {
    CollectorHealth {
        Ok = "ok",
        /// Snapshots arrive, but something is missing from them.
        Degraded = "degraded",
        Failing = "failing",
    }
}

/// A repository whose tags an agent is to list.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RegistryCheck {
    /// `registry/path`, or for a chart `REPOSITORY/NAME` with the repository's scheme.
    pub repository: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chart: Option<ChartCheck>,
    /// The credential to try first. The one named after the registry's host is tried in any case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials_ref: Option<String>,
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub resolve: Vec<RunningImage>,
    /// A tag whose `org.opencontainers.image.source` is wanted. Reading it counts as a pull.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_of: Option<String>,
    /// Tags whose [`RegistryTag::digest`] is wanted, most wanted first. This costs no pull.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub digests_of: Vec<String>,
    /// Tags whose [`RegistryTag::created_at`] is wanted, most wanted first. Each new image counts as a pull.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub dates_of: Vec<String>,
    /// Digests or tags whose [`ImageLabels`] are wanted. Each counts as a pull.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub labels_of: Vec<String>,
    /// Asks for [`RegistryResult::cache`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub test_list: bool,
    /// The last such answer. A cache keeps what a test asks for and would then pass it, so it is not tested again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_cache: Option<String>,
    /// A new value asks for a check at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requested_at: Option<Timestamp>,
}

/// What else the check of a chart needs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ChartCheck {
    /// Every chart that is wanted from the same index, so that one download serves them all.
    pub siblings: Vec<String>,
    pub running: Vec<String>,
    /// The versions whose details are known. In OCI each costs a pull.
    pub described: Vec<String>,
}

/// What a repository says of one version of a chart.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ChartDetails {
    pub version: String,
    pub app_version: Option<String>,
    pub created_at: Option<Timestamp>,
    pub deprecated: bool,
}

/// An image whose exact version, or whose index, is wanted.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct RunningImage {
    /// Absent for a pin.
    pub tag: Option<String>,
    pub digest: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RegistryResults {
    pub checked_at: Timestamp,
    #[serde(deserialize_with = "null_as_empty")]
    pub results: Vec<RegistryResult>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RegistryResult {
    pub repository: String,
    /// Every tag, or none when there is an error.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub tags: Vec<RegistryTag>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub resolved: Vec<Resolved>,
    /// The answer to [`RegistryCheck::source_of`]. Empty when the image names no source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The answers to [`RegistryCheck::labels_of`], by digest or tag. An image that could not be read is left out.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, ImageLabels>,
    /// The host that answered, if it serves tags that it does not list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache: Option<String>,
    /// For a chart, whose versions are the `tags`: the details of those that were read.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub chart_details: Vec<ChartDetails>,
}

/// An image's `org.opencontainers.image.…` annotations, or else its labels.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImageLabels {
    /// With no user or password.
    pub source: Option<String>,
    pub revision: Option<String>,
    pub version: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RegistryTag {
    pub name: String,
    /// For [`RegistryCheck::digests_of`], and wherever the list itself gives it. Absent when it could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// For [`RegistryCheck::dates_of`]: when the image was built, or on ECR pushed. Absent when that is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resolved {
    pub digest: String,
    /// The exact version with this digest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// The index that lists it, when it is one platform's manifest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<String>,
    /// No release has the digest, and its tag has moved on to another image.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outdated: bool,
}

/// A detail that cannot be read must not cost a snapshot its workloads.
fn ignore_if_unreadable<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Sent<T> {
        Readable(T),
        Other(IgnoredAny),
    }
    Ok(match Sent::deserialize(deserializer)? {
        Sent::Readable(value) => Some(value),
        Sent::Other(IgnoredAny) => None,
    })
}

/// Many JSON encoders write an empty list or map as `null`.
pub fn null_as_empty<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Default + Deserialize<'de>,
{
    Option::<T>::deserialize(deserializer).map(Option::unwrap_or_default)
}
