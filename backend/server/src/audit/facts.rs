//! The values that a thing has, by name, and how two sets of them differ.

use std::fmt::Display;

use indexmap::IndexMap;
use serde_json::Value;

pub type Facts = IndexMap<String, String>;

const UNSET: &str = "unset";

pub fn optional(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn facts<const N: usize>(pairs: [(&str, String); N]) -> Facts {
    let known = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    known.map(|(name, value)| (name.to_owned(), value)).collect()
}

/// Adds what is set in a target's settings, each under its path, as in `ecs.region`.
pub fn add_settings(facts: &mut Facts, path: &str, value: &Value) {
    match value {
        Value::Object(fields) => {
            for (key, value) in fields {
                add_settings(facts, format!("{path}.{key}").trim_start_matches('.'), value);
            }
        }
        Value::Null | Value::Bool(false) => {}
        _ if value == "" || value.as_array().is_some_and(Vec::is_empty) => {}
        _ => {
            _ = facts.insert(path.to_owned(), value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        }
    }
}

pub fn listed(facts: impl IntoIterator<Item = (String, String)>) -> String {
    facts.into_iter().map(|(name, value)| format!("{name} {value}")).collect::<Vec<_>>().join(", ")
}

pub fn from_to(old: Option<&String>, new: Option<&String>) -> String {
    let [old, new] = [old, new].map(|value| value.map_or(UNSET, String::as_str));
    format!("from {old} to {new}")
}

/// Each value that differs, as in `track from patch to minor`.
pub fn differences(before: Facts, after: Facts) -> String {
    let names = after.keys().chain(before.keys().filter(|name| !after.contains_key(*name)));
    let changed = names.filter(|name| before.get(*name) != after.get(*name));
    listed(changed.map(|name| (name.clone(), from_to(before.get(name), after.get(name)))))
}
