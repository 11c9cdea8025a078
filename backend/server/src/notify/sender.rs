//! Sends what waits in the outbox. Each channel has a task of its own, so a dead one holds up no other.

use std::collections::HashMap;
use std::sync::Arc;

use goliash_shared::api::{ChannelType, NotificationDelivery, NotificationStatus};
use goliash_shared::time::Timestamp;
use tokio::task::{Id, JoinError, JoinSet};

use super::attempt::{Attempt, ChannelId, Queued};
use super::message::Message;
use super::outbox;
use super::queue::{self, QueueState};
use super::stored_channel::StoredChannel;
use super::{deliveries, mail, post};
use crate::app::App;
use crate::failure::Failure;

/// The host of the demo's channels. It cannot exist, and is never looked up.
pub const DEMO_HOST: &str = "demo.goliash.invalid";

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
        for (channel, waiting) in
            outbox::waiting(&mut *app.store.database.pool.acquire().await?, None).await?
        {
            let is_busy = self.channels.values().any(|busy| *busy == channel);
            if !is_busy && !queue::round(&waiting, app.now()).is_empty() {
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
    let (key, state) = (message.items[0].id.clone(), QueueState::Blocking);
    let queued = Queued { id: 0, key, message, state, attempts: 0, reached: Vec::new() };
    let mut attempt = attempt(app, &channel, queued, Vec::new()).await;

    let mut write = app.store.write().await?;
    let (now, connection, queued) = (app.now(), write.connection(), &mut attempt.queued);
    queued.id = outbox::add(connection, &channel.id, &queued.key, &queued.message, now).await?;
    outbox::save(connection, &channel.id, &attempt, None, now).await?;
    if attempt.got_through {
        outbox::clear_backoff(connection, &channel.id).await?;
    }
    // This fails, and so rolls back, if the channel was deleted meanwhile.
    let delivery = deliveries::numbered(connection, attempt.queued.id, true).await?;
    write.commit().await?;
    Ok(delivery)
}

async fn drain(app: Arc<App>, channel_id: ChannelId) -> Result<(), Failure> {
    record(&app, &channel_id).await?;
    loop {
        let waiting =
            outbox::waiting(&mut *app.store.database.pool.acquire().await?, Some(&channel_id)).await?;
        let round = waiting.get(&channel_id).map(|waiting| queue::round(waiting, app.now()));
        let Some(round) = round.filter(|round| !round.is_empty()) else { return Ok(()) };
        for (index, id) in round.iter().enumerate() {
            let found = {
                let connection = &mut *app.store.database.pool.acquire().await?;
                let channel =
                    StoredChannel::all(connection).await?.into_iter().find(|own| own.id == channel_id);
                channel.zip(outbox::load(connection, &channel_id, *id).await?)
            };
            let Some((channel, queued)) = found else { return Ok(()) };
            let attempt = Arc::new(attempt(&app, &channel, queued, round[..index].to_vec()).await);
            app.unrecorded_attempts.0.lock().insert(channel_id.clone(), Arc::clone(&attempt));
            let retry_at = record(&app, &channel_id).await?;
            if let Err(error) = &attempt.outcome {
                let next =
                    retry_at.map_or_else(|| "giving it up".to_owned(), |at| format!("next attempt at {at}"));
                tracing::warn!("a notification to {:?} failed: {}; {next}", channel.name, error.detail);
                // Those that are set aside block nothing, so this is what keeps them within a rate limit.
                if error.retry_after.is_some() {
                    return Ok(());
                }
            }
            if attempt.outcome.is_ok() || attempt.queued.state != QueueState::Passable {
                break;
            }
        }
    }
}

/// Stores the channel's unrecorded attempt, if it has one, and gives the time of that message's next.
async fn record(app: &App, channel: &ChannelId) -> Result<Option<Timestamp>, Failure> {
    let Some(attempt) = app.unrecorded_attempts.0.lock().get(channel).cloned() else { return Ok(None) };
    let mut write = app.store.write().await?;
    let retry_at = outbox::record(write.connection(), channel, &attempt, app.now()).await?;
    write.commit().await?;
    app.unrecorded_attempts.0.lock().remove(channel);
    Ok(retry_at)
}

async fn attempt(app: &App, channel: &StoredChannel, mut queued: Queued, passed: Vec<i64>) -> Attempt {
    let Queued { key, message, reached, .. } = &mut queued;
    let reached_before = reached.len();
    let sent = |()| NotificationStatus::Sent;
    let outcome = match channel.kind {
        _ if channel.host == DEMO_HOST => Ok(NotificationStatus::Simulated),
        ChannelType::Email => mail::send(app, &channel.to, message, key, reached).await.map(sent),
        _ => post::send(app, channel, message, key).await.map(sent),
    };
    let got_through = outcome.is_ok() || reached.len() > reached_before;
    queued.attempts += 1;
    queued.state = match &outcome {
        Ok(_) => queued.state,
        Err(_) if got_through => QueueState::SetAside,
        Err(error) => queued.state.after_failure(error.fault, queued.attempts),
    };
    Attempt { queued, outcome, got_through, passed }
}
