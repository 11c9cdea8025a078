//! An exposure in a few sentences. An all-clear names what it does not cover.

use std::collections::BTreeSet;

use goliash_shared::api::{Certainty, Exposure, GapCause, Unobserved};
use goliash_shared::names::listed_briefly;
use goliash_shared::time::Timestamp;

use super::periods::Occurrence;
use crate::estate::Estate;

/// `is_present` when the period reaches up to now. `coverage` is given when an advisory is searched for.
pub fn of(
    estate: &Estate,
    (exposure, rows): (&Exposure, &[Occurrence<'_>]),
    subject: &str,
    coverage: Option<&str>,
    similar: &[&str],
    is_present: bool,
) -> String {
    let Exposure { from, to, unobserved, .. } = exposure;
    let running: Vec<&Occurrence<'_>> =
        rows.iter().filter(|row| row.to.is_none_or(|end| end > *to && !is_present)).collect();
    let sure: Vec<&Occurrence<'_>> =
        running.iter().copied().filter(|row| row.certainty == Certainty::Yes).collect();
    let places =
        |rows: &[&Occurrence<'_>]| names(rows.iter().map(|row| row.environment.unwrap_or("previews")));
    let (runs, period) =
        (if is_present { "runs" } else { "ran" }, format!("from {} to {}", minute(*from), minute(*to)));
    let mut text = match (sure.iter().map(|row| row.from).min(), rows.iter().filter_map(|row| row.to).max()) {
        (Some(since), _) => format!("{subject} still {runs} in {}, since {}.", places(&sure), minute(since)),
        _ if !running.is_empty() => {
            let tags = names(
                running
                    .iter()
                    .map(|row| estate.catalog.image(row.image).tag.unwrap_or("an image with no tag")),
            );
            format!(
                "{subject} may still be in use: {} {runs} {tags}, which {}.",
                places(&running),
                if coverage.is_some() { "a vulnerable image was tagged with" } else { "cannot be placed" }
            )
        }
        (_, Some(gone)) => format!("{subject} was last seen at {}, and not since.", minute(gone)),
        _ if coverage.is_some() => format!("No scan has found {subject} in what ran {period}."),
        _ if exposure.images.is_empty() => format!("No image with a name like {subject} was seen {period}."),
        _ => format!(
            "{subject} was not seen {period}, among all versions of {}.",
            names(exposure.images.iter().map(String::as_str))
        ),
    };
    text.extend(coverage.map(|coverage| format!(" {coverage}")));
    let (lasting, past): (Vec<&Unobserved>, Vec<&Unobserved>) =
        unobserved.iter().partition(|gap| gap.to == *to);
    let targets = |gaps: &[&Unobserved]| names(gaps.iter().map(|gap| gap.target.as_str()));
    if !lasting.is_empty() {
        let is_deleted = lasting.iter().all(|gap| gap.cause == GapCause::Deleted);
        text += &format!(
            " It may still run on {}, which {}.",
            targets(&lasting),
            if is_deleted { "nothing watches any more" } else { "could not be observed" }
        );
    }
    if !past.is_empty() {
        text += &format!(" Part of the time was not observed on {}.", targets(&past));
    }
    if !similar.is_empty() {
        text += &format!(" Not searched: {}.", names(similar.iter().copied()));
    }
    text
}

fn names<'a>(all: impl Iterator<Item = &'a str>) -> String {
    listed_briefly(&Vec::from_iter(all.map(str::to_owned).collect::<BTreeSet<String>>()))
}

fn minute(at: Timestamp) -> String {
    at.to_string().chars().take("2026-09-12T14:00".len()).collect::<String>().replace('T', " ") + " UTC"
}
