//! What people see of the outbox, and sending again what has failed.

use goliash_core::estate::CLOCK_TOLERANCE;
use goliash_core::refusal::Refusal;
use goliash_shared::api::{
    DEFAULT_EVENT_LIMIT, MAX_EVENT_LIMIT, NotificationDelivery, NotificationDeliveryQuery,
    NotificationStatus, Resent,
};
use goliash_shared::time::Timestamp;
use goliash_store::parse_column;
use sqlx::{AnyConnection, AssertSqlSafe};

use super::attempt::ChannelId;
use super::outbox;
use super::stored_channel::StoredChannel;
use crate::app::App;
use crate::audit;
use crate::failure::Failure;

/// Given up with its content kept, and no test: only a test's item has no kind.
const IS_LOST_NEWS: &str = r#"status = 'failed' AND message <> '' AND message NOT LIKE '%"kind":null%'"#;
/// A mail that some recipients have is known to hold up nothing.
const REQUEUE: &str = "UPDATE notification_deliveries
    SET status = 'waiting', attempts = 0, error = '', cause = '', due_at = 0, failing_for = 0, counted_at = NULL,
        queue_state = CASE WHEN reached = '[]' THEN 'blocking' ELSE 'set_aside' END";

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
    is_kept: i64,
    created_at: i64,
    attempted_at: Option<i64>,
    due_at: Option<i64>,
}

pub(super) struct ChannelStatus {
    pub waiting: u64,
    pub failed: u64,
    /// The one that was last attempted.
    pub last: Option<NotificationDelivery>,
}

impl DeliveryRow {
    /// A query for the deliveries `d` that `rest` picks.
    fn select(is_admin: bool, rest: &str) -> AssertSqlSafe<String> {
        let error = if is_admin { "error" } else { "cause" };
        AssertSqlSafe(format!(
            "SELECT d.id, c.name, summary, items, status, attempts, {error} AS error, d.created_at, attempted_at,
                 due_at, CAST(CASE WHEN message = '' THEN 0 ELSE 1 END AS BIGINT) AS is_kept
             FROM notification_deliveries d JOIN channels c ON c.id = d.channel_id {rest}"
        ))
    }

    fn shown(self) -> Result<NotificationDelivery, Failure> {
        let status = parse_column(&self.status)?;
        let has_failed = matches!(status, NotificationStatus::Failed | NotificationStatus::Retrying);
        Ok(NotificationDelivery {
            id: self.id.cast_unsigned(),
            channel: self.name,
            summary: self.summary,
            items: self.items.cast_unsigned(),
            status,
            attempts: self.attempts as u32,
            error: Some(self.error).filter(|error| !error.is_empty()),
            can_resend: has_failed && self.is_kept == 1,
            created_at: Timestamp::from_micros(self.created_at),
            last_attempt_at: self.attempted_at.map(Timestamp::from_micros),
            next_attempt_at: self.due_at.filter(|at| *at > 0).map(Timestamp::from_micros),
        })
    }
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
    let rest = "WHERE ($1 = '' OR c.id = $1) AND d.id < $2 ORDER BY d.id DESC LIMIT $3";
    let rows: Vec<DeliveryRow> = sqlx::query_as(DeliveryRow::select(is_admin, rest))
        .bind(&channel.0)
        .bind(query.before.and_then(|id| i64::try_from(id).ok()).unwrap_or(i64::MAX))
        .bind(limit as i64)
        .fetch_all(connection)
        .await?;
    rows.into_iter().map(DeliveryRow::shown).collect()
}

/// Gives a failed message another four days, or ends the pause of one that is retrying.
pub async fn resend(
    app: &App,
    actor: &str,
    id: &str,
    is_admin: bool,
) -> Result<NotificationDelivery, Failure> {
    let number = id.trim().parse().map_err(|_| Refusal::no_such("delivery", id))?;
    let mut write = app.store.write().await?;
    let before = numbered(write.connection(), number, false).await?;
    if !before.can_resend {
        let reason = match before.status {
            NotificationStatus::Failed => {
                "was given up by an earlier version, which did not keep its content"
            }
            NotificationStatus::Waiting => "is already waiting to be sent",
            _ => "has been sent; only one that has failed can be sent again",
        };
        return Err(Refusal::conflict(format!("delivery {number} {reason}")).into());
    }
    let requeue = AssertSqlSafe(format!("{REQUEUE} WHERE id = $1 AND status = 'failed'"));
    sqlx::query(requeue).bind(number).execute(write.connection()).await?;
    let channel = StoredChannel::named(write.connection(), &before.channel).await?;
    outbox::clear_backoff(write.connection(), &channel.id).await?;
    let subject = format!("{number} to {}", channel.name);
    audit::note_with(&mut write, actor, "resent the delivery", &subject, Some(before.summary)).await?;
    let after = numbered(write.connection(), number, is_admin).await?;
    write.commit().await?;
    Ok(after)
}

pub async fn resend_all(app: &App, actor: &str, channel: &str) -> Result<Resent, Failure> {
    let mut write = app.store.write().await?;
    let channel = StoredChannel::named(write.connection(), channel).await?;
    let requeue = sqlx::query(AssertSqlSafe(format!("{REQUEUE} WHERE channel_id = $1 AND {IS_LOST_NEWS}")));
    let messages = requeue.bind(&channel.id.0).execute(write.connection()).await?.rows_affected();
    if messages > 0 {
        outbox::clear_backoff(write.connection(), &channel.id).await?;
        let detail = Some(format!("{messages} in all"));
        audit::note_with(&mut write, actor, "resent the failed deliveries to", &channel.name, detail).await?;
    }
    write.commit().await?;
    Ok(Resent { messages })
}

pub(super) async fn numbered(
    connection: &mut AnyConnection,
    id: i64,
    is_admin: bool,
) -> Result<NotificationDelivery, Failure> {
    let query = sqlx::query_as(DeliveryRow::select(is_admin, "WHERE d.id = $1"));
    let row: Option<DeliveryRow> = query.bind(id).fetch_optional(connection).await?;
    row.ok_or_else(|| Refusal::no_such("delivery", &id.to_string()))?.shown()
}

pub(super) async fn channel_status(
    connection: &mut AnyConnection,
    channel: &ChannelId,
    is_admin: bool,
    now: Timestamp,
) -> Result<ChannelStatus, Failure> {
    let counts = sqlx::query_as(AssertSqlSafe(format!(
        "SELECT COUNT(due_at), COUNT(CASE WHEN {IS_LOST_NEWS} THEN 1 END) FROM notification_deliveries
         WHERE channel_id = $1"
    )));
    let (waiting, failed): (i64, i64) = counts.bind(&channel.0).fetch_one(&mut *connection).await?;
    // An attempt that a wrong clock dated in the future must not stay the last.
    let rest =
        "WHERE c.id = $1 AND attempts > 0 ORDER BY attempted_at > $2, attempted_at DESC, d.id DESC LIMIT 1";
    let last = sqlx::query_as(DeliveryRow::select(is_admin, rest)).bind(&channel.0);
    let last = last.bind((now + CLOCK_TOLERANCE).micros()).fetch_optional(connection).await?;
    let last = last.map(DeliveryRow::shown).transpose()?;
    Ok(ChannelStatus { waiting: waiting.cast_unsigned(), failed: failed.cast_unsigned(), last })
}
