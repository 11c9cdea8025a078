//! The projections: everything that ran within the retention and how it was mapped, folded from the log.
//!
//! The fold is pure. It reads no clock, setting or network, and never iterates a hash map in hash order, so
//! the same log always gives the same bytes.

mod catalog;
mod charts;
mod clock;
mod config;
mod departures;
mod fold;
mod history;
mod incidents;
mod interner;
mod observe;
mod placement;
mod platforms;
mod policy;
mod preflight;
mod published;
mod renumber;
mod retention;
mod revisions;
mod rules;
mod scans;
mod services;
mod side_changes;
mod versions;
mod workload;
mod workload_at;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use goliash_shared::api::{DriftKind, Resolution};
use goliash_shared::settings::{PREVIEW, Platform};
use goliash_shared::time::{Span, Timestamp};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub use catalog::{Catalog, ImageId, ImageView, Name};
pub use charts::{Charts, PublishedChart};
pub use clock::{CLOCK_TOLERANCE, ClockTrack, is_ahead, is_recent};
pub use config::{Config, Environment, EnvironmentId, Epoch, Timeline};
pub use departures::Departure;
pub use goliash_shared::names::same_name;
pub use history::{Entry, HistoryKind};
pub use platforms::{PlatformAt, Platforms};
pub use policy::{NONE, Policy, SurveyKey};
pub use published::{Acknowledgement, Offer, PutOff, Repository, TagDetails, Upstreams};
pub use retention::{Forgetting, Retention};
pub use revisions::{Revision, Revisions, Run};
pub use rules::{Rules, TimedRule};
pub use scans::{Advisory, AdvisoryId, Announcement, Finding, Rating, ScanRecord, Scans};
pub use services::{ComponentSettings, Service, ServiceId};
pub use versions::{Tally, Version, VersionCount};
pub use workload::{App, CORRECTION_PERIOD, Gap, Placement, Profile, Workload, WorkloadId};
pub use workload_at::WorkloadAt;

use crate::collections::{CopyOnWrite, Paged};
use crate::log::Link;
use crate::privacy::Redactor;

/// Raise this when the fold's result or layout changes, so that older checkpoints are ignored.
pub const FOLD_VERSION: i64 = 4;

pub type ShortenedNames = BTreeMap<(App, EnvironmentId), (String, bool)>;

/// The moment that stands for "as last reported".
pub const PRESENT: Timestamp = Timestamp::MAX;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Estate {
    /// The last event folded.
    pub link: Link,
    /// By the times of the events.
    pub clock: ClockTrack,
    /// When the database was last found to have gone back in time.
    pub rewound_at: Option<Timestamp>,
    /// The position of the last event that may have changed every line of the matrix.
    pub reshaped: u64,
    pub catalog: Catalog,
    pub config: CopyOnWrite<Config>,
    /// Deleted agents, targets and services stay, because the past refers to them.
    pub agents: CopyOnWrite<IndexMap<Uuid, Agent>>,
    pub targets: CopyOnWrite<IndexMap<Uuid, Target>>,
    pub services: Paged<CopyOnWrite<Service>>,
    service_names: CopyOnWrite<services::ServiceNames>,
    pub workloads: Paged<CopyOnWrite<Workload>>,
    /// Whether each is in its last revision. Most that ever ran are not, and this passes over them quickly.
    exists: Paged<bool>,
    /// The workloads that ever had a name as their own, a container's or a repository's. A rule for one name
    /// then costs only what it touches.
    workloads_by_name: CopyOnWrite<BTreeMap<Name, Vec<WorkloadId>>>,
    /// Every name that a workload ever offered for its application, with its environment.
    pub app_names: CopyOnWrite<BTreeSet<(App, EnvironmentId)>>,
    /// Those that are shown shorter, each with whether it lost a generated suffix. Heuristics decide that, so
    /// it is filled in when a view is read.
    #[serde(skip)]
    pub shortened_app_names: Arc<OnceLock<ShortenedNames>>,
    /// By the application's name, as [`goliash_shared::names::comparable`] gives it.
    pub app_owners: CopyOnWrite<BTreeMap<String, String>>,
    pub drifts: CopyOnWrite<BTreeMap<DriftId, DriftRecord>>,
    /// From here on, a mapping that lasted less than a day is passed over as a workload's first, and a label finds
    /// a name in either Unicode form. Format 1 did neither, and its exports must come out as they did.
    pub(crate) is_past_format_1: bool,
    pub upstreams: CopyOnWrite<Upstreams>,
    pub charts: CopyOnWrite<Charts>,
    pub scans: CopyOnWrite<Scans>,
    /// What the event being folded would give as the reason for a drift's end.
    #[serde(skip)]
    cause: Option<Resolution>,
    /// Oldest first.
    pub history: Paged<Entry>,
    /// For each stretch of the log, the lowest index at which its events added to the history.
    history_floors: Vec<usize>,
    pub retention: Retention,
    redactor: Redactor,
    /// Folds events without redacting them, to reproduce an earlier release's export.
    #[serde(skip)]
    is_as_recorded: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Agent {
    pub name: String,
    pub deleted: bool,
    /// Its silence has been announced, and it has not called since.
    pub silent: bool,
}

/// An index into [`Estate::targets`].
pub type TargetIndex = usize;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    pub platform: Platform,
    pub platforms: Platforms,
    pub environment: Timeline<EnvironmentId>,
    /// Each namespace or pattern with its environment, or none for previews.
    pub namespace_environments: Timeline<BTreeMap<String, Option<EnvironmentId>>>,
    pub agent: Option<Uuid>,
    pub poll_interval_seconds: u32,
    /// The position of the event that last set it. Only that shows a change to a secret setting.
    pub defined_by: u64,
    pub deleted_at: Option<Timestamp>,
    /// The configuration when its first snapshot arrived. That one also covers whatever the target reports
    /// from before, since no earlier configuration ever applied to it.
    pub first_epoch: Option<Epoch>,
    /// A snapshot has shown what it runs, so later differences are history.
    pub has_baseline: bool,
    pub silent: bool,
    /// The time of its first snapshot.
    pub began_at: Option<Timestamp>,
    /// The latest time in its events.
    pub observed_at: Option<Timestamp>,
    /// Oldest first, and none overlaps another.
    pub gaps: Vec<Gap>,
    /// Every workload that it has had, by the collector's id.
    pub workloads: CopyOnWrite<IndexMap<Box<str>, WorkloadId>>,
    /// Those in its last snapshot, and those that incomplete snapshots have missed since.
    pub present: CopyOnWrite<BTreeMap<String, WorkloadId>>,
    /// When each missed workload turns stale.
    pub missed: BTreeMap<WorkloadId, Timestamp>,
    /// By the collector's id.
    pub departed: BTreeMap<String, Departure>,
    /// The workloads whose primary version has not started yet, each with the one that last did.
    pub unstarted: BTreeMap<WorkloadId, Option<ImageId>>,
}

