use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The query of `GET log/verify`: a place in the log that was noted elsewhere, such as in an export's name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogVerifyQuery {
    pub position: Option<u64>,
    /// That event's hash, or at least its first twelve digits.
    pub hash: Option<String>,
}

/// `GET log/verify` reads every event and checks it against the hash chain.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LogVerdict {
    /// The last event that is sound, and its hash.
    pub position: u64,
    pub hash: String,
    /// Names the first event that is altered or missing. Absent when the log is whole.
    pub fault: Option<String>,
}
