//! The stored facts about platforms' own versions. They are frozen, under the rules in [`super::event`].

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Installed {
    /// Lower-case letters, digits and dashes.
    pub product: String,
    pub version: String,
    /// False when the collector lacked a right to tell the product, or to see every machine.
    pub is_certain: bool,
}

/// What a platform's calendar says of a release cycle, besides its end.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CycleDetails {
    pub name: String,
    pub released_at: Option<Timestamp>,
    /// The start of its last day of extended support.
    pub extended_until: Option<Timestamp>,
    /// Its newest release.
    pub latest: Option<String>,
    pub latest_at: Option<Timestamp>,
}
