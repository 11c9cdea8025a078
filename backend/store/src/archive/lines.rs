//! The log as JSON Lines, an event to a line.

use std::collections::BTreeMap;
use std::io::BufRead;

use anyhow::{Context, Result, bail, ensure};
use futures::{Stream, stream};
use goliash_core::estate::Estate;
use goliash_core::log::event::Event;
use goliash_core::log::{Link, LogError, SealedRecord};
use goliash_core::privacy::Redactor;
use goliash_core::state::{Report, Row, SERVER};
use goliash_shared::settings::TargetSettings;
use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use super::page_after;
use crate::write::{insert_events, upsert_rows};
use crate::{Database, StoreError, StoredRow};

const EVENTS_PER_INSERT: usize = 240;

#[derive(Serialize, Deserialize)]
struct Line {
    position: i64,
    workspace_id: i64,
    recorded_at: Timestamp,
    actor: String,
    /// `body` decoded and redacted, for people and tools. Its shape may change between releases, and an import ignores it.
    #[serde(default)]
    event: Value,
    /// The stored bytes, which the hash covers.
    body: String,
    hash: String,
    /// Only on the last line, which shows that the export is whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    end: Option<End>,
}

#[derive(Clone, Serialize, Deserialize)]
struct End {
    /// When each target last reported. The log holds only changes, and without this, old data would look fresh.
    last_seen: BTreeMap<Uuid, Timestamp>,
}

/// Chunks of whole lines, up to the event that is the last as it starts. It fails at a damaged event.
pub async fn export(
    database: Database,
) -> Result<impl Stream<Item = Result<String, StoreError>>, StoreError> {
    // One statement, so that the position and the reports are of one moment.
    let query = "SELECT position, subject, body FROM log_head LEFT JOIN latest ON kind = 'report'";
    let rows: Vec<(i64, Option<String>, Option<String>)> =
        sqlx::query_as(query).fetch_all(&database.pool).await?;
    let (last, mut end) = (rows.first().map_or(0, |row| row.0), End { last_seen: BTreeMap::new() });
    for (_, subject, body) in rows {
        if let (Some(target), Some(body)) = (subject.and_then(|id| id.parse().ok()), body)
            && let Row::Report(report) = serde_json::from_str(&body)?
        {
            end.last_seen.insert(target, report.collected_at);
        }
    }
    Ok(stream::try_unfold(
        (database, end, Link::default(), Redactor::default()),
        move |(database, end, mut link, mut redactor)| async move {
            if link.position >= last.cast_unsigned() {
                return Ok(None);
            }
            let mut chunk = String::new();
            for sealed in page_after(&database, link.position)
                .await?
                .into_iter()
                .take_while(|sealed| sealed.position <= last)
            {
                let record = sealed.open(link)?;
                link = record.link;
                let line = Line {
                    position: sealed.position,
                    workspace_id: sealed.workspace_id,
                    recorded_at: record.recorded_at,
                    actor: sealed.actor,
                    event: serde_json::to_value(redactor.redact_for_reading(&record.event))?,
                    body: hex::encode(sealed.body),
                    hash: hex::encode(sealed.hash),
                    end: (sealed.position == last).then(|| end.clone()),
                };
                chunk += &(serde_json::to_string(&line)? + "\n");
            }
            if chunk.is_empty() {
                Err(LogError::Missing(link.position + 1).into())
            } else {
                Ok(Some((chunk, (database, end, link, redactor))))
            }
        },
    ))
}

/// Reads an export into a database with an empty log, all of it or none. Gives the last event.
pub async fn import(database: &Database, input: impl BufRead) -> Result<Link> {
    let mut transaction = database.begin().await?;
    let lock = sqlx::query_as("UPDATE log_head SET revision = revision + 1 RETURNING position, revision");
    let (position, revision): (i64, i64) = lock.fetch_one(&mut *transaction).await?;
    ensure!(position == 0, "this database has {position} events already; import into an empty one");

    let (mut estate, mut end, mut settings) = (Estate::default(), None, BTreeMap::new());
    let mut waiting = Vec::new();
    for (number, text) in (1..).zip(input.lines()) {
        let text = text.with_context(|| format!("cannot read line {number}"))?;
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            continue;
        }
        let (sealed, ending) =
            read_line(text).with_context(|| format!("line {number} is not an exported event"))?;
        let record = sealed
            .open(estate.link)
            .map_err(|error| fault_in_file(&error))
            .with_context(|| format!("line {number}"))?;
        estate.apply(&record)?;
        if let Event::TargetSet { id, definition } = record.event {
            settings.insert(id, definition.settings);
        }
        waiting.push(sealed);
        if waiting.len() == EVENTS_PER_INSERT {
            insert_events(&mut transaction, &std::mem::take(&mut waiting)).await?;
        }
        end = ending;
    }
    insert_events(&mut transaction, &waiting).await?;
    let Some(end) = end else {
        bail!("the export is cut short: it stops after event {}, with no `end`", estate.link.position)
    };

    let mut rows = Vec::new();
    for (id, _) in estate.live_targets() {
        let mut own: TargetSettings = serde_json::from_str(&settings[&id])?;
        // The log has only their names. Unset, they are reported by name; masked, they would give a wrong image.
        own.compose.iter_mut().for_each(|compose| compose.variables.clear());
        rows.push(StoredRow { subject: id, revision, row: Row::Settings(Box::new(own)) });
    }
    rows.extend(end.last_seen.into_iter().map(|(subject, at)| StoredRow {
        subject,
        revision,
        row: Row::Report(last_report(at)),
    }));
    upsert_rows(&mut transaction, &rows).await?;
    sqlx::query("UPDATE log_head SET position = $1")
        .bind(estate.link.position.cast_signed())
        .execute(&mut *transaction)
        .await?;
    transaction.commit().await?;
    Ok(estate.link)
}

fn read_line(text: &str) -> Result<(SealedRecord, Option<End>)> {
    let Line { position, workspace_id, recorded_at, actor, body, hash, end, .. } =
        serde_json::from_str(text)?;
    let (body, hash) = (hex::decode(body)?, hex::decode(hash)?);
    Ok((SealedRecord { position, workspace_id, recorded_at: recorded_at.micros(), actor, body, hash }, end))
}

/// The log's own errors advise restoring the database, which is not what is wrong here.
fn fault_in_file(error: &LogError) -> anyhow::Error {
    match error {
        LogError::Missing(position) => anyhow::anyhow!("event {position} is missing from the export"),
        LogError::Altered(position) => {
            anyhow::anyhow!("event {position} does not match its hash, so the export was altered")
        }
        other => other.clone().into(),
    }
}

fn last_report(at: Timestamp) -> Report {
    Report {
        snapshot_id: String::new(),
        collected_at: at,
        received_at: at,
        delivered_by: SERVER,
        complete: true,
        errors: Vec::new(),
        labels_hash: String::new(),
        instance: None,
        lost_after: None,
        contradicted_by: None,
        platform: Default::default(),
        unlogged: BTreeMap::new(),
        syncs: BTreeMap::new(),
    }
}
