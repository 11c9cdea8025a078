//! All that a process holds of a workspace: the folded log, and the rows that are kept beside it.

mod checks;
mod estate_at;
mod instances;
mod latest;
mod scans;
mod silences;

use std::collections::BTreeMap;

use goliash_shared::settings::TargetSettings;
use uuid::Uuid;

pub use checks::{ANONYMOUS, Attempt, Check, LastCheck, UnconfirmedLoss};
pub use estate_at::{EstateAt, LastAnswer, TargetStaleness};
pub use instances::Instances;
pub use latest::{Contact, Latest, PlatformReport, Report, Row, SERVER, SyncReport};
pub use scans::{ScanAttempt, ScanStatus};
pub use silences::{STALE_AFTER, Silences};

use crate::estate::Estate;

/// A clone is cheap, and shares all that neither has changed since.
#[derive(Clone, Default)]
pub struct WorkspaceState {
    pub estate: Estate,
    pub latest: Latest,
    /// Every commit up to this one has been taken in.
    pub revision: i64,
    /// That commit's random id, which no other history of the database has.
    pub commit_id: String,
    /// How many times this process has replaced its estate, which ends whatever was cached from it.
    pub switches: u64,
    /// The rebuild that the estate comes from.
    pub generation: i64,
}

/// A target's full labels, by the collector's workload id.
pub type TargetLabels = BTreeMap<String, Vec<(String, String)>>;

/// A target's settings as [`Latest`] holds them, with its namespaces' environments under the names that they have now.
pub fn target_settings(estate: &Estate, latest: &Latest, target: Uuid) -> TargetSettings {
    let mut settings = latest.settings.get(&target).cloned().unwrap_or_default();
    if let Some(map) = settings.namespace_environments_mut() {
        *map = estate.namespace_environments(&estate.targets[&target]);
    }
    settings
}
