//! The plain lines and the sidecars that no entry has claimed yet.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::api::{Acknowledgement, Line, State, Unchecked, UncheckedKind, Update};
use goliash_shared::matrix::has_drift;

use super::draft::Draft;
use super::judged_sidecar::{JudgedSidecar, judge};
use crate::drift::{UpstreamComparison, verdict};
use crate::estate::{ServiceId, WorkloadAt, WorkloadId};
use crate::lines::{self, LineMembers};
use crate::state::EstateAt;
use crate::views::{Board, updates};

pub struct Pool<'a> {
    /// In the order of the matrix.
    pub(super) lines: Vec<PooledLine<'a>>,
    pub(super) sidecars: BTreeMap<WorkloadId, Vec<JudgedSidecar<'a>>>,
    pub unchecked: Vec<Unchecked>,
    /// Indexes into `lines`.
    line_of: BTreeMap<WorkloadId, usize>,
}

pub(super) struct PooledLine<'a> {
    pub line: &'a Line,
    pub members: LineMembers<'a>,
    /// In promotion order.
    pub items: Vec<Update>,
}

impl<'a> Pool<'a> {
    pub fn new(view: &EstateAt<'a>, board: &'a Board) -> Self {
        let (lines, sidecars, unchecked, line_of) = Default::default();
        let mut pool = Self { lines, sidecars, unchecked, line_of };
        pool.sidecars = judge(view, &mut pool.unchecked);
        let behind = pool.sidecars.values().flatten().filter(|one| one.finding.is_some());
        let with_sidecars: BTreeSet<ServiceId> = behind.filter_map(|one| one.sidecar.seen.service).collect();
        let acknowledgements = updates::acknowledgements(view, None);
        let mut by_service: BTreeMap<&str, Vec<&Acknowledgement>> = BTreeMap::new();
        acknowledgements.iter().for_each(|one| by_service.entry(&one.service).or_default().push(one));

        for id in view.estate.service_ids_by_name() {
            for line in board.lines_of(id).iter().filter(|line| !has_drift(line)) {
                if let Some(cell) = line.cells.iter().find(|cell| cell.state == State::Unknown) {
                    pool.could_not_check(UncheckedKind::Service, &line.service, &cell.state_reason);
                }
            }
            if !with_sidecars.contains(&id) && !board.lines_of(id).iter().any(has_drift) {
                continue;
            }
            for (line, members) in
                board.lines_of(id).iter().zip(lines::of_service(view.estate, id, view.moment))
            {
                let own = by_service.get(line.service.as_str()).map_or(&[][..], Vec::as_slice);
                pool.add_line(view, line, members, own);
            }
        }
        for seen in view.workloads().filter(WorkloadAt::waits_in_inbox) {
            pool.could_not_check(
                UncheckedKind::Workload,
                seen.name(),
                "It waits in the inbox, and is checked once it is mapped.",
            );
        }
        for target in &board.unreported {
            pool.could_not_check(
                UncheckedKind::Target,
                target,
                "It has never reported, so what runs there is not known.",
            );
        }
        pool
    }

    pub fn could_not_check(&mut self, kind: UncheckedKind, name: &str, reason: &str) {
        self.unchecked.push(Unchecked { kind, name: name.to_owned(), reason: reason.to_owned() });
    }

    /// Moves into `draft` the sidecars of the workloads, and the plain lines that only they run.
    ///
    /// A line that another workload runs too stays, and so does an injected sidecar: the edit would not mend those.
    pub fn claim(&mut self, workloads: &BTreeSet<WorkloadId>, draft: &mut Draft) {
        for id in workloads {
            let own = self
                .sidecars
                .get_mut(id)
                .map(|all| all.extract_if(.., |one| !one.sidecar.is_injected()).collect::<Vec<_>>());
            own.iter().flatten().for_each(|one| one.add_to(draft, self.line(*id)));
        }
        let indexes: BTreeSet<usize> =
            workloads.iter().filter_map(|id| self.line_of.get(id).copied()).collect();
        for index in indexes {
            let PooledLine { members, items, .. } = &mut self.lines[index];
            let is_claimed = |item: &mut Update| {
                let here =
                    members.workloads.iter().filter(|seen| seen.environment() == Some(&item.environment));
                here.filter(|seen| !seen.target.only_declares()).all(|seen| workloads.contains(&seen.id))
            };
            items.extract_if(.., is_claimed).for_each(|item| draft.add_item(item));
        }
    }

    /// None unless the workload's service has drift, or a sidecar that is behind.
    pub(super) fn line(&self, workload: WorkloadId) -> Option<&'a Line> {
        self.line_of.get(&workload).map(|index| self.lines[*index].line)
    }

    fn add_line(
        &mut self,
        view: &EstateAt<'a>,
        line: &'a Line,
        members: LineMembers<'a>,
        acknowledgements: &[&Acknowledgement],
    ) {
        if let Some(reason) = has_drift(line).then(|| doubt(view, line, &members)).flatten() {
            self.could_not_check(UncheckedKind::Service, &line.service, &reason);
        }
        let items = line
            .cells
            .iter()
            .filter_map(|cell| updates::update(line, &members.name, cell, acknowledgements, view.now));
        let items = items.collect();
        self.line_of.extend(members.workloads.iter().map(|seen| (seen.id, self.lines.len())));
        self.lines.push(PooledLine { line, members, items });
    }
}

/// For a line with drift, which decides its state and so hides that it could not be checked.
fn doubt(view: &EstateAt<'_>, line: &Line, members: &LineMembers<'_>) -> Option<String> {
    let comparison = UpstreamComparison::new(members, view.now);
    let mut images: Vec<_> = members.images().collect();
    images.dedup();
    images.retain(|image| !verdict::has_no_order(&comparison, *image));
    // Commits are only compared between environments, and the drift is the answer.
    let unknown = line.cells.iter().find(|cell| cell.state == State::Unknown && !images.is_empty());
    let stale = line.cells.iter().any(|cell| cell.stale).then(|| verdict::STALE.to_owned());
    stale
        .or_else(|| images.iter().find_map(|image| verdict::doubt(view, &comparison, *image)))
        .or_else(|| unknown.map(|cell| cell.state_reason.clone()))
}
