//! Moves each rule's position along the log, and queues what the rule passes on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use goliash_core::estate::CLOCK_TOLERANCE;
use goliash_core::estate::PRESENT;
use goliash_core::lines::LineFinder;
use goliash_core::log::Link;
use goliash_core::state::EstateAt;
use goliash_core::views::{changes, updates};
use goliash_shared::api::{Acknowledgement, Change, NotificationMode};
use goliash_shared::time::Timestamp;
use goliash_store::{StoreError, Write};
use indexmap::IndexMap;
use sha2::{Digest, Sha256};
use sqlx::AnyConnection;

use super::attempt::ChannelId;
use super::message::{Item, Message};
use super::news::News;
use super::stored_channel::StoredChannel;
use super::stored_rule::StoredRule;
use super::{digest, formats, outbox, told_changes};
use crate::app::App;
use crate::failure::Failure;

#[derive(Default)]
pub struct Enqueuer {
    /// The log's end and the rules' oldest position, when there was last nothing new between them. The end
    /// has its hash, since a restored database gives a position to another event.
    quiet_at: Option<(Link, u64)>,
}

/// What some rules tell one channel at once.
#[derive(Default)]
struct Outgoing<'a> {
    rules: Vec<u32>,
    /// The ids of entries of Updates that are news in themselves, each with the digest's hour.
    untold: BTreeMap<&'a str, Timestamp>,
    items: IndexMap<String, Item>,
}

impl Enqueuer {
    /// Mostly there is nothing to queue, and finding that out needs no lock.
    pub async fn run(&mut self, app: &Arc<App>) -> Result<(), Failure> {
        let (oldest, is_digest_due) = {
            let connection = &mut *app.store.database.pool.acquire().await?;
            let rules = StoredRule::all(connection).await?;
            let Some(oldest) = rules.iter().map(|rule| rule.position).min() else { return Ok(()) };
            let has_news = !due_digests(connection, &rules, app.now()).await?.is_empty();
            (oldest, has_news || !told_changes::due(connection, &rules, app.now()).await?.is_empty())
        };
        let quiet_at = self.quiet_at;
        let quiet_ends = move |view: &EstateAt<'_>| {
            let ends = Some((view.estate.link, oldest));
            ends.filter(|_| ends == quiet_at || view.estate.history_after(oldest).next().is_none())
        };
        self.quiet_at = app.read(quiet_ends).await?;
        if self.quiet_at.is_some() && !is_digest_due {
            return Ok(());
        }
        let mut write = app.store.write().await?;
        queue(app, &mut write).await?;
        Ok(write.commit().await?)
    }
}

/// Brings every rule to the log's end, and releases the digests that are due.
pub(super) async fn queue(app: &App, write: &mut Write<'_>) -> Result<(), StoreError> {
    let (now, connection) = (app.now(), write.connection());
    let rules = StoredRule::all(connection).await?;
    let (position, acknowledgements, selections) = app.store.compute(|| select(app, &rules, now));
    let (due, hours) =
        (due_digests(connection, &rules, now).await?, told_changes::due(connection, &rules, now).await?);
    let changes = if due.is_empty() && hours.is_empty() {
        Vec::new()
    } else {
        app.store.compute(|| list_changes(app, now))
    };
    // By channel and mode, and then by event, so that two rules never tell a channel the same thing at once.
    let mut outgoing: BTreeMap<(&ChannelId, NotificationMode), Outgoing<'_>> = BTreeMap::new();
    for (rule, mut news) in rules.iter().zip(selections) {
        let mode = rule.terms.schedule.mode;
        if due.contains(&rule.id) {
            // Whatever was put off since it was gathered is left out too.
            let gathered = take_gathered(connection, rule.id).await?.into_iter();
            news.splice(..0, gathered.filter_map(|one| one.unacknowledged(&acknowledgements)));
        } else if mode != NotificationMode::Instant {
            gather(connection, rule.id, position, now, &std::mem::take(&mut news)).await?;
            if !hours.contains_key(&rule.id) {
                continue;
            }
        }
        let Outgoing { rules, untold, items } = outgoing.entry((&rule.terms.channel, mode)).or_default();
        rules.push(rule.id);
        if let Some(hour) = hours.get(&rule.id) {
            let open = digest::selected(&changes, &rule.terms, &app.store.state().estate);
            let new = told_changes::take_untold(connection, rule.id, open, now).await?;
            untold.extend(new.into_iter().map(|change| (change.id.as_str(), *hour)));
        }
        for item in news.into_iter().map(News::into_item) {
            match items.get_mut(&item.id) {
                Some(known) => known.absorb(item),
                None => drop(items.insert(item.id.clone(), item)),
            }
        }
    }
    let channels = StoredChannel::all(connection).await?;
    for ((id, mode), Outgoing { rules, untold, items }) in outgoing {
        let Some(channel) = channels.iter().find(|channel| channel.id == *id) else { continue };
        let events = items.into_values().collect();
        let items = if mode == NotificationMode::Instant {
            events
        } else {
            digest::grouped(events, &changes, &untold)
        };
        for message in formats::split(channel.kind, mode, items) {
            outbox::add(connection, id, &delivery_key(id, &rules, &message)?, &message, now).await?;
        }
    }
    let advance = sqlx::query("UPDATE notification_rules SET position = $1 WHERE deleted_at IS NULL");
    advance.bind(position.cast_signed()).execute(connection).await?;
    Ok(())
}

