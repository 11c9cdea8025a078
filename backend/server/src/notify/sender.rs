//! Sends what waits in the outbox. Each channel has a task of its own, so a dead one holds up no other.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use goliash_core::refusal::Refusal;
use goliash_shared::api::{ChannelType, NotificationDelivery, NotificationDeliveryQuery, NotificationStatus};
use tokio::task::{Id, JoinError, JoinSet};
use tokio::time::timeout;

use super::message::Message;
use super::outbox::{self, Outcome};
use super::stored_channel::{ChannelId, StoredChannel};
use super::{mail, post};
use crate::app::App;
use crate::failure::Failure;

/// The host of the demo's channels. It cannot exist, and is never looked up.
pub const DEMO_HOST: &str = "demo.goliash.invalid";
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(20);

/// Dropping it ends the attempts under way. Their messages still wait, so each is delivered at least once.
#[derive(Default)]
pub struct Senders {
    tasks: JoinSet<Result<(), Failure>>,
    channels: HashMap<Id, ChannelId>,
}

impl Senders {
    /// Starts on each channel that has something due and no task yet.
    pub async fn start_due(&mut self, app: &Arc<App>) -> Result<(), Failure> {
        let mut outcome = Ok(());
        while let Some(ended) = self.tasks.try_join_next_with_id() {
            outcome = outcome.and(self.reap(ended));
        }
        let due = outbox::due_channels(&mut *app.store.database.pool.acquire().await?, app.now()).await?;
        for channel in due {
            if !self.channels.values().any(|busy| *busy == channel) {
                let task = self.tasks.spawn(drain(Arc::clone(app), channel.clone()));
                self.channels.insert(task.id(), channel);
            }
        }
        outcome
    }

    pub async fn finish(mut self) -> Result<(), Failure> {
        while let Some(ended) = self.tasks.join_next_with_id().await {
            self.reap(ended)?;
        }
        Ok(())
    }

    fn reap(&mut self, ended: Result<(Id, Result<(), Failure>), JoinError>) -> Result<(), Failure> {
        let (id, outcome) = ended.unwrap_or_else(|error| (error.id(), Err(Failure::Bug(error.to_string()))));
        self.channels.remove(&id);
        outcome
    }
}

/// Sends a test message past the queue, once.
pub async fn test(app: &App, name: &str) -> Result<NotificationDelivery, Failure> {
    let channel = StoredChannel::named(&mut *app.store.database.pool.acquire().await?, name).await?;
    let message = Message::test(app.now());
    let outcome = attempt(app, &channel, &message, &message.items[0].id).await;
    let mut write = app.store.write().await?;
    let (now, connection) = (write.now(), write.connection());
    let deleted = || Refusal::no_such("channel", name);
    StoredChannel::all(connection).await?.iter().find(|own| own.id == channel.id).ok_or_else(deleted)?;
    let id = outbox::add(connection, &channel.id, &message, now).await?;
    outbox::record(connection, &channel.id, id, &outcome, None, now).await?;
    if outcome.is_ok() {
        outbox::clear_backoff(connection, &channel.id).await?;
    }
    write.commit().await?;
    let query =
        NotificationDeliveryQuery { channel: None, before: Some(id.cast_unsigned() + 1), limit: Some(1) };
    Ok(outbox::list(app, &query, true).await?.pop().ok_or_else(deleted)?)
}

async fn drain(app: Arc<App>, channel_id: ChannelId) -> Result<(), Failure> {
    loop {
        let (channel, queued) = {
            let connection = &mut *app.store.database.pool.acquire().await?;
            let channel = StoredChannel::all(connection).await?.into_iter().find(|own| own.id == channel_id);
            (channel, outbox::next(connection, &channel_id, app.now()).await?)
        };
        let Some((channel, queued)) = channel.zip(queued) else { return Ok(()) };
        let outcome =
            attempt(&app, &channel, &queued.message, &format!("{}-{}", channel_id.0, queued.id)).await;
        let mut write = app.store.write().await?;
        let (now, connection) = (app.now(), write.connection());
        let retry_at = outcome.as_ref().err().and_then(|error| queued.retry_at(error, now));
        outbox::record(connection, &channel_id, queued.id, &outcome, retry_at, now).await?;
        write.commit().await?;
        if let Err(error) = outcome {
            let next =
                retry_at.map_or_else(|| "giving it up".to_owned(), |at| format!("next attempt at {at}"));
            tracing::warn!("a notification to {:?} failed: {}; {next}", channel.name, error.reason);
        }
    }
}

/// `id` is the same at every attempt, so that a receiver can tell a repeat.
async fn attempt(app: &App, channel: &StoredChannel, message: &Message, id: &str) -> Outcome {
    if channel.host == DEMO_HOST {
        return Ok(NotificationStatus::Simulated);
    }
    let send = async {
        match channel.kind {
            ChannelType::Email => mail::send(app, &channel.to, message, id).await,
            _ => post::send(app, channel, message, id).await,
        }
    };
    let silence = || format!("there was no answer within {} seconds", ATTEMPT_TIMEOUT.as_secs());
    timeout(ATTEMPT_TIMEOUT, send).await.map_err(|_| silence())??;
    Ok(NotificationStatus::Sent)
}
