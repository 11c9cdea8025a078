//! A call's arguments, and the pages that they ask for.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use crate::address::with_query;

pub const DEFAULT_LIMIT: usize = 25;
pub const MAX_LIMIT: usize = 100;

/// All as text, as in a query.
pub struct Arguments(BTreeMap<String, String>);

impl Arguments {
    /// An unknown one is refused, so that a misspelt filter never widens an answer.
    pub fn checked(tool: &str, known: &[&str], given: Map<String, Value>) -> Result<Self> {
        let mut texts = BTreeMap::new();
        for (name, value) in given {
            ensure!(
                known.contains(&&*name),
                "there is no argument {name:?}; {tool} takes {}",
                known.join(", ")
            );
            let text = match value {
                Value::Null => continue,
                Value::String(text) => text.trim().to_owned(),
                Value::Bool(_) | Value::Number(_) => value.to_string(),
                _ => bail!("{name}: it must be one value"),
            };
            texts.extend((!text.is_empty()).then_some((name, text)));
        }
        Ok(Self(texts))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The route with those of `names` that were given, and with `fixed`.
    pub fn route(&self, route: &str, names: &[&str], fixed: &[(&str, &str)]) -> Result<String> {
        let given = names.iter().filter_map(|name| Some((*name, self.get(name)?)));
        with_query(route, &given.chain(fixed.iter().copied()).collect::<Vec<_>>())
    }

    pub fn limit(&self) -> Result<usize> {
        Ok(self.count("limit")?.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT))
    }

    /// The page of `all` that is asked for, under `name`, and how to get the next.
    pub fn page<T>(&self, name: &str, all: Vec<T>, show: impl Fn(T) -> Value) -> Result<Value> {
        let (offset, limit, total) = (self.count("offset")?.unwrap_or(0), self.limit()?, all.len());
        let next_offset = Some(offset.saturating_add(limit)).filter(|next| *next < total);
        let items: Value = all.into_iter().skip(offset).take(limit).map(show).collect();
        Ok(json!({name: items, "total": total, "next_offset": next_offset}))
    }

    fn count(&self, name: &str) -> Result<Option<usize>> {
        self.get(name)
            .map(str::parse)
            .transpose()
            .with_context(|| format!("{name}: it must be a whole number"))
    }
}
