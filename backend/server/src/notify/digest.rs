//! Groups a digest as Updates is grouped: one line for an entry, in place of the events about its items.

use std::collections::BTreeMap;

use goliash_core::estate::Estate;
use goliash_shared::api::{Change, ChangePart, DriftKind, EventType, Jump, Update, Urgency};
use goliash_shared::time::Timestamp;

use super::message::Item;
use super::place::Place;
use super::stored_rule::Terms;

/// The open entries that the rule is for, of those that can change with no event.
pub(super) fn selected<'a>(changes: &'a [Change], terms: &Terms, estate: &Estate) -> Vec<&'a Change> {
    let sends = |kind: EventType| terms.events.is_empty() || terms.events.contains(&kind);
    let is_wanted = |change: &&Change| {
        let jump = match change.urgency {
            Urgency::Minor => Jump::Minor,
            Urgency::Patch => Jump::Patch,
            Urgency::Exploited | Urgency::Eol | Urgency::EolSoon | Urgency::Major | Urgency::Behind => {
                Jump::Major
            }
        };
        let has_release = change.urgency != Urgency::Behind && change.newest() != change.running;
        let is_its_place = |(part, environment): (Option<&ChangePart>, &str)| {
            let (app, owner) = (part.and_then(|part| part.app.clone()), change.owner_of(part).cloned());
            terms.takes_service(estate, part.and_then(|part| part.service.as_deref()))
                && Place { app, environment: Some(environment.to_owned()), owner, service: None }
                    .is_taken(terms, estate)
        };
        (sends(EventType::DriftDetected) || (has_release && sends(EventType::NewRelease)))
            && terms.min_jump.is_none_or(|least| jump >= least)
            && change.places().into_iter().any(is_its_place)
    };
    changes
        .iter()
        .filter(|change| !change.acknowledged && !change.is_only_items())
        .filter(is_wanted)
        .collect()
}

/// The entries first, most urgent first, and then the other events.
///
/// `untold` are the ids of the entries to tell even with no event, each with the digest's hour.
pub(super) fn grouped(
    events: Vec<Item>,
    changes: &[Change],
    untold: &BTreeMap<&str, Timestamp>,
) -> Vec<Item> {
    let mut by_service: BTreeMap<&str, Vec<(usize, &Update)>> = BTreeMap::new();
    for (index, change) in changes.iter().enumerate() {
        change.items.iter().for_each(|item| by_service.entry(&item.service).or_default().push((index, item)));
    }
    let (mut folded, mut others) = (vec![Vec::new(); changes.len()], Vec::new());
    for event in events {
        let candidates = event.service.as_deref().and_then(|name| by_service.get(name)).into_iter().flatten();
        let mut about: Vec<usize> =
            candidates.filter(|(_, item)| is_about(&event, item)).map(|(index, _)| *index).collect();
        about.dedup();
        let is_put_off = about.iter().any(|index| !changes[*index].put_offs.is_empty());
        about.retain(|index| !changes[*index].acknowledged);
        about.iter().for_each(|index| folded[*index].push(event.clone()));
        if about.is_empty() && !is_put_off {
            others.push(event);
        }
    }
    let entry = |(change, events): (&Change, Vec<Item>)| {
        let at = events.first().map(|event| event.at).or(untold.get(change.id.as_str()).copied())?;
        Some(Item::of_change(change, events, at))
    };
    changes.iter().zip(folded).filter_map(entry).chain(others).collect()
}

fn is_about(event: &Item, item: &Update) -> bool {
    let kind = match event.kind {
        Some(EventType::NewRelease) => Some(DriftKind::Upstream),
        Some(EventType::DriftDetected) => event.note.as_deref().and_then(|note| note.parse().ok()),
        _ => None,
    };
    item.drifts.iter().any(|drift| Some(drift.kind) == kind)
        && event.component.as_ref().zip(item.component.as_ref()).is_none_or(|(one, other)| one == other)
        && event.environment.as_ref().is_none_or(|name| *name == item.environment)
        && item.app.as_ref().filter(|_| item.split).is_none_or(|app| event.apps.contains(app))
}
