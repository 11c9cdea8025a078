//! Judges some of a cell's workloads as if they were alone in their environment.

use std::collections::HashMap;

use goliash_shared::api::{Cell, CellDrift, DriftKind};
use goliash_shared::time::Timestamp;

use super::matrix;
use crate::drift::{self, CellInput, Finding, UpstreamComparison, verdict};
use crate::estate::{EnvironmentId, ImageId, WorkloadAt};
use crate::lines::LineMembers;
use crate::scans::running;
use crate::state::EstateAt;

/// For one line.
pub(super) struct Judge<'a, 'v> {
    view: &'v EstateAt<'a>,
    comparison: UpstreamComparison<'a>,
    inputs: Vec<CellInput<'a>>,
    /// Whether each primary image is behind the earlier environment. That reads the line's past, and many parts share one.
    behind: HashMap<(EnvironmentId, ImageId), Option<Finding>>,
}

impl<'a, 'v> Judge<'a, 'v> {
    pub fn new(view: &'v EstateAt<'a>, line: &LineMembers<'a>) -> Self {
        let (comparison, inputs) =
            (UpstreamComparison::new(line, view.now), drift::cells(line, |seen| view.is_stale(seen)));
        Self { view, comparison, inputs, behind: HashMap::new() }
    }

    /// `cells` are the line's, which date the drift. `disagrees` says whether the part shares the blame when its
    /// cell's targets disagree, given whether it runs that cell's primary version.
    pub fn part(
        &mut self,
        workloads: &[WorkloadAt<'a>],
        cells: &[Cell],
        disagrees: fn(bool) -> bool,
    ) -> Option<Cell> {
        let (view, first) = (self.view, workloads.first()?);
        let place =
            self.inputs.iter().position(|input| Some(input.environment) == first.placement.environment)?;
        let (input, whole) = (&self.inputs[place], cells.get(place)?);
        let declaring = input.declared.iter().flat_map(|count| &count.items).map(|(seen, _)| seen);
        let (runs, is_stale) = (!first.target.only_declares(), |seen| view.is_stale(seen));
        let own = CellInput {
            environment: input.environment,
            running: drift::count(workloads.iter().filter(|_| runs)),
            declared: if runs { drift::count(declaring) } else { drift::count(workloads.iter()) },
            stale: workloads.iter().any(is_stale),
        };
        if !view.is_present() {
            return Some(matrix::past_cell(view, &own));
        }
        let earlier = self.inputs[..place].iter().rfind(|input| !input.only_declares());
        let behind = own.running.first().zip(earlier).and_then(|(primary, earlier)| {
            let find = || drift::behind(&self.comparison, &own, earlier);
            self.behind.entry((own.environment, primary.items[0].1.image)).or_insert_with(find).clone()
        });
        let of_whole = |kind: DriftKind| whole.drifts.iter().find(|drift| drift.kind == kind);
        let dated = |(kind, Finding { detail, not_before }): (DriftKind, Finding)| {
            let since: Option<Timestamp> = of_whole(kind).map(|drift| drift.since).or(not_before);
            CellDrift { kind, since: since.unwrap_or(first.revision.at), detail }
        };
        let found = behind.map(|finding| (DriftKind::Env, finding)).into_iter();
        let mut drifts: Vec<CellDrift> =
            found.chain(drift::findings(view, &self.comparison, &own, None)).map(dated).collect();
        let is_usual = own
            .running
            .first()
            .zip(input.running.first())
            .is_none_or(|(own, usual)| own.version == usual.version);
        drifts.extend(of_whole(DriftKind::Inconsistent).filter(|_| runs && disagrees(is_usual)).cloned());
        let exploited = running::exploited(view.estate, workloads.iter().copied());
        let verdict =
            verdict::of_cell(view, &self.comparison, &self.inputs, &own, &drifts).with_exploited(&exploited);
        Some(Cell { exploited, ..matrix::cell(view, &own, drifts, verdict, Some(&self.comparison)) })
    }
}
