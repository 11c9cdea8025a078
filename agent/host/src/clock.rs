//! The one source of "now", so that tests and the demo can set it.

use std::sync::Arc;

use goliash_shared::time::{Span, Timestamp};
use parking_lot::Mutex;

use crate::process;

/// Two clocks this close together count as the same.
const PRECISION: Span = Span::seconds(1);

/// The system's clock, unless it has been set or follows another.
#[derive(Debug, Clone, Default)]
pub struct Clock(Arc<Mutex<Adjustment>>);

#[derive(Debug, Default)]
struct Adjustment {
    stopped_at: Option<Timestamp>,
    offset_micros: i64,
}

impl Adjustment {
    fn applied_to(&self, system: Timestamp) -> Timestamp {
        Timestamp::from_micros(system.micros() + self.offset_micros)
    }
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        let adjustment = self.0.lock();
        adjustment.stopped_at.unwrap_or_else(|| adjustment.applied_to(process::now()))
    }

    /// Keeps in step with another clock, which showed `reference` at some moment since the system's showed `asked_at`.
    pub fn follow(&self, reference: Timestamp, asked_at: Timestamp) {
        let (mut adjustment, system) = (self.0.lock(), process::now());
        let (earliest, latest) = (adjustment.applied_to(asked_at), adjustment.applied_to(system));
        if !(earliest - PRECISION..=latest + PRECISION).contains(&reference) {
            adjustment.offset_micros = reference.micros() - system.micros();
        }
    }

    /// Stops the clock at `moment`.
    pub fn set(&self, moment: Timestamp) {
        self.0.lock().stopped_at = Some(moment);
    }

    /// Lets it run again.
    pub fn release(&self) {
        self.0.lock().stopped_at = None;
    }
}
