//! How long each vulnerability and each end of life lasted in a service and environment, against its deadline.

mod stretches;

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::api::{AcknowledgementKind, DeadlineKind, DriftKind, Resolution, line_title};
use goliash_shared::scan::ScanSeverity;
use goliash_shared::time::{Span, Timestamp};
use rayon::prelude::*;

use super::exceptions;
use crate::estate::{
    Acknowledgement, AdvisoryId, DriftRecord, EnvironmentId, Estate, Name, PRESENT, Rating, ServiceId,
};
use crate::lines::LineFinder;
use crate::scans::running;
use crate::scans::uses::{ImageKey, ImageName};
use stretches::{SHORTEST_FIX, predecessors};
pub use stretches::{Scope, Stretch, stretches};

type Exceptions<'a> = Vec<(u32, &'a Acknowledgement, Timestamp)>;

/// An unbroken time in which a service had a vulnerability, or a version at its end of life, in one environment.
pub struct Lapse {
    /// An advisory's id, or the version that is at its end of life.
    pub id: String,
    /// None for an end of life.
    pub rating: Option<Rating>,
    pub environment: Option<String>,
    /// Or the workload's name, if no service claims it.
    pub service: String,
    pub images: BTreeSet<String>,
    pub from: Timestamp,
    /// None if it lasted beyond the period.
    pub to: Option<Timestamp>,
    /// When it both ran and had been reported. Its deadline runs from here.
    pub known_at: Timestamp,
    pub due: Option<Timestamp>,
    pub outcome: Outcome,
    /// The ids of the acknowledgements that covered it at some time.
    pub exceptions: Vec<u32>,
}

/// The worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Overdue,
    FixedLate,
    Open,
    /// It ended, but nothing shows a fix: what followed is not scanned, or it was moved, or is no longer watched.
    Unconfirmed,
    Excepted,
    Fixed,
    /// It was gone before a scan reported it.
    FoundLater,
}

impl Outcome {
    pub const ALL: [Self; 7] = [
        Self::Overdue,
        Self::FixedLate,
        Self::Open,
        Self::Unconfirmed,
        Self::Excepted,
        Self::Fixed,
        Self::FoundLater,
    ];

    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Overdue => "overdue",
            Self::FixedLate => "fixed_late",
            Self::Open => "open",
            Self::Unconfirmed => "unconfirmed",
            Self::Excepted => "excepted",
            Self::Fixed => "fixed",
            Self::FoundLater => "found_later",
        }
    }
}

/// The worst first. `is_listed` chooses the vulnerabilities, and `is_scanned` says whether an image's scan could have
/// found what was known at a moment.
pub fn lapses<'a>(
    estate: &'a Estate,
    scope: &Scope<'_>,
    places: &[Vec<Stretch<'a>>],
    is_listed: impl Fn(Rating) -> bool + Sync,
    is_scanned: impl Fn(ImageKey<'a>, Timestamp) -> bool + Sync,
) -> Vec<Lapse> {
    let mut exceptions: BTreeMap<ServiceId, Exceptions<'a>> = BTreeMap::new();
    for (id, one, withdrawn_at) in exceptions::acknowledgements(estate) {
        let end = one.terms.until.into_iter().chain(withdrawn_at).min().unwrap_or(PRESENT);
        exceptions.entry(one.service).or_default().push((id, one, end));
    }
    let of_service =
        |id: Option<ServiceId>| id.and_then(|id| exceptions.get(&id)).map_or(&[][..], Vec::as_slice);
    let mut arrivals: Vec<&Stretch<'a>> = places.iter().flatten().collect();
    arrivals.par_sort_by_key(|one| arrival(one, one.from));
    let predecessors = predecessors(places);
    let of_place = |(index, place): (usize, &Vec<Stretch<'a>>)| {
        let earlier = |(own, end): &(usize, Timestamp)| predecessors[*own].filter(|(_, before)| before < end);
        let names = std::iter::successors(Some((index, PRESENT)), earlier);
        let mut by_advisory: BTreeMap<AdvisoryId, Vec<(Stretch<'a>, Rating, Timestamp)>> = BTreeMap::new();
        for one in names.flat_map(|(own, end)| places[own].iter().filter(move |one| one.until <= end)) {
            for (id, rating, found_at) in running::advisories(estate, ImageKey::of(estate, one.image)) {
                by_advisory.entry(id).or_default().push((*one, rating, found_at));
            }
        }
        let judge = Judge {
            estate,
            scope,
            place,
            arrivals: &arrivals,
            exceptions: of_service(place[0].seen.service),
            is_scanned: &is_scanned,
        };
        let all = by_advisory.into_iter().flat_map(|(id, found)| judge.vulnerability(id, found, &is_listed));
        all.collect::<Vec<Lapse>>()
    };
    let mut all: Vec<Lapse> = places.par_iter().enumerate().flat_map_iter(of_place).collect();
    let ending = estate.drifts.values().filter(|drift| drift.kind == DriftKind::Eol);
    all.extend(ending.filter_map(|drift| end_of_life(estate, scope, drift, of_service(Some(drift.service)))));
    all.par_sort_by(|one, other| {
        let key = |lapse: &Lapse| (lapse.outcome, lapse.rating.map(Rating::rank), lapse.known_at);
        (key(one), &one.id, &one.service, &one.environment).cmp(&(
            key(other),
            &other.id,
            &other.service,
            &other.environment,
        ))
    });
    all
}

/// The shortest deadline that applies.
pub fn deadline(estate: &Estate, rating: Rating) -> Option<Span> {
    let of_severity = match rating.severity {
        ScanSeverity::Critical => Some(DeadlineKind::Critical),
        ScanSeverity::High => Some(DeadlineKind::High),
        ScanSeverity::Medium => Some(DeadlineKind::Medium),
        ScanSeverity::Low => Some(DeadlineKind::Low),
        ScanSeverity::Unknown => None,
    };
    let kinds = of_severity.into_iter().chain(rating.is_exploited.then_some(DeadlineKind::Exploited));
    kinds.filter_map(|kind| estate.scans.deadlines.get(&kind).copied()).min()
}

struct Judge<'a, 'b> {
    estate: &'a Estate,
    scope: &'b Scope<'b>,
    place: &'b [Stretch<'a>],
    /// Those of all places, ordered by [`arrival`].
    arrivals: &'b [&'b Stretch<'a>],
    exceptions: &'b [(u32, &'a Acknowledgement, Timestamp)],
    is_scanned: &'b (dyn Fn(ImageKey<'a>, Timestamp) -> bool + Sync),
}

