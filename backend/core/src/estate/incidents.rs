//! Folds the incidents of the record.

use std::ops::DerefMut;

use goliash_shared::time::Timestamp;

use super::{ClockTrack, Estate, Gap, Upstreams};
use crate::log::incident::{Correction, Incident};

impl Estate {
    pub(super) fn apply_incident(&mut self, incident: &Incident, at: Timestamp) {
        match incident {
            Incident::Rewound { .. } => self.rewound_at = Some(at),
            Incident::ClockCorrected(correction) => {
                self.redate(*correction);
                self.clock = ClockTrack::starting_at(at);
            }
            Incident::Repaired { .. } | Incident::SetAside { .. } => {}
        }
    }

    /// Moves every time that came from the server's clock.
    fn redate(&mut self, correction: Correction) {
        let correct = |time: &mut Timestamp| *time = correction.applied_to(*time);
        let correct_gaps = |gaps: &mut Vec<Gap>| {
            gaps.iter_mut().flat_map(|gap| [&mut gap.from, &mut gap.until]).for_each(correct);
            gaps.retain(|gap| gap.from < gap.until);
        };
        for target in self.targets.values_mut() {
            correct_gaps(&mut target.gaps);
            target.platforms.0.iter_mut().for_each(|(since, _)| correct(since));
            // These are deadlines, which may rightly lie ahead.
            let ahead = Correction { from: correction.from + target.stale_after(), ..correction };
            target.missed.values_mut().for_each(|deadline| *deadline = ahead.applied_to(*deadline));
            let departures = target.departed.values_mut().map(|departure| &mut departure.at);
            let times =
                [&mut target.deleted_at, &mut target.began_at, &mut target.observed_at].into_iter().flatten();
            times.chain(departures).for_each(correct);
        }
        for workload in self.workloads.iter_mut().map(DerefMut::deref_mut) {
            correct_gaps(&mut workload.gaps);
            let placements = workload.placements.iter_mut().map(|placement| &mut placement.at);
            workload.revisions.times_mut().chain(placements).for_each(correct);
        }
        let sources = self.charts.sources.values_mut().flat_map(|histories| histories.values_mut());
        sources.flat_map(|history| &mut history.0).for_each(|(since, _)| correct(since));
        for repository in self.upstreams.repositories.values_mut() {
            let listed = repository.details.values_mut().flat_map(|details| &mut details.listed_at);
            listed.chain(&mut repository.changed_at).for_each(correct);
        }
        let Upstreams { acknowledgements, withdrawn_acknowledgements, put_offs, withdrawn_put_offs, .. } =
            &mut *self.upstreams;
        let ends = withdrawn_acknowledgements.iter_mut().map(|(.., at)| at);
        ends.chain(withdrawn_put_offs.iter_mut().map(|(.., at)| at)).for_each(correct);
        let acknowledgements =
            acknowledgements.values_mut().chain(withdrawn_acknowledgements.iter_mut().map(|(_, one, _)| one));
        let put_offs = put_offs.values_mut().chain(withdrawn_put_offs.iter_mut().map(|(_, one, _)| one));
        let terms = acknowledgements
            .map(|one| (&mut one.created_at, &mut one.terms.until))
            .chain(put_offs.map(|one| (&mut one.created_at, &mut one.terms.until)));
        for (created_at, until) in terms.filter(|(created_at, _)| **created_at > correction.from) {
            until.iter_mut().chain([created_at]).for_each(correct);
        }
        (self.config.epoch_starts.iter_mut())
            .chain(self.services.iter_mut().map(|service| &mut service.changed_at))
            .chain(
                self.drifts
                    .values_mut()
                    .flat_map(|drift| drift.closed_at.iter_mut().chain([&mut drift.since])),
            )
            .chain(self.scans.times_mut())
            .chain(self.history.iter_mut().map(|entry| &mut entry.at))
            .chain([&mut self.upstreams.cycles_changed_at, &mut self.rewound_at].into_iter().flatten())
            .for_each(correct);
        self.reshape();
    }
}
