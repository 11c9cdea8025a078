//! Reads the trail: merges its two sources, names the actors, filters and pages.

use std::collections::HashMap;

use goliash_core::estate::same_name;
use goliash_core::log::RECOVERY;
use goliash_core::log::event::Event;
use goliash_core::log::incident::{Correction, Incident};
use goliash_core::refusal::Refusal;
use goliash_core::views::inventory::as_text;
use goliash_shared::api::{
    ActorKind, AuditEntry, AuditFormat, AuditQuery, DEFAULT_EVENT_LIMIT, MAX_EVENT_LIMIT,
};
use goliash_shared::names::comparable;
use goliash_shared::time::Timestamp;
use goliash_store::Store;

use super::narrator::Narrator;
use super::told::Told;
use crate::failure::Failure;
use crate::threads::blocking;

/// The condition is that of the index `events_by_people`, word for word, or every snapshot would be read.
const EVENTS: &str = "SELECT position, recorded_at, actor, body FROM events
    WHERE actor <> 'system' AND actor NOT LIKE 'agent:%' ORDER BY position";
const NAMES: &str = "SELECT 'user:' || id, email FROM users
    UNION ALL SELECT 'user:' || id, email FROM former_users
    UNION ALL SELECT 'token:' || id, name FROM api_tokens";
const ENROLMENTS: &str = "SELECT 'enrolment:' || id, name FROM enrolments";
const CSV_HEADER: [&str; 8] =
    ["id", "at", "actor", "actor_kind", "action", "subject", "detail", "log_position"];

/// A log position, and 0 for its event or the serial of a note made after it. Clocks play no part in the order.
type SortKey = (i64, i64);

#[derive(sqlx_macros::FromRow)]
struct EventRow {
    position: i64,
    recorded_at: i64,
    actor: String,
    body: Vec<u8>,
}

#[derive(sqlx_macros::FromRow)]
struct Note {
    serial: i64,
    after_position: i64,
    recorded_at: i64,
    actor: String,
    action: String,
    subject: String,
    detail: Option<String>,
}

struct Filter {
    actor: Option<String>,
    words: Vec<String>,
    since: Timestamp,
    before_time: Timestamp,
    before_key: Option<SortKey>,
    limit: usize,
}

/// The entries, newest first, and how many match in all.
pub async fn read(store: &Store, query: AuditQuery) -> Result<(Vec<AuditEntry>, usize), Failure> {
    let (filter, pool) = (Filter::new(query, store.clock.now())?, &store.database.pool);
    // All of them, since an event is described by how it differs from those before.
    let events: Vec<EventRow> = sqlx::query_as(EVENTS).fetch_all(pool).await?;
    let notes: Vec<Note> = sqlx::query_as("SELECT * FROM audit_notes").fetch_all(pool).await?;
    let mut names: Vec<(String, String)> = sqlx::query_as(NAMES).fetch_all(pool).await?;
    // A database that is not migrated yet has none.
    if !store.database.is_read_only {
        names.extend(sqlx::query_as::<_, (String, String)>(ENROLMENTS).fetch_all(pool).await?);
    }
    blocking(move || {
        let (names, mut narrator) = (names.into_iter().collect(), Narrator::default());
        let corrections: Vec<(i64, Correction)> =
            events.iter().filter(|event| event.actor == RECOVERY).filter_map(correction).collect();
        let dated = |position: i64, micros: i64| {
            let later = corrections.iter().filter(|(own, _)| *own > position);
            later.fold(Timestamp::from_micros(micros), |at, (_, correction)| correction.applied_to(at))
        };
        let of_events = events.into_iter().filter_map(|event| {
            Some(entry(
                &names,
                (event.position, 0),
                dated(event.position, event.recorded_at),
                &event.actor,
                narrator.tell(&event.body)?,
            ))
        });
        let of_notes = notes.into_iter().map(|note| {
            let told = Told { action: note.action, subject: note.subject, detail: note.detail };
            entry(
                &names,
                (note.after_position, note.serial),
                dated(note.after_position, note.recorded_at),
                &note.actor,
                told,
            )
        });
        let mut found: Vec<_> =
            of_events.chain(of_notes).filter(|(place, entry)| filter.accepts(*place, entry)).collect();
        found.sort_by_key(|(place, _)| *place);
        let total = found.len();
        (found.into_iter().rev().take(filter.limit).map(|(_, entry)| entry).collect(), total)
    })
    .await
}

fn correction(row: &EventRow) -> Option<(i64, Correction)> {
    match postcard::from_bytes(&row.body) {
        Ok(Event::Incident(Incident::ClockCorrected(correction))) => Some((row.position, correction)),
        _ => None,
    }
}

