//! The rows of the matrix: headings, lines, and a family row above the programs of one service.

use std::collections::HashSet;
use std::sync::Arc;

use goliash_shared::api::{Cell, Line, State};
use goliash_shared::matrix::{self, Group, Grouping};

use crate::estate::Entry;
use crate::tally::Tally;

#[derive(Clone, PartialEq)]
pub enum Row {
    Heading(Arc<Heading>),
    Family {
        family: Arc<Family>,
        folded: bool,
    },
    /// A line under its family's row.
    Program {
        entry: Arc<Entry>,
        last: bool,
    },
    Line(Arc<Entry>),
}

#[derive(PartialEq)]
pub struct Heading {
    pub group: Group,
    pub tally: Tally,
    pub services: usize,
}

/// All the programs of a service, or of one application's share of it.
#[derive(PartialEq)]
pub struct Family {
    /// The service's name, with the application when that tells two families apart.
    pub title: String,
    pub app: Option<String>,
    /// At least two, the leading one first.
    pub programs: Vec<Arc<Entry>>,
}

/// A heading with what stands under it, before any filter.
pub struct RowGroup {
    heading: Arc<Heading>,
    members: Vec<Member>,
}

enum Member {
    Line(Arc<Entry>),
    Family(Arc<Family>),
}

/// Which families are folded.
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

    fn folds(&self, family: &Family) -> bool {
        self.all != self.exceptions.contains(&family.title)
    }
}

impl Family {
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

impl Row {
    /// The same for as long as the row stands for the same thing, so that it keeps its focus through changes.
    pub fn key(&self) -> [Option<&str>; 3] {
        match self {
            Self::Heading(heading) => [None, None, heading.group.name.as_deref()],
            Self::Family { family, .. } => [None, Some(&family.title), None],
            Self::Program { entry, .. } | Self::Line(entry) => {
                let line = &entry.line;
                [Some(&line.service), line.component.as_deref(), line.app.as_deref().filter(|_| line.split)]
            }
        }
    }
}

/// Programs form a family only under a heading that has them all, so a family's state never leaves one out.
pub fn group_rows(entries: &[Arc<Entry>], grouping: Grouping) -> Vec<RowGroup> {
    let lines: Vec<&Line> = entries.iter().map(|entry| &entry.line).collect();
    let families = families(entries);
    let row_group = |group: Group| {
        let (mut members, mut rest) = (Vec::new(), &group.lines[..]);
        while let Some(&first) = rest.first() {
            let whole = families[first].as_ref().filter(|family| {
                let size = family.programs.len();
                rest.get(size - 1) == Some(&(first + size - 1))
            });
            members.push(
                whole.map_or_else(|| Member::Line(entries[first].clone()), |one| Member::Family(one.clone())),
            );
            rest = &rest[whole.map_or(1, |family| family.programs.len())..];
        }
        let tally = group.lines.iter().map(|index| lines[*index].state).collect();
        let services =
            group.lines.chunk_by(|one, other| lines[*one].service == lines[*other].service).count();
        RowGroup { heading: Arc::new(Heading { group, tally, services }), members }
    };
    matrix::group(&lines, grouping).into_iter().map(row_group).collect()
}

/// For each entry, the family that starts there.
fn families(entries: &[Arc<Entry>]) -> Vec<Option<Arc<Family>>> {
    let mut families = Vec::with_capacity(entries.len());
    for service in entries.chunk_by(|one, other| one.line.service == other.line.service) {
        let split = service.iter().any(|entry| entry.line.split);
        for programs in service.chunk_by(|one, other| !split || one.line.app == other.line.app) {
            families.push((programs.len() > 1).then(|| {
                let line = &programs[0].line;
                let app = line.app.clone().filter(|_| split);
                let title = goliash_shared::api::line_title(&line.service, None, app.as_deref());
                Arc::new(Family { title, app, programs: programs.to_vec() })
            }));
            families.extend(programs[1..].iter().map(|_| None));
        }
    }
    families
}

/// The rows that a filter keeps. When it keeps only some of a family, they show as lines of their own.
pub fn visible_rows(
    groups: &[RowGroup],
    headed: bool,
    folding: &Folding,
    keeps: impl Fn(&Entry) -> bool,
) -> Vec<Row> {
    let mut rows = Vec::new();
    for group in groups {
        rows.extend(headed.then(|| Row::Heading(group.heading.clone())));
        let before = rows.len();
        for member in &group.members {
            match member {
                Member::Line(entry) => rows.extend(keeps(entry).then(|| Row::Line(entry.clone()))),
                Member::Family(family) if family.programs.iter().all(|entry| keeps(entry)) => {
                    let (folded, size) = (folding.folds(family), family.programs.len());
                    rows.push(Row::Family { family: family.clone(), folded });
                    let programs = family.programs.iter().cloned().enumerate().filter(|_| !folded);
                    rows.extend(
                        programs.map(|(index, entry)| Row::Program { entry, last: index + 1 == size }),
                    );
                }
                Member::Family(family) => {
                    rows.extend(family.programs.iter().filter(|entry| keeps(entry)).cloned().map(Row::Line));
                }
            }
        }
        if headed && rows.len() == before {
            rows.pop();
        }
    }
    rows
}

pub fn services_in(rows: &[Row]) -> usize {
    // Most services have one line, and this runs at every keystroke, so only the others are hashed.
    let (mut single, mut several) = (0, HashSet::new());
    for row in rows {
        match row {
            Row::Line(entry) if !entry.line.split && entry.line.component.is_none() => single += 1,
            Row::Line(entry) => _ = several.insert(&entry.line.service),
            Row::Family { family, .. } => _ = several.insert(&family.programs[0].line.service),
            Row::Heading(_) | Row::Program { .. } => {}
        }
    }
    single + several.len()
}

#[cfg(test)]
mod tests {
    use State::{Attention, Behind, Current, Unknown};