/// What has been gathered for a rule's digest, which is then gone.
pub(super) async fn take_gathered(
    connection: &mut AnyConnection,
    rule: u32,
) -> Result<Vec<News>, StoreError> {
    let query =
        sqlx::query_scalar("SELECT news FROM notification_digests WHERE rule_id = $1 ORDER BY position");
    let batches: Vec<String> = query.bind(i64::from(rule)).fetch_all(&mut *connection).await?;
    let delete = sqlx::query("DELETE FROM notification_digests WHERE rule_id = $1");
    delete.bind(i64::from(rule)).execute(connection).await?;
    let mut news = Vec::new();
    for batch in batches {
        news.extend(serde_json::from_str::<Vec<News>>(&batch)?);
    }
    Ok(news)
}

/// A hash, so that after a restore the same message has the same key, and no other has.
fn delivery_key(channel: &ChannelId, rules: &[u32], message: &Message) -> serde_json::Result<String> {
    Ok(hex::encode(&Sha256::digest(serde_json::to_vec(&(channel, rules, message))?)[..16]))
}

fn list_changes(app: &App, now: Timestamp) -> Vec<Change> {
    let state = app.store.state();
    let view = EstateAt::new(&state, PRESENT, now);
    changes::all(&view, &app.board(&view)).entries
}

/// The log's end, the acknowledgements in force, and each rule's news.
fn select(app: &App, rules: &[StoredRule], now: Timestamp) -> (u64, Vec<Acknowledgement>, Vec<Vec<News>>) {
    let state = app.store.state();
    let view = EstateAt::new(&state, PRESENT, now);
    let (board, acknowledgements) = (app.board(&view), updates::acknowledgements(&view, None));
    let oldest = rules.iter().map(|rule| rule.position).min().unwrap_or(u64::MAX);
    let mut finder = LineFinder::new(view.estate);
    let all: Vec<(u64, News)> = view
        .estate
        .history_after(oldest)
        .filter_map(|entry| Some((entry.position, News::of(view.estate, &board, &mut finder, entry)?)))
        .collect();
    let of_rule = |rule: &StoredRule| {
        let fresh = all.iter().filter(|(position, _)| *position > rule.position);
        fresh
            .filter_map(|(_, news)| {
                news.selected(&rule.terms, view.estate)?.unacknowledged(&acknowledgements)
            })
            .collect()
    };
    let selections = rules.iter().map(of_rule).collect();
    (view.estate.link.position, acknowledgements, selections)
}

/// Saves news for a digest. It cannot be found later by position, since a replayed buffer inserts into the history.
async fn gather(
    connection: &mut AnyConnection,
    rule: u32,
    position: u64,
    now: Timestamp,
    news: &[News],
) -> Result<(), StoreError> {
    if !news.is_empty() {
        // It is dated no earlier than the log's end, so that a clock that is behind brings no digest forward.
        sqlx::query(
            "INSERT INTO notification_digests (rule_id, position, gathered_at, news)
             SELECT $1, $2, CASE WHEN recorded_at > $3 THEN recorded_at ELSE $3 END, $4 FROM events WHERE position = $2",
        )
        .bind(i64::from(rule))
        .bind(position.cast_signed())
        .bind(now.micros())
        .bind(serde_json::to_string(news)?)
        .execute(connection)
        .await?;
    }
    Ok(())
}

/// The rules whose hour has come since their oldest news, however long no server ran.
async fn due_digests(
    connection: &mut AnyConnection,
    rules: &[StoredRule],
    now: Timestamp,
) -> Result<BTreeSet<u32>, StoreError> {
    let query = "SELECT rule_id, MIN(gathered_at), MIN(position) FROM notification_digests GROUP BY rule_id";
    let oldest: Vec<(i64, i64, i64)> = sqlx::query_as(query).fetch_all(&mut *connection).await?;
    let (latest_plausible, mut due) = ((now + CLOCK_TOLERANCE).micros(), BTreeSet::new());
    for (id, gathered_at, position) in oldest {
        let Some(rule) = rules.iter().find(|rule| i64::from(rule.id) == id) else { continue };
        let mut since = gathered_at;
        if since > latest_plausible {
            // A wrong clock dated it. It was gathered no earlier than the last event with a plausible date.
            let event = sqlx::query_scalar(
                "SELECT recorded_at FROM events WHERE position <= $1 AND recorded_at <= $2
                 ORDER BY position DESC LIMIT 1",
            );
            let event = event.bind(position).bind(latest_plausible).fetch_optional(&mut *connection).await?;
            since = event.unwrap_or(since);
        }
        if rule.terms.schedule.next_after(Timestamp::from_micros(since)).is_none_or(|slot| slot <= now) {
            due.insert(rule.id);
        }
    }
    Ok(due)
}
