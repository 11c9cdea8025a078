//! An exposure as a lane of time for each environment.

use goliash_shared::api::{Certainty, Exposure, ExposureLane, Interval};
use rayon::prelude::*;

use super::periods::Occurrence;

pub fn of(exposure: &Exposure, all: &[Occurrence<'_>]) -> Vec<ExposureLane> {
    let Exposure { from, to, environments, unobserved, .. } = exposure;
    let lane = |name: Option<&String>| {
        let ran = |certainty: Certainty| {
            let own = all
                .iter()
                .filter(|one| one.certainty == certainty && one.environment == name.map(String::as_str));
            joined(
                own.map(|one| Interval { from: one.from.max(*from), to: one.to.unwrap_or(*to).min(*to) })
                    .collect(),
            )
        };
        let gaps = unobserved.iter().filter(|gap| name.is_some_and(|name| gap.environments.contains(name)));
        ExposureLane {
            environment: name.cloned(),
            ran: ran(Certainty::Yes),
            may_have_run: ran(Certainty::Unknown),
            unobserved: joined(gaps.map(|gap| Interval { from: gap.from, to: gap.to }).collect()),
        }
    };
    let previews = all.iter().any(|one| one.environment.is_none()).then_some(None);
    Vec::from_iter(environments.iter().map(Some).chain(previews)).into_par_iter().map(lane).collect()
}

/// Oldest first, with those that overlap made one.
fn joined(mut intervals: Vec<Interval>) -> Vec<Interval> {
    intervals.sort_unstable_by_key(|one| one.from);
    intervals.dedup_by(|next, kept| {
        let overlaps = next.from <= kept.to;
        if overlaps {
            kept.to = kept.to.max(next.to);
        }
        overlaps
    });
    intervals
}

#[cfg(test)]
mod tests {
    use goliash_shared::time::Timestamp;

    use super::*;

    #[test]
    fn overlapping_intervals_become_one() {
        let interval =
            |(from, to)| Interval { from: Timestamp::from_seconds(from), to: Timestamp::from_seconds(to) };
        let intervals = |pairs: &[(i64, i64)]| pairs.iter().copied().map(interval).collect::<Vec<_>>();
        assert_eq!(joined(intervals(&[(7, 8), (1, 5), (2, 3), (5, 6)])), intervals(&[(1, 6), (7, 8)]));
    }
}
