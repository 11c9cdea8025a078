//! Notifications: channels, the rules that feed them, and the outbox between the log and the network.
//!
//! Each rule keeps a position in the log. [`enqueue`] moves it and queues the messages in one transaction, so a
//! crash loses none; and since positions outlast a rebuild, a rebuild repeats none. [`Senders`] then send
//! with no lock held, each for one channel. None of this is in the log, because a channel's address is a secret.

pub(crate) mod attempt;
pub(crate) mod channels;
pub(crate) mod deliveries;
mod delivery_error;
mod digest;
mod enqueue;
mod formats;
mod mail;
mod message;
mod news;
mod outbox;
mod place;
mod post;
mod queue;
pub(crate) mod relayed_tests;
pub(crate) mod rules;
mod schedule;
mod sender;
mod smtp;
mod smtp_error;
mod spread;
mod stored_channel;
mod stored_rule;
mod told_changes;
mod trail;
mod warnings;
mod wording;

use std::sync::Arc;
use std::time::Duration;

pub use enqueue::Enqueuer;
pub use sender::DEMO_HOST;
pub(crate) use sender::{Senders, test};

use crate::app::App;
use crate::failure::Failure;

/// For one HTTP request, or one connection to the mail server.
const SEND_TIMEOUT: Duration = Duration::from_secs(20);

/// Queues what is new and sends what is due, once, as the leader does all the time.
pub async fn tick(app: &Arc<App>) -> Result<(), Failure> {
    Enqueuer::default().run(app).await?;
    let mut senders = Senders::default();
    senders.start_due(app).await?;
    senders.finish().await
}
