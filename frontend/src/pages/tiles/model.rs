//! What the tiles show, worked out from the lines of the matrix.

use std::sync::Arc;

use goliash_shared::api::{CellDrift, DriftKind, Jump, Line, State};
use goliash_shared::matrix::{self, Grouping, STALE_BADGE};
use goliash_shared::time::Timestamp;

use crate::components::app_caption;
use crate::server::Entry;

/// Stands in the address for the group of lines that have no application, or no owner.
const NAMELESS: &str = "-";
/// A board with this many cells gives two to each application with `DOUBLE_FROM` services.
const CROWDED: usize = 6;
const DOUBLE_FROM: usize = 4;

/// One cell of a board: a group of lines, or one line on a group's card.
#[derive(Clone, Default, PartialEq)]
pub struct Tile {
    pub key: String,
    pub title: String,
    pub caption: String,
    /// The applications of a project.
    pub parts: Vec<String>,
    pub entries: Vec<Arc<Entry>>,
    pub double: bool,
}

/// A tile as one environment, or all together, make it look.
#[derive(Clone, PartialEq)]
pub struct Face {
    /// Absent when none of its services is in the environment.
    pub state: Option<State>,
    /// The state of each service that is there.
    pub services: Vec<State>,
    pub urgent: Option<Urgent>,
    pub strip: Vec<(String, Option<State>)>,
}

/// The one thing to do first.
#[derive(Clone, PartialEq)]
pub struct Urgent {
    pub service: String,
    pub change: String,
    pub reason: String,
}

pub fn of_groups(entries: &[Arc<Entry>], grouping: Grouping) -> Vec<Arc<Tile>> {
    let lines: Vec<&Line> = entries.iter().map(|entry| &entry.line).collect();
    let groups = matrix::group(&lines, grouping);
    let crowded = groups.len() >= CROWDED;
    let tile = |group: matrix::Group| Tile {
        key: group.name.unwrap_or_else(|| NAMELESS.to_owned()),
        title: group.title,
        caption: app_caption(&group.parts, group.source.as_ref()),
        parts: group.parts,
        double: crowded && group.lines.len() >= DOUBLE_FROM,
        entries: group.lines.iter().map(|index| entries[*index].clone()).collect(),
    };
    groups.into_iter().map(tile).map(Arc::new).collect()
}

impl Tile {
    pub fn lines(&self) -> impl Iterator<Item = &Line> + Clone {
        self.entries.iter().map(|entry| &entry.line)
    }

    /// A tile for each line. Its key starts with the service, and names the application of a split line.
    pub fn opened(&self) -> Vec<Arc<Tile>> {
        let tile = |entry: &Arc<Entry>| {
            let Line { service, app, split, .. } = &entry.line;
            let app = app.as_ref().filter(|app| *split && **app != self.title);
            let title = app.map_or_else(|| service.clone(), |app| format!("{service} in {app}"));
            Arc::new(Tile { key: title.clone(), title, entries: vec![entry.clone()], ..Tile::default() })
        };
        self.entries.iter().map(tile).collect()
    }

    pub fn face(&self, environment: Option<&str>, environments: &[String], now: Timestamp) -> Face {
        let there = |environment| {
            self.lines().filter(move |line| matrix::cells_in(line, environment).next().is_some())
        };
        let state = |environment| {
            there(environment).next().map(|_| matrix::state_of(there(environment), environment))
        };
        Face {
            state: state(environment),
            services: there(environment).map(|line| matrix::state_of([line], environment)).collect(),
            urgent: self.urgent(environment, now),
            strip: environments.iter().map(|name| (name.clone(), state(Some(name)))).collect(),
        }
    }

    fn urgent(&self, environment: Option<&str>, now: Timestamp) -> Option<Urgent> {
        let cells =
            self.lines().flat_map(|line| matrix::cells_in(line, environment).map(move |cell| (line, cell)));
        let cells: Vec<_> = cells.collect();
        let drifts =
            cells.iter().flat_map(|(line, cell)| cell.drifts.iter().map(move |drift| (line, cell, drift)));
        // From the end, so that a tie goes to the environment nearest production.
        if let Some((line, cell, drift)) = drifts.rev().min_by_key(|(.., drift)| urgency(drift, now)) {
            let detail = &drift.detail;
            let (change, reason) = match (&detail.other, drift.kind, detail.jump) {
                (Some(other), DriftKind::Upstream, Some(jump)) => (other, format!("{jump} release")),
                (Some(other), ..) => (other, matrix::drift_badge(drift)),
                (None, ..) => (&detail.running, matrix::drift_badge(drift)),
            };
            let change = if *change == detail.running {
                change.clone()
            } else {
                format!("{} → {change}", detail.running)
            };
            let reason =
                if environment.is_some() { reason } else { format!("{}: {reason}", cell.environment) };
            return Some(Urgent { service: line.service.clone(), change, reason });
        }
        let (line, cell) = cells.iter().find(|(_, cell)| cell.stale)?;
        let reason = format!("{}: {STALE_BADGE}", cell.environment);
        Some(Urgent { service: line.service.clone(), change: String::new(), reason })
    }
}

/// Lower is more urgent.
fn urgency(drift: &CellDrift, now: Timestamp) -> u8 {
    let ends_later = || {
        drift.detail.eol.as_ref().and_then(|day| day.parse::<Timestamp>().ok()).is_some_and(|day| day > now)
    };
    match (drift.kind, drift.detail.jump) {
        (DriftKind::Eol, _) => u8::from(ends_later()),
        (DriftKind::Inconsistent, _) => 2,
        (DriftKind::Upstream, Some(Jump::Major)) => 3,
        (DriftKind::Upstream, Some(Jump::Minor)) => 4,
        (DriftKind::Env, _) => 5,
        (DriftKind::Upstream, _) => 6,
        (DriftKind::Declared, _) => 7,
    }
}
