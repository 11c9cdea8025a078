//! Which of the agents that share a token speaks for it.
//!
//! Two hosts would otherwise take turns to replace each other's workloads. In a rolling update there are two agents
//! as well, so a newcomer takes over as soon as the holder has stopped, or fails to call.

use goliash_shared::time::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::STALE_AFTER;
use crate::estate::is_recent;

/// Two heartbeats, and some time to spare.
const HOLDER_TIMEOUT: Span = Span::seconds(150);
/// Agents that run from cron are silent in between, so one that was replaced waits longer.
const FORMER_HOLDER_TIMEOUT: Span = Span::minutes(15);
/// An agent asks for its configuration every ten seconds.
const CHALLENGE_TIMEOUT: Span = Span::seconds(25);
/// The longest pause between an agent's retries. After a longer one the server may have been away for both.
const RETRY_PAUSE: Span = Span::seconds(75);
/// For how long the two agents of a rolling update may run side by side.
const OVERLAP_SECONDS: u64 = 120;
const UPTIME_PRECISION_SECONDS: i64 = 5;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Instances {
    holder: Option<Holder>,
    former_holder: Option<String>,
    challenge: Option<Challenge>,
    /// When it was last seen that two agents go on using the token, and the one that is turned away, if any is.
    conflict: Option<(Timestamp, Option<String>)>,
    /// When the last heartbeat came, and its uptime.
    uptime: Option<(Timestamp, u64)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Holder {
    name: String,
    seen_at: Timestamp,
    has_stopped: bool,
}

/// Another agent has something to report. The holder answers with any call.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Challenge {
    since: Timestamp,
    repeated_at: Timestamp,
    is_answered: bool,
}

impl Instances {
    pub fn holder(&self) -> Option<&str> {
        self.holder.as_ref().map(|holder| holder.name.as_str())
    }

    /// Whether `name` must show that it is alive, to stay the holder.
    pub fn is_challenged(&self, name: &str) -> bool {
        self.holder() == Some(name) && self.challenge.is_some_and(|challenge| !challenge.is_answered)
    }

    /// Notes a call, and says whether its sender holds the token.
    pub fn heard(&mut self, name: &str, is_stopping: bool, now: Timestamp) -> bool {
        let is_vacant = |holder: &Holder| match self.former_holder.as_deref() == Some(name) {
            true => !is_recent(holder.seen_at, FORMER_HOLDER_TIMEOUT, now),
            false => holder.has_stopped || !is_recent(holder.seen_at, HOLDER_TIMEOUT, now),
        };
        let is_holder = self.holder.as_ref().is_none_or(|holder| holder.name == name || is_vacant(holder));
        if is_holder {
            self.hold(name, is_stopping, now);
        }
        is_holder
    }

    /// Notes that `name` has a change to report, and says whether it may.
    pub fn claim(&mut self, name: &str, now: Timestamp) -> bool {
        if self.heard(name, false, now) {
            return true;
        }
        let earlier = self.challenge.filter(|challenge| is_recent(challenge.repeated_at, RETRY_PAUSE, now));
        let is_refuted =
            self.former_holder.as_deref() == Some(name) || earlier.is_some_and(|one| one.is_answered);
        let since = earlier.filter(|_| !is_refuted).map_or(now, |challenge| challenge.since);
        if now >= since + CHALLENGE_TIMEOUT {
            self.hold(name, false, now);
            return true;
        }
        if is_refuted {
            self.conflict = Some((now, Some(name.to_owned())));
        }
        self.challenge = Some(Challenge { since, repeated_at: now, is_answered: false });
        false
    }

    /// Agents that give no name cannot be kept apart, but an uptime that leaps shows that there are two.
    pub fn heard_unnamed(&mut self, uptime: u64, now: Timestamp) {
        let has_leapt = |(at, before): (Timestamp, u64)| {
            let grown = i64::try_from(uptime.saturating_sub(before)).unwrap_or(i64::MAX);
            before > OVERLAP_SECONDS
                && now >= at
                && grown > (now - at).as_seconds() + UPTIME_PRECISION_SECONDS
        };
        if self.uptime.replace((now, uptime)).is_some_and(has_leapt) {
            self.conflict = Some((now, None));
        }
    }

    /// What is wrong, while two agents use the token.
    pub fn warning(&self, now: Timestamp) -> Option<String> {
        let (_, refused) = self.conflict.as_ref().filter(|(at, _)| is_recent(*at, STALE_AFTER, now))?;
        let outcome = refused.as_deref().zip(self.holder()).map_or_else(
            || "and their snapshots replace each other".to_owned(),
            |(refused, holder)| format!("so {holder} is shown and {refused} is not"),
        );
        Some(format!("two agents use one token, {outcome}; give each host an agent and a target of its own"))
    }

    fn hold(&mut self, name: &str, has_stopped: bool, now: Timestamp) {
        let before = self.holder.replace(Holder { name: name.to_owned(), seen_at: now, has_stopped });
        match before.filter(|before| before.name != name) {
            Some(before) => {
                (self.former_holder, self.challenge, self.conflict) = (Some(before.name), None, None)
            }
            None => self.challenge.iter_mut().for_each(|challenge| challenge.is_answered = true),
        }
    }
}
