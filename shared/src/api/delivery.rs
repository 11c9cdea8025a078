use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Jump;
use crate::time::{Span, Timestamp};

pub const DELIVERY_PERIOD: Span = Span::days(30);
pub const DELIVERY_WEEKS: usize = 12;

/// `GET promotions`: a version that waits to reach the next environment, the longest wait first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Promotion {
    pub service: String,
    /// Which of the service's programs, when it has several.
    pub component: Option<String>,
    pub app: Option<String>,
    /// Whether the service has a line per application.
    pub split: bool,
    pub owner: Option<String>,
    pub version: String,
    /// The environment that runs `version`.
    pub from: String,
    /// The next one, which still runs `running`.
    pub to: String,
    pub running: String,
    pub jump: Option<Jump>,
    /// When `version` arrived in `from`.
    pub since: Timestamp,
    pub stale: bool,
}

/// `GET delivery`. A deploy is a version arriving in an environment, however many targets it reaches there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
    /// In promotion order.
    pub environments: Vec<String>,
    /// The last twelve, oldest first. The last one is under way.
    pub weeks: Vec<DeliveryWeek>,
    /// Over the last 30 days, the most deploys first.
    pub services: Vec<ServiceDelivery>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeliveryWeek {
    /// A Monday, at midnight UTC.
    pub start: Timestamp,
    /// One count per environment, in their order.
    pub deploys: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ServiceDelivery {
    pub service: String,
    /// Which of the service's programs, when it has several.
    pub component: Option<String>,
    pub app: Option<String>,
    pub split: bool,
    pub owner: Option<String>,
    /// One count per environment, in their order; null where the service does not run.
    pub deploys: Vec<Option<u32>>,
    /// Between adjacent environments of the service, where a version was promoted.
    pub lead_times: Vec<LeadTime>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LeadTime {
    pub from: String,
    pub to: String,
    /// From a version's first arrival in `from` to its first arrival in `to`.
    pub median_seconds: i64,
    pub promotions: usize,
}

/// The query of `GET verify`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VerifyQuery {
    pub service: String,
    /// Only this one of the service's programs.
    pub component: Option<String>,
    pub environment: String,
    /// A tag, or a digest.
    pub version: String,
    /// Only this application's workloads.
    pub app: Option<String>,
}

/// `GET verify`: whether fresh data shows that version, and no other, running there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    pub verified: bool,
    /// What runs, or what stands in the way.
    pub detail: String,
}

/// A length of time in its two largest units, such as `3d 4h` or `12m`.
pub fn rough_duration(seconds: i64) -> String {
    let (days, hours, minutes) = (seconds / 86_400, seconds / 3_600 % 24, seconds / 60 % 60);
    match (days, hours, minutes) {
        (1.., 1.., _) => format!("{days}d {hours}h"),
        (1.., _, _) => format!("{days}d"),
        (_, 1.., 1..) => format!("{hours}h {minutes}m"),
        (_, 1.., _) => format!("{hours}h"),
        (_, _, 1..) => format!("{minutes}m"),
        _ => format!("{}s", seconds.max(0)),
    }
}
