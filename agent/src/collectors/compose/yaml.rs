//! YAML as a tree that keeps Compose's `!reset` and `!override` tags.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, anyhow};
use goliash_host::errors::first_line;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{Error, Tagged};

/// With aliases expanded. A real file of 5 MiB has under half as many.
const MAX_VALUES: usize = 2_000_000;
const MAX_DEPTH: usize = 64;
/// A list or a mapping is two of the parser's events.
const MAX_EVENTS: usize = 2 * MAX_VALUES;

#[derive(Debug, Default)]
pub struct Node {
    pub value: Value,
    /// Tagged `!reset` or `!override`: what earlier files said here no longer counts.
    pub replaces: bool,
}

#[derive(Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Text(String),
    List(Vec<Node>),
    /// Sorted by key. Most mappings are small, and a tree would take many times the memory.
    Map(Box<[(String, Node)]>),
}

/// The documents of a file, with anchors and `<<` applied and their expansion capped.
pub fn parse(text: &str) -> Result<Vec<Node>> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            // Many services sharing one anchor is how Compose files are written.
            enforce_alias_anchor_ratio: false,
            max_nodes: MAX_VALUES,
            max_aliases: MAX_VALUES,
            max_anchors: MAX_VALUES,
            max_merge_keys: MAX_VALUES,
            max_documents: MAX_VALUES,
            max_events: MAX_EVENTS,
            max_recorded_anchor_events: MAX_EVENTS,
            max_depth: MAX_DEPTH,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_EVENTS },
    };
    serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| {
        if is_over_limit(&error) {
            return anyhow!(
                "with its aliases expanded it is over the limit of {MAX_VALUES} values, 64 MiB or {MAX_DEPTH} levels"
            );
        }
        let reason = first_line(&error.to_string());
        // It comes with text copied from a web page, and cannot be seen in an editor.
        let invisible = text.lines().position(|line| line.contains('\u{a0}'));
        let hint =
            invisible.map(|index| format!("; line {} holds a no-break space", index + 1)).unwrap_or_default();
        anyhow!(
            "it is not valid YAML: {}{hint}",
            reason.split(", set DuplicateKeyPolicy").next().unwrap_or(&reason)
        )
    })
}

fn is_over_limit(error: &Error) -> bool {
    match error {
        Error::AliasError { error, .. } => is_over_limit(error),
        Error::Budget { .. }
        | Error::AliasReplayLimitExceeded { .. }
        | Error::AliasReplayStackDepthExceeded { .. } => true,
        _ => false,
    }
}

impl Node {
    /// How many values it holds, with itself and its keys.
    pub fn values(&self) -> usize {
        1 + match &self.value {
            Value::Null | Value::Text(_) => 0,
            Value::List(items) => items.iter().map(Self::values).sum(),
            Value::Map(fields) => fields.iter().map(|(_, node)| 1 + node.values()).sum(),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Value::Map(fields) = &self.value else { return None };
        fields.binary_search_by(|(own, _)| own.as_str().cmp(key)).ok().map(|index| &fields[index].1)
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// The items of a list. Anything else stands for a list of itself.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::Null => &[],
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Tagged(value, tag) = Tagged::<Value>::deserialize(deserializer)?;
        Ok(match tag.as_deref() {
            Some("!reset") => Self { value: Value::Null, replaces: true },
            tag => Self { value, replaces: tag == Some("!override") },
        })
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

macro_rules! scalars_as_text {
    ($($method:ident: $scalar:ty),+) => {
        $(fn $method<E>(self, scalar: $scalar) -> Result<Value, E> {
            Ok(Value::Text(scalar.to_string()))
        })+
    };
}

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    scalars_as_text!(visit_str: &str, visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64);
    scalars_as_text!(visit_i128: i128, visit_u128: u128);

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any YAML value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let fields =
            std::iter::from_fn(|| fields.next_entry().transpose()).collect::<Result<BTreeMap<_, _>, _>>()?;
        Ok(Value::Map(fields.into_iter().collect()))
    }
}
