//! Overwritable rows: what changes with every poll, or may hold a secret, and so stays out of the log.
//!
//! They are durable and survive a rebuild. Decisions and views read them; a fold never does.

use std::collections::{BTreeMap, HashMap};

use goliash_shared::api::SyncState;
use goliash_shared::protocol::CollectorStatus;
use goliash_shared::redact;
use goliash_shared::settings::TargetSettings;
use goliash_shared::time::{Span, Timestamp};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Check, Instances, ScanStatus};
use crate::collections::CopyOnWrite;
use crate::estate::{CLOCK_TOLERANCE, ClockTrack, Estate, Target, is_ahead, is_recent};
use crate::log::event::Digest;
use crate::log::platform::Installed;
use crate::log::status::Health;

/// Stands in for an agent's id where the server itself collects.
pub const SERVER: Uuid = Uuid::nil();

/// Stored as JSON, so a new field must be optional.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Row {
    Report(Report),
    Contact(Box<Contact>),
    /// Settings with no secret, or those of an earlier release, which sealed none.
    Settings(Box<TargetSettings>),
    /// It is of the same kind, so that a server which cannot read it stops rather than hands out masks.
    SealedSettings {
        public: Box<TargetSettings>,
        secrets: String,
    },
    Check(Box<Check>),
    Clock(ClockTrack),
    Scan(Box<ScanStatus>),
}

/// A target's newest snapshot.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Report {
    pub snapshot_id: String,
    pub collected_at: Timestamp,
    pub received_at: Timestamp,
    pub delivered_by: Uuid,
    pub complete: bool,
    pub errors: Vec<String>,
    /// Of its full labels, and its containers' order and roles. Only a change stores the labels, or ranks the same images again.
    pub labels_hash: String,
    /// Which of the agents with the token sent it.
    pub instance: Option<String>,
    /// What the target reported after this moment has been lost.
    pub lost_after: Option<Timestamp>,
    /// A different snapshot with this far older date has arrived since, perhaps from a clock that was set back.
    pub contradicted_by: Option<Timestamp>,
    /// The present health of the workloads that flap, which the log does not follow. By the collector's id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unlogged: BTreeMap<String, Health>,
    #[serde(default)]
    pub platform: Box<PlatformReport>,
    /// By the id of each Argo CD or Flux object that it held.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub syncs: BTreeMap<String, SyncReport>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SyncReport {
    pub state: SyncState,
    /// The commit that was last applied.
    pub revision: Option<String>,
}

/// What a snapshot said of its platform's version, besides what the log holds.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PlatformReport {
    /// Why it is missing or in doubt.
    pub reason: Option<String>,
    /// Since when snapshots have differed from the log, and what they say.
    pub unlogged: Option<(Timestamp, Option<Installed>)>,
}

impl Report {
    /// When the target's data stops being fresh, unless another snapshot comes.
    pub fn stale_from(&self, target: &Target, now: Timestamp) -> Timestamp {
        // After the server's clock has stepped back, the report's age is unknown.
        let unknown_from =
            is_ahead(self.received_at, now).then(|| target.observed_at.unwrap_or(Timestamp::MIN));
        self.lost_after.or(unknown_from).unwrap_or(self.collected_at + target.stale_after())
    }

    pub fn is_stale(&self, target: &Target, now: Timestamp) -> bool {
        let longest_age = Span::seconds(target.stale_after().as_seconds() + CLOCK_TOLERANCE.as_seconds());
        now > self.stale_from(target, now)
            || self.lost_after.is_some()
            || !is_recent(self.received_at, longest_age, now)
    }

    /// Why the report may not be the last word.
    pub fn doubt(&self) -> Option<String> {
        self.contradicted_by.map(|dated| {
            format!("a different snapshot dated {dated} came after the last one and was ignored; check its host's clock")
        })
    }
}

/// What an agent said when it last called.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Contact {
    pub at: Timestamp,
    /// When it first called, or came back after being stale.
    pub online_since: Timestamp,
    pub version: Option<String>,
    pub hostname: Option<String>,
    pub buffered_snapshots: u32,
    pub collectors: Vec<CollectorStatus>,
    /// How far its clock is ahead of the server's, where that is more than a little. Negative when it is behind.
    pub skew_seconds: Option<i64>,
    #[serde(default)]
    pub instances: Instances,
}

