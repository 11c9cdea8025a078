//! Gives a snapshot its time in the record, whatever its collector's clock said.

use goliash_shared::time::{Span, Timestamp};
use uuid::Uuid;

use super::normalise::Observation;
use crate::estate::{Target, is_ahead};
use crate::state::Report;

/// Below this, a difference between two clocks may only be the time that a request took.
const LEAST_SKEW_SECONDS: i64 = 30;

/// Who delivers a snapshot.
#[derive(Debug, Clone)]
pub struct Sender {
    /// An agent's id, or [`crate::state::SERVER`].
    pub id: Uuid,
    pub instance: Option<String>,
    /// How far the clock that dated the snapshot is ahead of the server's, if the delivery said.
    pub skew: Option<Span>,
}

impl From<Uuid> for Sender {
    fn from(id: Uuid) -> Self {
        Self { id, instance: None, skew: None }
    }
}

/// How far the clock of a message that arrives `now` is ahead. Zero unless that is more than a little.
pub fn skew(sent_at: Timestamp, now: Timestamp) -> Span {
    Some(sent_at - now).filter(|skew| skew.as_seconds().abs() >= LEAST_SKEW_SECONDS).unwrap_or_default()
}

/// `heard_skew` is that of the agent's last heartbeat, which the snapshot may have been dated before.
pub(super) fn corrected(
    sender: &Sender,
    heard_skew: Option<Span>,
    dated: Timestamp,
    last: Option<&Report>,
    now: Timestamp,
) -> Timestamp {
    let fits = |at: &Timestamp| !is_ahead(*at, now) && last.is_none_or(|last| *at > last.collected_at);
    let at = sender
        .skew
        .map(|skew| dated - skew)
        .or(heard_skew.map(|skew| dated - skew).filter(fits))
        .unwrap_or(dated);
    if is_ahead(at, now) { now } else { at }
}

/// The time that a snapshot of `at` is recorded with. None if it is older than the target's last.
///
/// `record_time` is later than `now` while the server's clock is behind what has been written.
pub(super) fn in_order(
    (observation, sender): (&Observation, &Sender),
    at: Timestamp,
    target: &Target,
    last: Option<&Report>,
    (now, record_time): (Timestamp, Timestamp),
) -> Option<Timestamp> {
    let after = |time: Timestamp| Timestamp::from_micros(time.micros() + 1);
    let (is_current, mut at) = (!is_ahead(now, at), at + (record_time - now));
    if let Some(last) = last.filter(|last| at <= last.collected_at) {
        // An agent's first snapshot after a start follows none, but comes after all that it sent before.
        let is_restart =
            observation.follows.is_none() && sender.instance.is_some() && sender.instance == last.instance;
        let is_next = is_restart || observation.follows.as_ref() == Some(&last.snapshot_id);
        let replaces_future = is_current && is_ahead(last.collected_at, now);
        if !is_next && !replaces_future {
            return None;
        }
        if !is_ahead(last.collected_at, record_time) {
            at = after(last.collected_at);
        }
    }
    Some(target.observed_at.map_or(at, |observed_at| at.max(after(observed_at))))
}
