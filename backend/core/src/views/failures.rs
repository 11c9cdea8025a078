//! Which changes to an environment failed, and how long it took to recover from each.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

use goliash_shared::api::{DriftKind, Resolution};
use goliash_shared::time::{Span, Timestamp};
use rayon::prelude::*;

use super::deploys::{Deploy, LineKey};
use super::stints::{self, Stint, is_labelled};
use crate::collections::FastMap;
use crate::drift::records;
use crate::estate::{DriftId, Estate, HistoryKind, PRESENT, ServiceId};
use crate::lines::LineFinder;

/// Trouble that begins later than this is not put down to the version's arrival.
const BLAMED_FOR: Span = Span::days(1);

/// What became of the changes to one line in one environment, or to many lines.
#[derive(Default)]
pub struct Outcomes {
    pub changes: u32,
    /// For each that failed, how long it took to recover. None while it lasts.
    pub failures: Vec<Option<Span>>,
}

/// What shows that a version failed.
struct Sign {
    version: String,
    /// A moment at which it was there.
    at: Timestamp,
    kind: SignKind,
}

#[derive(Clone, Copy)]
enum SignKind {
    /// It was rolled back or abandoned.
    Retreat,
    /// It was failing or stuck until then, or [`PRESENT`].
    Trouble(Timestamp),
    /// Its tag was moved back to an earlier image then.
    Untagged(Timestamp),
    /// Another workload brought an older version back. That counts if this one went before then.
    Undercut(Timestamp),
}

/// The signs of failure since one moment.
pub struct Failures<'a> {
    estate: &'a Estate,
    finder: LineFinder<'a>,
    start: Timestamp,
    /// Rollbacks and abandoned rollouts, with the version that was given up.
    retreats: BTreeMap<(LineKey, &'a str), Vec<(String, Timestamp)>>,
    /// Each announced `rollout` drift, and when it recovered.
    troubles: HashMap<ServiceId, BTreeMap<DriftId, Timestamp>>,
}

impl<'a> Failures<'a> {
    pub fn since(estate: &'a Estate, start: Timestamp) -> Self {
        let (retreats, troubles) = Default::default();
        let mut found = Self { estate, finder: LineFinder::new(estate), start, retreats, troubles };
        let (entries, directions) = (Vec::from_iter(estate.history_since(start)), FastMap::default);
        let judged = entries.into_par_iter().map_init(directions, |known, entry| {
            let direction = |from, to| *known.entry((from, to)).or_insert_with(|| estate.direction(from, to));
            (entry, estate.is_rollback_by(entry, direction))
        });
        for (entry, is_rollback) in judged.collect::<Vec<_>>() {
            let (workload, given_up) = match entry.kind {
                HistoryKind::VersionChanged { workload, from, .. } if is_rollback => (workload, from),
                HistoryKind::RolloutAbandoned { workload, to, .. } => (workload, to),
                HistoryKind::DriftDetected { drift } | HistoryKind::DriftResolved { drift } => {
                    let record = &estate.drifts[&drift];
                    let is_well = matches!(entry.kind, HistoryKind::DriftResolved { .. })
                        && record.resolution == Some(Resolution::Recovered);
                    if record.kind == DriftKind::Rollout {
                        found
                            .troubles
                            .entry(record.service)
                            .or_default()
                            .insert(drift, if is_well { entry.at } else { PRESENT });
                    }
                    continue;
                }
                _ => continue,
            };
            let seen =
                estate.reported_workload_at(workload, entry.at).filter(|seen| !seen.target.only_declares());
            let place = seen.and_then(|seen| {
                Some(((seen.service?, found.finder.line(&seen, entry.at)?), seen.environment()?))
            });
            if let Some(place) = place {
                let version = estate.catalog.image(given_up).version().to_string();
                found.retreats.entry(place).or_default().push((version, entry.at.just_before()));
            }
        }
        found
    }

    /// `deploys` are those of that line and environment.
    pub fn outcomes(&mut self, line: &LineKey, environment: &'a str, deploys: &[Deploy<'_>]) -> Outcomes {
        let changes: Vec<&Deploy<'_>> =
            deploys.iter().filter(|deploy| deploy.at >= self.start && !deploy.is_return).collect();
        let mut outcomes = Outcomes { changes: changes.len() as u32, failures: Vec::new() };
        // A change fails once, however often it is tried.
        let mut failed: Vec<(Option<usize>, String)> = Vec::new();
        for Sign { version, at, kind } in self.signs(line, environment, deploys) {
            let stints = stints::of(&mut self.finder, (line, environment), &version);
            let Some(&Stint { from, until, .. }) = stints.iter().rfind(|stint| stint.from <= at) else {
                continue;
            };
            let is_its = |deploy: &&Deploy<'_>| is_labelled(deploy.version, &version);
            let deploy = changes
                .iter()
                .rposition(|deploy| is_its(deploy) && deploy.at <= at)
                .or_else(|| changes.iter().position(is_its));
            let began = deploy
                .map(|index| changes[index])
                .filter(|deploy| deploy.is_retag)
                .map_or(from, |deploy| deploy.at.max(from));
            let is_new = deploy.is_some() || (!stints[0].is_baseline && stints[0].from >= self.start);
            let change = (deploy, version);
            let (counts, end) = match kind {
                SignKind::Retreat => (true, until),
                SignKind::Trouble(well) => (at <= began + BLAMED_FOR, until.min(well)),
                SignKind::Untagged(back) => (true, back),
                SignKind::Undercut(next) => (until < next, until),
            };
            if is_new && counts && !failed.contains(&change) {
                outcomes.changes += u32::from(deploy.is_none());
                outcomes.failures.push((end != PRESENT).then(|| end - began.min(end)));
                failed.push(change);
            }
        }
        outcomes
    }

    /// Oldest first.
    fn signs(&self, line: &LineKey, environment: &'a str, deploys: &[Deploy<'_>]) -> Vec<Sign> {
        let undone = |index: usize| {
            let (tried, back) = (&deploys[index - 1], &deploys[index]);
            let kind = match back.is_retag {
                true => SignKind::Untagged(back.at),
                false => SignKind::Undercut(deploys.get(index + 1).map_or(PRESENT, |next| next.at)),
            };
            let is_undone = back.is_return
                && !tried.is_return
                && back.version.compare(tried.version) != Some(Ordering::Greater);
            is_undone.then(|| Sign { version: tried.version.to_string(), at: back.at.just_before(), kind })
        };
        let retreats = self.retreats.get(&(line.clone(), environment)).into_iter().flatten();
        let retreats =
            retreats.map(|(version, at)| Sign { version: version.clone(), at: *at, kind: SignKind::Retreat });
        let troubles = self.troubles.get(&line.0).into_iter().flatten().filter_map(|(id, until)| {
            let record = &self.estate.drifts[id];
            let is_here = self.estate.config.environment_name(record.environment) == environment
                && records::may_be_of(&line.1, record, environment);
            let (version, _) = record.announced.as_ref().filter(|_| is_here)?;
            Some(Sign { version: version.clone(), at: record.since, kind: SignKind::Trouble(*until) })
        });
        let mut signs: Vec<Sign> =
            retreats.chain(troubles).chain((1..deploys.len()).filter_map(undone)).collect();
        signs.sort_by_key(|sign| sign.at);
        signs
    }
}
