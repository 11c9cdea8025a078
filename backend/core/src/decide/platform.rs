//! Decides what the log keeps of a platform's version.
//!
//! A control plane in mid-upgrade answers with either of two versions. The older is logged at once, and a return to the
//! newer only when it has lasted.

use goliash_shared::platform::{Product, Release};
use goliash_shared::protocol::Installation;
use goliash_shared::time::{Span, Timestamp};
use uuid::Uuid;

use super::text::shown_error;
use crate::estate::Target;
use crate::log::event::Event;
use crate::log::platform::Installed;
use crate::state::PlatformReport;

const MAX_NAME_BYTES: usize = 64;
const FLAP_WINDOW: Span = Span::days(1);
const CHANGES_PER_WINDOW: usize = 6;
const SETTLES_AFTER: Span = Span::hours(1);

/// Only a plain name and a plain version enter the log. Gives why anything is missing or in doubt.
pub(super) fn normalise(sent: Option<Installation>) -> (Option<Installed>, Option<String>) {
    let Some(sent) = sent else { return (None, None) };
    let is_made_of = |text: &str, marks: &str| {
        (1..=MAX_NAME_BYTES).contains(&text.len())
            && text.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
    };
    let reason = sent.reason.as_deref().map(str::trim).filter(|reason| !reason.is_empty()).map(shown_error);
    let (product, version) = (sent.product.trim(), sent.version.as_deref().unwrap_or_default().trim());
    let Some(release) = Release::parse(version).filter(|_| is_made_of(version, ".+-_~")) else {
        return (None, reason.or(Some("the platform gives no version number".to_owned())));
    };
    let product = match product.parse() {
        Ok(Product::Kubernetes) => release.kubernetes_product().unwrap_or(Product::Kubernetes).to_string(),
        Ok(known) => known.to_string(),
        Err(_) if is_made_of(product, "-") => product.to_ascii_lowercase(),
        Err(_) => return (None, Some("the collector names no product that can be read".to_owned())),
    };
    (Some(Installed { product, version: version.to_owned(), is_certain: reason.is_none() }), reason)
}

/// The event for a snapshot of `at`, if one is due, and what stays in the target's report.
pub(super) fn record(
    (id, target): (Uuid, &Target),
    last: Option<&PlatformReport>,
    (seen, reason): &(Option<Installed>, Option<String>),
    at: Timestamp,
) -> (Option<Event>, PlatformReport) {
    let report = |unlogged| PlatformReport { reason: reason.clone(), unlogged };
    if seen.as_ref() == target.platforms.logged() {
        return (None, report(None));
    }
    let waiting = last.and_then(|last| last.unlogged.as_ref()).filter(|(_, earlier)| earlier == seen);
    let since = waiting.map_or(at, |(since, _)| at.min(*since));
    if must_last(target, seen.as_ref(), at) && at < since + SETTLES_AFTER.max(target.stale_after()) {
        return (None, report(Some((since, seen.clone()))));
    }
    (Some(Event::PlatformChanged { target: id, at: since, platform: seen.clone() }), report(None))
}

fn must_last(target: &Target, seen: Option<&Installed>, at: Timestamp) -> bool {
    let numbers = |installed: &Installed| Release::parse(&installed.version).map(|release| release.numbers);
    match (target.platforms.logged(), seen) {
        // One failed read is no news.
        (_, None) => true,
        (None, Some(_)) => false,
        (Some(logged), Some(seen)) if logged.is_certain != seen.is_certain => logged.is_certain,
        (Some(logged), Some(seen)) if numbers(seen) < numbers(logged) => false,
        (Some(_), Some(seen)) => {
            let recent = || target.platforms.periods().take_while(|period| period.since + FLAP_WINDOW > at);
            recent().any(|period| period.installed == seen) || recent().count() >= CHANGES_PER_WINDOW
        }
    }
}
