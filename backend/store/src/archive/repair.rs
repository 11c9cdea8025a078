//! Makes a working copy of a database whose log is damaged. The original stays as it is, as evidence.

use std::path::Path;

use anyhow::{Result, ensure};
use goliash_core::estate::{Estate, is_ahead};
use goliash_core::log::event::Event;
use goliash_core::log::incident::{Correction, Incident};
use goliash_core::log::{Hash, Link, LogError, RECOVERY, Record, SealedRecord};
use goliash_core::state::{Report, Row};
use goliash_host::clock::Clock;
use goliash_shared::time::Timestamp;
use sqlx::{AnyConnection, AssertSqlSafe};

use super::backup::{close, copy_to, open};
use super::{head_position, page_after};
use crate::head::Head;
use crate::{Database, Store, insert_events};
use goliash_shared::time::Span;

#[derive(Debug, Default)]
pub struct Repair {
    /// The first event that was chained anew, and the time of the last one before it.
    pub first_break: Option<(u64, Timestamp)>,
    /// The events that were missing or cannot be applied.
    pub set_aside: u64,
    /// The time that the log had reached, if that is in the future.
    pub redated_from: Option<Timestamp>,
}

/// Folds the log while it chains it anew.
#[derive(Default)]
struct Relinker {
    estate: Estate,
    /// The last event as it was stored.
    former: Link,
    repair: Repair,
}

/// `file` must be new.
pub async fn repair(source: &Database, file: &Path) -> Result<Repair> {
    let clock = Clock::default();
    Head::read(source, &mut *source.pool.acquire().await?, &clock).await?;
    close(copy_to(source, file).await?).await?;
    let copy = open(file).await?;
    let repair = repair_in_place(&copy, clock).await;
    close(copy).await?;
    repair
}

async fn repair_in_place(copy: &Database, clock: Clock) -> Result<Repair> {
    let (mut repair, former_hash) = relink(copy).await?;
    let query = sqlx::query_scalar("SELECT max(recorded_at) FROM events WHERE recorded_at <= $1");
    let last_right: Option<i64> = query.bind(clock.now().micros()).fetch_one(&copy.pool).await?;

    let store = Store::open(copy.clone(), clock, Span::seconds(i64::MAX)).await?;
    let mut write = store.write().await?;
    {
        let state = store.state();
        let reached = state.latest.clock_track(&state.estate).reached;
        repair.redated_from = reached.filter(|reached| is_ahead(*reached, write.now()));
        if let Some(reached) = repair.redated_from {
            let from = last_right.map_or(Timestamp::MIN, Timestamp::from_micros);
            write.correct_clock(Correction { from, ahead_micros: reached.micros() - write.now().micros() });
        }
        if let Some((position, since)) = repair.first_break {
            let incident = Incident::Repaired { position, former_hash, set_aside: repair.set_aside };
            write.append(RECOVERY, [Event::Incident(incident)]);
            // The snapshots since are stored as differences from a state that may be lost.
            for (id, report) in state.latest.reports.iter() {
                write.put(*id, Row::Report(Report { lost_after: Some(since), ..report.clone() }));
            }
        }
    }
    write.commit().await?;
    Ok(repair)
}

/// Gives the hash that the last event had.
async fn relink(copy: &Database) -> Result<(Repair, Hash)> {
    let (end, mut relinker) = (head_position(copy).await?, Relinker::default());
    let mut transaction = copy.begin().await?;
    let triggers =
        sqlx::query_as("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = 'events'");
    let triggers: Vec<(String, String)> = triggers.fetch_all(&mut *transaction).await?;
    for (name, _) in &triggers {
        sqlx::raw_sql(AssertSqlSafe(format!("DROP TRIGGER {name}"))).execute(&mut *transaction).await?;
    }
    loop {
        // Another connection, which sees the events as they were.
        let page = page_after(copy, relinker.former.position).await?;
        if page.is_empty() {
            break;
        }
        for stored in page {
            relinker.fill_until(stored.position.cast_unsigned() - 1, &mut transaction).await?;
            relinker.take(stored, &mut transaction).await?;
        }
    }
    relinker.fill_until(end, &mut transaction).await?;
    for (_, definition) in triggers {
        sqlx::raw_sql(AssertSqlSafe(definition)).execute(&mut *transaction).await?;
    }
    let advance =
        sqlx::query("UPDATE log_head SET position = $1").bind(relinker.estate.link.position.cast_signed());
    advance.execute(&mut *transaction).await?;
    sqlx::query("DELETE FROM checkpoints").execute(&mut *transaction).await?;
    transaction.commit().await?;
    Ok((relinker.repair, relinker.former.hash))
}

impl Relinker {
    /// Missing events get a stand-in, since exports and the audit trail name positions.
    async fn fill_until(&mut self, position: u64, connection: &mut AnyConnection) -> Result<()> {
        while self.estate.link.position < position {
            let stand_in = self.set_aside(Vec::new());
            self.append(None, self.last_time(), RECOVERY, stand_in, connection).await?;
        }
        Ok(())
    }

    async fn take(&mut self, stored: SealedRecord, connection: &mut AnyConnection) -> Result<()> {
        let (at, position) = (Timestamp::from_micros(stored.recorded_at), stored.position.cast_unsigned());
        let event = stored.event();
        ensure!(event.is_some() || stored.check(self.former).is_err(), LogError::Newer(position));
        self.former = Link { position, hash: stored.hash.clone().try_into().unwrap_or_default() };
        let record = event.map(|event| Record { link: self.former, recorded_at: at, event });
        let sound = record.filter(|record| self.estate.preflight([record]).is_ok());
        let event = sound.map_or_else(|| self.set_aside(stored.body.clone()), |record| record.event);
        self.append(Some(&stored), at, &stored.actor, event, connection).await
    }

    fn set_aside(&mut self, body: Vec<u8>) -> Event {
        self.repair.set_aside += 1;
        Event::Incident(Incident::SetAside { body })
    }

    async fn append(
        &mut self,
        stored: Option<&SealedRecord>,
        recorded_at: Timestamp,
        actor: &str,
        event: Event,
        connection: &mut AnyConnection,
    ) -> Result<()> {
        let (sealed, link) = SealedRecord::seal(self.estate.link, recorded_at, actor, &event);
        if stored != Some(&sealed) {
            self.repair.first_break = self.repair.first_break.or(Some((link.position, self.last_time())));
            sqlx::query("DELETE FROM events WHERE position = $1")
                .bind(sealed.position)
                .execute(&mut *connection)
                .await?;
            insert_events(connection, &[sealed]).await?;
        }
        Ok(self.estate.apply(&Record { link, recorded_at, event })?)
    }

    fn last_time(&self) -> Timestamp {
        self.estate.clock.reached.unwrap_or(Timestamp::from_seconds(0))
    }
}
