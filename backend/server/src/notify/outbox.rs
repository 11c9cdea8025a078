//! Stores the messages that wait, and how each attempt ended.

use std::collections::BTreeMap;

use goliash_shared::api::NotificationStatus;
use goliash_shared::time::{Span, Timestamp};
use goliash_store::{StoreError, parse_column};
use sqlx::AnyConnection;

use super::attempt::{Attempt, ChannelId, Queued};
use super::formats;
use super::message::Message;
use super::queue::{self, MAX_BACKOFF, Waiting};

/// Long enough for a channel that breaks on a Friday to be mended on Monday.
const GIVE_UP_AFTER: Span = Span::days(4);
/// A channel's waiting messages are updated together at most this often.
const MIN_COUNTED_SPAN: Span = Span::minutes(10);
/// Between two failures, a longer span means that no server ran or that a clock was wrong.
const MAX_COUNTED_SPAN: Span = Span::seconds(2 * MAX_BACKOFF.as_seconds());
/// For each channel and status, so that what was sent never pushes out what could be sent again.
const KEPT_WHEN_FINISHED: i64 = 1000;

pub async fn add(
    connection: &mut AnyConnection,
    channel: &ChannelId,
    key: &str,
    message: &Message,
    now: Timestamp,
) -> Result<i64, StoreError> {
    Ok(sqlx::query_scalar(
        "INSERT INTO notification_deliveries
             (id, channel_id, delivery_key, summary, items, message, status, attempts, error, created_at, due_at)
         SELECT COALESCE(MAX(id), 0) + 1, $1, $2, $3, $4, $5, 'waiting', 0, '', $6, 0 FROM notification_deliveries
         RETURNING id",
    )
    .bind(&channel.0)
    .bind(key)
    .bind(formats::summary(message))
    .bind((message.items.len() + message.omitted) as i64)
    .bind(serde_json::to_string(message)?)
    .bind(now.micros())
    .fetch_one(connection)
    .await?)
}

/// What waits for one channel or for each, oldest first.
pub async fn waiting(
    connection: &mut AnyConnection,
    only: Option<&ChannelId>,
) -> Result<BTreeMap<ChannelId, Vec<Waiting>>, StoreError> {
    let query = sqlx::query_as(
        "SELECT channel_id, id, queue_state, attempts, attempted_at, due_at FROM notification_deliveries
         WHERE due_at IS NOT NULL AND ($1 = '' OR channel_id = $1) ORDER BY channel_id, id",
    );
    let rows: Vec<(String, i64, String, i64, Option<i64>, i64)> =
        query.bind(only.map_or("", |channel| &channel.0)).fetch_all(connection).await?;
    let mut waiting: BTreeMap<ChannelId, Vec<Waiting>> = BTreeMap::new();
    for (channel, id, state, attempts, attempted_at, due_at) in rows {
        waiting.entry(ChannelId(channel)).or_default().push(Waiting {
            id,
            state: parse_column(&state)?,
            attempts: attempts as u32,
            attempted_at: attempted_at.map(Timestamp::from_micros),
            due_at: Timestamp::from_micros(due_at),
        });
    }
    Ok(waiting)
}

/// The message, if it still waits.
pub async fn load(
    connection: &mut AnyConnection,
    channel: &ChannelId,
    id: i64,
) -> Result<Option<Queued>, StoreError> {
    let query = sqlx::query_as(
        "SELECT delivery_key, message, queue_state, attempts, reached FROM notification_deliveries
         WHERE channel_id = $1 AND id = $2 AND due_at IS NOT NULL",
    );
    let row: Option<(String, String, String, i64, String)> =
        query.bind(&channel.0).bind(id).fetch_optional(connection).await?;
    let Some((key, message, state, attempts, reached)) = row else { return Ok(None) };
    let (message, reached) = (serde_json::from_str(&message)?, serde_json::from_str(&reached)?);
    Ok(Some(Queued { id, key, message, state: parse_column(&state)?, attempts: attempts as u32, reached }))
}

