//! The few fields read from any Kubernetes object.
//!
//! Environments, managed fields and all annotations but four are skipped while parsing, so they are never in memory.

use std::borrow::Cow;
use std::ops::Range;

use goliash_shared::protocol::{kind, label, null_as_empty, role};
use goliash_shared::time::{Span, Timestamp};
use kube::api::{ApiResource, GroupVersionKind, ObjectMeta};
use serde::{Deserialize, Deserializer};

use crate::collectors::replicas::{Condition, Labels, Role};

/// The kubelet forgives a container its crashes once it has run for this long.
const BACKOFF_RESETS_AFTER: Span = Span::minutes(10);
const MARGIN: Span = Span::minutes(1);
/// What a container waits for in any ordinary start.
const STARTING: [&str; 2] = ["ContainerCreating", "PodInitializing"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Pod,
    ReplicaSet,
    Job,
    Deployment,
    StatefulSet,
    DaemonSet,
    CronJob,
    Namespace,
}

impl Kind {
    /// The kinds that workloads are assembled from.
    pub const NAMESPACED: [Self; 7] = [
        Self::Pod,
        Self::ReplicaSet,
        Self::Job,
        Self::Deployment,
        Self::StatefulSet,
        Self::DaemonSet,
        Self::CronJob,
    ];

    pub fn resource(self) -> ApiResource {
        let group = match self {
            Self::Pod | Self::Namespace => "",
            Self::Job | Self::CronJob => "batch",
            _ => "apps",
        };
        ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", &format!("{self:?}")))
    }

