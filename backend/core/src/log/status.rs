//! The stored facts about how a workload is doing. They are frozen, under the rules in [`super::event`].

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

/// What the platform says of a workload besides its containers. Most of the time there is nothing, and none is stored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub health: Health,
    /// The id of its template, if that is another than before.
    pub template: Option<String>,
    /// When the workload is described, the names of its init containers.
    pub init: Vec<String>,
}

/// The default is that every replica is ready.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Health {
    /// Only those with a replica that is not ready, in the order of the workload's containers.
    pub containers: Vec<ContainerHealth>,
    pub is_stuck: bool,
    pub is_paused: bool,
    /// When it began, if that was before it was stored.
    pub since: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ContainerHealth {
    /// Among the workload's containers.
    pub index: u32,
    pub ready: u32,
    pub pending: u32,
    pub reason: Option<String>,
}

impl Health {
    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.containers, self.is_stuck, self.is_paused)
            == (&other.containers, other.is_stuck, other.is_paused)
    }
}
