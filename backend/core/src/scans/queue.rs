//! Which image a host's scanner should take next.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::scan::ScanOffer;
use goliash_shared::time::{Span, Timestamp};
use uuid::Uuid;

use super::uses;
use crate::estate::{Estate, ImageId, PRESENT, is_recent};
use crate::log::event::Digest;
use crate::state::{Check, EstateAt, SERVER, ScanAttempt};

/// How long after its last use an image is still pulled. A new scanner must not pull a year of builds.
const PULLED_WITHIN: Span = Span::days(7);
const MATCH_INTERVAL: Span = Span::days(1);
/// Longer than a scanner may run, so that only a host that died loses its job to another.
const LEASE: Span = Span::minutes(30);
const FIRST_BACKOFF: Span = Span::minutes(1);

/// The images that are worth scanning, the most recently used first.
#[derive(Default)]
pub struct Queue(pub Vec<Candidate>);

pub struct Candidate {
    pub digest: Digest,
    pub repository: String,
    /// The agents whose targets ran it, and [`SERVER`] for targets with no agent.
    pub holders: BTreeSet<Uuid>,
    last_used: Timestamp,
}

pub enum Work {
    Pull,
    /// The hash of the SBOM, and the digest that its record is kept under.
    Match(String, Digest),
}

impl Queue {
    /// Before `horizon` the retention has ended.
    pub fn of(estate: &Estate, now: Timestamp, horizon: Timestamp) -> Self {
        let has_sbom =
            |digest: &Digest| estate.scans.of_image(digest).any(|(_, one)| one.sbom_hash.is_some());
        let mut by_digest: BTreeMap<&Digest, (ImageId, Timestamp, BTreeSet<Uuid>)> = BTreeMap::new();
        for workload in estate.workloads.iter() {
            let holder = estate.targets[workload.target].agent.unwrap_or(SERVER);
            for one in uses::between(estate, workload, horizon, PRESENT) {
                let digest = estate.catalog.image(one.image).digest;
                let Some(digest) = digest.filter(|own| one.until > now - PULLED_WITHIN || has_sbom(own))
                else {
                    continue;
                };
                let new = || (one.image, one.until, BTreeSet::new());
                let (_, last_used, holders) = by_digest.entry(estate.scans.whole(digest)).or_insert_with(new);
                *last_used = one.until.max(*last_used);
                holders.insert(holder);
            }
        }
        let candidate = |(image, last_used, holders): (ImageId, Timestamp, BTreeSet<Uuid>)| {
            let image = estate.catalog.image(image);
            Some(Candidate {
                digest: image.digest?.clone(),
                repository: image.repository.to_owned(),
                holders,
                last_used,
            })
        };
        let mut all: Vec<Candidate> = by_digest.into_values().filter_map(candidate).collect();
        all.sort_by_key(|one| std::cmp::Reverse(one.last_used));
        Self(all)
    }

    /// Whether one of the holder's targets ran the image.
    pub fn is_held(&self, estate: &Estate, digest: &Digest, holder: Uuid) -> bool {
        let whole = estate.scans.whole(digest);
        self.0.iter().any(|one| one.holders.contains(&holder) && estate.scans.whole(&one.digest) == whole)
    }
}

impl Candidate {
    /// What `host` should do about it now. An agent is asked only about what its own targets ran.
    pub fn work(&self, view: &EstateAt<'_>, host: Uuid, offer: &ScanOffer) -> Option<Work> {
        let (scans, now, source) = (&view.estate.scans, view.now, offer.scanner.as_str());
        let requested_at = view.latest.checks.get(Check::EXPLOITED).and_then(|check| check.requested_at);
        let is_asked_since = |at: Timestamp| requested_at.is_some_and(|asked| at < asked && asked <= now);
        let statuses = || scans.digests_of(&self.digest).filter_map(|digest| view.latest.scans.get(digest));
        let must_wait = |(other, attempt): (&Uuid, &ScanAttempt)| match *other == host {
            true => {
                let backoff =
                    Span::seconds(FIRST_BACKOFF.as_seconds() << attempt.failures.saturating_sub(1).min(16));
                attempt.failures > 0
                    && is_recent(attempt.began_at, backoff.min(MATCH_INTERVAL), now)
                    && !is_asked_since(attempt.began_at)
            }
            false => !attempt.has_ended && is_recent(attempt.began_at, LEASE, now),
        };
        if (host != SERVER && !self.holders.contains(&host))
            || statuses().flat_map(|one| &one.attempts).any(must_wait)
        {
            return None;
        }
        let is_current = |(at, built_at): &(Timestamp, Option<Timestamp>)| {
            is_recent(*at, MATCH_INTERVAL, now)
                && !is_asked_since(*at)
                && offer.database_built_at <= *built_at
        };
        let own = scans.of_image(&self.digest).filter(|(_, record)| record.source == source);
        match own.into_iter().find_map(|(digest, record)| Some((digest, record.sbom_hash.clone()?))) {
            Some((digest, hash)) => {
                let matched = view.latest.scans.get(digest).and_then(|status| status.matched.get(source));
                (!matched.is_some_and(is_current)).then(|| Work::Match(hash, digest.clone()))
            }
            None => {
                // The other tool's SBOM is of no use, but while that tool keeps matching it one pull is enough.
                let mut matches = statuses().flat_map(|status| status.matched.values());
                let is_kept_up = matches.any(|(at, _)| is_recent(*at, Span::days(3), now));
                (!is_kept_up && self.last_used > now - PULLED_WITHIN).then_some(Work::Pull)
            }
        }
    }
}
