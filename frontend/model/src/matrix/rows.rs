//! The rows of the matrix: headings, lines, and a row above the lines of each family.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use goliash_shared::api::Line;
use goliash_shared::matrix::{self, Group, Grouping};

use super::family::{Family, Folding, are_alike, release_of};
use crate::concern;
use crate::estate::Entry;
use crate::tally::Tally;

/// A chart has a few different versions in it. An application with more is no release, and comparing all would be slow.
const MAX_VERSIONS_COMPARED: usize = 16;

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

/// A heading with what stands under it, before any filter.
pub struct RowGroup {
    heading: Arc<Heading>,
    members: Vec<Member>,
}

enum Member {
    Line(Arc<Entry>),
    Family(Arc<Family>),
}

impl Member {
    fn entries(&self) -> &[Arc<Entry>] {
        match self {
            Self::Line(entry) => std::slice::from_ref(entry),
            Self::Family(family) => &family.programs,
        }
    }

    fn rank(&self) -> usize {
        self.entries().iter().map(|entry| concern::rank(&entry.line)).min().unwrap_or_default()
    }

    /// The line that stands for all of it, if one can.
    fn sole_line(&self) -> Option<&Line> {
        match self {
            Self::Line(entry) => Some(&entry.line),
            Self::Family(family) => family.merged.as_ref(),
        }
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
pub fn group_rows(entries: &[Arc<Entry>], grouping: Grouping, by_name: bool) -> Vec<RowGroup> {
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
        let members = with_releases(members);
        let members = if by_name { members } else { by_rank(members, Member::rank) };
        RowGroup { heading: Arc::new(Heading { group, tally, services }), members }
    };
    let groups = matrix::group(&lines, grouping).into_iter().map(row_group).collect();
    if by_name || grouping == Grouping::Status {
        return groups;
    }
    by_rank(groups, |group: &RowGroup| group.members[0].rank())
}

/// A counting sort, which is stable and adds far less to the download than the general one.
fn by_rank<T>(items: Vec<T>, rank: impl Fn(&T) -> usize) -> Vec<T> {
    let mut ranked: Vec<Vec<T>> = Vec::new();
    for item in items {
        let rank = rank(&item);
        ranked.resize_with(ranked.len().max(rank + 1), Vec::new);
        ranked[rank].push(item);
    }
    ranked.into_iter().flatten().collect()
}

/// Makes one family of the members of a release that run the same.
fn with_releases(members: Vec<Member>) -> Vec<Member> {
    let mut parts: Vec<Vec<Member>> = Vec::new();
    let mut by_release: HashMap<String, Vec<usize>> = HashMap::new();
    for member in members {
        let mut index = parts.len();
        if let Some((line, release)) = member.sole_line().and_then(|line| Some((line, release_of(line)?))) {
            let known = by_release.entry(release.to_owned()).or_default();
            let is_alike =
                |part: &&usize| parts[**part][0].sole_line().is_some_and(|own| are_alike(own, line));
            match known.iter().take(MAX_VERSIONS_COMPARED).find(is_alike) {
                Some(part) => index = *part,
                None => known.push(index),
            }
        }
        parts.resize_with(parts.len().max(index + 1), Vec::new);
        parts[index].push(member);
    }
    let joined = |mut part: Vec<Member>| match part.len() {
        1 => part.remove(0),
        _ => Member::Family(Arc::new(Family::new(part.iter().flat_map(Member::entries).cloned().collect()))),
    };
    parts.into_iter().map(joined).collect()
}

/// For each entry, the family that starts there.
fn families(entries: &[Arc<Entry>]) -> Vec<Option<Arc<Family>>> {
    let mut families = Vec::with_capacity(entries.len());
    for service in entries.chunk_by(|one, other| one.line.service == other.line.service) {
        let split = service.iter().any(|entry| entry.line.split);
        for programs in service.chunk_by(|one, other| !split || one.line.app == other.line.app) {
            families.push((programs.len() > 1).then(|| Arc::new(Family::new(programs.to_vec()))));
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
            Row::Family { family, .. } => several.extend(family.lines().map(|line| &line.service)),
            Row::Heading(_) | Row::Program { .. } => {}
        }
    }
    single + several.len()
}

#[cfg(test)]
mod tests {
    use goliash_shared::api::State::{self, Attention, Behind, Current, Unknown};
    use serde_json::json;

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
        let groups = group_rows(&estate.entries, grouping, true);
        visible_rows(&groups, grouping != Grouping::None, folding, |entry| entry.search_text().contains(word))
    }

    fn outline(rows: &[Row]) -> String {
        let text = |row: &Row| match row {
            Row::Heading(heading) => format!("# {}", heading.group.title),
            Row::Family { family, .. } => format!("[{}: {}]", family.title, family.state()),
            Row::Program { entry, .. } => {
                format!("-{}", entry.line.component.as_ref().unwrap_or(&entry.line.service))
            }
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

    fn in_release(title: &str, app: &str, states: &[State]) -> Line {
        let source = json!({"origin": "label", "label": "app.kubernetes.io/instance", "generated": false});
        Line {
            app: Some(app.to_owned()),
            app_source: serde_json::from_value(source).unwrap(),
            ..line(title, states)
        }
    }

    #[test]
    fn the_parts_of_a_release_that_run_the_same_are_one_row_and_problems_come_first() {
        let estate = estate([
            in_release("controller", "argo", &[Behind]),
            in_release("dex", "argo", &[Current]),
            in_release("redis", "cache", &[Attention]),
            in_release("server/api", "argo", &[Behind]),
            in_release("server/ui", "argo", &[Behind]),
            in_release("web", "shop", &[Current, Current]),
            line("x", &[Behind]),
            line("y", &[Behind]),
        ]);
        let groups = group_rows(&estate.entries, Grouping::Application, false);
        let mut folding = Folding::default();
        let rows = visible_rows(&groups, true, &folding, |_| true);
        assert_eq!(
            outline(&rows),
            "# cache, redis, # shop, web, # argo, [controller in argo: behind], dex, # No application, x, y"
        );
        assert_eq!(services_in(&rows), 7);
        let Row::Family { family, .. } = &rows[5] else { panic!("no family") };
        assert_eq!(family.merged.as_ref().unwrap().cells[0].versions[0].running, 6);
        folding.toggle(&family.title);
        assert_eq!(outline(&visible_rows(&groups, true, &folding, |_| true)[6..9]), "-controller, -api, -ui");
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