impl Contact {
    pub fn skew(&self) -> Option<Span> {
        self.skew_seconds.map(Span::seconds)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Latest {
    /// By target.
    pub reports: CopyOnWrite<HashMap<Uuid, Report>>,
    /// By agent, or [`SERVER`].
    pub contacts: CopyOnWrite<HashMap<Uuid, Contact>>,
    /// By target. Those in `sealed` have masks for their secrets, and any other may hold some.
    pub settings: CopyOnWrite<HashMap<Uuid, TargetSettings>>,
    pub sealed: CopyOnWrite<HashMap<Uuid, String>>,
    /// By subject.
    pub checks: CopyOnWrite<HashMap<String, Check>>,
    pub scans: CopyOnWrite<HashMap<Digest, ScanStatus>>,
    pub clock: Option<ClockTrack>,
    /// The revisions that last changed a check's error or found a cache, and that last asked for a check.
    pub last_error_change: i64,
    pub last_request: i64,
    revisions: CopyOnWrite<HashMap<(&'static str, Uuid), i64>>,
}

impl Row {
    pub const KINDS: [&str; 6] = ["report", "contact", "settings", "check", "clock", "scan"];

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Report(_) => Self::KINDS[0],
            Self::Contact(_) => Self::KINDS[1],
            Self::Settings(_) | Self::SealedSettings { .. } => Self::KINDS[2],
            Self::Check(_) => Self::KINDS[3],
            Self::Clock(_) => Self::KINDS[4],
            Self::Scan(_) => Self::KINDS[5],
        }
    }

    fn errors(&mut self) -> Vec<&mut String> {
        match self {
            Self::Report(report) => report.errors.iter_mut().collect(),
            Self::Contact(contact) => {
                contact.collectors.iter_mut().filter_map(|one| one.last_error.as_mut()).collect()
            }
            Self::Check(check) => check.error.iter_mut().collect(),
            Self::Settings(_) | Self::SealedSettings { .. } | Self::Clock(_) | Self::Scan(_) => Vec::new(),
        }
    }
}

impl Latest {
    /// Readers and the writer can bring the same row, in either order; the newest stays.
    pub fn absorb(&mut self, subject: Uuid, revision: i64, mut row: Row) {
        let known = self.revisions.entry((row.kind(), subject)).or_default();
        if revision <= *known {
            return;
        }
        *known = revision;
        // Earlier releases stored errors as they came.
        row.errors().into_iter().for_each(|error| *error = redact::message(error));
        match row {
            Row::Report(report) => drop(self.reports.insert(subject, report)),
            Row::Contact(contact) => drop(self.contacts.insert(subject, *contact)),
            Row::Scan(status) => drop(self.scans.insert(status.digest.as_str().into(), *status)),
            Row::Clock(track) => self.clock = Some(track),
            Row::Settings(settings) => {
                self.settings.insert(subject, *settings);
                self.sealed.remove(&subject);
            }
            Row::SealedSettings { public, secrets } => {
                self.settings.insert(subject, *public);
                self.sealed.insert(subject, secrets);
            }
            Row::Check(check) => {
                let before = self.checks.get(&check.subject);
                if before.map_or((&None, &None), |before| (&before.error, &before.cache))
                    != (&check.error, &check.cache)
                {
                    self.last_error_change = self.last_error_change.max(revision);
                }
                if check.is_requested() {
                    self.last_request = self.last_request.max(revision);
                }
                self.checks.insert(check.subject.clone(), *check);
            }
        }
    }

    /// The clock as every write has seen it, also those that added no event.
    pub fn clock_track(&self, estate: &Estate) -> ClockTrack {
        let mut track = self.clock.as_ref().unwrap_or(&estate.clock).clone();
        estate.clock.reached.into_iter().for_each(|reached| track.advance(reached));
        track
    }

    /// When each agent last registered, or sent a heartbeat or a snapshot. A time from the future counts least.
    pub fn last_heard(&self, now: Timestamp) -> BTreeMap<Uuid, Timestamp> {
        let mut heard: BTreeMap<Uuid, Timestamp> =
            self.contacts.iter().map(|(agent, contact)| (*agent, contact.at)).collect();
        for report in self.reports.values() {
            let last = heard.entry(report.delivered_by).or_insert(report.received_at);
            *last = std::cmp::max_by_key(*last, report.received_at, |at| (!is_ahead(*at, now), *at));
        }
        heard
    }
}
