use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

/// `GET agents`. `POST agents/{agent}/rotate` answers an [`IssuedToken`](super::IssuedToken),
/// `POST agents/{agent}/revoke` ends its tokens, and `DELETE agents/{agent}` removes one with no targets.
/// `{agent}` is an id or a name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Agent {
    pub id: String,
    pub name: String,
    pub status: AgentStatus,
    pub version: Option<String>,
    /// Its version is older than the server's, by SemVer's order.
    #[serde(default)]
    pub outdated: bool,
    /// It has been given a new token, and still uses the old one, which works until then.
    #[serde(default)]
    pub rotating: bool,
    pub hostname: Option<String>,
    pub last_seen_at: Option<Timestamp>,
    pub buffered_snapshots: u32,
    /// The names of its targets.
    pub targets: Vec<String>,
}

vocabulary! {
    AgentStatus {
        /// It has not called yet.
        Pending = "pending",
        Online = "online",
        Stale = "stale",
        Revoked = "revoked",
    }
}

/// `POST agents`, answered by an [`IssuedToken`](super::IssuedToken).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAgent {
    pub name: String,
}
