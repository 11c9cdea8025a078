//! One cell of the matrix as a small picture.

use goliash_shared::api::{Cell, CellVersion, State};
use goliash_shared::matrix::{STALE_BADGE, state_title};
use goliash_shared::names::summarised;

use super::Board;
use crate::estate::{Estate, ServiceId};
use crate::lines::LineName;

/// Verdana's average at 11 px, which `textLength` then holds any font to.
const LETTER_WIDTH: usize = 7;
const PADDING: usize = 6;
const LONGEST_TEXT: usize = 60;

/// Which of a service's lines a badge shows.
pub struct Choice<'a> {
    pub service: ServiceId,
    pub component: Option<&'a str>,
    pub app: Option<&'a str>,
    pub environment: &'a str,
}

impl Choice<'_> {
    /// Without a program, each application's leading one. Without an application, every one's.
    pub fn cells<'b>(&self, board: &'b Board) -> Vec<&'b Cell> {
        let is_wanted = |name: &LineName| {
            self.component.is_none_or(|own| name.is_program(own))
                && self.app.is_none_or(|own| name.is_in_app(own, self.environment))
        };
        let mut lines: Vec<_> =
            board.named_lines_of(self.service).filter(|(_, name)| is_wanted(name)).collect();
        lines.dedup_by_key(|(_, name)| name.app.as_ref().filter(|_| name.split));
        lines
            .into_iter()
            .flat_map(|(line, _)| &line.cells)
            .filter(|cell| cell.environment == self.environment)
            .collect()
    }
}

/// `choice` is none once its service is gone. Colour never stands alone, so the state is written too.
pub fn svg(estate: &Estate, board: &Board, choice: Option<&Choice<'_>>, environment: &str) -> String {
    let cells = choice.map(|choice| choice.cells(board)).unwrap_or_default();
    let service = choice.map(|choice| choice.component.unwrap_or(&estate.service(choice.service).name));
    let label =
        service.map_or_else(|| environment.to_owned(), |service| format!("{service} · {environment}"));
    let Some(worst) = cells.iter().map(|cell| cell.state).min() else {
        return drawn(&label, "not deployed", State::Unknown);
    };
    let mut versions: Vec<String> = Vec::new();
    for version in cells.iter().flat_map(|cell| &cell.versions).map(CellVersion::label) {
        versions.extend((!versions.iter().any(|known| known == version)).then(|| version.to_owned()));
    }
    let (words, state) = match () {
        () if cells.iter().any(|cell| cell.stale) => (STALE_BADGE.to_owned(), State::Unknown),
        () if cells.iter().all(|cell| cell.from_declared) => ("declared only".to_owned(), State::Unknown),
        () => (state_title(worst).to_lowercase(), worst),
    };
    drawn(&label, &format!("{} · {words}", shortened(&summarised(&versions))), state)
}

fn drawn(label: &str, value: &str, state: State) -> String {
    let colour = match state {
        State::Attention => "#b42318",
        State::Behind => "#9a5b00",
        State::Unknown => "#5f6b7c",
        State::Current => "#16794c",
    };
    let label = shortened(label);
    let [left, right] = [&*label, value].map(|text| text.chars().count() * LETTER_WIDTH);
    let (middle, width) = (left + 2 * PADDING, left + right + 4 * PADDING);
    let (label, value, value_x) = (escaped(&label), escaped(value), middle + PADDING);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="{label}: {value}"><title>{label}: {value}</title><clipPath id="r"><rect width="{width}" height="20" rx="4"/></clipPath><g clip-path="url(#r)"><rect width="{width}" height="20" fill="{colour}"/><rect width="{middle}" height="20" fill="#14213d"/></g><g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11"><text x="{PADDING}" y="14" textLength="{left}">{label}</text><text x="{value_x}" y="14" textLength="{right}">{value}</text></g></svg>"##
    )
}

/// Cut in the middle, since long tags differ at their ends.
fn shortened(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    match letters.len() > LONGEST_TEXT {
        true => letters[..LONGEST_TEXT / 2]
            .iter()
            .chain(['…'].iter())
            .chain(&letters[letters.len() - LONGEST_TEXT / 2..])
            .collect(),
        false => text.to_owned(),
    }
}

/// XML has no way to write a control character.
fn escaped(text: &str) -> String {
    let text =
        text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
