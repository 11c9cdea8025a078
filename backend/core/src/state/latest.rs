//! Overwritable rows: what changes with every poll, or may hold a secret, and so stays out of the log.
//!
//! They are durable and survive a rebuild. Decisions and views read them; a fold never does.

use std::collections::{BTreeMap, HashMap};

use goliash_shared::protocol::CollectorStatus;
use goliash_shared::redact;
use goliash_shared::settings::TargetSettings;
use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Check;

/// Stands in for an agent's id where the server itself collects.
pub const SERVER: Uuid = Uuid::nil();

/// Stored as JSON, so a new field must be optional.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Row {
    Report(Report),
    Contact(Contact),
    /// Settings with no secret, or those of an earlier release, which sealed none.
    Settings(Box<TargetSettings>),
    /// It is of the same kind, so that a server which cannot read it stops rather than hands out masks.
    SealedSettings {
        public: Box<TargetSettings>,
        secrets: String,
    },
    Check(Box<Check>),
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
    /// Of its full labels, so that their row is written only when they change.
    pub labels_hash: String,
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
}

#[derive(Debug, Default)]
pub struct Latest {
    /// By target.
    pub reports: HashMap<Uuid, Report>,
    /// By agent, or [`SERVER`].
    pub contacts: HashMap<Uuid, Contact>,
    /// By target. Those in `sealed` have masks for their secrets, and any other may hold some.
    pub settings: HashMap<Uuid, TargetSettings>,
    pub sealed: HashMap<Uuid, String>,
    /// By subject.
    pub checks: HashMap<String, Check>,
    /// The revisions that last changed a check's error, and that last asked for a check.
    pub last_error_change: i64,
    pub last_request: i64,
    revisions: HashMap<(&'static str, Uuid), i64>,
}

impl Row {
    pub const KINDS: [&str; 4] = ["report", "contact", "settings", "check"];

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Report(_) => Self::KINDS[0],
            Self::Contact(_) => Self::KINDS[1],
            Self::Settings(_) | Self::SealedSettings { .. } => Self::KINDS[2],
            Self::Check(_) => Self::KINDS[3],
        }
    }

    fn errors(&mut self) -> Vec<&mut String> {
        match self {
            Self::Report(report) => report.errors.iter_mut().collect(),
            Self::Contact(contact) => {
                contact.collectors.iter_mut().filter_map(|one| one.last_error.as_mut()).collect()
            }
            Self::Check(check) => check.error.iter_mut().collect(),
            Self::Settings(_) | Self::SealedSettings { .. } => Vec::new(),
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
            Row::Contact(contact) => drop(self.contacts.insert(subject, contact)),
            Row::Settings(settings) => {
                self.settings.insert(subject, *settings);
                self.sealed.remove(&subject);
            }
            Row::SealedSettings { public, secrets } => {
                self.settings.insert(subject, *public);
                self.sealed.insert(subject, secrets);
            }
            Row::Check(check) => {
                if self.checks.get(&check.subject).and_then(|before| before.error.as_ref())
                    != check.error.as_ref()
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

    /// When each agent last registered, or sent a heartbeat or a snapshot.
    pub fn last_heard(&self) -> BTreeMap<Uuid, Timestamp> {
        let mut heard: BTreeMap<Uuid, Timestamp> =
            self.contacts.iter().map(|(agent, contact)| (*agent, contact.at)).collect();
        for report in self.reports.values() {
            let last = heard.entry(report.delivered_by).or_insert(Timestamp::MIN);
            *last = report.received_at.max(*last);
        }
        heard
    }
}
