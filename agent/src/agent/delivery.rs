//! Sends buffered snapshots, each target's in the order of their collection.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::protocol::{CollectorHealth, CollectorStatus};
use tokio::sync::{Notify, watch};
use tokio::task::block_in_place;
use tokio::time::sleep;

use super::buffer::Buffer;
use super::server::{CallError, Failure, Outage, Server};

pub struct Delivery<'a> {
    server: &'a Server,
    buffer: &'a Buffer,
    /// By target, why the server would not take its latest snapshot.
    rejections: watch::Sender<BTreeMap<String, String>>,
    rejections_changed: Notify,
    retry: Notify,
}

impl<'a> Delivery<'a> {
    pub fn new(server: &'a Server, buffer: &'a Buffer) -> Self {
        Self {
            server,
            buffer,
            rejections: watch::Sender::default(),
            rejections_changed: Notify::new(),
            retry: Notify::new(),
        }
    }

    /// Delivers for as long as it is polled.
    pub async fn run(&self) {
        let mut outage = Outage::default();
        loop {
            match self.flush().await {
                Ok(()) => {
                    if outage.end() {
                        tracing::info!("the buffered snapshots are delivered");
                    }
                    self.buffer.grown().await;
                }
                Err(error) => tokio::select! {
                    () = sleep(outage.failed("deliver snapshots", &error)) => {}
                    () = self.retry.notified() => {}
                    () = self.buffer.grown(), if error.kind == Failure::ServerError => {}
                },
            }
        }
    }

    /// Empties the buffer, or says why it could not.
    pub async fn flush(&self) -> Result<(), CallError> {
        // A snapshot that breaks the server holds back only the later ones of its own target.
        let mut held_back = BTreeSet::new();
        let mut outcome = Ok(());
        while let Some(entry) = block_in_place(|| self.buffer.oldest(&held_back)) {
            match self.server.snapshot(entry.gzipped, entry.sent_at).await {
                Ok(_) => self.set_rejection(&entry.target_id, None),
                Err(error) if error.kind == Failure::Rejected => {
                    tracing::error!(target_id = entry.target_id, %error, "dropping a snapshot that the server rejects");
                    self.set_rejection(&entry.target_id, Some(&error));
                }
                Err(error) if error.kind == Failure::ServerError => {
                    self.set_rejection(&entry.target_id, Some(&error));
                    held_back.insert(entry.target_id);
                    outcome = Err(error);
                    continue;
                }
                Err(error) => return Err(error),
            }
            block_in_place(|| self.buffer.remove(&entry.target_id, entry.sequence));
        }
        outcome
    }

    /// Cuts a pause short.
    pub fn retry_now(&self) {
        self.retry.notify_waiters();
    }

    pub fn waiting(&self) -> usize {
        self.buffer.len()
    }

    /// A target whose snapshots the server rejects is failing, even if its collection works.
    pub fn with_rejections(&self, mut statuses: Vec<CollectorStatus>) -> Vec<CollectorStatus> {
        for status in statuses.iter_mut().filter(|status| status.status != CollectorHealth::Failing) {
            if let Some(cause) = self.rejections.borrow().get(&status.target_id) {
                (status.status, status.last_error) = (CollectorHealth::Failing, Some(cause.clone()));
            }
        }
        statuses
    }

    pub async fn rejections_changed(&self) {
        self.rejections_changed.notified().await;
    }

    fn set_rejection(&self, target_id: &str, error: Option<&CallError>) {
        let cause = error.map(|error| format!("the snapshot was not accepted: {error}"));
        let changed = self.rejections.send_if_modified(|rejections| match cause {
            Some(cause) => rejections.insert(target_id.to_owned(), cause.clone()) != Some(cause),
            None => rejections.remove(target_id).is_some(),
        });
        if changed {
            self.rejections_changed.notify_one();
        }
    }
}
