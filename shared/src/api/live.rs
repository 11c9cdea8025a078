use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Line, Matrix};
use crate::time::Timestamp;

/// The longest that a healthy stream stays silent.
pub const LIVE_KEEPALIVE_SECONDS: u32 = 10;

/// `GET live`: the data of one server-sent event. A stream starts with `Hello`, and so does a reconnect.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LiveMessage {
    Hello {
        /// Differs when the server's copy of the interface does, which calls for a reload.
        build: String,
        matrix: Matrix,
    },
    /// Something changed. Pages that show more than the matrix should ask again, even with no lines here.
    Update {
        environments: Vec<String>,
        unmapped: usize,
        #[serde(default)]
        unreported: Vec<String>,
        /// Services whose lines are all replaced by those in `lines`; one with none there is gone.
        replaced: Vec<String>,
        lines: Vec<Line>,
    },
    Keepalive {
        at: Timestamp,
    },
}
