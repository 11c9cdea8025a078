use std::collections::{BTreeMap, BTreeSet};

use super::state_title;
use crate::api::{AppSource, Cell, Line, State};
use crate::application::projects;

vocabulary! {
    Grouping { Application = "application", Team = "team", Status = "status", None = "none" }
}

impl Grouping {
    pub const fn title(self) -> &'static str {
        match self {
            Self::Application => "Application",
            Self::Team => "Team",
            Self::Status => "Status",
            Self::None => "None",
        }
    }
}

/// A heading and the lines under it.
#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    /// The project or application, the owner, or the state. Absent for the lines that have none.
    pub name: Option<String>,
    pub title: String,
    /// The applications under a project's heading.
    pub parts: Vec<String>,
    /// Where an application's name came from.
    pub source: Option<AppSource>,
    /// Indices into the lines that were grouped, in their order.
    pub lines: Vec<usize>,
}

/// Puts lines under headings: by name with the nameless last, or by state from the worst.
///
/// Group all lines and filter afterwards, since a project's heading depends on all of its parts.
pub fn group(lines: &[&Line], grouping: Grouping) -> Vec<Group> {
    group_in(lines, grouping, None)
}

/// The same, where a state is that in `environment`. Grouped by state, lines that are not there are left out.
pub fn group_in(lines: &[&Line], grouping: Grouping, environment: Option<&str>) -> Vec<Group> {
    let state_there = |line: &Line| match environment {
        Some(_) => cells_in(line, environment).next().map(|cell| cell.state),
        None => Some(line.state),
    };
    match grouping {
        Grouping::Application => by_application(lines),
        Grouping::Team => by_name(lines.iter().map(|line| line.owner.as_deref()), "No owner"),
        Grouping::None => by_name(lines.iter().map(|_| None), "All services"),
        Grouping::Status => {
            let of_state = |&state: &State| {
                let members =
                    (0..lines.len()).filter(|index| state_there(lines[*index]) == Some(state)).collect();
                Group::new(Some(state.as_str()), state_title(state), members)
            };
            State::ALL.iter().map(of_state).filter(|group| !group.lines.is_empty()).collect()
        }
    }
}

/// A line's cell in one environment, or all its cells.
pub fn cells_in<'a>(line: &'a Line, environment: Option<&str>) -> impl Iterator<Item = &'a Cell> {
    line.cells.iter().filter(move |cell| environment.is_none_or(|name| cell.environment == name))
}

/// The state of some lines together, in one environment or in all.
pub fn state_of<'a>(lines: impl IntoIterator<Item = &'a Line>, environment: Option<&str>) -> State {
    let of_line = |line: &Line| {
        let cells = || cells_in(line, environment);
        (State::worst(cells().map(|cell| cell.state)), cells().any(|cell| cell.stale))
    };
    State::of_group(lines.into_iter().map(of_line))
}

/// How many services have a cell whose state is unknown, so that a list of updates says nothing of them.
pub fn unchecked_services<'a>(lines: impl IntoIterator<Item = &'a Line>) -> usize {
    let unknown = lines.into_iter().filter(|line| line.cells.iter().any(|cell| cell.state == State::Unknown));
    unknown.map(|line| &line.service).collect::<BTreeSet<&String>>().len()
}

impl Group {
    fn new(name: Option<&str>, title: &str, lines: Vec<usize>) -> Self {
        Self {
            name: name.map(str::to_owned),
            title: title.to_owned(),
            parts: Vec::new(),
            source: None,
            lines,
        }
    }
}

fn by_application(lines: &[&Line]) -> Vec<Group> {
    let headings =
        projects(lines.iter().filter_map(|line| line.app.as_deref().zip(line.app_source.as_ref())));
    let names =
        lines.iter().map(|line| line.app.as_deref().map(|app| headings.get(app).copied().unwrap_or(app)));
    let mut groups = by_name(names, "No application");
    for group in &mut groups {
        let members = || group.lines.iter().map(|index| lines[*index]);
        let apps: BTreeSet<&str> = members().filter_map(|line| line.app.as_deref()).collect();
        group.source = members().find_map(|line| line.app_source.clone());
        if apps.iter().any(|app| *app != group.title) {
            group.parts = apps.into_iter().map(str::to_owned).collect();
        }
    }
    groups
}

fn by_name<'a>(names: impl Iterator<Item = Option<&'a str>>, nameless: &str) -> Vec<Group> {
    let mut members: BTreeMap<Option<&str>, Vec<usize>> = BTreeMap::new();
    for (index, name) in names.enumerate() {
        members.entry(name).or_default().push(index);
    }
    let mut groups: Vec<Group> =
        members.into_iter().map(|(name, lines)| Group::new(name, name.unwrap_or(nameless), lines)).collect();
    groups.sort_by_cached_key(|group| (group.name.is_none(), group.title.to_lowercase()));
    groups
}
