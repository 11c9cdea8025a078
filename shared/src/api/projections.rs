use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// `POST rebuild`, answered by one [`RebuildProgress`] per line as the work goes on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rebuild {
    /// Compare with the live projections and change nothing.
    #[serde(default)]
    pub verify: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "stage", rename_all = "snake_case")]
pub enum RebuildProgress {
    Folding {
        done: u64,
        total: u64,
    },
    Finished {
        events: u64,
        /// Whether the projections in use already equalled the rebuilt ones.
        identical: bool,
    },
    Failed {
        reason: String,
    },
}
