//! Finds the line of a bootstrap file that an error is about.

use std::fmt;

use goliash_core::refusal::Refusal;
use goliash_shared::api::Problem;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;

/// An error's context: the path of an entry or a key, such as `agents[0].token_file`.
#[derive(Debug)]
pub struct Place(pub String);

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The keys or indices below a value, each with its line.
#[derive(Default)]
struct Outline(Vec<(String, u64, Outline)>);

/// For a key that is missing, the line of the entry that lacks it.
pub fn line(text: &str, error: &anyhow::Error) -> Option<u64> {
    let field = error.downcast_ref::<Refusal>().and_then(|refusal| refusal.field.as_deref());
    let field = field.or_else(|| error.downcast_ref::<Problem>()?.field.as_deref());
    let paths = error.downcast_ref::<Place>().map(|place| place.0.as_str()).into_iter().chain(field);
    let whole: Outline = serde_saphyr::from_str(text).ok()?;
    let (mut outline, mut found) = (&whole, None);
    for step in paths.flat_map(|path| path.split(['.', '[', ']'])).filter(|step| !step.is_empty()) {
        let Some((line, below)) = outline.find(step) else { break };
        (outline, found) = (below, Some(line));
    }
    found
}

impl Outline {
    /// Also one level down, since the API names a policy's fields without `version_policy`.
    fn find(&self, step: &str) -> Option<(u64, &Self)> {
        let mut near = self.0.iter().chain(self.0.iter().flat_map(|(.., below)| &below.0));
        near.find(|(key, ..)| key == step).map(|(_, line, below)| (*line, below))
    }
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! scalars {
    ($($visit:ident($($kind:ty)?)),+) => {$(
        fn $visit<E: Error>(self $(, _: $kind)?) -> Result<Self, E> {
            Ok(self)
        }
    )+};
}

impl<'de> Visitor<'de> for Outline {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any value")
    }

    scalars!(
        visit_unit(),
        visit_none(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Spanned<Self>>()? {
            self.0.push((self.0.len().to_string(), item.referenced.line(), item.value));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((key, below)) = entries.next_entry::<Spanned<String>, Self>()? {
            self.0.push((key.value, key.referenced.line(), below));
        }
        Ok(self)
    }
}
