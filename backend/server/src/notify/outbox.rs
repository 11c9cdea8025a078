//! The messages that wait, and the record of those that no longer do. A channel's go out in order.

use goliash_core::refusal::Refusal;
use goliash_shared::api::{
    DEFAULT_EVENT_LIMIT, MAX_EVENT_LIMIT, NotificationDelivery, NotificationDeliveryQuery, NotificationStatus,
};
use goliash_shared::time::{Span, Timestamp};
use goliash_store::{StoreError, parse_column};
use sqlx::AnyConnection;

use super::formats;
use super::message::Message;
use super::stored_channel::{ChannelId, StoredChannel};
use crate::app::App;
use crate::failure::Failure;

const FIRST_BACKOFF: Span = Span::seconds(5);
const MAX_BACKOFF: Span = Span::hours(1);
/// Long enough for a channel that breaks on a Friday to be mended on Monday.
const GIVE_UP_AFTER: Span = Span::days(4);
/// A message that is refused for what it holds must not hold up those behind it for days.
const ATTEMPTS_WHEN_REFUSED: u32 = 3;
/// For each channel.
const KEPT_WHEN_FINISHED: i64 = 1000;

pub(super) struct Queued {
    pub id: i64,
    pub message: Message,
    attempts: u32,
    created_at: Timestamp,
}

#[derive(sqlx_macros::FromRow)]
struct DeliveryRow {
    id: i64,
    /// The channel's.
    name: String,
    summary: String,
    items: i64,
    status: String,
    attempts: i64,
    error: String,
    created_at: i64,
    attempted_at: Option<i64>,
    due_at: Option<i64>,
}

/// Why an attempt failed. `reason` holds no secret.
#[derive(Default)]
pub(super) struct DeliveryError {
    pub reason: String,
    /// The fault is in this message rather than in the channel.
    pub is_refusal: bool,
    pub retry_after: Option<Span>,
}

impl From<String> for DeliveryError {
    fn from(reason: String) -> Self {
        Self { reason, ..Self::default() }
    }
}

/// `Sent` or `Simulated`, or why not.
pub(super) type Outcome = Result<NotificationStatus, DeliveryError>;

pub(super) async fn add(
    connection: &mut AnyConnection,
    channel: &ChannelId,
    message: &Message,
    now: Timestamp,
) -> Result<i64, StoreError> {
    Ok(sqlx::query_scalar(
        "INSERT INTO notification_deliveries
             (id, channel_id, summary, items, message, status, attempts, error, created_at, due_at)
         SELECT COALESCE(MAX(id), 0) + 1, $1, $2, $3, $4, 'waiting', 0, '', $5, 0 FROM notification_deliveries
         RETURNING id",
    )
    .bind(&channel.0)
    .bind(formats::summary(message))
    .bind((message.items.len() + message.omitted) as i64)
    .bind(serde_json::to_string(message)?)
    .bind(now.micros())
    .fetch_one(connection)
    .await?)
}

/// The channels whose oldest waiting message is due.
pub(super) async fn due_channels(
    connection: &mut AnyConnection,
    now: Timestamp,
) -> sqlx::Result<Vec<ChannelId>> {
    let query = sqlx::query_scalar(
        "SELECT channel_id FROM notification_deliveries WHERE due_at <= $1 AND id IN
             (SELECT MIN(id) FROM notification_deliveries WHERE due_at IS NOT NULL GROUP BY channel_id)",
    );
    Ok(query.bind(now.micros()).fetch_all(connection).await?.into_iter().map(ChannelId).collect())
}

/// The channel's oldest waiting message, if it is due.
pub(super) async fn next(
    connection: &mut AnyConnection,
    channel: &ChannelId,
    now: Timestamp,
) -> Result<Option<Queued>, StoreError> {
    let query = sqlx::query_as(
        "SELECT id, message, attempts, created_at FROM notification_deliveries WHERE due_at <= $1 AND id =
             (SELECT MIN(id) FROM notification_deliveries WHERE due_at IS NOT NULL AND channel_id = $2)",
    );
    let row: Option<(i64, String, i64, i64)> =
        query.bind(now.micros()).bind(&channel.0).fetch_optional(connection).await?;
    let Some((id, message, attempts, created_at)) = row else { return Ok(None) };
    let (message, created_at) = (serde_json::from_str(&message)?, Timestamp::from_micros(created_at));
    Ok(Some(Queued { id, message, attempts: attempts as u32, created_at }))
}

impl Queued {
    /// When to try again after `error`, or None to give up.
    pub fn retry_at(&self, error: &DeliveryError, now: Timestamp) -> Option<Timestamp> {
        let attempts = self.attempts + 1;
        let is_hopeless =
            now >= self.created_at + GIVE_UP_AFTER || (error.is_refusal && attempts >= ATTEMPTS_WHEN_REFUSED);
        let backoff = Span::seconds(FIRST_BACKOFF.as_seconds() << self.attempts.min(20));
        (!is_hopeless).then(|| now + backoff.max(error.retry_after.unwrap_or_default()).min(MAX_BACKOFF))
    }
}

