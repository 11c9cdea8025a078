//! Declared notification rules. They have no names, so an edited one is matched to its old version, which must stop sending.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use goliash_core::estate::same_name;
use goliash_server::access::locks::Lock;
use goliash_server::address::item;
use goliash_server::app::App;
use goliash_shared::api::{NotificationMode, NotificationRule, NotificationRuleChange, Weekday};
use goliash_shared::names::comparable;
use serde_json::{Value, json};

use super::place::Place;
use crate::client::Client;

/// Each reuses an identical rule, or else one that was declared for its channel before, or else is created.
pub async fn rules(app: &App, api: &Client, declared: &[NotificationRuleChange]) -> Result<Vec<Lock>> {
    let wanted: Vec<Value> = declared.iter().map(in_full).collect();
    let mut spare: Vec<NotificationRule> = api.get("notification-rules").await?;
    let mut take = |is_meant: &dyn Fn(&NotificationRule) -> bool| {
        spare.iter().position(is_meant).map(|index| spare.remove(index).id)
    };
    let same: Vec<Option<u32>> = wanted.iter().map(|terms| take(&|rule| says(&json!(rule), terms))).collect();

    let mut locks = Vec::new();
    for (index, (terms, same)) in wanted.into_iter().zip(same).enumerate() {
        let channel = terms["channel"].as_str().unwrap_or_default().to_owned();
        let mut earlier = None;
        for (place, rule) in spare
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, rule)| same.is_none() && same_name(&rule.channel, &channel))
        {
            if Lock::new("PATCH", &route(rule.id)).is_held(&app.store).await? {
                earlier = Some(place);
            }
        }
        let saved: Result<NotificationRule> = match same.or(earlier.map(|place| spare.remove(place).id)) {
            Some(id) => api.patch(&route(id), terms).await,
            None => api.post("notification-rules", terms).await,
        };
        let route = route(saved.with_context(|| Place(format!("notification_rules[{index}]")))?.id);
        // Deleting a channel deletes its rules.
        locks.extend([
            Lock::new("PATCH", &route),
            Lock::new("DELETE", &route),
            Lock::new("DELETE", &item("channels", &channel)),
        ]);
    }
    Ok(locks)
}

fn route(id: u32) -> String {
    format!("notification-rules/{id}")
}

fn in_full(rule: &NotificationRuleChange) -> Value {
    json!({
        "channel": rule.channel,
        "events": rule.events.as_deref().unwrap_or_default(),
        "services": rule.services.as_deref().unwrap_or_default(),
        "owners": rule.owners.as_deref().unwrap_or_default(),
        "applications": rule.applications.as_deref().unwrap_or_default(),
        "environments": rule.environments.as_deref().unwrap_or_default(),
        "min_jump": rule.min_jump,
        "mode": rule.mode.unwrap_or(NotificationMode::Instant),
        "hour": rule.hour.unwrap_or(9),
        "weekday": rule.weekday.unwrap_or(Weekday::Monday),
        "time_zone": rule.time_zone.as_deref().unwrap_or("UTC"),
    })
}

/// Ignores the order of the lists, and letter case.
fn says(rule: &Value, terms: &Value) -> bool {
    let words = |value: &Value| -> BTreeSet<String> {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items
            .iter()
            .map(|item| item.as_str().map_or_else(|| item.to_string(), |text| comparable(text.trim())))
            .collect()
    };
    terms.as_object().into_iter().flatten().all(|(key, value)| words(value) == words(&rule[key]))
}