    /// The protocol's name for the kinds that are reported even when nothing runs.
    pub fn workload_kind(self) -> Option<&'static str> {
        match self {
            Self::Deployment => Some(kind::DEPLOYMENT),
            Self::StatefulSet => Some(kind::STATEFULSET),
            Self::DaemonSet => Some(kind::DAEMONSET),
            Self::CronJob => Some(kind::CRONJOB),
            Self::Pod | Self::ReplicaSet | Self::Job | Self::Namespace => None,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Object {
    pub uid: String,
    pub name: String,
    pub namespace: String,
    pub owner: Option<Owner>,
    /// The pod template's labels, overlaid with the object's own and with the annotations of Helm and Argo CD.
    pub labels: Labels,
    /// A pod's containers or a controller's template, init containers included.
    pub containers: Vec<Container>,
    pub desired_replicas: Option<u32>,
    pub phase: Phase,
    /// Its restart policy is `Never` or `OnFailure`.
    pub runs_to_completion: bool,
    /// In RFC 3339, which sorts as text.
    pub created_at: String,
    /// It is past its progress deadline.
    pub is_stuck: bool,
    /// It does not replace its old pods by itself.
    pub is_paused: bool,
    /// With no readiness probe, a pod in a crash loop is ready at each try. This is the try that is not believed yet.
    pub probation: Option<Range<Timestamp>>,
}

impl Object {
    pub fn spec(&self) -> impl Iterator<Item = (&str, Role)> {
        self.containers.iter().map(|container| (container.name.as_str(), container.role))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Phase {
    Pending,
    Running,
    #[default]
    Other,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Owner {
    pub kind: String,
    pub name: String,
    pub uid: String,
    controller: Option<bool>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Container {
    pub name: String,
    pub image: String,
    pub image_id: String,
    pub role: Role,
    pub condition: Condition,
}

/// An object with the metadata that kube's watcher needs.
#[derive(Debug, Clone)]
pub struct WatchedObject<T = Object> {
    pub metadata: ObjectMeta,
    pub key: String,
    pub object: T,
}

impl<'de> Deserialize<'de> for WatchedObject {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Wire::deserialize(deserializer).map(Self::from)
    }
}

impl<T> kube::Resource for WatchedObject<T> {
    type DynamicType = ApiResource;
    type Scope = kube::core::DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.kind)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.group)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.version)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.plural)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

/// What tells an object from the others of its kind.
pub fn key(namespace: &str, name: &str) -> String {
    format!("{namespace}/{name}")
}

/// Objects and their templates nest in the same shape.
#[derive(Default, Deserialize)]
struct Wire {
    metadata: Option<WireMetadata>,
    spec: Option<Box<WireSpec>>,
    status: Option<WireStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireMetadata {
    uid: String,
    name: String,
    namespace: String,
    resource_version: Option<String>,
    creation_timestamp: Option<String>,
    deletion_timestamp: Option<String>,
    labels: Option<Labels>,
    #[serde(deserialize_with = "null_as_empty")]
    annotations: WireAnnotations,
    #[serde(deserialize_with = "null_as_empty")]
    owner_references: Vec<Owner>,
}

#[derive(Default, Deserialize)]
struct WireAnnotations {
    #[serde(rename = "kubectl.kubernetes.io/default-container")]
    default_container: Option<String>,
    #[serde(rename = "meta.helm.sh/release-name")]
    release_name: Option<String>,
    #[serde(rename = "meta.helm.sh/release-namespace")]
    release_namespace: Option<String>,
    #[serde(rename = "argocd.argoproj.io/tracking-id")]
    tracking_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireSpec {
    restart_policy: Option<String>,
    replicas: Option<u32>,
    paused: Option<bool>,
    update_strategy: Option<WireStrategy>,
    #[serde(alias = "jobTemplate")]
    template: Option<Wire>,
    containers: Option<Vec<WireContainer>>,
    init_containers: Option<Vec<WireContainer>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireStrategy {
    r#type: Option<String>,
    rolling_update: Option<WireRollingUpdate>,
}

#[derive(Deserialize)]
struct WireRollingUpdate {
    partition: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireContainer {
    name: String,
    image: Option<String>,
    restart_policy: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireStatus {
    phase: Option<String>,
    desired_number_scheduled: Option<u32>,
    container_statuses: Option<Vec<WireContainerStatus>>,
    init_container_statuses: Option<Vec<WireContainerStatus>>,
    conditions: Option<Vec<WireCondition>>,
}

#[derive(Deserialize)]
struct WireCondition {
    r#type: Option<String>,
    status: Option<String>,
    reason: Option<String>,
}

impl WireStatus {
    fn failed_condition(&self, name: &str) -> Option<&WireCondition> {
        let is_it = |one: &&WireCondition| {
            (one.r#type.as_deref(), one.status.as_deref()) == (Some(name), Some("False"))
        };
        self.conditions.iter().flatten().find(is_it)
    }

    fn containers(&self) -> impl Iterator<Item = &WireContainerStatus> {
        self.container_statuses.iter().chain(&self.init_container_statuses).flatten()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireContainerStatus {
    name: String,
    #[serde(rename = "imageID")]
    image_id: Option<String>,
    ready: Option<bool>,
    state: Option<WireState>,
    last_state: Option<WireState>,
    restart_count: Option<u32>,
}

impl WireContainerStatus {
    fn probation(&self) -> Option<Range<Timestamp>> {
        let time = |text: &Option<String>| text.as_deref()?.parse::<Timestamp>().ok();
        let last = self
            .last_state
            .as_ref()?
            .terminated
            .as_ref()
            .filter(|last| last.exit_code != Some(0) && self.restart_count >= Some(2))?;
        let lasted = Some(time(&last.finished_at)? - time(&last.started_at)?)
            .filter(|span| *span < BACKOFF_RESETS_AFTER)?;
        let started = time(&self.state.as_ref()?.running.as_ref()?.started_at)?;
        Some(started - MARGIN..started + lasted + MARGIN)
    }

    fn failure(&self) -> Option<&str> {
        let state = self.state.as_ref()?;
        let crashed = state.terminated.as_ref().filter(|end| end.exit_code.is_some_and(|code| code != 0));
        state.waiting.as_ref().or(crashed)?.reason.as_deref().filter(|reason| !STARTING.contains(reason))
    }
}

#[derive(Deserialize)]
struct WireState {
    waiting: Option<WireCause>,
    running: Option<WireCause>,
    terminated: Option<WireCause>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireCause {
    reason: Option<String>,
    exit_code: Option<i32>,
    started_at: Option<String>,
    finished_at: Option<String>,
}

impl From<Wire> for WatchedObject {
    fn from(wire: Wire) -> Self {
        let (metadata, status) = (wire.metadata.unwrap_or_default(), wire.status.unwrap_or_default());
        let mut spec = wire.spec.unwrap_or_default();
        let desired_replicas = spec.replicas.or(status.desired_number_scheduled);
        let is_held = |strategy: WireStrategy| {
            strategy.r#type.as_deref() == Some("OnDelete")
                || strategy.rolling_update.and_then(|update| update.partition) > Some(0)
        };
        let is_paused = spec.paused == Some(true) || spec.update_strategy.take().is_some_and(is_held);
        let progress =
            status.failed_condition("Progressing").and_then(|condition| condition.reason.as_deref());
        let mut labels = metadata.labels.unwrap_or_default();
        let mut annotations = metadata.annotations;
        for (key, value) in [
            (label::RELEASE_NAME, annotations.release_name.take()),
            (label::RELEASE_NAMESPACE, annotations.release_namespace.take()),
            (label::ARGO_TRACKING_ID, annotations.tracking_id.take()),
        ] {
            labels.extend(value.map(|value| (key.to_owned(), value)));
        }
        while let Some(template) = spec.template.take() {
            let template_metadata = template.metadata.unwrap_or_default();
            annotations = template_metadata.annotations;
            for (key, value) in template_metadata.labels.unwrap_or_default() {
                labels.entry(key).or_insert(value);
            }
            spec = template.spec.unwrap_or_default();
        }
        let phase = match (status.phase.as_deref(), metadata.deletion_timestamp) {
            (Some("Running"), None) => Phase::Running,
            (Some("Pending"), None) => Phase::Pending,
            _ => Phase::Other,
        };
        Self {
            metadata: ObjectMeta { resource_version: metadata.resource_version, ..ObjectMeta::default() },
            key: key(&metadata.namespace, &metadata.name),
            object: Object {
                uid: metadata.uid,
                name: metadata.name,
                namespace: metadata.namespace,
                owner: metadata.owner_references.into_iter().find(|owner| owner.controller == Some(true)),
                labels,
                runs_to_completion: spec.restart_policy.as_deref().is_some_and(|policy| policy != "Always"),
                containers: containers(*spec, &status, annotations.default_container.as_deref()),
                desired_replicas,
                phase,
                created_at: metadata.creation_timestamp.unwrap_or_default(),
                is_stuck: progress == Some("ProgressDeadlineExceeded"),
                is_paused,
                probation: status.containers().find_map(WireContainerStatus::probation),
            },
        }
    }
}

fn containers(spec: WireSpec, status: &WireStatus, default_container: Option<&str>) -> Vec<Container> {
    let join = |(container, own_role): (WireContainer, Role)| {
        let own = status.containers().find(|status| status.name == container.name);
        Container {
            image: container.image.unwrap_or_default(),
            image_id: own.and_then(|status| status.image_id.clone()).unwrap_or_default(),
            condition: condition(status, own),
            role: (default_container == Some(&container.name)).then_some(role::MAIN).or(own_role),
            name: container.name,
        }
    };
    let regular = spec.containers.into_iter().flatten().map(|container| (container, None));
    let init = spec.init_containers.into_iter().flatten().map(|container| {
        let role =
            if container.restart_policy.as_deref() == Some("Always") { role::SIDECAR } else { role::INIT };
        (container, Some(role))
    });
    regular.chain(init).map(join).collect()
}

/// A pod serves only while all its containers are ready, so one's failure is every one's.
fn condition(pod: &WireStatus, own: Option<&WireContainerStatus>) -> Condition {
    let own_failure = own.and_then(WireContainerStatus::failure);
    let reason =
        own_failure.or_else(|| pod.containers().find_map(WireContainerStatus::failure)).map(str::to_owned);
    // A running pod's image can be edited to one that the node then fails to pull.
    if pod.phase.as_deref() != Some("Running") || own_failure.is_some_and(|reason| reason.contains("Image")) {
        Condition::Pending(reason)
    } else if reason.is_some()
        || own.is_some_and(|own| own.ready == Some(false))
        || pod.failed_condition("Ready").is_some()
    {
        Condition::Unready(reason)
    } else {
        Condition::Ready
    }
}
