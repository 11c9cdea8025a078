//! Turns what depends on the clock into facts: drift that opens, is due or ends, and silence.

use goliash_shared::time::{Span, Timestamp};

use crate::drift::records::Circumstances;
use crate::estate::Gap;
use crate::log::event::Event;
use crate::state::{Contact, EstateAt, SERVER};
use crate::views::Board;

/// After a server starts or an agent returns, everyone gets this long to call before silence is announced.
pub const RETURN_GRACE: Span = Span::minutes(3);
/// A buffer being replayed brings old snapshots first, and fresh ones within this.
const REPLAY_GRACE: Span = Span::seconds(30);
/// A server is seldom down for this long, so a wrong clock is as likely.
const SUSPECT_LEAP: Span = Span::days(30);

/// The events that are due. `board` is the present matrix, and `watching_since` is when this server began to listen.
pub fn due(view: &EstateAt<'_>, board: &Board, watching_since: Timestamp) -> Vec<Event> {
    let mut events = silences(view, watching_since);
    let mut next_id = view.estate.drifts.last_key_value().map_or(1, |(id, _)| id.0 + 1);
    let circumstances = Circumstances {
        now: view.now,
        doubted: doubted_leap(view),
        unsettled: view.estate.departed().collect(),
    };
    for service in view.estate.service_ids() {
        events.extend(board.ledger_of(service).due(view.estate, service, &circumstances, &mut next_id));
    }
    events
}

/// A leap of the server's clock that an agent's clock has not made, or a long one that none has had time to speak of.
fn doubted_leap(view: &EstateAt<'_>) -> Option<Gap> {
    let mut track = view.latest.clock_track(view.estate);
    track.advance(view.now);
    track.leaps.into_iter().find(|leap| {
        let mut witnesses =
            view.latest.contacts.iter().filter(|(id, contact)| **id != SERVER && contact.at >= leap.until);
        let denies = |contact: &Contact| {
            contact.skew().is_some_and(|skew| -skew.as_seconds() > leap.length().as_seconds() / 2)
        };
        match witnesses.clone().next() {
            None => leap.length() > SUSPECT_LEAP && view.now < leap.until + RETURN_GRACE,
            Some(_) => witnesses.all(|(_, contact)| denies(contact)),
        }
    })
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
