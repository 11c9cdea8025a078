//! The matrix as the browser holds it between live updates.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use goliash_shared::api::{Line, Matrix};
use goliash_shared::matrix;

/// A matrix whose lines are shared, so that a change copies and redraws only its own.
#[derive(Clone, Default, PartialEq, serde::Deserialize)]
#[serde(from = "Matrix")]
pub struct Estate {
    pub environments: Vec<String>,
    pub unmapped: usize,
    pub unreported: Vec<String>,
    pub entries: Vec<Arc<Entry>>,
}

pub struct Entry {
    pub line: Line,
    search_text: OnceLock<String>,
}

impl Estate {
    /// Drops every line of the `replaced` services, and adds `lines`. Within a service they keep the server's order.
    pub fn replace(&mut self, replaced: &[String], lines: Vec<Line>) {
        let replaced: HashSet<&String> = replaced.iter().collect();
        self.entries.retain(|entry| !replaced.contains(&entry.line.service));
        for line in lines {
            let key = line.service.to_lowercase();
            let index = self.entries.partition_point(|entry| entry.line.service.to_lowercase() <= key);
            self.entries.insert(index, Entry::new(line));
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.entries.iter().map(|entry| &entry.line)
    }

    pub fn lines_of<'a>(&'a self, service: &'a str) -> impl Iterator<Item = &'a Line> {
        self.lines().filter(move |line| line.service == service)
    }
}

impl From<Matrix> for Estate {
    fn from(matrix: Matrix) -> Self {
        let entries = matrix.services.into_iter().map(Entry::new).collect();
        Self {
            environments: matrix.environments,
            unmapped: matrix.unmapped,
            unreported: matrix.unreported,
            entries,
        }
    }
}

impl Entry {
    fn new(line: Line) -> Arc<Self> {
        Arc::new(Self { line, search_text: OnceLock::new() })
    }

    /// Kept, so that a keystroke in the filter allocates nothing per line.
    pub fn search_text(&self) -> &str {
        self.search_text.get_or_init(|| matrix::search_text(&self.line))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.line == other.line
    }
}

#[cfg(test)]
mod tests {
    use crate::fixtures::{estate, line};

    #[test]
    fn a_live_update_keeps_the_leading_program_first() {
        let mut estate = estate(["api", "db", "gone", "Web"].map(|title| line(title, &[])));
        let mut programs = ["db/postgres", "db/exporter", "db/pooler"].map(|title| line(title, &[]));
        programs[0].app = Some("orders".to_owned());
        estate.replace(&["db".to_owned(), "gone".to_owned()], programs.to_vec());
        let titles: Vec<String> = estate.lines().map(|line| line.title()).collect();
        assert_eq!(titles, ["api", "db / postgres", "db / exporter", "db / pooler", "Web"]);
    }
}
