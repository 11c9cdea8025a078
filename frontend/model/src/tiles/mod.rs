//! What the tiles show, worked out from the lines of the matrix.

mod fit;

use std::sync::Arc;

use goliash_shared::api::{CellDrift, DriftKind, Jump, Line, RolloutStatus, State, line_title};
use goliash_shared::matrix::{self, Grouping, STALE_BADGE};
use goliash_shared::time::Timestamp;

use crate::estate::Entry;
use crate::tally::Tally;
use crate::text::{app_caption, sentence};
pub use fit::Fit;

/// Stands in the address for the group of lines that have no application, or no owner.
pub const NO_NAME_KEY: &str = "-";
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
pub struct TileSummary {
    /// Absent when none of its services is in the environment.
    pub state: Option<State>,
    /// The state of each line that is there.
    pub lines: Vec<State>,
    pub urgent: Option<Urgent>,
    /// Some of it rests on stale data, whatever its state.
    pub stale: bool,
    /// Each environment with its state, if the tile is there, and its lines.
    pub strip: Vec<(String, Option<State>, Tally)>,
}

/// The one thing to do first, or else why a line is unknown.
#[derive(Clone, PartialEq)]
pub struct Urgent {
    pub service: String,
    pub change: String,
    pub reason: String,
}

/// `environment` matters to grouping by status, which then goes by the state there.
pub fn of_groups(entries: &[Arc<Entry>], grouping: Grouping, environment: Option<&str>) -> Vec<Arc<Tile>> {
    let lines: Vec<&Line> = entries.iter().map(|entry| &entry.line).collect();
    let groups = matrix::group_in(&lines, grouping, environment);
    let crowded = groups.len() >= CROWDED;
    let tile = |group: matrix::Group| Tile {
        key: group.name.unwrap_or_else(|| NO_NAME_KEY.to_owned()),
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

    /// A tile for each line. Its key is the line's title, without an application that the group names.
    pub fn line_tiles(&self) -> Vec<Arc<Tile>> {
        let tile = |entry: &Arc<Entry>| {
            let Line { service, component, app, split, .. } = &entry.line;
            let app = app.as_ref().filter(|app| *split && **app != self.title);
            let title = line_title(service, component.as_deref(), app.map(String::as_str));
            Arc::new(Tile { key: title.clone(), title, entries: vec![entry.clone()], ..Tile::default() })
        };
        self.entries.iter().map(tile).collect()
    }

    pub fn summary(&self, environment: Option<&str>, environments: &[String], now: Timestamp) -> TileSummary {
        let there = |environment| {
            self.lines().filter(move |line| matrix::cells_in(line, environment).next().is_some())
        };
        let state = |environment| {
            there(environment).next().map(|_| matrix::state_of(there(environment), environment))
        };
        let states = |environment| there(environment).map(move |line| matrix::state_of([line], environment));
        TileSummary {
            state: state(environment),
            lines: states(environment).collect(),
            urgent: self.urgent(environment, now),
            stale: self.lines().flat_map(|line| matrix::cells_in(line, environment)).any(|cell| cell.stale),
            strip: environments
                .iter()
                .map(|name| (name.clone(), state(Some(name)), states(Some(name)).collect()))
                .collect(),
        }
    }

    fn urgent(&self, environment: Option<&str>, now: Timestamp) -> Option<Urgent> {
        let cells =
            self.lines().flat_map(|line| matrix::cells_in(line, environment).map(move |cell| (line, cell)));
        let cells: Vec<_> = cells.collect();
        if let Some((line, cell)) = cells.iter().rfind(|(_, cell)| !cell.exploited.is_empty()) {
            let reason = format!("{}: known exploited", cell.environment);
            return Some(Urgent { service: program(line), change: cell.exploited[0].clone(), reason });
        }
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
            return Some(Urgent { service: program(line), change, reason });
        }
        let stale = cells.iter().find(|(_, cell)| cell.stale);
        let (line, cell) = stale.or_else(|| cells.iter().rfind(|(_, cell)| cell.state == State::Unknown))?;
        let reason = match cell.stale {
            true => format!("{}: {STALE_BADGE}", cell.environment),
            false => sentence(&cell.state_reason),
        };
        Some(Urgent { service: program(line), change: String::new(), reason })
    }
}

fn program(line: &Line) -> String {
    line_title(&line.service, line.component.as_deref(), None)
}

