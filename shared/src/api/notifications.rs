use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::services::given;
use super::{EventType, Jump};
use crate::time::Timestamp;

pub const DEFAULT_DIGEST_HOUR: u8 = 9;

vocabulary! {
    ChannelType {
        /// Also Mattermost.
        Slack = "slack",
        Teams = "teams",
        Discord = "discord",
        Ntfy = "ntfy",
        Webhook = "webhook",
        Email = "email",
    }
}

impl ChannelType {
    pub const fn takes_secret(self) -> bool {
        matches!(self, Self::Webhook | Self::Ntfy)
    }
}

/// `GET channels` and `GET channels/{name}`. `DELETE channels/{name}` is refused while a rule uses it.
///
/// `POST channels/{name}/test` sends a test message and answers its [`NotificationDelivery`], sent or not.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Channel {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ChannelType,
    /// The host of its URL, for admins. The rest of the URL is a secret, and is never shown.
    pub host: Option<String>,
    /// An email channel's recipients, for admins.
    pub to: Vec<String>,
    pub has_secret: bool,
    pub rules: usize,
    /// How many messages wait to be sent.
    pub waiting: u64,
    /// How its last attempt ended. Absent before the first.
    pub last_status: Option<NotificationStatus>,
    pub last_attempt_at: Option<Timestamp>,
    /// Why that attempt failed. Only admins are told hosts and recipients.
    pub last_error: Option<String>,
    /// How many messages were given up and can be sent again, tests apart.
    #[serde(default)]
    pub failed: u64,
    /// What keeps it from sending, such as a mail server that is not set.
    #[serde(default)]
    pub warnings: Vec<String>,
    pub created_at: Timestamp,
    /// Changes whenever someone edits it. A change that sends it back is refused if it is out of date.
    #[serde(default)]
    pub etag: String,
}

/// `POST channels`.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewChannel {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ChannelType,
    /// For every type but `email`.
    pub url: Option<String>,
    /// A webhook's signing secret, or an ntfy access token.
    pub secret: Option<String>,
    /// For `email`.
    pub to: Option<Vec<String>>,
}

/// `PATCH channels/{name}`. What is left out stays as it is. Waiting messages are tried again at once.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChannelChange {
    pub name: Option<String>,
    /// It must be the type that the channel has.
    #[serde(rename = "type")]
    pub kind: Option<ChannelType>,
    pub url: Option<String>,
    /// Empty text removes it.
    pub secret: Option<String>,
    pub to: Option<Vec<String>>,
    /// The `etag` that was read. If someone has made an edit since, the answer is 409 and nothing changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
}

vocabulary! {
    NotificationMode {
        Instant = "instant",
        Daily = "daily",
        Weekly = "weekly",
    }
}

vocabulary! {
    Weekday {
        Monday = "monday",
        Tuesday = "tuesday",
        Wednesday = "wednesday",
        Thursday = "thursday",
        Friday = "friday",
        Saturday = "saturday",
        Sunday = "sunday",
    }
}

/// `GET notification-rules` and `GET notification-rules/{id}`; `DELETE` drops what its next digest holds too.
///
/// An empty list lets everything through.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NotificationRule {
    pub id: u32,
    pub channel: String,
    pub events: Vec<EventType>,
    pub services: Vec<String>,
    pub owners: Vec<String>,
    pub applications: Vec<String>,
    pub environments: Vec<String>,
    /// Leaves out smaller steps between two versions, and retags.
    pub min_jump: Option<Jump>,
    pub mode: NotificationMode,
    /// When a digest goes out, from 0 to 23.
    pub hour: u8,
    /// For a weekly digest.
    pub weekday: Weekday,
    /// An IANA name, such as `Europe/Berlin`.
    pub time_zone: String,
    /// Absent for an instant rule.
    pub next_digest_at: Option<Timestamp>,
    /// One for each name in its filters that matches nothing at present.
    #[serde(default)]
    pub warnings: Vec<String>,
    pub created_at: Timestamp,
    /// Changes whenever someone edits it. A change that sends it back is refused if it is out of date.
    #[serde(default)]
    pub etag: String,
}

/// `POST notification-rules`, which needs `channel`, and `PATCH notification-rules/{id}`.
///
/// What is left out stays as it is. A new rule starts from every event, sent at once; its digests would go
/// out on Mondays at 9 UTC. Neither a new rule nor a change reaches back to earlier events.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NotificationRuleChange {
    pub channel: Option<String>,
    pub events: Option<Vec<EventType>>,
    pub services: Option<Vec<String>>,
    pub owners: Option<Vec<String>>,
    pub applications: Option<Vec<String>>,
    pub environments: Option<Vec<String>>,
    /// Null removes it.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub min_jump: Option<Option<Jump>>,
    pub mode: Option<NotificationMode>,
    #[schemars(range(max = 23))]
    pub hour: Option<u8>,
    pub weekday: Option<Weekday>,
    pub time_zone: Option<String>,
    /// The `etag` that was read. If someone has made an edit since, the answer is 409 and nothing changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
}

vocabulary! {
    NotificationStatus {
        Waiting = "waiting",
        Retrying = "retrying",
        Sent = "sent",
        /// Given up.
        Failed = "failed",
        /// For the demo's channels, which contact nothing.
        Simulated = "simulated",
    }
}

/// `GET notification-deliveries`, newest first: one message to one channel.
///
/// `POST notification-deliveries/{id}/resend` queues a failed one again, or ends the pause of one that is retrying.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NotificationDelivery {
    pub id: u64,
    pub channel: String,
    /// Its first event, after their number if there are more.
    pub summary: String,
    pub items: u64,
    pub status: NotificationStatus,
    pub attempts: u32,
    /// Why the last attempt failed. Only admins are told hosts and recipients.
    pub error: Option<String>,
    /// Whether it is failed or retrying, and its content is kept.
    #[serde(default)]
    pub can_resend: bool,
    pub created_at: Timestamp,
    pub last_attempt_at: Option<Timestamp>,
    pub next_attempt_at: Option<Timestamp>,
}

/// The query of `GET notification-deliveries`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NotificationDeliveryQuery {
    pub channel: Option<String>,
    /// For paging, the id of the last delivery seen.
    pub before: Option<u64>,
    /// 100 unless given, and at most 1000.
    pub limit: Option<usize>,
}

/// `POST notification-deliveries/resend` queues all of a channel's failed messages again, tests apart.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResendRequest {
    pub channel: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resent {
    /// How many messages were queued again.
    pub messages: u64,
}

impl NotificationRule {
    /// Such as `weekly, Monday 09:00 Europe/Berlin`.
    pub fn schedule(&self) -> String {
        let Self { hour, weekday, time_zone, .. } = self;
        match self.mode {
            NotificationMode::Instant => "instant".to_owned(),
            NotificationMode::Daily => format!("daily, {hour:02}:00 {time_zone}"),
            NotificationMode::Weekly => format!("weekly, {weekday:?} {hour:02}:00 {time_zone}"),
        }
    }

    /// Each filter that is set, such as `environments: staging, prod`.
    pub fn filters(&self) -> Vec<String> {
        let lists = [
            ("services", &self.services),
            ("owners", &self.owners),
            ("applications", &self.applications),
            ("environments", &self.environments),
        ];
        let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
        let jump = self.min_jump.map(|jump| format!("least jump: {jump}"));
        lists.map(|(title, names)| format!("{title}: {}", names.join(", "))).chain(jump).collect()
    }
}
