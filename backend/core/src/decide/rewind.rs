//! Works out what a database that went back in time has lost, and how the record admits it.

use goliash_shared::time::Timestamp;
use uuid::Uuid;

use crate::estate::{Estate, Gap, WorkloadId};
use crate::log::Link;
use crate::log::event::Event;
use crate::log::incident::Incident;
use crate::state::{Report, Row, WorkspaceState};

pub struct Loss {
    /// The end of the log as it was known.
    link: Link,
    span: Gap,
    /// When the rewind before this one was recorded.
    earlier_rewind: Option<Timestamp>,
    /// Since when each target's record is not whole.
    targets: Vec<(Uuid, Timestamp)>,
}

impl Loss {
    /// `known` is what a process held, and `found` what the database holds now.
    pub fn between(known: &WorkspaceState, found: &WorkspaceState) -> Self {
        let since = |(id, report): (&Uuid, &Report)| {
            let kept = found.latest.reports.get(id).filter(|kept| kept.snapshot_id != report.snapshot_id)?;
            // A later report was delivered after the rewind, and does not show where the loss began.
            let last_kept = (kept.collected_at < report.collected_at).then_some(kept.collected_at);
            Some((*id, last_kept.or_else(|| first_lost_change(&known.estate, &found.estate, *id))?))
        };
        let mut targets: Vec<(Uuid, Timestamp)> = known.latest.reports.iter().filter_map(since).collect();
        targets.sort_unstable();
        let last_write = |state: &WorkspaceState| {
            let reports = state.latest.reports.values().map(|report| report.received_at);
            reports
                .chain(state.latest.contacts.values().map(|contact| contact.at))
                .chain(state.latest.clock_track(&state.estate).reached)
                .max()
        };
        let until = last_write(known).unwrap_or(Timestamp::from_seconds(0));
        let from =
            targets.iter().map(|(_, since)| *since).chain(last_write(found)).fold(until, Timestamp::min);
        Self {
            link: known.estate.link,
            span: Gap { from, until },
            earlier_rewind: known.estate.rewound_at,
            targets,
        }
    }

    /// The events and rows that record it, less what another process has recorded already.
    pub fn record(&self, state: &WorkspaceState) -> (Vec<Event>, Vec<(Uuid, Row)>) {
        let (mut events, mut rows) = (Vec::new(), Vec::new());
        if state.estate.rewound_at <= self.earlier_rewind {
            let (Gap { from, until }, Link { position, hash }) = (self.span, self.link);
            events.push(Event::Incident(Incident::Rewound { from, until, position, hash }));
        }
        for (id, since) in self.targets.iter().copied() {
            let Some((target, report)) = state.estate.targets.get(&id).zip(state.latest.reports.get(&id))
            else {
                continue;
            };
            if report.collected_at <= since {
                rows.push((id, Row::Report(Report { lost_after: Some(since), ..report.clone() })));
            } else if !target.gaps.iter().any(|gap| (gap.from..gap.until).contains(&since)) {
                events.push(Event::ReportingGap {
                    target: id,
                    stale_from: since,
                    resumed_at: report.collected_at,
                });
            }
        }
        (events, rows)
    }
}

/// The moment before the first of a target's revisions that only `known` has.
fn first_lost_change<'a>(known: &'a Estate, found: &'a Estate, target: Uuid) -> Option<Timestamp> {
    let (own, kept) = (known.targets.get(&target)?, found.targets.get(&target)?);
    let whole_from = known.retention.whole_from().max(found.retention.whole_from());
    let times = |estate: &'a Estate, id: &WorkloadId| {
        estate.workload(*id).revisions.iter().map(|revision| revision.at).filter(move |at| *at >= whole_from)
    };
    let first_lost = own.workloads.iter().filter_map(|(key, id)| {
        let mut kept = kept.workloads.get(key).into_iter().flat_map(|id| times(found, id));
        times(known, id).find(|at| kept.next() != Some(*at))
    });
    first_lost.min().map(Timestamp::just_before)
}
