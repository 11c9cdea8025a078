//! What the search can find, and how it ranks that.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use goliash_shared::api::{Line, State, Target, line_title};
use goliash_shared::matrix::{self, Grouping};
use goliash_shared::names::composed;
use goliash_view_model::estate::Estate;
use goliash_view_model::selection::Selection;
use goliash_view_model::tally::Tally;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32String};

use super::navigation::nav_items;
use crate::browser::address::{child, with_query};
use crate::components::service_address;

const RESULTS_SHOWN: usize = 20;

#[derive(Clone, PartialEq)]
pub struct Destination {
    pub kind: &'static str,
    pub name: String,
    pub href: String,
    pub status: Option<Status>,
    letters: Utf32String,
}

#[derive(Clone, PartialEq)]
pub struct Status {
    pub state: State,
    pub reason: String,
    /// An application's unknown lines, which its state may leave out.
    pub unknown: Option<String>,
}

/// All that the search needs of a service.
#[derive(PartialEq, serde::Deserialize)]
pub struct ServiceName {
    pub name: String,
}

/// The pages come first.
pub fn destinations(
    estate: Option<&Estate>,
    services: &[ServiceName],
    targets: &[Target],
) -> Vec<Destination> {
    let mut all = Vec::new();
    let mut add = |kind, name: &str, href, status| {
        all.push(Destination { kind, name: name.to_owned(), href, status, letters: composed(name).into() });
    };
    nav_items().iter().for_each(|item| add("Page", item.title, item.path.to_owned(), None));

    let lines: Vec<&Line> = estate.into_iter().flat_map(Estate::lines).collect();
    for own in lines.chunk_by(|one, other| one.service == other.service) {
        let name = &own[0].service;
        add("Service", name, child("/services", name), worst_status(own.iter().copied()));
        let programs =
            own.iter().filter_map(|line| Some((line.component.as_deref()?, line.upstream.as_deref())));
        for program in programs.clone().map(|(name, _)| name).collect::<BTreeSet<&str>>() {
            let selection = Selection::of_program(name, program, programs.clone());
            let status = worst_status(own.iter().copied().filter(|line| selection.covers_line(line)));
            add(
                "Program",
                &line_title(name, Some(program), None),
                service_address(name, Some(program)),
                status,
            );
        }
    }
    let running: BTreeSet<&String> = lines.iter().map(|line| &line.service).collect();
    for ServiceName { name } in services.iter().filter(|service| !running.contains(&service.name)) {
        let status = Status { state: State::Unknown, reason: "It runs nowhere.".to_owned(), unknown: None };
        add("Service", name, child("/services", name), Some(status));
    }
    for group in matrix::group(&lines, Grouping::Application) {
        let Some(heading) = &group.name else { continue };
        for name in [heading].into_iter().chain(group.parts.iter().filter(|part| *part != heading)) {
            let members = group.lines.iter().map(|index| lines[*index]);
            let members = members.filter(|line| name == heading || line.app.as_ref() == Some(name));
            let tally: Tally = members.clone().map(|line| line.state).collect();
            let status = Status {
                state: matrix::state_of(members, None),
                reason: tally.summary(),
                unknown: tally.unknown(),
            };
            add("Application", name, with_query("/tiles", &[("app", name)]), Some(status));
        }
    }
    targets.iter().for_each(|target| add("Target", &target.name, child("/targets", &target.id), None));
    all
}

fn worst_status<'a>(lines: impl Iterator<Item = &'a Line>) -> Option<Status> {
    let line = lines.min_by_key(|line| line.state)?;
    let subject = (line.state != State::Current && (line.split || line.component.is_some()))
        .then(|| line.title() + ": ");
    Some(Status {
        state: line.state,
        reason: subject.unwrap_or_default() + &line.state_reason,
        unknown: None,
    })
}

pub fn best_matches<'a>(all: &'a [Destination], typed: &str, matcher: &mut Matcher) -> Vec<&'a Destination> {
    let pattern = Pattern::new(&composed(typed), CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    // Kept in order as it fills, since a first letter matches thousands and sorting them all would show.
    let mut found = Vec::with_capacity(RESULTS_SHOWN + 1);
    for one in all {
        let Some(score) = pattern.score(one.letters.slice(..), matcher) else { continue };
        let rank = (Reverse(score), one.name.len());
        if found.get(RESULTS_SHOWN - 1).is_none_or(|(last, _)| rank < *last) {
            found.insert(found.partition_point(|(other, _)| *other <= rank), (rank, one));
            found.truncate(RESULTS_SHOWN);
        }
    }
    found.into_iter().map(|(_, one)| one).collect()
}