    use super::*;
    use crate::fixtures::{estate, line};

    fn rows(grouping: Grouping, folding: &Folding, word: &str) -> Vec<Row> {
        let estate = estate([
            line("db/postgres", &[Current, Current]),
            line("db/exporter", &[Current, Current]),
            line("db/pooler", &[Unknown, Behind]),
            line("loki/loki@eu", &[Current]),
            line("loki/nginx@eu", &[Unknown]),
            line("loki/loki@us", &[Attention]),
            line("web", &[Current]),
        ]);
        let groups = group_rows(&estate.entries, grouping);
        visible_rows(&groups, grouping != Grouping::None, folding, |entry| entry.search_text().contains(word))
    }

    fn outline(rows: &[Row]) -> String {
        let text = |row: &Row| match row {
            Row::Heading(heading) => format!("# {}", heading.group.title),
            Row::Family { family, .. } => format!("[{}: {}]", family.title, family.state()),
            Row::Program { entry, .. } => format!("-{}", entry.line.component.as_ref().unwrap()),
            Row::Line(entry) => entry.line.title(),
        };
        rows.iter().map(text).collect::<Vec<String>>().join(", ")
    }

    #[test]
    fn programs_stand_under_their_service_with_a_key_each() {
        let rows = rows(Grouping::None, &Folding::default(), "");
        assert_eq!(
            outline(&rows),
            "[db: behind], -postgres, -exporter, -pooler, [loki in eu: unknown], -loki, -nginx, loki / loki in us, web"
        );
        assert_eq!(rows.iter().map(Row::key).collect::<HashSet<_>>().len(), rows.len());
        assert_eq!(services_in(&rows), 3);
    }

    #[test]
    fn a_folded_family_shows_its_worst_program_in_each_environment() {
        let mut folding = Folding::of_all(true);
        folding.toggle("loki in eu");
        let rows = rows(Grouping::None, &folding, "");
        assert_eq!(outline(&rows[..3]), "[db: behind], [loki in eu: unknown], -loki");
        let Row::Family { family, .. } = &rows[0] else { panic!("no family") };
        for (environment, state) in [("dev", Unknown), ("prod", Behind)] {
            let (line, cell, tally) = family.worst_cell(environment).unwrap();
            assert_eq!(
                (line.component.as_deref(), cell.state, tally.of(Current)),
                (Some("pooler"), state, 2)
            );
        }
        assert!(family.worst_cell("qa").is_none());
    }

    #[test]
    fn part_of_a_family_is_never_folded_into_a_green_row() {
        let folded = Folding::of_all(true);
        assert_eq!(outline(&rows(Grouping::None, &folded, "postgres")), "db / postgres");
        assert_eq!(
            outline(&rows(Grouping::Status, &folded, "db")),
            "# Behind, db / pooler, # Up to date, db / postgres, db / exporter"
        );
    }
}