/// Lower is more urgent.
fn urgency(drift: &CellDrift, now: Timestamp) -> u8 {
    let ends_later = || {
        drift.detail.eol.as_ref().and_then(|day| day.parse::<Timestamp>().ok()).is_some_and(|day| day > now)
    };
    match (drift.kind, drift.detail.jump) {
        (DriftKind::Rollout, _) => u8::from(drift.detail.status == Some(RolloutStatus::Stuck)),
        (DriftKind::Eol, _) => 2 + u8::from(ends_later()),
        (DriftKind::Inconsistent, _) => 4,
        (DriftKind::Upstream, Some(Jump::Major)) => 5,
        (DriftKind::Upstream, Some(Jump::Minor)) => 6,
        (DriftKind::Env, _) => 7,
        (DriftKind::Upstream, _) => 8,
        (DriftKind::Declared, _) => 9,
    }
}

#[cfg(test)]
mod tests {
    use State::{Attention, Behind, Current, Unknown};

    use super::*;
    use crate::fixtures::{estate, line};

    fn summary(lines: impl IntoIterator<Item = Line>, environment: Option<&str>) -> TileSummary {
        let estate = estate(lines);
        let tile = &of_groups(&estate.entries, Grouping::Team, None)[0];
        tile.summary(environment, &estate.environments, Timestamp::from_seconds(0))
    }

    #[test]
    fn a_tile_counts_its_unknown_lines_and_gives_a_reason() {
        let lines = || [line("api", &[Current, Current]), line("db/pooler", &[Current, Unknown])];
        let all = summary(lines(), None);
        assert_eq!((all.state, &all.lines[..]), (Some(Current), &[Current, Unknown][..]));
        assert_eq!(
            all.urgent.map(|one| [one.service, one.reason]).unwrap(),
            ["db / pooler", "db/pooler is unknown"]
        );
        assert_eq!(all.strip[1].2.of(Unknown), 1);
        assert!(summary(lines(), Some("dev")).urgent.is_none());
    }

    #[test]
    fn a_tile_is_faint_when_nothing_is_known_or_something_is_stale() {
        assert_eq!(summary([line("api", &[Current, Unknown])], None).state, Some(Unknown));
        let mut stale = line("db", &[Unknown]);
        stale.cells[0].stale = true;
        assert_eq!(summary([line("api", &[Current]), stale], None).state, Some(Unknown));
        assert_eq!(summary([line("api", &[Current])], Some("prod")).state, None);
    }

    #[test]
    fn a_tile_with_drift_still_says_that_it_is_stale() {
        let mut behind = line("db", &[Behind, Current]);
        behind.cells[0].stale = true;
        assert_eq!(
            [None, Some("prod")].map(|environment| summary([behind.clone()], environment).stale),
            [true, false]
        );
    }

    #[test]
    fn grouping_by_status_goes_by_the_chosen_environment() {
        let estate = estate([line("api", &[Attention, Current]), line("db", &[Behind])]);
        let titles = |environment| -> Vec<String> {
            of_groups(&estate.entries, Grouping::Status, environment)
                .iter()
                .map(|tile| tile.title.clone())
                .collect()
        };
        assert_eq!(titles(None), ["Needs attention", "Behind"]);
        assert_eq!(titles(Some("prod")), ["Up to date"]);
    }

    #[test]
    fn an_end_of_life_comes_before_a_release() {
        let urgent =
            summary([line("api", &[Behind]), line("db/postgres", &[Attention])], None).urgent.unwrap();
        assert_eq!(
            [urgent.service, urgent.change, urgent.reason],
            ["db / postgres", "1.0.0 → 2.0.0", "dev: end of life"]
        );
    }

    #[test]
    fn each_program_has_a_tile_of_its_own() {
        let estate = estate(["db/postgres@shop", "db/pooler@shop"].map(|title| line(title, &[Current])));
        let keys = |grouping| -> Vec<String> {
            of_groups(&estate.entries, grouping, None)[0]
                .line_tiles()
                .iter()
                .map(|tile| tile.key.clone())
                .collect()
        };
        assert_eq!(keys(Grouping::Application), ["db / postgres", "db / pooler"]);
        assert_eq!(keys(Grouping::Team), ["db / postgres in shop", "db / pooler in shop"]);
    }
}
