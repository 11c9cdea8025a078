//! An item as a sentence. Whoever can deploy chooses the names in it, so each is made inert first.

use goliash_shared::api::{Change, DriftKind, EventType, Resolution, line_title};
use goliash_shared::updates::{steps, urgency_title};

use super::message::Item;

/// Short enough that the longest sentence fits the smallest message, Discord's.
const MAX_NAME_BYTES: usize = 120;
const MAX_SERVICES_NAMED: usize = 4;
const ZERO_WIDTH_SPACE: char = '\u{200b}';

#[derive(Clone, Copy)]
pub enum Markup {
    Plain,
    /// Names stand in code spans, where `*`, `_` and `[` mean nothing.
    Markdown,
    /// The same, with the three characters that Slack reserves escaped.
    Slack,
}

pub fn sentence(item: &Item, markup: Markup) -> String {
    if let Some(entry) = &item.entry {
        return of_change(&entry.change, markup);
    }
    let Some(kind) = item.kind else { return "This is a test message from Goliash.".to_owned() };
    let name = |name: Option<&String>| name.map_or_else(|| "unknown".to_owned(), |name| quoted(name, markup));
    let [from, to, environment, target] =
        [&item.from, &item.to, &item.environment, &item.target].map(|field| name(field.as_ref()));
    let title = item.service.as_ref().map(|service| line_title(service, item.component.as_deref(), None));
    let own_name = title.as_ref().or(item.workload.as_ref());
    let subject = match &item.apps[..] {
        [] => name(own_name),
        [app] if Some(app) == item.service.as_ref().or(own_name) => name(own_name),
        apps => format!("{} ({})", name(own_name), quoted(&apps.join(", "), markup)),
    };
    let note = item.note.as_deref().unwrap_or_default();
    let place = match note {
        "declared" => format!("in the Compose files of {target}, {environment}"),
        _ => format!("in {environment} on {target}"),
    };
    match kind {
        EventType::Deployed => format!("{subject} {to} was deployed {place}"),
        EventType::VersionChanged if note == "retag" => {
            format!("{subject} {to} is now another image {place}")
        }
        EventType::VersionChanged if note == "rollback" => {
            format!("{subject} was rolled back from {from} to {to} {place}")
        }
        EventType::RolloutAbandoned => {
            format!("The rollout of {subject} {to} was abandoned {place}, which runs {from}")
        }
        EventType::ContainerChanged => {
            let change = match (&item.from, &item.to) {
                (None, _) => format!("was added with {to}"),
                (_, None) => "was removed".to_owned(),
                _ if note == "retag" => format!("is now another image under {to}"),
                _ => format!("went from {from} to {to}"),
            };
            format!("The container {} of {subject} {change} {place}", name(item.container.as_ref()))
        }
        EventType::ConfigChanged => format!("The configuration of {subject} changed {place}"),
        EventType::TargetRemoved => format!("The target {target} in {environment} was deleted"),
        EventType::DriftDetected if note == DriftKind::Rollout.as_str() => {
            let reason = item
                .reason
                .as_ref()
                .map(|reason| format!(": {}", quoted(reason, markup)))
                .unwrap_or_default();
            format!("The rollout of {subject} {from} in {environment} is in trouble{reason}")
        }
        EventType::VersionChanged => format!("{subject} went from {from} to {to} {place}"),
        EventType::Removed => format!("{subject} {from} was removed {place}"),
        EventType::NewRelease if note.is_empty() => {
            format!("{subject} has a new release: {to}, after {from}")
        }
        EventType::NewRelease => format!("{subject} has a new {note} release: {to}, after {from}"),
        EventType::DriftDetected => {
            let Ok(drift) = note.parse() else { return format!("{subject} has drifted in {environment}") };
            let other = match drift {
                _ if item.to.is_none() => String::new(),
                DriftKind::Env => format!(", and that one runs {to}"),
                DriftKind::Upstream | DriftKind::Eol => format!(", and {to} is out"),
                DriftKind::Inconsistent | DriftKind::Rollout => format!(", and also {to}"),
                DriftKind::Declared => format!(", and the file says {to}"),
            };
            format!("{subject} in {environment} is {}: it runs {from}{other}", condition(drift))
        }
        EventType::DriftResolved => {
            let condition = note.parse().map_or("drifting", condition);
            let running = if item.to.is_some() { format!(": it runs {to}") } else { String::new() };
            let cause = match item.reason.as_deref().and_then(|reason| reason.parse().ok()) {
                Some(Resolution::Policy) => ", because its policy changed",
                Some(Resolution::Removed) => ", because a workload or target was removed",
                Some(Resolution::Remapped) => ", because its mapping changed",
                Some(Resolution::Withdrawn) => ", because what it was compared with has changed",
                Some(Resolution::Upgraded | Resolution::Recovered) | None => "",
            };
            format!("{subject} in {environment} is no longer {condition}{cause}{running}")
        }
        EventType::VulnerabilityFound => {
            let Some(found) = &item.vulnerability else {
                return format!("{} was found", name(item.note.as_ref()));
            };
            let services = match &found.services[..] {
                [] => "workloads that no service claims".to_owned(),
                few if few.len() <= MAX_SERVICES_NAMED => quoted(&few.join(", "), markup),
                many => format!("{} services", many.len()),
            };
            let (id, places) = (quoted(&found.id, markup), quoted(&found.environments.join(", "), markup));
            format!("{id} ({}) was found in {services}, in {places}", found.rating())
        }
        EventType::AgentStale => format!("The agent {} has stopped reporting", name(item.note.as_ref())),
        EventType::TargetStale => format!("The target {target} in {environment} has stopped reporting"),
        EventType::TargetRecovered => format!("The target {target} in {environment} is reporting again"),
    }
}

