//! How far the clock has been seen to run, so that a wrong one can be told from a right one when it steps back.
//!
//! A clock that steps back was either ahead before, or is behind now. It was ahead if the step undoes a leap forward.

use goliash_shared::time::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::Gap;
use crate::log::incident::Correction;

/// How far two clocks may differ and both count as right.
pub const CLOCK_TOLERANCE: Span = Span::minutes(5);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ClockTrack {
    /// The latest time seen.
    pub reached: Option<Timestamp>,
    /// The spans in which nothing was written, and which a step back could still undo. The longest comes first.
    pub leaps: Vec<Gap>,
}

impl ClockTrack {
    pub fn advance(&mut self, now: Timestamp) {
        let before = *self.reached.get_or_insert(now);
        if now <= before {
            return;
        }
        let leap = (now > before + CLOCK_TOLERANCE).then_some(Gap { from: before, until: now });
        self.leaps.retain(|old| {
            now - old.until < old.length() && leap.is_none_or(|new| new.length() < old.length())
        });
        self.leaps.extend(leap);
        self.reached = Some(now);
    }

    /// What undoes the leap that `now` shows to have been wrong, if it shows one.
    pub fn correction(&self, now: Timestamp) -> Option<Correction> {
        let reached = self.reached.filter(|reached| is_ahead(*reached, now))?;
        let ahead_micros = reached.micros() - now.micros();
        let undo = |leap: &Gap| {
            let landed = Timestamp::from_micros(leap.until.micros() - ahead_micros);
            (now < leap.until && !is_ahead(leap.from, landed))
                .then_some(Correction { from: landed.max(leap.from), ahead_micros })
        };
        self.leaps.iter().rev().find_map(undo)
    }

    /// The track after a correction at `now`.
    pub fn starting_at(now: Timestamp) -> Self {
        Self { reached: Some(now), leaps: Vec::new() }
    }
}

/// Whether `time` lies so far after `now` that one of the two comes from a wrong clock.
pub fn is_ahead(time: Timestamp, now: Timestamp) -> bool {
    time > now + CLOCK_TOLERANCE
}

/// Whether `time` is at most `age` old. A time from the future proves nothing.
pub fn is_recent(time: Timestamp, age: Span, now: Timestamp) -> bool {
    now <= time + age && !is_ahead(time, now)
}
