//! Where a host's credentials may be sent, as their first use settled it.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

/// By the credential's name, in upper case and with `_` for all but letters and digits. It holds no secret.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CredentialPins(pub BTreeMap<String, CredentialPin>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CredentialPin {
    pub first_seen_at: Timestamp,
    /// Such as `https://git.example.com`. Empty until the credential is first used.
    pub origins: BTreeSet<String>,
}

impl CredentialPins {
    /// Adds what `other` knows besides. A pin that is set never changes.
    pub fn merged(mut self, other: Self) -> Self {
        for (name, new) in other.0 {
            let pin = self.0.entry(name).or_insert_with(|| new.clone());
            if pin.origins.is_empty() {
                pin.origins = new.origins;
            }
        }
        self
    }
}
