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
    /// Of all services over the last 30 days, one per environment, in their order.
    pub stability: Vec<Stability>,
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
    /// Like `deploys`.
    pub stability: Vec<Option<Stability>>,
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

/// The change failure rate is `failed` over `changes`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stability {
    /// The versions that were new to the environment, whether or not they started.
    pub changes: u32,
    /// Those that were rolled back, abandoned, or failing or stuck within a day.
    pub failed: u32,
    /// Those of the failed that are still there, and not known to be well.
    pub unrecovered: u32,
    /// From a failed version's arrival until it was gone or well.
    pub median_recovery_seconds: Option<i64>,
}

impl Stability {
    /// Such as `25% (1 of 4)`.
    pub fn failure_rate(&self) -> String {
        match (100 * self.failed + self.changes / 2).checked_div(self.changes) {
            None => "no changes".to_owned(),
            Some(0) if self.failed > 0 => format!("<1% ({} of {})", self.failed, self.changes),
            Some(percent) => format!("{percent}% ({} of {})", self.failed, self.changes),
        }
    }

    /// Such as `12m` or `12m, 1 not yet`. None without a failure.
    pub fn time_to_recover(&self) -> Option<String> {
        let open = (self.unrecovered > 0).then(|| format!("{} not yet", self.unrecovered));
        let parts: Vec<String> =
            self.median_recovery_seconds.map(rough_duration).into_iter().chain(open).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }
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
