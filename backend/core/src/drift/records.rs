//! Keeps the log's record of each drift in step with what is found: it opens, is announced, and closes.

use std::collections::BTreeMap;
use std::ops::Range;

use goliash_shared::api::{CellDrift, DriftKind};
use goliash_shared::time::{Span, Timestamp};

use super::cell::Finding;
use crate::estate::{DriftId, DriftRecord, EnvironmentId, Estate, Gap, Service, ServiceId, WorkloadAt};
use crate::lines::{LineMembers, LineName};
use crate::log::event::Event;

/// One service's drift, matched with its open records.
#[derive(Debug, Clone, Default)]
pub struct Ledger {
    found: Vec<Found>,
    /// The records that nothing found has claimed, by the index of their line if they still have one.
    unclaimed: BTreeMap<(Option<usize>, DriftId), OpenRecord>,
}

#[derive(Debug, Clone)]
struct Found {
    record: Option<DriftId>,
    app: Option<String>,
    component: Option<String>,
    environment: EnvironmentId,
    kind: DriftKind,
    since: Timestamp,
    running: String,
    other: Option<String>,
}

#[derive(Debug, Clone)]
struct OpenRecord {
    /// What its line runs now in the record's environment.
    running: Option<String>,
}

/// What decides whether a drift's announcement or its end is due.
pub struct Circumstances<'a> {
    pub now: Timestamp,
    /// Time that may not really have passed, and so counts towards no delay.
    pub doubted: Option<Gap>,
    /// The workloads that have only just gone. If one returns, so does its drift.
    pub unsettled: Vec<WorkloadAt<'a>>,
}

impl Circumstances<'_> {
    fn has_lasted(&self, since: Timestamp, delay: Span) -> bool {
        let doubted = self.doubted.filter(|leap| since < leap.until && delay.as_seconds() > 0);
        self.now >= since + delay + doubted.map(|leap| leap.length()).unwrap_or_default()
    }

    fn may_return(&self, drift: &DriftRecord) -> bool {
        let is_there = |seen: &WorkloadAt<'_>| seen.placement.environment == Some(drift.environment);
        self.unsettled.iter().filter(|seen| seen.service == Some(drift.service)).any(|seen| {
            match drift.kind {
                DriftKind::Env => !seen.is_preview(),
                DriftKind::Rollout => is_there(seen) && super::rollout::is_unwell(seen),
                _ => is_there(seen),
            }
        })
    }
}

pub const fn default_delay(kind: DriftKind) -> Span {
    match kind {
        DriftKind::Env => Span::days(7),
        DriftKind::Inconsistent => Span::minutes(15),
        DriftKind::Declared => Span::minutes(30),
        DriftKind::Rollout => Span::minutes(5),
        DriftKind::Upstream | DriftKind::Eol => Span::seconds(0),
    }
}

