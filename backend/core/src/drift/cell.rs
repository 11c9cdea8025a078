//! What one line has in one environment, and what can be found in it.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use goliash_shared::api::DriftDetail;
use goliash_shared::time::Timestamp;
use goliash_shared::version;

use crate::estate::{EnvironmentId, ImageView, Run, Tally, Version, VersionCount, WorkloadAt};
use crate::lines::LineMembers;
use crate::log::event::Digest;

/// One version's replicas, with the workload and the run behind each.
pub type Count<'a> = VersionCount<'a, (WorkloadAt<'a>, &'a Run)>;

pub struct CellInput<'a> {
    pub environment: EnvironmentId,
    /// The primary version first.
    pub running: Vec<Count<'a>>,
    pub declared: Vec<Count<'a>>,
    pub stale: bool,
}

#[derive(Clone)]
pub struct Finding {
    pub detail: DriftDetail,
    /// The outside fact that it rests on is no older than this.
    pub not_before: Option<Timestamp>,
}

/// A line's cells, in promotion order.
pub fn cells<'a>(line: &LineMembers<'a>, is_stale: impl Fn(&WorkloadAt<'a>) -> bool) -> Vec<CellInput<'a>> {
    let mut workloads: Vec<&WorkloadAt<'a>> = line.workloads.iter().collect();
    workloads.sort_by_key(|seen| seen.environment_rank());
    let cell = |here: &[&WorkloadAt<'a>]| {
        let counted = |declares: bool| {
            count(here.iter().copied().filter(|seen| seen.target.only_declares() == declares))
        };
        Some(CellInput {
            environment: here[0].placement.environment?,
            running: counted(false),
            declared: counted(true),
            stale: here.iter().any(|seen| is_stale(seen)),
        })
    };
    workloads
        .chunk_by(|one, next| one.placement.environment == next.placement.environment)
        .filter_map(cell)
        .collect()
}

pub fn count<'a, 'b>(workloads: impl Iterator<Item = &'b WorkloadAt<'a>>) -> Vec<Count<'a>>
where
    'a: 'b,
{
    let mut tally = Tally::default();
    for seen in workloads {
        for run in seen.main_runs() {
            tally.add(seen.image(run).version(), run.running, seen.workload.first_seen(run), (*seen, run));
        }
    }
    tally.ranked()
}

impl<'a> CellInput<'a> {
    /// Only Compose files cover it, so nothing is known to run.
    pub fn only_declares(&self) -> bool {
        self.running.is_empty()
    }

    /// Of every version that runs.
    pub fn images(&self) -> impl Iterator<Item = ImageView<'a>> {
        self.running.iter().flat_map(|count| &count.items).map(|(seen, run)| seen.image(run))
    }

    /// The digests of the primary version, if all are known.
    pub(super) fn digests(&self) -> Option<BTreeSet<&'a Digest>> {
        self.running[0].items.iter().map(|(seen, run)| seen.image(run).digest).collect()
    }
}

impl Finding {
    /// `other` is the version to move to, and `place` is where it runs or is declared.
    pub(super) fn moving_to(running: Version<'_>, other: Option<Version<'_>>, place: Option<&str>) -> Self {
        let detail = DriftDetail {
            running: running.to_string(),
            other: other.map(|other| other.to_string()),
            other_in: place.map(str::to_owned),
            jump: running
                .tag()
                .zip(other.and_then(Version::tag))
                .and_then(|(from, to)| version::jump(from, to)),
            ..DriftDetail::default()
        };
        Self { detail, not_before: None }
    }

    /// Of several versions with one kind of drift, the oldest speaks for the cell.
    pub(super) fn oldest(findings: impl Iterator<Item = Self>) -> Option<Self> {
        findings.reduce(
            |kept, other| if is_older(&other.detail.running, &kept.detail.running) { other } else { kept },
        )
    }
}

pub fn is_older(one: &str, other: &str) -> bool {
    version::compare(one, other) == Some(Ordering::Less)
}
