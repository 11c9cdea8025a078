//! What the matrix's summary counts, and which lines come first.

use goliash_shared::api::{Cell, DriftKind, Line, State};

use crate::text::digits;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Concern {
    Failing,
    Exploited,
    EndOfLife,
    Disagreeing,
    Waiting,
    Unknown,
}

impl Concern {
    /// The most urgent first.
    pub const ALL: [Self; 6] =
        [Self::Failing, Self::Exploited, Self::EndOfLife, Self::Disagreeing, Self::Waiting, Self::Unknown];

    /// Its name in an address.
    pub const fn key(self) -> &'static str {
        ["failing", "exploited", "eol", "inconsistent", "waiting", "unknown"][self as usize]
    }

    pub fn of_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|concern| concern.key() == key)
    }

    pub const fn state(self) -> State {
        match self {
            Self::Waiting => State::Behind,
            Self::Unknown => State::Unknown,
            _ => State::Attention,
        }
    }

    /// `3 waiting for promotion`
    pub fn counted(self, services: usize) -> String {
        let words = match self {
            Self::Failing => "failing or stuck",
            Self::Exploited => "exploited",
            Self::EndOfLife => "end of life",
            Self::Disagreeing => "where targets disagree",
            Self::Waiting => "waiting for promotion",
            Self::Unknown => "unknown somewhere",
        };
        format!("{} {words}", digits(services))
    }

    pub fn affects(self, line: &Line) -> bool {
        let has = |cell: &Cell, kind: DriftKind| cell.drifts.iter().any(|drift| drift.kind == kind);
        line.cells.iter().any(|cell| match self {
            Self::Failing => has(cell, DriftKind::Rollout),
            Self::Exploited => !cell.exploited.is_empty(),
            Self::EndOfLife => has(cell, DriftKind::Eol),
            Self::Disagreeing => has(cell, DriftKind::Inconsistent),
            Self::Waiting => has(cell, DriftKind::Env),
            Self::Unknown => cell.state == State::Unknown,
        })
    }

    /// How many services it affects. A service's lines must be next to each other.
    pub fn services<'a>(self, lines: impl Iterator<Item = &'a Line>) -> usize {
        let mut last = None;
        lines.filter(|line| self.affects(line) && last.replace(&line.service) != Some(&line.service)).count()
    }
}

/// Problems first, then what is promoted through several environments. A waiting promotion does not count, or
/// rows would change places with every release.
pub fn rank(line: &Line) -> usize {
    let problem = || Concern::ALL.iter().position(|one| one.state() == State::Attention && one.affects(line));
    let problem = (line.state == State::Attention).then(problem).flatten();
    problem.unwrap_or(Concern::ALL.len() + usize::from(line.cells.len() < 2))
}

#[cfg(test)]
mod tests {
    use State::{Attention, Behind, Current, Unknown};

    use super::*;
    use crate::fixtures::line;

    #[test]
    fn a_service_counts_once_and_an_unknown_cell_counts_beside_drift() {
        let lines =
            [line("db/one", &[Attention]), line("db/two", &[Attention]), line("web", &[Unknown, Behind])];
        assert_eq!(Concern::ALL.map(|concern| concern.services(lines.iter())), [0, 0, 1, 0, 0, 1]);
    }

    #[test]
    fn problems_come_before_promoted_services_and_those_before_the_rest() {
        let ranks = [&[Attention][..], &[Current, Current], &[Behind]].map(|states| rank(&line("a", states)));
        assert!(ranks[0] < ranks[1] && ranks[1] < ranks[2], "{ranks:?}");
    }
}