impl<'a> Judge<'a, '_> {
    /// `found` has the stretches under the service's earlier names too, whose deadlines run on.
    fn vulnerability(
        &self,
        id: AdvisoryId,
        mut found: Vec<(Stretch<'a>, Rating, Timestamp)>,
        is_listed: impl Fn(Rating) -> bool,
    ) -> Vec<Lapse> {
        found.sort_by_key(|(one, ..)| one.from);
        let (mut lapses, mut rest) = (Vec::new(), &found[..]);
        while let Some((first, rating, _)) = rest.first() {
            let mut until = first.until;
            let joined = rest.iter().take_while(|(one, ..)| {
                let continues = one.from - SHORTEST_FIX <= until;
                until = if continues { until.max(one.until) } else { until };
                continues
            });
            let (run, later) = rest.split_at(joined.count());
            let rating = run.iter().fold(*rating, |worst, (_, rating, _)| worst.join(*rating));
            let known_at =
                run.iter().map(|(one, _, found_at)| one.from.max(*found_at)).min().unwrap_or(first.from);
            let own = run.iter().map(|(one, ..)| *one).filter(|one| one.place() == self.place[0].place());
            let own: Vec<Stretch<'a>> = own.collect();
            let until = own.iter().map(|one| one.until).max();
            let until = until.filter(|until| *until > self.scope.from && is_listed(rating));
            lapses.extend(until.map(|until| self.lapse(id, rating, &own, (known_at, until))));
            rest = later;
        }
        lapses
    }

    fn lapse(
        &self,
        id: AdvisoryId,
        rating: Rating,
        own: &[Stretch<'a>],
        (known_at, until): (Timestamp, Timestamp),
    ) -> Lapse {
        let (estate, first) = (self.estate, own[0]);
        let last: Vec<&Stretch<'a>> = own.iter().filter(|one| one.until == until).collect();
        let follows = |next: &&Stretch<'a>| {
            let is_same_program = |one: &&Stretch<'a>| {
                one.seen.id == next.seen.id
                    && estate.catalog.repository(one.image) == estate.catalog.repository(next.image)
            };
            let is_new = own.iter().any(|one| one.from < next.from && next.from <= one.until);
            next.from <= until && until < next.until && (is_new || last.iter().any(is_same_program))
        };
        let mut successors: Vec<&Stretch<'a>> = self.place.iter().filter(follows).collect();
        if successors.is_empty() {
            successors.extend(last.iter().flat_map(|one| self.stand_ins(one)));
        }
        let is_free_of_it = |next: &&Stretch<'a>| {
            let key = ImageKey::of(estate, next.image);
            (self.is_scanned)(key, known_at)
                && running::advisories(estate, key).into_iter().all(|(found, ..)| found != id)
        };
        let is_confirmed =
            last.iter().all(|one| !one.is_remapped && one.seen.target.deleted_at != Some(until))
                && successors.iter().all(is_free_of_it);
        let mut finder = LineFinder::new(estate);
        let covering = self.exceptions.iter().filter(|(_, one, _)| {
            one.vulnerability.as_deref().is_some_and(|named| estate.scans.named(named).contains(&id))
                && own.iter().all(|own| running::is_for(one, &own.seen, own.from, &mut finder))
        });
        let lapse = Lapse {
            id: estate.scans.advisory(id).0.to_owned(),
            rating: Some(rating),
            environment: first.seen.environment().map(str::to_owned),
            service: first.seen.service_name().unwrap_or(first.seen.name()).to_owned(),
            images: own.iter().map(|one| ImageName(estate, one.image).to_string()).collect(),
            from: first.from,
            to: Some(until).filter(|until| *until <= self.scope.to),
            known_at,
            due: deadline(estate, rating).map(|span| known_at + span),
            outcome: Outcome::Open,
            exceptions: Vec::new(),
        };
        lapse.judged(self.scope, is_confirmed, covering)
    }

    /// What came from the same repository into the same environment as `gone` went. It may be `gone` under a new name.
    fn stand_ins(&self, gone: &Stretch<'a>) -> impl Iterator<Item = &Stretch<'a>> {
        let index =
            |at: Timestamp| self.arrivals.partition_point(|one| arrival(one, one.from) < arrival(gone, at));
        let until = gone.until.min(self.scope.to);
        let around = &self.arrivals[index(until - SHORTEST_FIX)..index(until + SHORTEST_FIX)];
        around.iter().copied().filter(move |next| next.until > until)
    }
}

