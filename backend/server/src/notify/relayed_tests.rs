//! Has the leader send the test message that a command on the database asks for. Only the server has its mail
//! settings, its key and its place in the network, so only its attempt says whether notifications will arrive.

use std::sync::Arc;
use std::time::Duration;

use goliash_shared::api::NotificationDelivery;
use goliash_shared::time::Span;
use goliash_store::{Lease, StoreError};
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use crate::app::App;
use crate::error_latch::ErrorLatch;
use crate::failure::Failure;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(90);
/// A command that was killed leaves its row, which must not be sent much later.
const LIFETIME: Span = Span::minutes(2);

type Outcome = Result<NotificationDelivery, String>;

/// Where no server runs, this process sends it.
pub async fn ask(app: &App, name: &str) -> Result<NotificationDelivery, Failure> {
    let (id, channel) = (Uuid::now_v7().to_string(), super::channels::one(app, name, true).await?.name);
    let mut write = app.store.write().await?;
    let now = write.now();
    let expire = sqlx::query("DELETE FROM channel_tests WHERE asked_at < $1");
    expire.bind((now - LIFETIME).micros()).execute(write.connection()).await?;
    let insert = sqlx::query("INSERT INTO channel_tests VALUES ($1, $2, 0, '', $3)");
    insert.bind(&id).bind(channel).bind(now.micros()).execute(write.connection()).await?;
    write.commit().await?;

    let deadline = Instant::now() + ANSWER_TIMEOUT;
    while Instant::now() < deadline {
        if !Lease::is_held(&app.store).await? && take(app, &id).await? {
            return super::test(app, name).await;
        }
        let read = sqlx::query_scalar("SELECT outcome FROM channel_tests WHERE id = $1 AND outcome <> ''");
        if let Some::<String>(outcome) = read.bind(&id).fetch_optional(&app.store.database.pool).await? {
            let outcome: Outcome = serde_json::from_str(&outcome).map_err(StoreError::from)?;
            return outcome.map_err(Failure::Unavailable);
        }
        sleep(POLL_INTERVAL).await;
    }
    Err(Failure::Unavailable("the server did not report on the test message; see its log".to_owned()))
}

/// The leader's side.
pub async fn serve(app: Arc<App>) {
    let mut errors = ErrorLatch::of("sending a command's test message");
    loop {
        errors.note(send_waiting(&app).await);
        sleep(POLL_INTERVAL).await;
    }
}

async fn send_waiting(app: &App) -> Result<(), Failure> {
    let query = sqlx::query_as("SELECT id, channel FROM channel_tests WHERE is_taken = 0 AND asked_at >= $1");
    let waiting: Vec<(String, String)> =
        query.bind((app.now() - LIFETIME).micros()).fetch_all(&app.store.database.pool).await?;
    for (id, channel) in waiting {
        if take(app, &id).await? {
            let outcome: Outcome = super::test(app, &channel).await.map_err(|failure| failure.to_string());
            let mut write = app.store.write().await?;
            let answer = sqlx::query("UPDATE channel_tests SET outcome = $1 WHERE id = $2");
            answer.bind(serde_json::json!(outcome).to_string()).bind(id).execute(write.connection()).await?;
            write.commit().await?;
        }
    }
    Ok(())
}

/// True for only one process, so that the message goes out once.
async fn take(app: &App, id: &str) -> Result<bool, Failure> {
    let mut write = app.store.write().await?;
    let claim = sqlx::query("UPDATE channel_tests SET is_taken = 1 WHERE id = $1 AND is_taken = 0");
    let is_taken = claim.bind(id).execute(write.connection()).await?.rows_affected() == 1;
    write.commit().await?;
    Ok(is_taken)
}
