//! Takes in a snapshot from an agent or from the server's own collectors.

use std::sync::atomic::Ordering;

use goliash_core::decide::dating::Sender;
use goliash_shared::protocol::{Snapshot, SnapshotStatus};

use crate::app::App;
use crate::failure::Failure;
use crate::target_secrets;

impl App {
    /// Returns once the snapshot is durable and visible.
    pub async fn ingest(
        &self,
        sender: impl Into<Sender>,
        mut snapshot: Snapshot,
    ) -> Result<SnapshotStatus, Failure> {
        target_secrets::hide_in(self, &mut snapshot).await?;
        let outcome = self.ingest.submit(sender.into(), snapshot).await;
        self.ingest_errors.fetch_add(outcome.is_err().into(), Ordering::Relaxed);
        outcome
    }
}
