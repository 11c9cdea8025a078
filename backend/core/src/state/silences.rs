//! Which agents, targets and workloads have not been heard of for too long.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::time::{Span, Timestamp};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::WorkspaceState;
use crate::estate::{Target, is_recent};

/// How long an agent may stay silent before it is stale.
pub const STALE_AFTER: Span = Span::minutes(10);

/// All that staleness takes from the clock and the last-seen rows. Stored as JSON, so a new field must be optional.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Silences {
    /// Since when each target that is overdue now has been stale.
    pub overdue: BTreeMap<Uuid, Timestamp>,
    pub agents: BTreeSet<Uuid>,
    /// The last moment at which a workload that incomplete snapshots miss has turned stale.
    pub missed_until: Option<Timestamp>,
}

impl Silences {
    pub fn at(WorkspaceState { estate, latest, .. }: &WorkspaceState, now: Timestamp) -> Self {
        let stale_from = |(id, target): (&Uuid, &Target)| {
            let report = latest.reports.get(id).filter(|report| report.is_stale(target, now))?;
            Some((*id, report.stale_from(target, now)))
        };
        // An agent that has never called is not stale but pending.
        let heard = latest.last_heard(now);
        let is_silent =
            |agent: &Uuid| heard.get(agent).is_some_and(|heard| !is_recent(*heard, STALE_AFTER, now));
        let missed = estate.targets.values().flat_map(|target| target.missed.values().copied());
        Self {
            overdue: estate.targets.iter().filter_map(stale_from).collect(),
            agents: estate.agents.keys().copied().filter(is_silent).collect(),
            missed_until: missed.filter(|from| now > *from).max(),
        }
    }
}