/// Fields are escaped, so that a spreadsheet runs none as a formula.
pub fn csv(entries: Vec<AuditEntry>) -> std::io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(CSV_HEADER)?;
    for entry in entries {
        let fields = [
            entry.id,
            entry.at.to_string(),
            entry.actor,
            entry.actor_kind.to_string(),
            entry.action,
            entry.subject,
            entry.detail.unwrap_or_default(),
            entry.log_position.map(|position| position.to_string()).unwrap_or_default(),
        ];
        writer.write_record(fields.iter().map(|field| as_text(field).into_owned()))?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

fn entry(
    names: &HashMap<String, String>,
    place: SortKey,
    at: Timestamp,
    actor: &str,
    told: Told,
) -> (SortKey, AuditEntry) {
    let name = names.get(actor).map_or(actor, String::as_str);
    let (actor_kind, actor) = match actor.split_once(':').map_or(actor, |(kind, _)| kind) {
        "user" => (ActorKind::Person, name),
        "token" | "enrolment" => (ActorKind::Token, name),
        "cli" => (ActorKind::CommandLine, "command line"),
        "local" => (ActorKind::Local, "local user"),
        "bootstrap" => (ActorKind::Bootstrap, "bootstrap file"),
        RECOVERY => (ActorKind::Other, "Goliash"),
        super::PROVIDER => (ActorKind::Provider, "identity provider"),
        _ => (ActorKind::Other, actor),
    };
    let entry = AuditEntry {
        // The letter keeps a spreadsheet from reading it as a date.
        id: format!("a{}-{}", place.0, place.1),
        at,
        actor: actor.to_owned(),
        actor_kind,
        action: told.action,
        subject: told.subject,
        detail: told.detail,
        log_position: (place.1 == 0).then_some(place.0.cast_unsigned()),
    };
    (place, entry)
}

fn place(id: &str) -> Option<SortKey> {
    let (position, serial) = id.strip_prefix('a')?.split_once('-')?;
    position.parse().ok().zip(serial.parse().ok())
}

impl Filter {
    fn new(query: AuditQuery, now: Timestamp) -> Result<Self, Refusal> {
        if query.limit.is_some_and(|limit| !(1..=MAX_EVENT_LIMIT).contains(&limit)) {
            let reason = format!("it must be from 1 to {MAX_EVENT_LIMIT}; page with `before` to get more");
            return Err(Refusal::invalid("limit", reason));
        }
        let moment = |field: &str, typed: Option<String>| {
            let read = typed.map(|typed| Timestamp::parse_relative(&typed, now));
            read.transpose().map_err(|error| Refusal::invalid(field, error))
        };
        let before_key = query.before.as_deref().and_then(place);
        let is_export = query.format == Some(AuditFormat::Csv);
        Ok(Self {
            actor: query.actor,
            words: query.q.unwrap_or_default().split_whitespace().map(comparable).collect(),
            since: moment("since", query.since)?.unwrap_or(Timestamp::MIN),
            before_time: moment("before", query.before.filter(|_| before_key.is_none()))?
                .unwrap_or(Timestamp::MAX),
            before_key,
            limit: query.limit.unwrap_or(if is_export { usize::MAX } else { DEFAULT_EVENT_LIMIT }),
        })
    }

    fn accepts(&self, place: SortKey, entry: &AuditEntry) -> bool {
        let is_by = |actor: &str| same_name(actor, &entry.actor) || actor.parse() == Ok(entry.actor_kind);
        let has_words = || {
            let detail = entry.detail.as_deref().unwrap_or_default();
            let text = comparable(&format!("{} {} {} {detail}", entry.actor, entry.action, entry.subject));
            self.words.iter().all(|word| text.contains(word))
        };
        (self.since..self.before_time).contains(&entry.at)
            && self.before_key.is_none_or(|end| place < end)
            && self.actor.as_deref().is_none_or(is_by)
            && (self.words.is_empty() || has_words())
    }
}

#[cfg(test)]
mod tests {
    use sqlx::{AssertSqlSafe, Row};

    use goliash_store::{Database, Upgrade};

    #[tokio::test]
    async fn the_trail_reads_no_snapshot() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("goliash.db").display().to_string();
        let database = Database::open(&file, Upgrade::Migrate).await.unwrap();
        let explain = sqlx::query(AssertSqlSafe(format!("EXPLAIN QUERY PLAN {}", super::EVENTS)));
        let plan: String = explain.fetch_one(&database.pool).await.unwrap().get("detail");
        assert!(plan.contains("USING INDEX events_by_people"), "{plan}");
    }
}
