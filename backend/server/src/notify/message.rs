//! What is sent, before a channel's format is put on it. Stored as JSON, so a new field needs a default.

use goliash_shared::api::{Change, EventType, FoundVulnerability, HistoryEvent, NotificationMode};
use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

use crate::address::{item, with_query};

#[derive(Clone, Serialize, Deserialize)]
pub struct Message {
    pub mode: NotificationMode,
    pub items: Vec<Item>,
    /// Which of how many messages it is, when the items do not fit in one.
    pub part: (usize, usize),
    /// How many more items there were than a chat should be flooded with.
    pub omitted: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Item {
    /// The event's id in the history.
    pub id: String,
    /// None for a test.
    pub kind: Option<EventType>,
    pub service: Option<String>,
    #[serde(default)]
    pub component: Option<String>,
    pub workload: Option<String>,
    pub apps: Vec<String>,
    pub owners: Vec<String>,
    pub environment: Option<String>,
    pub target: Option<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub note: Option<String>,
    #[serde(default)]
    pub container: Option<String>,
    /// Why a drift ended, or what is wrong with a rollout.
    #[serde(default)]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vulnerability: Option<FoundVulnerability>,
    pub at: Timestamp,
    /// In a digest, the entry of Updates that this line is. It then has no kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<Box<DigestEntry>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct DigestEntry {
    /// Without its items and parts, of which there may be thousands.
    pub change: Change,
    /// The events that it stands for.
    pub events: Vec<Item>,
}

impl Message {
    pub fn test(at: Timestamp) -> Self {
        let item = Item::blank(format!("test-{}", uuid::Uuid::now_v7()), at);
        Self { mode: NotificationMode::Instant, items: vec![item], part: (1, 1), omitted: 0 }
    }

    /// The item, if the message is about just one and is no digest.
    pub fn only_item(&self) -> Option<&Item> {
        let is_whole = self.mode == NotificationMode::Instant && self.part.1 == 1;
        self.items.first().filter(|_| is_whole && self.items.len() == 1)
    }

    /// It holds no name and is ASCII, so it is safe in any format and in a header.
    pub fn title(&self) -> String {
        format!("Goliash: {}", self.contents())
    }

    /// Such as `3 events` or `Daily digest of 2 updates and 40 events (part 1 of 2)`.
    pub fn contents(&self) -> String {
        let updates = self.items.iter().filter(|item| item.entry.is_some()).count();
        let counts = [(updates, "update"), (self.items.len() + self.omitted - updates, "event")];
        let counted =
            |(count, noun): (usize, &str)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let events: Vec<String> = counts.into_iter().filter(|(count, _)| *count > 0).map(counted).collect();
        let events = events.join(" and ");
        let (part, parts) = self.part;
        let part = if parts > 1 { format!(" (part {part} of {parts})") } else { String::new() };
        match self.mode {
            NotificationMode::Instant => format!("{events}{part}"),
            NotificationMode::Daily => format!("Daily digest of {events}{part}"),
            NotificationMode::Weekly => format!("Weekly digest of {events}{part}"),
        }
    }

    /// `base` is the server's public URL.
    pub fn link(&self, base: &str) -> String {
        let page = if self.items.iter().any(|item| item.entry.is_some()) { "updates" } else { "events" };
        self.only_item().map_or_else(|| format!("{base}/{page}"), |item| item.url(base))
    }
}

impl Item {
    pub fn of(event: HistoryEvent) -> Self {
        let HistoryEvent {
            id,
            kind,
            service,
            component,
            workload,
            environment,
            target,
            from,
            to,
            note,
            container,
            reason,
            vulnerability,
            at,
            ..
        } = event;
        let reason = reason.map(|reason| reason.to_string());
        let (kind, apps, owners) = (Some(kind), Vec::new(), Vec::new());
        Self {
            id,
            kind,
            service,
            component,
            workload,
            apps,
            owners,
            environment,
            target,
            from,
            to,
            note,
            container,
            reason,
            vulnerability,
            at,
            entry: None,
        }
    }

    pub fn of_change(change: &Change, events: Vec<Self>, at: Timestamp) -> Self {
        let change = Change { items: Vec::new(), parts: Vec::new(), put_offs: Vec::new(), ..change.clone() };
        let blank = Self::blank(change.id.clone(), at);
        Self { entry: Some(Box::new(DigestEntry { change, events })), ..blank }
    }

    fn blank(id: String, at: Timestamp) -> Self {
        let (kind, service, component, workload, apps, owners, environment, target) = Default::default();
        let (from, to, note, container, reason, entry) = Default::default();
        Self {
            id,
            kind,
            service,
            component,
            workload,
            apps,
            owners,
            environment,
            target,
            from,
            to,
            note,
            container,
            reason,
            vulnerability: None,
            at,
            entry,
        }
    }

    /// Itself, or for an entry the events that it stands for.
    pub fn events(&self) -> &[Self] {
        self.entry.as_ref().map_or(std::slice::from_ref(self), |entry| &entry.events)
    }

    /// Takes in the same event as another rule saw it.
    pub fn absorb(&mut self, other: Self) {
        let mut lists = vec![(&mut self.apps, other.apps), (&mut self.owners, other.owners)];
        if let Some((own, more)) = self.vulnerability.as_mut().zip(other.vulnerability) {
            lists.extend([(&mut own.services, more.services), (&mut own.environments, more.environments)]);
        }
        for (own, more) in lists {
            own.extend(more);
            own.sort();
            own.dedup();
        }
    }

    pub fn url(&self, base: &str) -> String {
        let page = match (self.kind, &self.service) {
            _ if self.entry.is_some() => "updates".to_owned(),
            (Some(EventType::VulnerabilityFound), _) => {
                with_query("exposure", &[("vulnerability", &self.note)]).unwrap_or_default()
            }
            (None, _) => "notifications".to_owned(),
            (
                Some(
                    EventType::AgentStale
                    | EventType::TargetStale
                    | EventType::TargetRecovered
                    | EventType::TargetRemoved,
                ),
                _,
            ) => "agents".to_owned(),
            (_, Some(service)) => item("services", service),
            (_, None) => with_query("events", &[("target", &self.target)]).unwrap_or_default(),
        };
        format!("{base}/{page}")
    }
}
