//! Reads JSON into a type, and names the field at fault when it cannot.

use std::fmt::Display;

use goliash_core::refusal::Refusal;
use serde::de::DeserializeOwned;

/// An unknown key is an error at any depth.
pub fn strictly<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    match parse(body)? {
        (_, Some(key)) => Err(Refusal::invalid(&key, "there is no such key; check its spelling")),
        (value, None) => Ok(value),
    }
}

/// For what a newer release may have written.
pub fn leniently<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    // Keeping track of the path halves the speed, and is needed only to name a fault.
    serde_json::from_slice(body).or_else(|_| Ok(parse(body)?.0))
}

/// The value, and the first key that its type does not have.
fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<(T, Option<String>), Refusal> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    // A request with no fields to set may leave the body out.
    let mut reader = serde_json::Deserializer::from_slice(if body.is_empty() { b"{}" } else { body });
    let malformed =
        |error: &serde_json::Error| Refusal::unreadable(format!("the body is not valid JSON: {error}"));
    let mut unknown = None;
    // `?` stands for an `Option` on the way to the key.
    let mut note = |path: serde_ignored::Path<'_>| {
        unknown.get_or_insert_with(|| path.to_string().replace(".?", ""));
    };
    let value = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut reader, &mut note));
    let value = value.map_err(|error| match error.inner() {
        cause if cause.is_data() => at_fault(error.path(), cause),
        cause => malformed(cause),
    })?;
    reader.end().map_err(|error| malformed(&error))?;
    Ok((value, unknown))
}

pub fn at_fault(path: &serde_path_to_error::Path, cause: &impl Display) -> Refusal {
    let cause = cause.to_string();
    // A line and column mean nothing to someone who filled in a form or typed a flag.
    let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
    let path = path.iter().next().map(|_| path.to_string());
    match (path, cause.strip_prefix("missing field `").map(|rest| rest.trim_end_matches('`'))) {
        (Some(path), Some(key)) => Refusal::invalid(&format!("{path}.{key}"), "it is required"),
        (None, Some(key)) => Refusal::invalid(key, "it is required"),
        (Some(path), None) => Refusal::invalid(&path, cause),
        (None, None) => Refusal::unreadable(cause),
    }
}
