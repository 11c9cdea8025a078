//! The one source of "now", so that tests and the demo can set it.

use std::sync::Arc;

use goliash_shared::time::Timestamp;
use parking_lot::Mutex;

/// The system's clock, unless it has been set.
#[derive(Debug, Clone, Default)]
pub struct Clock(Arc<Mutex<Option<Timestamp>>>);

impl Clock {
    pub fn now(&self) -> Timestamp {
        self.0.lock().unwrap_or_else(crate::process::now)
    }

    /// Stops the clock at `moment`.
    pub fn set(&self, moment: Timestamp) {
        *self.0.lock() = Some(moment);
    }

    /// Goes back to the system's clock.
    pub fn release(&self) {
        *self.0.lock() = None;
    }
}
