use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::InventoryFormat;
use crate::time::Timestamp;

/// The query of `GET exposure`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExposureQuery {
    /// A repository or the end of one, such as `ingress-nginx/controller`, perhaps with a tag or digest.
    pub image: Option<String>,
    /// A range such as `<1.11.5 || >=1.12.0, <1.12.1`.
    pub version: Option<String>,
    /// An advisory's id, such as `CVE-2025-1974`: the images in which a scan has found it.
    pub vulnerability: Option<String>,
    /// A time, or how long ago. By default, as far back as the retention.
    pub from: Option<String>,
    pub to: Option<String>,
    pub environment: Option<String>,
    pub format: Option<InventoryFormat>,
    /// Lists what still runs first, and then what ended last.
    pub latest_first: Option<bool>,
    /// How many rows to give at most. The summary and the lanes always cover them all.
    pub limit: Option<usize>,
    /// How many rows to skip.
    pub offset: Option<usize>,
}

/// `GET exposure`: where and when an image ran.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exposure {
    /// The period that was searched. It starts no earlier than the first snapshot.
    pub from: Timestamp,
    pub to: Timestamp,
    /// Whether it still runs, or when it was last gone, and what that rests on.
    pub summary: String,
    /// Whether anything that matches, or may match, runs at the end of the period.
    pub still_runs: bool,
    /// Whether it is known not to run then: nothing matches, every target was read, and for an advisory every image in use is scanned.
    pub ruled_out: bool,
    /// The repositories that were searched.
    pub images: Vec<String>,
    /// The environments that were searched, in promotion order.
    pub environments: Vec<String>,
    /// Oldest first.
    pub rows: Vec<ExposureRow>,
    /// How many rows there are on all pages together.
    pub total: usize,
    /// One for each of `environments`, and one for previews if any had it.
    pub lanes: Vec<ExposureLane>,
    pub unobserved: Vec<Unobserved>,
}

/// One environment's periods within the one searched, each list oldest first and without overlaps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExposureLane {
    /// Absent for previews.
    pub environment: Option<String>,
    pub ran: Vec<Interval>,
    pub may_have_run: Vec<Interval>,
    pub unobserved: Vec<Interval>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Interval {
    pub from: Timestamp,
    pub to: Timestamp,
}

/// One unbroken period in which a container ran the image. The fields are the CSV's columns, in order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExposureRow {
    /// Absent for a preview.
    pub environment: Option<String>,
    pub target: String,
    pub service: Option<String>,
    pub namespace: Option<String>,
    pub workload: String,
    pub container: String,
    pub image: String,
    pub tag: Option<String>,
    pub digest: Option<String>,
    pub from: Timestamp,
    /// When its last replica went. Absent while it runs.
    pub to: Option<Timestamp>,
    #[serde(rename = "match")]
    pub certainty: Certainty,
}

vocabulary! {
    Certainty {
        Yes = "yes",
        /// Its tag cannot be placed in the range, or it has the tag of a vulnerable image and no digest.
        Unknown = "unknown",
    }
}

/// The query of `GET gaps`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GapQuery {
    /// A time, or how long ago. By default, as far back as the retention.
    pub from: Option<String>,
    pub to: Option<String>,
    pub environment: Option<String>,
}

/// `GET gaps`: a time of which a target has not told everything.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unobserved {
    pub target: String,
    /// Those that it reports on.
    pub environments: Vec<String>,
    pub from: Timestamp,
    pub to: Timestamp,
    pub cause: GapCause,
}

vocabulary! {
    GapCause {
        /// Its first snapshot came later, or has not come.
        NotStarted = "not_started",
        Silent = "silent",
        /// Its snapshots lacked workloads.
        Incomplete = "incomplete",
        /// It was deleted while the image ran there.
        Deleted = "deleted",
    }
}

impl GapCause {
    pub const fn words(self) -> &'static str {
        match self {
            Self::NotStarted => "not reporting yet",
            Self::Silent => "not reporting",
            Self::Incomplete => "partly unreadable",
            Self::Deleted => "deleted while it ran",
        }
    }
}
