//! YAML as a tree that keeps Compose's `!reset` and `!override` tags.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, anyhow};
use goliash_host::errors::first_line;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Tagged;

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
    Map(BTreeMap<String, Node>),
}

/// The documents of a file, with anchors and `<<` applied and their expansion capped.
pub fn parse(text: &str) -> Result<Vec<Node>> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        // Many services sharing one anchor is how Compose files are written.
        budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false },
    };
    serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| {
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

impl Node {
    pub fn get(&self, key: &str) -> Option<&Self> {
        if let Value::Map(fields) = &self.value { fields.get(key) } else { None }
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
        std::iter::from_fn(|| fields.next_entry().transpose()).collect::<Result<_, _>>().map(Value::Map)
    }
}
