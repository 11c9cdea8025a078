//! Reads JSON into a type, and names the field at fault when it cannot.

use std::fmt::Display;

use goliash_core::decide::text::shortened;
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
    let mut note = |path: serde_ignored::Path<'_>| {
        unknown.get_or_insert_with(|| written(&path));
    };
    let value = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut reader, &mut note));
    let value = value.map_err(|error| match error.inner() {
        cause if cause.is_data() => at_fault(error.path(), cause),
        // serde reads a list as an object's values in order, and complains only of those that are left over.
        cause if cause.to_string().starts_with("trailing characters") => {
            at_fault(error.path(), &"it must be keys with values, but it is a list")
        }
        cause => malformed(cause),
    })?;
    reader.end().map_err(|error| malformed(&error))?;
    Ok((value, unknown))
}

pub fn at_fault(path: &serde_path_to_error::Path, cause: &impl Display) -> Refusal {
    let cause = cause.to_string();
    // A line and column mean nothing to someone who filled in a form or typed a flag.
    let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
    // Both quote what was sent, which can be of any length.
    let (cause, path) = (&shortened(cause), path.iter().next().map(|_| shortened(&path.to_string())));
    match (path, cause.strip_prefix("missing field `").map(|rest| rest.trim_end_matches('`'))) {
        (Some(path), Some(key)) => Refusal::invalid(&format!("{path}.{key}"), "it is required"),
        (None, Some(key)) => Refusal::invalid(key, "it is required"),
        (Some(path), None) => Refusal::invalid(&path, in_plain_words(cause)),
        (None, None) => Refusal::unreadable(in_plain_words(cause)),
    }
}

/// As in `targets[0].settings`.
fn written(path: &serde_ignored::Path<'_>) -> String {
    use serde_ignored::Path;
    match path {
        Path::Root => String::new(),
        Path::Seq { parent, index } => format!("{}[{index}]", written(parent)),
        Path::Map { parent: Path::Root, key } => key.clone(),
        Path::Map { parent, key } => format!("{}.{key}", written(parent)),
        Path::Some { parent } | Path::NewtypeStruct { parent } | Path::NewtypeVariant { parent } => {
            written(parent)
        }
    }
}

/// serde's messages name Rust's types, and repeat the value, which may be a secret.
fn in_plain_words(cause: &str) -> String {
    if let Some(rest) = cause.strip_prefix("unknown field ") {
        let (key, known) = rest.rsplit_once(", expected ").unwrap_or((rest, "none"));
        let known = known.trim_start_matches("one of ").replace(" or ", ", ").replace('`', "");
        return format!("there is no key {key}; the keys here are {known}");
    }
    let mismatch = ["invalid type: ", "invalid value: ", "invalid length "];
    let mismatch = mismatch.iter().find_map(|start| cause.strip_prefix(start)?.rsplit_once(", expected "));
    let Some((found, expected)) = mismatch else {
        // A query's values are parsed from text.
        return match cause {
            "invalid digit found in string" => "it must be a whole number, 0 or more",
            "number too large to fit in target type" => "the number is too large",
            "provided string was not `true` or `false`" => "it must be true or false",
            other => other,
        }
        .to_owned();
    };
    let wanted = match expected {
        "i8" | "i16" | "i32" | "i64" | "isize" => "a whole number",
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "a boolean" => "true or false",
        "a string" | "path string" => "text",
        "a sequence" => "a list",
        _ if expected == "a map" || expected.starts_with("struct ") => "keys with values",
        other => other,
    };
    let (found, is_unquoted) = match found.split(' ').next().unwrap_or_default() {
        "integer" if cause.starts_with("invalid value") => {
            let side = if found.contains('-') { "small" } else { "large" };
            return format!("the number is out of range: it is too {side}");
        }
        "integer" => ("a number", true),
        "floating" => ("a decimal number", true),
        "boolean" => ("true or false", true),
        "string" => ("text", false),
        "null" | "unit" => ("empty", false),
        "map" => ("keys with values", false),
        _ => ("a list", false),
    };
    let advice = if is_unquoted && wanted == "text" { "; put it in quotes" } else { "" };
    format!("it must be {wanted}, but it is {found}{advice}")
}
