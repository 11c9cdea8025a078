//! The estate at one moment, seen from an explicit "now".

use goliash_shared::time::Timestamp;
use uuid::Uuid;

use crate::decide::agents;
use crate::estate::{Estate, Gap, PRESENT, Sighting, Target};
use crate::store::{Latest, State};

pub struct Lens<'a> {
    pub estate: &'a Estate,
    pub latest: &'a Latest,
    /// A past moment, or [`PRESENT`].
    pub moment: Timestamp,
    pub now: Timestamp,
    /// How often the estate was replaced, which ends whatever was cached from it.
    pub switches: u64,
    /// By target index.
    stale_targets: Vec<bool>,
}

impl<'a> Lens<'a> {
    pub fn new(state: &'a State, moment: Timestamp, now: Timestamp) -> Self {
        let mut lens = Self {
            estate: &state.estate,
            latest: &state.latest,
            moment,
            now,
            switches: state.switches,
            stale_targets: Vec::new(),
        };
        let agents = lens.estate.agents.keys().copied();
        let stale_agents: Vec<Uuid> =
            agents.filter(|agent| lens.is_present() && lens.agent_is_stale(*agent)).collect();
        let is_stale = |(id, target): (&Uuid, &Target)| {
            let report = lens.latest.reports.get(id);
            report.is_some_and(|report| moment.min(now) > report.collected_at + target.stale_after())
                || Gap::any_holds(&target.gaps, moment)
                || target.agent.is_some_and(|agent| stale_agents.contains(&agent))
        };
        lens.stale_targets = lens.estate.targets.iter().map(is_stale).collect();
        lens
    }

    pub fn is_present(&self) -> bool {
        self.moment == PRESENT
    }

    pub fn sightings(&self) -> impl Iterator<Item = Sighting<'a>> + use<'a> {
        self.estate.sightings(self.moment)
    }

    /// An agent that has never called is not stale but pending.
    pub fn agent_is_stale(&self, agent: Uuid) -> bool {
        self.latest.last_heard(agent).is_some_and(|heard| self.now > heard + agents::STALE_AFTER)
    }

    pub fn target_is_stale(&self, target: Uuid) -> bool {
        self.estate.targets.get_index_of(&target).is_some_and(|index| self.stale_targets[index])
    }

    pub fn is_stale(&self, seen: &Sighting<'_>) -> bool {
        self.stale_targets[seen.workload.target]
            || seen.target.missed.get(&seen.id).is_some_and(|from| self.moment.min(self.now) > *from)
            || Gap::any_holds(&seen.workload.gaps, self.moment)
    }

    /// Differs between two lenses on one estate whenever any workload's staleness does.
    pub(super) fn staleness(&self) -> Vec<(bool, usize)> {
        let expired = |target: &Target| target.missed.values().filter(|from| self.now > **from).count();
        self.stale_targets.iter().copied().zip(self.estate.targets.values().map(expired)).collect()
    }
}