impl Target {
    /// How long its data counts as fresh, and how long a workload may be away and still only be restarting.
    pub fn stale_after(&self) -> Span {
        Span::seconds(3 * i64::from(self.poll_interval_seconds)).max(Span::minutes(15))
    }

    /// Compose files say what should run, not what does.
    pub fn only_declares(&self) -> bool {
        self.platform == Platform::Compose
    }
}

/// Counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DriftId(pub u32);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DriftRecord {
    pub service: ServiceId,
    pub app: Option<String>,
    pub component: Option<String>,
    pub environment: EnvironmentId,
    pub kind: DriftKind,
    pub since: Timestamp,
    /// The running and the other version, once it has been announced.
    pub announced: Option<(String, Option<String>)>,
    /// What ran when it closed.
    pub closed_with: Option<String>,
    pub resolution: Option<Resolution>,
    pub closed_at: Option<Timestamp>,
}

impl Estate {
    /// An empty one that will show the secrets which earlier releases logged.
    pub fn as_recorded() -> Self {
        Self { is_as_recorded: true, ..Self::default() }
    }

    pub fn workload(&self, id: WorkloadId) -> &Workload {
        &self.workloads[id.0 as usize]
    }

    pub fn workload_ids(&self) -> impl Iterator<Item = WorkloadId> + use<> {
        (0..self.workloads.len() as u32).map(WorkloadId)
    }

    pub fn live_targets(&self) -> impl Iterator<Item = (Uuid, &Target)> {
        self.targets
            .iter()
            .filter(|(_, target)| target.deleted_at.is_none())
            .map(|(id, target)| (*id, target))
    }

    /// A target's map as its settings write it.
    pub fn namespace_environments(&self, target: &Target) -> BTreeMap<String, String> {
        let name =
            |id: &Option<EnvironmentId>| id.map_or(PREVIEW, |id| self.config.environment_name(id)).to_owned();
        target
            .namespace_environments
            .latest()
            .into_iter()
            .flatten()
            .map(|(pattern, id)| (pattern.clone(), name(id)))
            .collect()
    }

    pub fn live_agents(&self) -> impl Iterator<Item = (Uuid, &Agent)> {
        self.agents.iter().filter(|(_, agent)| !agent.deleted).map(|(id, agent)| (*id, agent))
    }

    /// The bytes of a checkpoint, which are also what a rebuild compares.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("projections hold nothing that postcard cannot write")
    }
}
