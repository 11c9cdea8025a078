//! Reads what other programs' JSON encoders send.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

/// A detail that cannot be read must not cost a snapshot its workloads.
pub(super) fn ignore_if_unreadable<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Sent<T> {
        Readable(T),
        Other(IgnoredAny),
    }
    Ok(match Sent::deserialize(deserializer)? {
        Sent::Readable(value) => Some(value),
        Sent::Other(IgnoredAny) => None,
    })
}

/// Many JSON encoders write an empty list or map as `null`.
pub fn null_as_empty<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Default + Deserialize<'de>,
{
    Option::<T>::deserialize(deserializer).map(Option::unwrap_or_default)
}
