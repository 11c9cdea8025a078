//! Wording that is the same on every page.

use goliash_shared::api::{AppOrigin, AppSource, CellDrift, DriftKind};
use goliash_shared::time::Span;

/// With no release for this long, a project may have been abandoned.
pub const DORMANT_AFTER: Span = Span::days(365);

/// `1 rule`, `1,200 rules`
pub fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", digits(number), if number == 1 { "" } else { "s" })
}

pub fn digits(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", digits(number / 1000), number % 1000),
    }
}

/// The server writes reasons to follow a field's name; on their own they start with a capital.
pub fn sentence(reason: &str) -> String {
    let first_word = reason.split(' ').next().unwrap_or_default();
    // Anything but a plain word may be a name, whose spelling matters.
    if first_word.is_empty() || !first_word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return reason.to_owned();
    }
    reason[..1].to_ascii_uppercase() + &reason[1..]
}

/// A reason from the server as a whole sentence.
pub fn full_sentence(reason: &str) -> String {
    sentence(reason) + if reason.is_empty() || reason.ends_with(['.', '?', '!']) { "" } else { "." }
}

/// A preview has no environment.
pub fn environment_name(environment: Option<&str>) -> &str {
    environment.unwrap_or("preview")
}

/// How old a release is, in words (`3 months`) and for a narrow column (`3 mo`).
pub fn release_age(age: Span) -> (String, String) {
    let (number, unit, short) = match age.as_seconds() / 86_400 {
        ..1 => return ("less than a day".to_owned(), "new".to_owned()),
        days @ ..61 => (days, "day", "d"),
        days @ ..730 => (days * 12 / 365, "month", "mo"),
        days => (days / 365, "year", "y"),
    };
    (count(number as usize, unit), format!("{number} {short}"))
}

/// What stands under an application's name: its parts, and where the name came from.
pub fn app_caption(parts: &[String], source: Option<&AppSource>) -> String {
    let origin = source.map(|source| match (source.origin, &source.label) {
        (AppOrigin::Label, Some(key)) => format!("label {key}"),
        (AppOrigin::Label, None) => "label".to_owned(),
        (AppOrigin::ComposeProject, _) => "Compose project".to_owned(),
        (AppOrigin::SwarmStack, _) => "Swarm stack".to_owned(),
        (AppOrigin::NomadJob, _) => "Nomad job".to_owned(),
        (AppOrigin::Namespace, _) => "namespace, no app label".to_owned(),
    });
    let parts = (!parts.is_empty()).then(|| parts.join(", "));
    parts.into_iter().chain(origin).collect::<Vec<String>>().join(" · ")
}

pub fn explain_drift(drift: &CellDrift) -> String {
    let detail = &drift.detail;
    let running = &detail.running;
    let other = detail.other.as_deref().unwrap_or("another version");
    let place = |unnamed: &'static str| detail.other_in.as_deref().unwrap_or(unnamed);
    match drift.kind {
        DriftKind::Env => format!("Runs {running}, while {} runs {other}.", place("the environment before")),
        DriftKind::Upstream => format!("Runs {running}, and {other} is released."),
        DriftKind::Declared => format!("Runs {running}, while {} declares {other}.", place("a Compose file")),
        DriftKind::Eol => match &detail.eol {
            Some(date) => format!("The last day of support for {running} is {date}."),
            None => format!("Support for {running} has ended."),
        },
        DriftKind::Rollout => detail.rollout_sentence(),
        DriftKind::Inconsistent => {
            let each =
                detail.targets.iter().map(|(target, tags)| format!("{target} runs {}", tags.join(" and ")));
            each.collect::<Vec<String>>().join("; ") + "."
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_and_names_keep_their_case() {
        assert_eq!([count(1, "rule"), count(1_002_030, "rule")], ["1 rule", "1,002,030 rules"]);
        assert_eq!(full_sentence("the registry failed"), "The registry failed.");
        assert_eq!(full_sentence("ghcr.io failed."), "ghcr.io failed.");
    }

    #[test]
    fn a_release_ages_in_days_then_months_then_years() {
        let ages = [-1, 1, 60, 61, 365, 730].map(|days| release_age(Span::days(days)).1);
        assert_eq!(ages, ["new", "1 d", "60 d", "2 mo", "12 mo", "2 y"]);
    }
}
