//! Channels and rules as the audit trail tells of them, with no secret's value.

use goliash_core::estate::Estate;
use goliash_shared::api::EventType;

use super::stored_channel::StoredChannel;
use super::stored_rule::Terms;
use crate::audit::facts::{Facts, differences, facts, optional};

pub fn channel_facts(channel: &StoredChannel) -> Facts {
    facts([
        ("name", channel.name.clone()),
        ("type", channel.kind.to_string()),
        ("host", channel.host.clone()),
        ("recipients", channel.to.join(",")),
        ("secret", optional((!channel.secret.is_empty()).then_some("set"))),
    ])
}

pub fn channel_changes(before: &StoredChannel, after: &StoredChannel) -> String {
    let is_replaced = |old: &str, new: &str| old != new && !old.is_empty() && !new.is_empty();
    let changes = [
        differences(channel_facts(before), channel_facts(after)),
        optional(is_replaced(&before.url, &after.url).then_some("a new URL")),
        optional(is_replaced(&before.secret, &after.secret).then_some("a new secret")),
    ];
    changes.into_iter().filter(|change| !change.is_empty()).collect::<Vec<_>>().join(", ")
}

pub fn rule_facts(terms: &Terms, channels: &[StoredChannel], estate: &Estate) -> Facts {
    let channel = channels.iter().find(|channel| channel.id == terms.channel);
    let events: Vec<&str> = terms.events.iter().copied().map(EventType::as_str).collect();
    let environments: Vec<&str> =
        terms.environments.iter().map(|id| estate.config.environment_name(*id)).collect();
    facts([
        ("channel", optional(channel.map(|channel| &channel.name))),
        ("events", if events.is_empty() { "all".to_owned() } else { events.join(",") }),
        ("services", terms.services.join(",")),
        ("owners", terms.owners.join(",")),
        ("applications", terms.applications.join(",")),
        ("environments", environments.join(",")),
        ("min_jump", optional(terms.min_jump)),
        ("mode", terms.schedule.mode.to_string()),
        ("hour", terms.schedule.hour.to_string()),
        ("weekday", terms.schedule.weekday.to_string()),
        ("time_zone", terms.schedule.time_zone.clone()),
    ])
}
