//! Task lists to paste into a ticket. Names stay text, whatever characters they hold.

use super::wording::{caption, source_text, steps, unchecked_summary, urgency_title};
use crate::api::{Change, ChangePart, Unchecked, Update};
use crate::time::Timestamp;

/// Of an entry's parts, and of what could not be checked.
const MAX_LISTED: usize = 20;

pub fn line_checklist<'a>(updates: impl IntoIterator<Item = &'a Update>) -> String {
    let item = |update: &Update| {
        let app = update.app.as_deref().filter(|_| update.split).map(|app| format!(" in {}", escaped(app)));
        let component = update.component.as_deref().map(|component| format!(" / {}", escaped(component)));
        let eol = update.eol.as_ref().map(|date| format!(", {date}"));
        format!(
            "- [ ] **{}**{}{} ({}): {} — {}{}\n",
            escaped(&update.service),
            component.unwrap_or_default(),
            app.unwrap_or_default(),
            escaped(&update.environment),
            step(&update.running, update.to.as_deref()),
            update.urgency.title().to_lowercase(),
            eol.unwrap_or_default(),
        )
    };
    updates.into_iter().map(item).collect()
}

/// It ends with what could not be checked, so that a short list does not pass for good news.
pub fn change_checklist(changes: &[Change], unchecked: &[Unchecked]) -> String {
    let mut text: String = changes.iter().map(entry).collect();
    if let Some(summary) = unchecked_summary(unchecked) {
        text += &format!("\n{summary}, so updates may be missing:\n\n");
        let reason = |one: &Unchecked| escaped(&format!("{} {}: {}", one.kind, one.name, one.reason));
        text += &bullets("", unchecked.iter().map(reason).collect());
    }
    text
}

fn entry(change: &Change) -> String {
    let mut text = format!("- [ ] **{}**: {}", escaped(&change.title), code(&change.running));
    for (index, step) in steps(change).iter().enumerate() {
        let released = step.released_at.map(|at| format!(", released {}", day(at))).unwrap_or_default();
        text += &format!(
            " {} {} ({}{released})",
            if index == 0 { "→" } else { "or" },
            code(step.version),
            step.label
        );
    }
    text += &format!(" — {}", urgency_title(change.urgency).to_lowercase());
    text.extend(change.eol.as_ref().map(|day| format!(", {day}")));
    let mut facts = format!("{} in {}", caption(change), change.behind_in().join(", "));
    facts.extend(change.owner.as_ref().map(|owner| format!("; owner {owner}")));
    facts.extend(change.behind_since.map(|at| format!("; behind since {} or earlier", day(at))));
    let mut details = vec![escaped(&facts)];
    if let Some(source) = &change.source {
        let is_plain = |url: &&String| url.chars().all(|letter| letter > ' ' && !"<>".contains(letter));
        let link = source.url.as_ref().filter(is_plain).map(|url| format!(" <{url}>"));
        details.push(escaped(&source_text(source)) + &link.unwrap_or_default());
    }
    details.extend(change.notes.iter().map(|note| escaped(note)));
    let part = |part: &ChangePart| {
        let (name, environments) = (escaped(&part.name), escaped(&part.environments.join(", ")));
        let owner = part.owner.as_ref().filter(|_| part.owner != change.owner);
        let owner = owner.map(|owner| format!("; {}", escaped(owner))).unwrap_or_default();
        format!("{name} ({environments}{owner}): {}", step(&part.running, part.to.as_deref()))
    };
    // The one line of an image would only repeat the entry.
    if change.parts.len() > 1 || !change.is_only_items() {
        details.extend(change.parts.iter().map(part));
    }
    text + "\n" + &bullets("  ", details)
}

fn bullets(indent: &str, mut lines: Vec<String>) -> String {
    if lines.len() > MAX_LISTED + 1 {
        let more = lines.split_off(MAX_LISTED).len();
        lines.push(format!("and {more} more"));
    }
    lines.iter().map(|line| format!("{indent}- {line}\n")).collect()
}

fn step(running: &str, to: Option<&str>) -> String {
    code(running) + &to.map(|to| format!(" → {}", code(to))).unwrap_or_default()
}

fn code(version: &str) -> String {
    format!("`{}`", version.replace(|letter: char| letter == '`' || letter.is_control(), " "))
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        escaped.extend("\\`*_[]<>&~|@#!$".contains(letter).then_some('\\'));
        escaped.push(if letter.is_control() { ' ' } else { letter });
    }
    escaped
}

fn day(moment: Timestamp) -> String {
    moment.to_string().chars().take_while(|letter| *letter != 'T').collect()
}