impl Ledger {
    pub fn new(estate: &Estate, service: &Service, lines: &[LineMembers<'_>]) -> Self {
        let open = |id: &DriftId| {
            let record = &estate.drifts[id];
            let line = line_of(estate, record, lines);
            let here = line
                .iter()
                .flat_map(|index| &lines[*index].workloads)
                .filter(|seen| seen.placement.environment == Some(record.environment));
            let here: Vec<&WorkloadAt<'_>> = here.collect();
            let only_declared = here.iter().all(|seen| seen.target.only_declares());
            let counts = super::cell::count(
                here.into_iter().filter(|seen| only_declared || !seen.target.only_declares()),
            );
            ((line, *id), OpenRecord { running: counts.first().map(|count| count.version.to_string()) })
        };
        Self { found: Vec::new(), unclaimed: service.open_drifts.iter().map(open).collect() }
    }

    /// Notes a drift of the line at `index`, and dates it: from its record, or else as early as it is sure to have held.
    pub fn add(
        &mut self,
        index: usize,
        line: &LineMembers<'_>,
        environment: EnvironmentId,
        kind: DriftKind,
        Finding { detail, not_before }: Finding,
    ) -> CellDrift {
        let (drifts, LineName { app, .. }) = (&line.workloads[0].estate.drifts, &line.name);
        let of_line = self.unclaimed.range((Some(index), DriftId(0))..(Some(index + 1), DriftId(0)));
        let own = of_line
            .map(|((_, id), _)| *id)
            .filter(|id| (drifts[id].environment, drifts[id].kind) == (environment, kind));
        let record = own.min_by_key(|id| drifts[id].app != *app);
        record.into_iter().for_each(|id| drop(self.unclaimed.remove(&(Some(index), id))));
        let since = record.map_or(line.service.changed_at.max(not_before.unwrap_or(Timestamp::MIN)), |id| {
            drifts[&id].since
        });
        self.found.push(Found {
            record,
            app: app.clone(),
            component: line.name.component().map(str::to_owned),
            environment,
            kind,
            since,
            running: detail.running.clone(),
            other: detail.other.clone(),
        });
        CellDrift { kind, since, detail }
    }

    /// The events that are due. `next_id` is the id for the next new record.
    pub fn due(
        &self,
        estate: &Estate,
        service: ServiceId,
        circumstances: &Circumstances<'_>,
        next_id: &mut u32,
    ) -> Vec<Event> {
        let (service, mut events) = (estate.service(service), Vec::new());
        for found in &self.found {
            let id = found.record.map_or(*next_id, |id| id.0);
            if found.record.is_none() {
                *next_id += 1;
                let opened = Event::DriftOpened {
                    id,
                    service: service.name.clone(),
                    app: found.app.clone(),
                    environment: found.environment.0,
                    kind: found.kind.to_string(),
                    since: found.since,
                };
                events.push(opened.for_component(found.component.as_deref()));
            }
            let delay = service.drift_delays.get(&found.kind).copied().unwrap_or(default_delay(found.kind));
            if circumstances.has_lasted(found.since, delay)
                && found.record.is_none_or(|id| estate.drifts[&id].announced.is_none())
            {
                events.push(Event::DriftAnnounced {
                    id,
                    running: found.running.clone(),
                    other: found.other.clone(),
                });
            }
        }
        let mut ended: Vec<_> = self.unclaimed.iter().map(|((_, id), open)| (id, open)).collect();
        ended.retain(|(id, _)| !circumstances.may_return(&estate.drifts[id]));
        ended.sort_by_key(|(id, _)| **id);
        events.extend(
            ended
                .into_iter()
                .map(|(id, open)| Event::DriftClosed { id: id.0, running: open.running.clone() }),
        );
        events
    }
}

/// A line keeps its records when its application is renamed, and when another program joins or leaves its service.
fn line_of(estate: &Estate, record: &DriftRecord, lines: &[LineMembers<'_>]) -> Option<usize> {
    let environment = estate.config.environment_name(record.environment);
    let runs_the_announced = |line: &LineMembers<'_>| {
        let announced = record.announced.as_ref().map(|(running, _)| running.as_str());
        line.images().any(|image| image.tag.is_some() && image.tag == announced)
    };
    let best_among = |indexes: Range<usize>| {
        let candidates = indexes.filter(|index| may_be_of(&lines[*index].name, record, environment));
        candidates.min_by_key(|index| (!runs_the_announced(&lines[*index]), lines[*index].workloads[0].id))
    };
    // Lines come by application, and most records still have their application's very name.
    let named = lines.partition_point(|line| line.name.app < record.app)
        ..lines.partition_point(|line| line.name.app <= record.app);
    let is_split = lines.first().is_some_and(|line| line.name.split);
    is_split.then(|| best_among(named)).flatten().or_else(|| best_among(0..lines.len()))
}

/// `environment` is the name of the record's.
pub fn may_be_of(line: &LineName, record: &DriftRecord, environment: &str) -> bool {
    (!line.split || record.app.as_deref().map_or(line.app.is_none(), |app| line.is_in_app(app, environment)))
        && record.component.as_deref().is_none_or(|component| line.is_program(component))
}
