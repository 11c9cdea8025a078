//! A comparison in words.

use crate::api::{CellVersion, Change, Diff, Difference, line_title};
use crate::image::short_digest;
use crate::matrix::STALE_BADGE;
use crate::time::Timestamp;

/// A heading and a table, for an incident's notes or a pull request.
pub fn markdown(diff: &Diff) -> String {
    let moment = |at: Timestamp| Timestamp::from_seconds(at.seconds());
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
        text += "No differences.\n";
    } else {
        let placed = diff.from.environment.is_none();
        let row = |cells: [&str; 5]| {
            let shown = cells.into_iter().enumerate().filter(|(index, _)| placed || *index != 1);
            shown.map(|(_, cell)| format!("| {} ", escaped(cell))).collect::<String>() + "|\n"
        };
        text += &row(["Service", "Environment", "Change", sides[0], sides[1]]);
        text += &row(["---"; 5]);
        for one in &diff.differences {
            let name = line_title(&one.service, one.component.as_deref(), one.app.as_deref());
            let change =
                change_title(one) + &if one.stale { format!(", {STALE_BADGE}") } else { String::new() };
            let [before, after] = [&one.from, &one.to].map(|side| versions_text(side, one.change));
            text += &row([&name, one.environment.as_deref().unwrap_or_default(), &change, &before, &after]);
        }
    }
    if diff.same_but_stale > 0 {
        text +=
            &format!("\nNot listed: {} that look the same, but only in stale data.\n", diff.same_but_stale);
    }
    text
}

/// Such as `upgraded (minor)`. Between two environments nothing happened, so the words there only describe.
pub fn change_title(difference: &Difference) -> String {
    let words = match (difference.change, &difference.environment) {
        (change, Some(_)) => change.as_str(),
        (Change::Added, None) => "only in the second",
        (Change::Removed, None) => "only in the first",
        (Change::Upgraded, None) => "newer",
        (Change::Downgraded, None) => "older",
        (Change::Retagged, None) => "same tag, other image",
        (Change::Changed | Change::Scaled, None) => "different",
    };
    difference.jump.map_or_else(|| words.to_owned(), |jump| format!("{words} ({jump})"))
}

/// Such as `1.4.2 ×3, 1.4.1 ×1`, with digests where they are what differs.
pub fn versions_text(versions: &[CellVersion], change: Change) -> String {
    let text = |version: &CellVersion| {
        let digest = version.digest.as_deref().filter(|_| change == Change::Retagged);
        let digest = digest.map(|digest| format!(" ({})", short_digest(digest))).unwrap_or_default();
        format!("{}{digest} ×{}", version.label(), version.running)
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
