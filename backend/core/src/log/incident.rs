//! The stored facts about harm to the record itself, and what was done about it. They are frozen, under the rules in
//! [`super::event`].

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::Hash;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Incident {
    /// The database went back in time, and lost what was written from about `from` until `until`.
    Rewound {
        from: Timestamp,
        until: Timestamp,
        /// The last event that had been seen before.
        position: u64,
        hash: Hash,
    },
    ClockCorrected(Correction),
    /// From `position` on, the events were chained anew.
    Repaired {
        position: u64,
        /// The hash that the last event had before.
        former_hash: Hash,
        set_aside: u64,
    },
    /// A repair put this in the place of an event that cannot be applied. It has no body if the event was missing.
    SetAside {
        body: Vec<u8>,
    },
}

/// The clock was ahead, so the times after `from` move back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Correction {
    pub from: Timestamp,
    pub ahead_micros: i64,
}

impl Correction {
    /// No two times change places.
    pub fn applied_to(self, time: Timestamp) -> Timestamp {
        time.min(self.from).max(Timestamp::from_micros(time.micros().saturating_sub(self.ahead_micros)))
    }
}
