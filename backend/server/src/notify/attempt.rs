//! A message on its way to a channel, and an attempt to send it.

use std::collections::BTreeMap;
use std::sync::Arc;

use goliash_shared::api::NotificationStatus;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::delivery_error::DeliveryError;
use super::message::Message;
use super::queue::QueueState;

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct ChannelId(pub String);

#[derive(Clone)]
pub(super) struct Queued {
    pub id: i64,
    /// The same at every attempt and for no other message, so that a receiver can tell a repeat.
    pub key: String,
    pub message: Message,
    pub state: QueueState,
    pub attempts: u32,
    /// The recipients that have it.
    pub reached: Vec<String>,
}

pub(super) struct Attempt {
    /// As the attempt left it.
    pub queued: Queued,
    /// `Sent` or `Simulated`, or why not.
    pub outcome: Result<NotificationStatus, DeliveryError>,
    /// Whether anyone received it this time.
    pub got_through: bool,
    /// The older messages that failed just before.
    pub passed: Vec<i64>,
}

/// Each channel's attempt that the database has yet to take. The channel is sent nothing more until it has.
///
/// The app holds them rather than the senders, since a failing database also ends the leader's tasks.
#[derive(Default)]
pub struct UnrecordedAttempts(pub(super) Mutex<BTreeMap<ChannelId, Arc<Attempt>>>);
