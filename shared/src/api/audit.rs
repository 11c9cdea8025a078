use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

/// `GET audit`: who changed what, newest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditEntry {
    pub id: String,
    pub at: Timestamp,
    /// An email address, a token's name, or the kind in words.
    pub actor: String,
    pub actor_kind: ActorKind,
    /// Words that the subject completes, such as `created the target`.
    pub action: String,
    pub subject: String,
    pub detail: Option<String>,
    /// For a change that is an event of the log.
    pub log_position: Option<u64>,
}

vocabulary! {
    ActorKind {
        Person = "person",
        Token = "token",
        /// The command line on the database itself.
        CommandLine = "cli",
        /// Whoever opened the link of `goliash try` or `goliash demo`.
        Local = "local",
        Bootstrap = "bootstrap",
        /// The identity provider, through the role map.
        Provider = "oidc",
        Other = "other",
    }
}

vocabulary! {
    AuditFormat { Json = "json", Csv = "csv" }
}

/// The query of `GET audit`. The header `X-Total-Count` says how many entries match, `limit` apart.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditQuery {
    /// An actor's name, or a kind of actor.
    pub actor: Option<String>,
    /// Words that must all appear in the entry.
    pub q: Option<String>,
    /// A time, or a duration back from now.
    pub since: Option<String>,
    /// A time, or for paging the id of the last entry seen.
    pub before: Option<String>,
    /// At most 1000. Unless given, 100 as JSON and everything as CSV.
    pub limit: Option<usize>,
    pub format: Option<AuditFormat>,
}