/// Notes an attempt. With no `retry_at`, it was the last.
pub(super) async fn record(
    connection: &mut AnyConnection,
    channel: &ChannelId,
    id: i64,
    outcome: &Outcome,
    retry_at: Option<Timestamp>,
    now: Timestamp,
) -> sqlx::Result<()> {
    let (status, error) = match outcome {
        Ok(status) => (*status, ""),
        Err(error) if retry_at.is_some() => (NotificationStatus::Retrying, error.reason.as_str()),
        Err(error) => (NotificationStatus::Failed, error.reason.as_str()),
    };
    sqlx::query(
        "UPDATE notification_deliveries SET status = $1, error = $2, attempts = attempts + 1, attempted_at = $3,
             due_at = $4, message = CASE WHEN $1 = 'retrying' THEN message ELSE '' END
         WHERE channel_id = $5 AND id = $6 AND due_at IS NOT NULL",
    )
    .bind(status.as_str())
    .bind(error.replace(char::is_control, " "))
    .bind(now.micros())
    .bind(retry_at.map(Timestamp::micros))
    .bind(&channel.0)
    .bind(id)
    .execute(&mut *connection)
    .await?;
    let prune = sqlx::query(
        "DELETE FROM notification_deliveries WHERE channel_id = $1 AND due_at IS NULL AND id <=
             (SELECT id FROM notification_deliveries WHERE channel_id = $1 AND due_at IS NULL
              ORDER BY id DESC LIMIT 1 OFFSET $2)",
    );
    prune.bind(&channel.0).bind(KEPT_WHEN_FINISHED).execute(connection).await.map(drop)
}

/// Ends a channel's backoff, once there is reason to think that it works.
pub(super) async fn clear_backoff(connection: &mut AnyConnection, channel: &ChannelId) -> sqlx::Result<()> {
    let update =
        sqlx::query("UPDATE notification_deliveries SET due_at = 0 WHERE channel_id = $1 AND due_at > 0");
    update.bind(&channel.0).execute(connection).await.map(drop)
}

/// How many of a channel's messages wait, and how and when its last attempt ended.
pub(super) async fn channel_status(
    connection: &mut AnyConnection,
    channel: &ChannelId,
) -> Result<(u64, Option<(NotificationStatus, Timestamp)>), StoreError> {
    let count = sqlx::query_scalar(
        "SELECT COUNT(*) FROM notification_deliveries WHERE channel_id = $1 AND due_at IS NOT NULL",
    );
    let waiting: i64 = count.bind(&channel.0).fetch_one(&mut *connection).await?;
    let last = sqlx::query_as(
        "SELECT status, attempted_at FROM notification_deliveries WHERE channel_id = $1 AND attempts > 0
         ORDER BY attempted_at DESC, id DESC LIMIT 1",
    );
    let last: Option<(String, i64)> = last.bind(&channel.0).fetch_optional(connection).await?;
    let last =
        last.map(|(status, at)| parse_column(&status).map(|status| (status, Timestamp::from_micros(at))));
    Ok((waiting.cast_unsigned(), last.transpose()?))
}

pub async fn list(
    app: &App,
    query: &NotificationDeliveryQuery,
    is_admin: bool,
) -> Result<Vec<NotificationDelivery>, Failure> {
    let limit = query.limit.unwrap_or(DEFAULT_EVENT_LIMIT);
    if !(1..=MAX_EVENT_LIMIT).contains(&limit) {
        let reason = format!("it must be from 1 to {MAX_EVENT_LIMIT}; page with `before` to get more");
        return Err(Refusal::invalid("limit", reason).into());
    }
    let connection = &mut *app.store.database.pool.acquire().await?;
    let channel = match &query.channel {
        Some(name) => StoredChannel::named(connection, name).await?.id,
        None => ChannelId::default(),
    };
    let rows: Vec<DeliveryRow> = sqlx::query_as(
        "SELECT d.id, c.name, summary, items, status, attempts, error, d.created_at, attempted_at, due_at
         FROM notification_deliveries d JOIN channels c ON c.id = d.channel_id
         WHERE ($1 = '' OR c.id = $1) AND d.id < $2 ORDER BY d.id DESC LIMIT $3",
    )
    .bind(&channel.0)
    .bind(query.before.and_then(|id| i64::try_from(id).ok()).unwrap_or(i64::MAX))
    .bind(limit as i64)
    .fetch_all(connection)
    .await?;
    let delivery = |row: DeliveryRow| {
        Ok(NotificationDelivery {
            id: row.id.cast_unsigned(),
            channel: row.name,
            summary: row.summary,
            items: row.items.cast_unsigned(),
            status: parse_column(&row.status)?,
            attempts: row.attempts as u32,
            error: Some(row.error).filter(|error| is_admin && !error.is_empty()),
            created_at: Timestamp::from_micros(row.created_at),
            last_attempt_at: row.attempted_at.map(Timestamp::from_micros),
            next_attempt_at: row.due_at.filter(|at| *at > 0).map(Timestamp::from_micros),
        })
    };
    rows.into_iter().map(delivery).collect()
}
