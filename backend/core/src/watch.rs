//! CheckRuns what depends on the clock into facts: drift that opens, is due or ends, and silence.

use goliash_shared::api::{DriftKind, Line};
use goliash_shared::time::{Span, Timestamp};

use crate::estate::{Estate, ServiceId};
use crate::log::event::Event;
use crate::state::EstateAt;
use crate::state::SERVER;
use crate::views::{Board, recorded_drift};

/// After a server starts or an agent returns, everyone gets this long to call before silence is announced.
const RETURN_GRACE: Span = Span::minutes(3);
/// A buffer being replayed brings old snapshots first, and fresh ones within this.
const REPLAY_GRACE: Span = Span::seconds(30);

pub const fn default_delay(kind: DriftKind) -> Span {
    match kind {
        DriftKind::Env => Span::days(7),
        DriftKind::Inconsistent => Span::minutes(15),
        DriftKind::Declared => Span::minutes(30),
        DriftKind::Upstream | DriftKind::Eol => Span::seconds(0),
    }
}

/// The events that are due. `board` is the present matrix, and `watching_since` is when this server began to listen.
pub fn due(view: &EstateAt<'_>, board: &Board, watching_since: Timestamp) -> Vec<Event> {
    let mut events = silences(view, watching_since);
    let mut next_id = view.estate.drifts.len() as u32 + 1;
    for service in view.estate.service_ids() {
        drifts(view.estate, service, board.lines_of(service), view.now, &mut next_id, &mut events);
    }
    events
}

fn drifts(
    estate: &Estate,
    id: ServiceId,
    lines: &[Line],
    now: Timestamp,
    next_id: &mut u32,
    events: &mut Vec<Event>,
) {
    let service = estate.service(id);
    let mut ended = service.open_drifts.clone();
    for (line, cell) in lines.iter().flat_map(|line| line.cells.iter().map(move |cell| (line, cell))) {
        for drift in &cell.drifts {
            let Some(environment) = estate.config.environment_named(&cell.environment, estate.config.epoch())
            else {
                continue;
            };
            let recorded =
                recorded_drift(estate, id, line.split, line.app.as_deref(), environment, drift.kind);
            let drift_id = recorded.map_or(*next_id, |(drift_id, _)| drift_id);
            ended.retain(|open| *open != drift_id);
            if recorded.is_none() {
                *next_id += 1;
                events.push(Event::DriftOpened {
                    id: drift_id,
                    service: service.name.clone(),
                    app: line.app.clone(),
                    environment,
                    kind: drift.kind.to_string(),
                    since: drift.since,
                });
            }
            let delay = service.drift_delays.get(&drift.kind).copied().unwrap_or(default_delay(drift.kind));
            if now >= drift.since + delay && recorded.is_none_or(|(_, record)| record.announced.is_none()) {
                let (running, other) = (drift.detail.running.clone(), drift.detail.other.clone());
                events.push(Event::DriftAnnounced { id: drift_id, running, other });
            }
        }
    }
    for drift_id in ended {
        let record = &estate.drifts[&drift_id];
        let own =
            lines.iter().filter(|line| !line.split || line.app == record.app).flat_map(|line| &line.cells);
        let mut here =
            own.filter(|cell| cell.environment == estate.config.environment_name(record.environment));
        let running =
            here.next().and_then(|cell| cell.versions.first()).map(|version| version.label().to_owned());
        events.push(Event::DriftClosed { id: drift_id, running });
    }
}

fn silences(view: &EstateAt<'_>, watching_since: Timestamp) -> Vec<Event> {
    let mut events = Vec::new();
    let settled = |since: Timestamp| view.now > since + RETURN_GRACE;
    for (id, agent) in view.estate.live_agents() {
        match (agent.silent, view.agent_is_stale(id)) {
            (false, true) if settled(watching_since) => events.push(Event::AgentFellSilent { id }),
            (true, false) => events.push(Event::AgentReturned { id }),
            _ => {}
        }
    }
    for (id, target) in view.estate.live_targets() {
        let Some(report) = view.latest.reports.get(&id) else { continue };
        let overdue = view.now > report.collected_at + target.stale_after();
        let contact = view.latest.contacts.get(&target.agent.unwrap_or(SERVER));
        let back_since = contact.map_or(watching_since, |contact| contact.online_since.max(watching_since));
        // A stale agent is announced once, not once more for each of its targets.
        let had_its_chance = !target.agent.is_some_and(|agent| view.agent_is_stale(agent))
            && settled(back_since)
            && view.now > report.received_at + REPLAY_GRACE;
        match (target.silent, overdue) {
            (false, true) if had_its_chance => events.push(Event::TargetFellSilent { id }),
            (true, false) => events.push(Event::TargetReturned { id }),
            _ => {}
        }
    }
    events
}
