//! Putting off an entry of the grouped Updates, with an acknowledgement for each of its items.

use std::collections::BTreeSet;

use goliash_shared::api::{AcknowledgementKind, Change, DriftKind, NewPutOff, Update, Urgency};
use goliash_shared::time::Timestamp;

use super::{acknowledgements, names};
use crate::drift::acknowledgements::reaches;
use crate::estate::{Estate, same_name};
use crate::log::event::Event;
use crate::log::published::{PutOffTerms, Terms, UpstreamEvent};
use crate::refusal::Refusal;

/// Its id, and its events unless the very same holds already.
pub fn add(
    estate: &Estate,
    changes: &[Change],
    new: &NewPutOff,
    now: Timestamp,
) -> Result<(u32, Vec<Event>), Refusal> {
    let change = find(changes, new.change.trim())?;
    let version = new.until_version.as_deref().map(str::trim).filter(|text| !text.is_empty());
    let until = new.until.or(new.duration.map(|duration| now + duration));
    let reason = acknowledgements::reason(new.reason.as_deref())?;
    match (version, until) {
        _ if change.urgency == Urgency::Exploited => Err(Refusal::invalid(
            "change",
            "it has a known exploited vulnerability; acknowledge that one for its service, with a reason",
        )),
        _ if new.until.is_some() && new.duration.is_some() => {
            Err(Refusal::invalid("for", "give a time or a duration, not both"))
        }
        (None, None) => {
            Err(Refusal::invalid("until", "say when it ends: at a version, at a time or after a duration"))
        }
        (_, Some(until)) if until <= now => {
            Err(Refusal::invalid("until", format!("{until} is not in the future")))
        }
        (Some(version), _) if version != change.newest() => {
            let reason =
                format!("the newest version of {} is {}, not {version:?}", change.title, change.newest());
            Err(Refusal::conflict(reason).about("until_version"))
        }
        _ => Ok(()),
    }?;
    let mut holding = change.put_offs.iter().filter(|_| change.acknowledged);
    if let Some(same) = holding
        .find(|one| (one.until_version.as_deref(), one.until, &one.reason) == (version, until, &reason))
    {
        return Ok((same.id, Vec::new()));
    }

    let (mut events, mut acknowledgements) = (Vec::new(), Vec::new());
    for item in &change.items {
        // It may have been renamed or deleted since the entry was listed.
        let service = &estate.service(names::service(estate, &item.service)?).name;
        let limits =
            if version.is_some() { limits(item).into_iter().map(Some).collect() } else { vec![None] };
        for until_version in limits {
            let id = estate.upstreams.last_acknowledgement + 1 + acknowledgements.len() as u32;
            let (service, terms) = (service.clone(), terms(estate, item, until_version, until)?);
            events.push(
                Event::Upstream(UpstreamEvent::Acknowledged { id, service, terms })
                    .for_component(item.component.as_deref())
                    .annotated(reason.clone(), None),
            );
            acknowledgements.push(id);
        }
    }
    let terms = PutOffTerms {
        change: change.id.clone(),
        title: change.title.clone(),
        urgency: change.urgency.to_string(),
        until_version: version.map(str::to_owned),
        until,
        acknowledgements,
    };
    let id = estate.upstreams.last_put_off + 1;
    events.push(Event::Upstream(UpstreamEvent::PutOff { id, terms }).annotated(reason, None));
    Ok((id, events))
}

pub fn withdraw(estate: &Estate, typed: &str) -> Result<Vec<Event>, Refusal> {
    let found = typed.trim().parse().ok().and_then(|id: u32| estate.upstreams.put_offs.get_key_value(&id));
    let (&id, put_off) = found.ok_or_else(|| Refusal::no_such("put-off", typed))?;
    let own =
        put_off.terms.acknowledgements.iter().filter(|id| estate.upstreams.acknowledgements.contains_key(id));
    let withdrawn = own.map(|&id| UpstreamEvent::AcknowledgementWithdrawn { id });
    Ok(withdrawn.chain([UpstreamEvent::PutOffWithdrawn { id }]).map(Event::Upstream).collect())
}

fn find<'a>(changes: &'a [Change], typed: &str) -> Result<&'a Change, Refusal> {
    let tests: [&dyn Fn(&Change) -> bool; 3] =
        [&|one| one.id == typed, &|one| same_name(&one.title, typed), &|one| same_name(&one.name, typed)];
    let matching = tests.iter().map(|test| changes.iter().filter(|one| test(one)).collect::<Vec<&Change>>());
    match matching.into_iter().find(|found| !found.is_empty()).as_deref() {
        Some([only]) => Ok(only),
        Some(several) => {
            let ids: Vec<&str> = several.iter().take(10).map(|one| one.id.as_str()).collect();
            Err(Refusal::invalid(
                "change",
                format!("several entries are called {typed:?}; give an id: {}", ids.join(", ")),
            ))
        }
        None => Err(Refusal::invalid(
            "change",
            format!("Updates has no entry {typed:?}; it may have been done, or have a newer release"),
        )),
    }
}

/// The versions that reach all of an item's drifts. One is enough, unless they have no order.
fn limits(item: &Update) -> BTreeSet<String> {
    let newest = item.newest.as_ref().unwrap_or(&item.running);
    let versions =
        item.drifts.iter().map(|drift| drift.detail.other.as_ref().unwrap_or(&drift.detail.running));
    versions.filter(|version| !reaches(newest, version)).chain([newest]).cloned().collect()
}

fn terms(
    estate: &Estate,
    item: &Update,
    until_version: Option<String>,
    until: Option<Timestamp>,
) -> Result<Terms, Refusal> {
    // Putting off a release must not hide an end of life that comes later.
    let only_releases = item.drifts.iter().all(|drift| drift.kind == DriftKind::Upstream);
    let kind = if only_releases { AcknowledgementKind::Release } else { AcknowledgementKind::Drift };
    Ok(Terms {
        kind: kind.to_string(),
        app: item.app.clone().filter(|_| item.split),
        environment: Some(names::environment(estate, &item.environment)?.0),
        until_version,
        until,
    })
}
