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
    pub entries: Vec<Arc<Entry>>,
}

pub struct Entry {
    pub line: Line,
    search_text: OnceLock<String>,
}

impl Estate {
    /// Drops every line of the `replaced` services, and adds `lines` in their order.
    pub fn replace(&mut self, replaced: &[String], lines: Vec<Line>) {
        let replaced: HashSet<&String> = replaced.iter().collect();
        self.entries.retain(|entry| !replaced.contains(&entry.line.service));
        for line in lines {
            let key = line.sort_key();
            let index = self.entries.partition_point(|entry| entry.line.sort_key() <= key);
            self.entries.insert(index, Entry::new(line));
        }
    }

    pub fn lines_of<'a>(&'a self, service: &'a str) -> impl Iterator<Item = &'a Line> {
        self.entries.iter().map(|entry| &entry.line).filter(move |line| line.service == service)
    }
}

impl From<Matrix> for Estate {
    fn from(matrix: Matrix) -> Self {
        let entries = matrix.services.into_iter().map(Entry::new).collect();
        Self { environments: matrix.environments, unmapped: matrix.unmapped, entries }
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
