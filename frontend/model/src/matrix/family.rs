//! Lines that fold into one row: the programs of a service, or the parts of a release that all run the same.

use std::collections::HashSet;
use std::sync::Arc;

use goliash_shared::api::{Cell, CellDrift, CellVersion, Line, State};
use goliash_shared::matrix;

use crate::estate::Entry;
use crate::tally::Tally;

/// The labels by which a chart says that workloads are released together.
const RELEASE_LABELS: [&str; 3] = ["app.kubernetes.io/instance", "app.kubernetes.io/part-of", "release"];

#[derive(PartialEq)]
pub struct Family {
    /// Unlike any other family's.
    pub title: String,
    pub app: Option<String>,
    /// Whether its lines are of several services.
    pub is_release: bool,
    /// At least two, the leading one first.
    pub programs: Vec<Arc<Entry>>,
    /// When they all run the same, one line with their replicas added up.
    pub merged: Option<Line>,
}

/// Which families are folded. By default, those whose lines all run the same.
#[derive(Clone, Default, PartialEq)]
pub struct Folding {
    all: bool,
    /// The titles of the families that are the other way round.
    exceptions: HashSet<String>,
}

impl Folding {
    pub fn of_all(folded: bool) -> Self {
        Self { all: folded, exceptions: HashSet::new() }
    }

    pub fn toggle(&mut self, title: &str) {
        if !self.exceptions.remove(title) {
            self.exceptions.insert(title.to_owned());
        }
    }

    pub(super) fn folds(&self, family: &Family) -> bool {
        (self.all || family.merged.is_some()) != self.exceptions.contains(&family.title)
    }
}

impl Family {
    pub(super) fn new(programs: Vec<Arc<Entry>>) -> Self {
        let first = &programs[0].line;
        let is_release = programs.iter().any(|entry| entry.line.service != first.service);
        let app = first.app.clone().filter(|_| first.split || is_release);
        let title = goliash_shared::api::line_title(&first.service, None, app.as_deref());
        let is_uniform = programs.iter().all(|entry| are_alike(first, &entry.line));
        let merged = is_uniform
            .then(|| programs[1..].iter().fold(first.clone(), |sum, entry| added(sum, &entry.line)));
        Self { title, app, is_release, programs, merged }
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.programs.iter().map(|entry| &entry.line)
    }

    /// The first of the programs in the worst state, which gives the family its own.
    pub fn worst_line(&self) -> &Line {
        self.lines().min_by_key(|line| line.state).unwrap_or(&self.programs[0].line)
    }

    /// What a folded family shows in an environment: its worst program there, and the states of all.
    pub fn worst_cell(&self, environment: &str) -> Option<(&Line, &Cell, Tally)> {
        let cells = || {
            self.lines()
                .flat_map(|line| matrix::cells_in(line, Some(environment)).map(move |cell| (line, cell)))
        };
        let (line, cell) = cells().min_by_key(|(_, cell)| (cell.state, !cell.stale))?;
        Some((line, cell, cells().map(|(_, cell)| cell.state).collect()))
    }

    pub fn state(&self) -> State {
        self.worst_line().state
    }
}

/// The release that a chart's label puts the line in.
pub(super) fn release_of(line: &Line) -> Option<&str> {
    let label = line.app_source.as_ref()?.label.as_deref()?;
    line.app.as_deref().filter(|_| RELEASE_LABELS.contains(&label))
}

/// Whether one row can stand for both and hide nothing but their names and sizes.
pub(super) fn are_alike(one: &Line, other: &Line) -> bool {
    fn pairwise<T>(one: &[T], other: &[T], are_alike: impl Fn(&T, &T) -> bool) -> bool {
        one.len() == other.len() && one.iter().zip(other).all(|(one, other)| are_alike(one, other))
    }
    let versions = |one: &CellVersion, other: &CellVersion| {
        (one.label(), &one.exact, &one.targets, &one.reason)
            == (other.label(), &other.exact, &other.targets, &other.reason)
    };
    let drifts = |one: &CellDrift, other: &CellDrift| (one.kind, &one.detail) == (other.kind, &other.detail);
    let cells = |one: &Cell, other: &Cell| {
        (&one.environment, one.state, one.stale, one.from_declared, &one.exploited)
            == (&other.environment, other.state, other.stale, other.from_declared, &other.exploited)
            && pairwise(&one.versions, &other.versions, versions)
            && pairwise(&one.drifts, &other.drifts, drifts)
    };
    (&one.latest, &one.owner, one.upstream_error.is_some())
        == (&other.latest, &other.owner, other.upstream_error.is_some())
        && pairwise(&one.cells, &other.cells, cells)
}

fn added(mut sum: Line, line: &Line) -> Line {
    let own = sum.cells.iter_mut().flat_map(|cell| &mut cell.versions);
    for (own, other) in own.zip(line.cells.iter().flat_map(|cell| &cell.versions)) {
        own.running = own.running.saturating_add(other.running);
        own.ready = own.ready.saturating_add(other.ready);
        own.pending = own.pending.into_iter().chain(other.pending).reduce(u32::saturating_add);
    }
    sum
}
