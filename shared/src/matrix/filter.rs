use super::{DECLARED_ONLY_BADGE, STALE_BADGE, drift_badge};
use crate::api::{Line, State};
use crate::names::comparable;

/// Typed words, all of which must appear, in any letter case.
#[derive(Debug, Clone)]
pub struct Filter {
    words: Vec<String>,
}

impl Filter {
    pub fn new(words: &str) -> Self {
        Self { words: words.split_whitespace().map(comparable).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Tests [`comparable`] text, such as [`search_text`] gives.
    pub fn accepts(&self, text: &str) -> bool {
        self.words.iter().all(|word| text.contains(word))
    }
}

/// Whether every word appears in the line's title, its application, its owner, a version, a target or a badge. `unknown` finds the
/// lines with an unknown cell.
pub fn matches(line: &Line, words: &str) -> bool {
    Filter::new(words).accepts(&search_text(line))
}

/// A known exploited vulnerability counts too, so that no list of problems leaves it out.
pub fn has_drift(line: &Line) -> bool {
    line.cells.iter().any(|cell| !cell.drifts.is_empty() || !cell.exploited.is_empty())
}

/// All that a filter searches in a line. Worth keeping when the line is filtered on every keystroke.
pub fn search_text(line: &Line) -> String {
    let mut text = String::new();
    // No word holds a line break, so none can match across two values.
    let mut add = |value: &str| text.extend([value, "\n"]);
    add(&line.service);
    line.app
        .iter()
        .chain(&line.component)
        .chain(&line.owner)
        .chain(&line.latest)
        .for_each(|value| add(value));
    for cell in &line.cells {
        for version in &cell.versions {
            add(version.label());
            version.exact.iter().for_each(|exact| add(exact));
            version.targets.iter().for_each(|target| add(target));
        }
        for drift in &cell.drifts {
            add(&drift_badge(drift));
            add(drift.kind.as_str());
        }
        cell.exploited.iter().for_each(|id| add(&format!("exploited {id}")));
        if cell.state == State::Unknown {
            add(cell.state.as_str());
        }
        if cell.stale {
            add(STALE_BADGE);
        }
        if cell.from_declared {
            add(DECLARED_ONLY_BADGE);
        }
    }
    comparable(&text)
}
