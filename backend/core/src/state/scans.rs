//! How the scans of one image have gone. This changes with every scan and holds error text, so it is a row.

use std::collections::BTreeMap;

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Latest;
use crate::log::event::Digest;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ScanStatus {
    pub digest: String,
    /// By source: up to when its last conclusive report knew the advisories.
    pub as_of: BTreeMap<String, Timestamp>,
    /// The last job of each agent, and of [`super::SERVER`].
    pub attempts: BTreeMap<Uuid, ScanAttempt>,
    /// By scanner: when it last matched the SBOM, and when its database had been built.
    pub matched: BTreeMap<String, (Timestamp, Option<Timestamp>)>,
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ScanAttempt {
    pub began_at: Timestamp,
    /// How many in a row have not succeeded, this one included.
    pub failures: u32,
    pub has_ended: bool,
}

impl Latest {
    /// A copy to change and put back.
    pub fn scan(&self, digest: &Digest) -> ScanStatus {
        let new = || ScanStatus { digest: digest.to_string(), ..ScanStatus::default() };
        self.scans.get(digest).cloned().unwrap_or_else(new)
    }
}