/// Notes an attempt, and gives the time of the next if there is one.
pub async fn record(
    connection: &mut AnyConnection,
    channel: &ChannelId,
    attempt: &Attempt,
    now: Timestamp,
) -> Result<Option<Timestamp>, StoreError> {
    let Attempt { queued, outcome, got_through, passed } = attempt;
    // Meanwhile another server may have tried it, or a restored database may have given its id to another.
    let stored = load(connection, channel, queued.id).await?;
    if !stored.is_some_and(|own| own.key == queued.key && (*got_through || own.attempts < queued.attempts)) {
        return Ok(None);
    }
    let mut retry_at = None;
    if let Err(error) = outcome
        && count_failing_time(connection, channel, queued.id, now).await? < GIVE_UP_AFTER
    {
        retry_at = Some(now + queue::backoff(queued.attempts, error));
    }
    save(connection, channel, attempt, retry_at, now).await?;
    if *got_through {
        for id in passed {
            let update = "UPDATE notification_deliveries SET queue_state = 'set_aside' WHERE channel_id = $1 AND id = $2";
            sqlx::query(update).bind(&channel.0).bind(id).execute(&mut *connection).await?;
        }
        let resume = sqlx::query(
            "UPDATE notification_deliveries SET due_at = 0
             WHERE channel_id = $1 AND due_at > 0 AND queue_state <> 'set_aside'",
        );
        resume.bind(&channel.0).execute(connection).await?;
    }
    Ok(retry_at)
}

/// With no `retry_at`, the attempt was the last.
pub async fn save(
    connection: &mut AnyConnection,
    channel: &ChannelId,
    Attempt { queued, outcome, .. }: &Attempt,
    retry_at: Option<Timestamp>,
    now: Timestamp,
) -> Result<(), StoreError> {
    let status = match outcome {
        Ok(status) => *status,
        Err(_) if retry_at.is_some() => NotificationStatus::Retrying,
        Err(_) => NotificationStatus::Failed,
    };
    let (cause, detail) = outcome.as_ref().err().map_or(("", ""), |error| (&error.cause, &error.detail));
    sqlx::query(
        "UPDATE notification_deliveries SET status = $1, cause = $2, error = $3, attempts = $4, attempted_at = $5,
             due_at = $6, queue_state = $7, reached = $8,
             message = CASE WHEN $1 IN ('retrying', 'failed') THEN message ELSE '' END
         WHERE id = $9",
    )
    .bind(status.as_str())
    .bind(cause)
    .bind(detail.replace(char::is_control, " "))
    .bind(i64::from(queued.attempts))
    .bind(now.micros())
    .bind(retry_at.map(Timestamp::micros))
    .bind(queued.state.as_str())
    .bind(serde_json::to_string(&queued.reached)?)
    .bind(queued.id)
    .execute(&mut *connection)
    .await?;
    if retry_at.is_none() {
        let prune = sqlx::query(
            "DELETE FROM notification_deliveries WHERE channel_id = $1 AND status = $2 AND id <=
                 (SELECT id FROM notification_deliveries WHERE channel_id = $1 AND status = $2
                  ORDER BY id DESC LIMIT 1 OFFSET $3)",
        );
        prune.bind(&channel.0).bind(status.as_str()).bind(KEPT_WHEN_FINISHED).execute(connection).await?;
    }
    Ok(())
}

/// Ends a channel's backoff, once there is reason to think that it works.
pub async fn clear_backoff(connection: &mut AnyConnection, channel: &ChannelId) -> sqlx::Result<()> {
    let update =
        sqlx::query("UPDATE notification_deliveries SET due_at = 0 WHERE channel_id = $1 AND due_at > 0");
    update.bind(&channel.0).execute(connection).await.map(drop)
}

/// Adds the time since the channel's last failures to all that wait for it, and gives the total of `id`.
///
/// A sum of short spans, unlike the age of a message, cannot be thrown far by a wrong clock.
async fn count_failing_time(
    connection: &mut AnyConnection,
    channel: &ChannelId,
    id: i64,
    now: Timestamp,
) -> sqlx::Result<Span> {
    let micros = |span: Span| Timestamp::from_seconds(span.as_seconds()).micros();
    sqlx::query(
        "UPDATE notification_deliveries SET counted_at = $1,
             failing_for = failing_for + CASE WHEN $1 - counted_at BETWEEN 0 AND $2 THEN $1 - counted_at ELSE 0 END
         WHERE channel_id = $3 AND due_at IS NOT NULL AND (id = $4 OR counted_at IS NULL OR ABS($1 - counted_at) >= $5)",
    )
    .bind(now.micros())
    .bind(micros(MAX_COUNTED_SPAN))
    .bind(&channel.0)
    .bind(id)
    .bind(micros(MIN_COUNTED_SPAN))
    .execute(&mut *connection)
    .await?;
    let total = sqlx::query_scalar("SELECT failing_for FROM notification_deliveries WHERE id = $1");
    let total = Timestamp::from_micros(total.bind(id).fetch_one(connection).await?);
    Ok(Span::seconds(total.seconds()))
}
