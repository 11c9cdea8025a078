//! Which of a channel's waiting messages to try, and when.
//!
//! No answer tells for sure whether the channel is broken or just cannot take one message, so later messages are
//! tried straight after the oldest has failed. If one gets through, those it passed are set aside. While none does,
//! the oldest is always tried first, so a channel that is mended hears of everything in order.

use std::str::FromStr;

use goliash_shared::time::{Span, Timestamp};

use super::delivery_error::{DeliveryError, Fault};

const FIRST_BACKOFF: Span = Span::seconds(5);
pub const MAX_BACKOFF: Span = Span::hours(1);
/// So that a hiccup changes no order.
const ATTEMPTS_BEFORE_PASSING: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum QueueState {
    /// Later messages wait for it.
    Blocking,
    /// Later messages are tried when it fails.
    Passable,
    /// The channel works, though not for this one. It is retried apart from the rest.
    SetAside,
}

pub struct Waiting {
    pub id: i64,
    pub state: QueueState,
    pub attempts: u32,
    pub attempted_at: Option<Timestamp>,
    pub due_at: Timestamp,
}

impl QueueState {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Blocking => "blocking",
            Self::Passable => "passable",
            Self::SetAside => "set_aside",
        }
    }

    /// `attempts` counts the one that has just failed.
    pub fn after_failure(self, fault: Fault, attempts: u32) -> Self {
        match fault {
            _ if self == Self::SetAside => self,
            Fault::Channel => Self::Blocking,
            Fault::Unknown if attempts < ATTEMPTS_BEFORE_PASSING => Self::Blocking,
            Fault::Unknown | Fault::Message => Self::Passable,
        }
    }
}

impl FromStr for QueueState {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let found =
            [Self::Blocking, Self::Passable, Self::SetAside].into_iter().find(|one| one.as_str() == word);
        found.ok_or_else(|| format!("{word:?} is not a state of a waiting message"))
    }
}

impl Waiting {
    fn is_due(&self, now: Timestamp) -> bool {
        self.has_reached(self.due_at, now)
    }

    /// An attempt that is dated in the future shows a wrong clock, then or now, so no pause is counted from it.
    fn has_reached(&self, moment: Timestamp, now: Timestamp) -> bool {
        moment <= now || self.attempted_at.is_some_and(|at| at > now)
    }
}

/// The messages to try now, until one gets through or blocks the rest. `waiting` is oldest first.
pub fn round(waiting: &[Waiting], now: Timestamp) -> Vec<i64> {
    let (set_aside, line): (Vec<&Waiting>, Vec<&Waiting>) =
        waiting.iter().partition(|one| one.state == QueueState::SetAside);
    let is_blocking = |one: &&&Waiting| one.state == QueueState::Blocking;
    if line.iter().filter(is_blocking).any(|one| !one.is_due(now)) {
        return Vec::new();
    }
    if let [oldest, later @ ..] = &line[..] {
        let has_rested = oldest.attempted_at.is_none_or(|at| oldest.has_reached(at + FIRST_BACKOFF, now));
        if oldest.is_due(now) || (has_rested && later.iter().any(|one| is_blocking(&one))) {
            // The third comes from further back each time, which gets past any number of bad messages.
            let rest = later.get(1..).unwrap_or_default();
            let third = rest.iter().find(is_blocking).or(rest.iter().min_by_key(|one| one.attempts));
            return line.iter().take(2).chain(third).map(|one| one.id).collect();
        }
    }
    set_aside.iter().find(|one| one.is_due(now)).map(|one| one.id).into_iter().collect()
}

/// The pause after a message's `attempts`-th failure.
pub fn backoff(attempts: u32, error: &DeliveryError) -> Span {
    let doubled = Span::seconds(FIRST_BACKOFF.as_seconds() << (attempts - 1).min(20));
    doubled.max(error.retry_after.unwrap_or_default()).min(MAX_BACKOFF)
}
