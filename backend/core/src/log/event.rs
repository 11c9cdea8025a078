//! The stored types. They are frozen.
//!
//! postcard writes fields and variants by position, so add a variant at the end of its enum and never edit,
//! reorder or remove one. Attributes that change the layout (`flatten`, `untagged`, `tag`,
//! `skip_serializing_if`) are out. Every variant has golden bytes in `tests/backend/golden/events.hex`.
//!
//! No secret and no personal data goes in: those live in ordinary tables.

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub use super::digest::Digest;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// A target's first snapshot, or how a later one differs from the one before.
    SnapshotChanged {
        target: Uuid,
        collected_at: Timestamp,
        complete: bool,
        changes: Vec<WorkloadChange>,
    },
    /// A target's data was stale from `stale_from` until the snapshot of `resumed_at`.
    ReportingGap {
        target: Uuid,
        stale_from: Timestamp,
        resumed_at: Timestamp,
    },
    /// Creates or moves an environment. In format 1 it also renamed one, which labels did not follow.
    EnvironmentSet {
        id: u32,
        name: String,
        position: i32,
    },
    EnvironmentDeleted {
        id: u32,
    },
    AgentCreated {
        id: Uuid,
        name: String,
    },
    AgentDeleted {
        id: Uuid,
    },
    /// Creates or edits a target.
    TargetSet {
        id: Uuid,
        definition: TargetDefinition,
    },
    TargetDeleted {
        id: Uuid,
    },
    /// Format 1 wrote this where later ones write [`super::mapping::MappingEvent::RuleAdded`].
    RuleAdded {
        id: u32,
        kind: String,
        pattern: String,
        service: Option<String>,
        priority: i32,
    },
    RuleDeleted {
        id: u32,
    },
    AppLabelSet {
        key: Option<String>,
    },
    ServiceOwnerSet {
        service: String,
        owner: Option<String>,
    },
    /// Pairs of a drift kind and seconds.
    ServiceDriftDelaysSet {
        service: String,
        delays: Vec<(String, i64)>,
    },
    ServiceDeleted {
        service: String,
    },
    DriftOpened {
        id: u32,
        service: String,
        app: Option<String>,
        environment: u32,
        kind: String,
        since: Timestamp,
    },
    DriftAnnounced {
        id: u32,
        running: String,
        other: Option<String>,
    },
    DriftClosed {
        id: u32,
        running: Option<String>,
    },
    AgentFellSilent {
        id: Uuid,
    },
    AgentReturned {
        id: Uuid,
    },
    TargetFellSilent {
        id: Uuid,
    },
    TargetReturned {
        id: Uuid,
    },
    Upstream(super::published::UpstreamEvent),
    Mapping(super::mapping::MappingEvent),
    /// An owner, a policy, a drift, a release or an acknowledgement that concerns one of a service's programs.
    OfComponent {
        component: String,
        event: Box<Event>,
    },
    Incident(super::incident::Incident),
    /// From `at` on, a target's snapshots named this version of its platform, or none.
    PlatformChanged {
        target: Uuid,
        at: Timestamp,
        platform: Option<super::platform::Installed>,
    },
    Chart(super::charts::ChartEvent),
    Scan(super::scans::ScanEvent),
    /// An acknowledgement or a put-off with its reason, and the advisory that it is about.
    Annotated {
        reason: Option<String>,
        vulnerability: Option<String>,
        event: Box<Event>,
    },
}

impl Event {
    pub fn annotated(self, reason: Option<String>, vulnerability: Option<String>) -> Self {
        match reason.is_some() || vulnerability.is_some() {
            true => Self::Annotated { reason, vulnerability, event: Box::new(self) },
            false => self,
        }
    }

    /// The event for one of a service's programs, or for all.
    pub fn for_component(self, component: Option<&str>) -> Self {
        match component {
            Some(component) => Self::OfComponent { component: component.to_owned(), event: Box::new(self) },
            None => self,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TargetDefinition {
    pub name: String,
    pub platform: String,
    pub environment: u32,
    pub agent: Option<Uuid>,
    pub poll_interval_seconds: u32,
    /// JSON with the secrets taken out, kept for the record. Collectors get the whole from the `latest` table.
    pub settings: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum WorkloadChange {
    /// Format 1 wrote this where later ones write [`Self::Described`].
    Put(Workload),
    /// Only containers or counts changed, or a missing workload was seen again.
    Revised { id: String, desired_replicas: Option<u32>, containers: Vec<ContainerChange> },
    /// Format 1 wrote this where later ones write [`Self::Departed`] and then [`Self::Gone`].
    Removed { id: String },
    /// An incomplete snapshot lacked it. It stays, as stale from that moment on.
    Missed { id: String, stale_from: Timestamp },
    /// A workload appeared, or its profile changed.
    Described {
        workload: Workload,
        /// Its containers, the likeliest main one first, as judged when it was seen. Empty when it has only one.
        ranking: Vec<RankedContainer>,
        /// Sorted by key, and only those that mapping reads.
        namespace_labels: Vec<(String, String)>,
    },
    /// A complete snapshot lacked it. If it is described again before it is gone, it was only restarting.
    Departed { id: String },
    /// It has stayed away since it departed.
    Gone { id: String },
    /// It belongs to the change after it.
    WithStatus(super::status::Status),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RankedContainer {
    pub name: String,
    /// A sidecar, an exporter or the like.
    pub is_helper: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ContainerChange {
    /// The container at `index` in the workload's previous list.
    Kept {
        index: u32,
        running: u32,
    },
    New(Container),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Workload {
    pub id: String,
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
    /// Sorted by key. In the log, only the keys that mapping, ownership or a rule reads.
    pub labels: Vec<(String, String)>,
    pub desired_replicas: Option<u32>,
    /// Sorted by name and image.
    pub containers: Vec<Container>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Container {
    pub name: String,
    pub image: Image,
    pub running: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Image {
    /// `registry/path`, or the reported text when the form is `Unreadable`.
    pub repository: String,
    pub tag: Option<String>,
    pub digest: Option<Digest>,
    pub form: ImageForm,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ImageForm {
    /// The reference named no digest; the platform may have reported one.
    Tagged,
    /// The reference itself named the digest.
    Pinned,
    Unreadable,
}