fn arrival(one: &Stretch<'_>, at: Timestamp) -> (Option<EnvironmentId>, Name, Timestamp) {
    (one.seen.placement.environment, one.seen.estate.catalog.repository(one.image), at)
}

fn end_of_life(
    estate: &Estate,
    scope: &Scope<'_>,
    drift: &DriftRecord,
    exceptions: &[(u32, &Acknowledgement, Timestamp)],
) -> Option<Lapse> {
    let environment = estate.config.environment_name(drift.environment);
    let overlaps = drift.since <= scope.to && drift.closed_at.is_none_or(|end| end > scope.from);
    let covering = exceptions.iter().filter(|(_, one, _)| {
        one.kind == AcknowledgementKind::Drift
            && one.terms.environment.is_none_or(|id| id == drift.environment.0)
            && (one.component.is_none() || one.component == drift.component)
            && (one.terms.app.is_none() || one.terms.app == drift.app)
            && (one.terms.until_version.is_none() || drift.since <= one.created_at)
    });
    let lapse = Lapse {
        id: drift.announced.as_ref().map(|(running, _)| running.clone()).unwrap_or_default(),
        rating: None,
        environment: Some(environment.to_owned()),
        service: line_title(
            &estate.service(drift.service).name,
            drift.component.as_deref(),
            drift.app.as_deref(),
        ),
        images: BTreeSet::new(),
        from: drift.since,
        to: drift.closed_at.filter(|end| *end <= scope.to),
        known_at: drift.since,
        due: estate.scans.deadlines.get(&DeadlineKind::Eol).map(|span| drift.since + *span),
        outcome: Outcome::Open,
        exceptions: Vec::new(),
    };
    let is_confirmed = drift.resolution.is_some_and(Resolution::is_a_fix);
    (overlaps && scope.takes(Some(environment))).then(|| lapse.judged(scope, is_confirmed, covering))
}

impl Lapse {
    /// An exception excuses a missed deadline only if it held from that deadline on, without a break.
    fn judged<'a>(
        mut self,
        scope: &Scope<'_>,
        is_confirmed: bool,
        exceptions: impl Iterator<Item = &'a (u32, &'a Acknowledgement, Timestamp)>,
    ) -> Self {
        let end = self.to.unwrap_or(scope.to);
        let mut held: Vec<_> =
            exceptions.filter(|(_, one, until)| one.created_at <= end && *until > self.from).collect();
        held.sort_by_key(|(id, one, _)| (one.created_at, *id));
        self.exceptions = held.iter().map(|(id, ..)| *id).collect();
        let missed = self.due.filter(|due| *due < end);
        let excused_until = held.iter().fold(missed.unwrap_or(end), |reached, (_, one, until)| {
            if one.created_at <= reached { reached.max(*until) } else { reached }
        });
        self.outcome = match (self.to, missed) {
            _ if end < self.known_at => Outcome::FoundLater,
            (None, _) | (_, Some(_)) if excused_until > end => Outcome::Excepted,
            (None, Some(_)) => Outcome::Overdue,
            (None, None) => Outcome::Open,
            (Some(_), _) if !is_confirmed => Outcome::Unconfirmed,
            (Some(_), Some(_)) => Outcome::FixedLate,
            (Some(_), None) => Outcome::Fixed,
        };
        self
    }
}