/// Such as `Minor: the sidecar istio-proxy in prod, 1.26.3 → 1.26.8 (safe) or 1.28.1 (newest)`.
fn of_change(change: &Change, markup: Markup) -> String {
    let name = |name: &str| quoted(name, markup);
    let eol = change.eol.as_ref().map(|day| format!(" ({day})")).unwrap_or_default();
    let kind = match change.sidecar {
        _ if change.is_only_items() => String::new(),
        true => "the sidecar ".to_owned(),
        false => format!("the {} ", change.kind),
    };
    let owner = change.owner.as_ref().map(|owner| format!(" ({})", name(owner))).unwrap_or_default();
    let steps: Vec<String> =
        steps(change).iter().map(|step| format!("{} ({})", name(step.version), step.label)).collect();
    let advice = if steps.is_empty() { String::new() } else { format!(" → {}", steps.join(" or ")) };
    let (title, places, running) =
        (name(&change.title), name(&change.behind_in().join(", ")), name(&change.running));
    format!("{}{eol}: {kind}{title}{owner} in {places}, {running}{advice}", urgency_title(change.urgency))
}

const fn condition(drift: DriftKind) -> &'static str {
    match drift {
        DriftKind::Env => "behind the previous environment",
        DriftKind::Upstream => "behind its newest release",
        DriftKind::Inconsistent => "inconsistent across its targets",
        DriftKind::Declared => "at odds with its Compose file",
        DriftKind::Eol => "at or near its end of life",
        DriftKind::Rollout => "failing or stuck",
    }
}

fn quoted(name: &str, markup: Markup) -> String {
    let name = inert(name);
    let span = || format!("`{}`", name.replace('`', "'"));
    match markup {
        Markup::Plain => name,
        Markup::Markdown => span(),
        Markup::Slack => span().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
    }
}

/// One short line that reads the same, but in which no client finds a mention, a tag or an address.
fn inert(name: &str) -> String {
    let mut text = String::new();
    for (index, character) in name.char_indices() {
        if text.len() >= MAX_NAME_BYTES {
            return text + "…";
        }
        // Line separators, and the marks that turn the direction of the text after them.
        let steers = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        text.push(if character.is_control() || steers { ' ' } else { character });
        let rest = &name[index + character.len_utf8()..];
        let may_join = match character {
            '@' | '<' | ']' | '#' => true,
            ':' => rest.starts_with('/'),
            // The start of a mail header's encoded word, which a reader would decode.
            '=' => rest.starts_with('?'),
            // Before what could be a top-level domain, which leaves `1.2.3` whole.
            '.' => rest.chars().take(2).filter(|next| next.is_alphabetic()).count() == 2,
            _ => false,
        };
        text.extend(may_join.then_some(ZERO_WIDTH_SPACE));
    }
    text
}
