//! Keeps in memory what the retention covers, and little else.

use std::sync::atomic::Ordering;

use goliash_core::estate::Estate;
use goliash_shared::time::{Span, Timestamp};

use super::fold::Forget;
use super::{Store, StoreError, compute};

/// So that a clock which steps back a little asks for nothing that is forgotten.
const MARGIN: Span = Span::hours(1);

impl Store {
    /// The earliest moment that the retention covers, and that has not been forgotten under a shorter one.
    pub fn horizon(&self) -> Timestamp {
        (self.clock.now() - self.retention).max(self.state().estate.retention.whole_from())
    }

    /// Whether the retention has grown, or a wrong clock has had too much forgotten.
    pub fn needs_recall(&self) -> bool {
        self.state().estate.retention.whole_from() > self.clock.now() - self.retention
    }

    /// Forgets what has expired, or folds the log again for what is missing.
    pub async fn follow_retention(&self) -> Result<(), StoreError> {
        let (live, horizon) = (self.state(), self.expiry());
        let switches = live.switches;
        let estate = if self.needs_recall() {
            tracing::info!(
                "folding the log again, since the retention reaches further back than what is in memory"
            );
            Some(
                self.fold_until(Estate::default(), live.estate.link.position, self.forgetting(), |_| ())
                    .await?,
            )
        } else {
            compute(move || forgotten(live.estate.clone(), horizon)).await
        };
        // After a rebuild or a rewind, the copy is of an estate that is no longer in use.
        if let Some(estate) = estate.filter(|_| self.state().switches == switches) {
            self.switch_to(estate).await?;
            self.has_new_horizon.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    pub(super) fn forgetting(&self) -> Forget {
        Forget::Before(self.expiry())
    }

    fn expiry(&self) -> Timestamp {
        self.clock.now() - self.retention - MARGIN
    }
}

fn forgotten(mut estate: Estate, horizon: Timestamp) -> Option<Estate> {
    estate.forget_before(estate.due_to_forget(horizon)?);
    Some(estate)
}
