//! A comparison in words.

use crate::api::{CellVersion, Diff, DiffSide, Difference, DifferenceKind, Period, line_title};
use crate::image::short_digest;
use crate::matrix::STALE_BADGE;
use crate::time::Timestamp;

/// A heading and its tables, for an incident's notes or a pull request.
pub fn markdown(diff: &Diff) -> String {
    let (from, to) = (moment(diff.from.at), moment(diff.to.at));
    let (title, sides) = match (&diff.from.environment, &diff.to.environment) {
        (Some(one), Some(other)) if one != other => {
            (format!("Differences between {one} and {other} at {to}"), [one.as_str(), other.as_str()])
        }
        (Some(one), _) => (format!("Changes in {one} from {from} to {to}"), ["Before", "After"]),
        (None, _) => (format!("Changes from {from} to {to}"), ["Before", "After"]),
    };
    let mut text = format!("### {}\n\n", escaped(&title));
    if diff.differences.is_empty() {
        let has_changed = diff.period.as_ref().is_some_and(|period| period.change_count > 0);
        text += if has_changed {
            "Both ends are the same, but there were changes in between.\n"
        } else {
            "No differences.\n"
        };
    } else {
        let placed = diff.from.environment.is_none();
        let row = |cells: [&str; 5]| {
            let shown = cells.into_iter().enumerate().filter(|(index, _)| placed || *index != 1);
            table_row(shown.map(|(_, cell)| cell))
        };
        text += &row(["Service", "Environment", "Change", sides[0], sides[1]]);
        text += &row(["---"; 5]);
        for one in &diff.differences {
            let name = line_title(&one.service, one.component.as_deref(), one.app.as_deref());
            let change = change_title(one, [&diff.from, &diff.to])
                + &if one.stale { format!(", {STALE_BADGE}") } else { String::new() };
            let [before, after] = [&one.from, &one.to].map(|side| versions_text(side, one.change));
            text += &row([&name, one.environment.as_deref().unwrap_or_default(), &change, &before, &after]);
        }
    }
    if diff.same_but_stale > 0 {
        text +=
            &format!("\nNot listed: {} that look the same, but only in stale data.\n", diff.same_but_stale);
    }
    text.extend(diff.doubt().map(|doubt| format!("\n{}\n", escaped(&doubt))));
    text.extend(diff.period.as_ref().map(period_sections));
    if !diff.warnings.is_empty() {
        text += "\n#### Warnings\n\n";
    }
    for one in &diff.warnings {
        let name = line_title(&one.service, one.component.as_deref(), one.app.as_deref());
        text += &format!("- {}: {}\n", escaped(&name), escaped(&one.detail));
    }
    text
}

fn period_sections(period: &Period) -> String {
    let mut text = String::new();
    for late in &period.late_targets {
        text += &format!("\n{} was not reporting until {}.\n", escaped(&late.name), moment(late.since));
    }
    let mut section = |title: &str, header: [&str; 6], rows: Vec<[String; 6]>, total: usize| {
        if total == 0 {
            return;
        }
        text += &format!("\n#### {title}\n\n{}{}", table_row(header), table_row(["---"; 6]));
        text.extend(rows.iter().map(|row| table_row(row.iter().map(String::as_str))));
        if total > rows.len() {
            text += &format!("\nNot listed: {} older ones.\n", total - rows.len());
        }
    };
    let changes = period.changes.iter().map(|event| {
        let joined = |parts: [&Option<String>; 2], link: &str| {
            parts.into_iter().flatten().cloned().collect::<Vec<_>>().join(link)
        };
        [
            moment(event.at).to_string(),
            event.kind.as_str().replace('_', " "),
            event.subject().unwrap_or_default(),
            joined([&event.environment, &event.target], " / "),
            joined([&event.from, &event.to], " → "),
            event.remark(),
        ]
    });
    section(
        "Every change in between",
        ["When", "Event", "Service", "Where", "Change", "Note"],
        changes.collect(),
        period.change_count,
    );
    let jobs = period.jobs.iter().cloned().map(|job| {
        let end = job.to.map_or_else(|| "still runs".to_owned(), |to| moment(to).to_string());
        [moment(job.from).to_string(), end, job.name, job.environment, job.target, job.image]
    });
    section(
        "One-off jobs",
        ["From", "To", "Job", "Environment", "Target", "Image"],
        jobs.collect(),
        period.job_count,
    );
    text
}

fn table_row<'a>(cells: impl IntoIterator<Item = &'a str>) -> String {
    cells.into_iter().map(|cell| format!("| {} ", escaped(cell))).collect::<String>() + "|\n"
}

fn moment(at: Timestamp) -> Timestamp {
    Timestamp::from_seconds(at.seconds())
}

/// Such as `upgraded (minor)`. Between two environments nothing happened, so the words there only describe.
pub fn change_title(difference: &Difference, sides: [&DiffSide; 2]) -> String {
    let only_in = |side: &DiffSide| format!("only in {}", side.environment.as_deref().unwrap_or_default());
    let words = match (difference.change, &difference.environment) {
        (DifferenceKind::FirstSeen, _) => "first seen",
        (change, Some(_)) => change.as_str(),
        (DifferenceKind::Added, None) => return only_in(sides[1]),
        (DifferenceKind::Removed, None) => return only_in(sides[0]),
        (DifferenceKind::Upgraded, None) => "newer",
        (DifferenceKind::Downgraded, None) => "older",
        (DifferenceKind::Retagged, None) => "same tag, other image",
        (DifferenceKind::Changed | DifferenceKind::Scaled, None) => "different",
    };
    difference.jump.map_or_else(|| words.to_owned(), |jump| format!("{words} ({jump})"))
}

/// Such as `1.4.2 ×3, 1.4.1 ×1`, with digests where they are what differs.
pub fn versions_text(versions: &[CellVersion], change: DifferenceKind) -> String {
    let text = |version: &CellVersion| {
        let digest = version.digest.as_deref().filter(|_| change == DifferenceKind::Retagged);
        let digest = digest.map(|digest| format!(" ({})", short_digest(digest))).unwrap_or_default();
        let readiness = version.readiness().map(|words| format!(" ({words})")).unwrap_or_default();
        format!("{}{digest} ×{}{readiness}", version.label(), version.running)
    };
    if versions.is_empty() {
        "–".to_owned()
    } else {
        versions.iter().map(text).collect::<Vec<_>>().join(", ")
    }
}

/// Keeps a name from ending its cell or turning into markup.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if "\\`*_[]<>|~&$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}
