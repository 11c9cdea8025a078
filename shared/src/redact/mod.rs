//! Takes credentials and mail addresses out of text, by their shape. Doing it twice changes nothing more.
//!
//! The fold applies this to what earlier releases logged, so a change here needs a new `FOLD_VERSION`.

mod address;
mod mail;
mod message;
mod shapes;

use std::borrow::Cow;

pub use address::{address, link, links};
pub use mail::{mail, mail_in_pattern};
pub use message::message;
pub use shapes::{is_issued_token, is_numbered_name};

/// Stands where a secret was.
pub const MASK: &str = "hidden";

/// A label's value or an owner, without mail addresses and the credentials in URLs.
pub fn label(text: &str) -> Cow<'_, str> {
    match links(text) {
        Cow::Borrowed(text) => mail(text),
        Cow::Owned(text) => mail(&text).into_owned().into(),
    }
}

/// Text that is no valid image reference, which is what a reference with a login in it is.
pub fn image(text: &str) -> Cow<'_, str> {
    let start = text.split_once("://").map_or("", |(scheme, _)| scheme);
    let is_scheme =
        !start.is_empty() && start.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let (scheme, rest) = text.split_at(if is_scheme { start.len() + 3 } else { 0 });
    let name_end = rest.rfind('@').filter(|at| is_meant_as_digest(&rest[at + 1..])).unwrap_or(rest.len());
    let mut shown = match rest[..name_end].rsplit_once('@') {
        Some((login, name)) if is_scheme || login.contains([':', '@']) || name.contains('/') => {
            format!("{scheme}{MASK}{}", &rest[login.len()..])
        }
        _ => text.to_owned(),
    };
    if let Some(query) = shown.find('?').filter(|at| shown[*at..].contains('=')) {
        shown.replace_range(query + 1.., MASK);
    }
    if let Some(fragment) = shown.find('#') {
        shown.replace_range(fragment + 1.., MASK);
    }
    let shown = links(&shown);
    if shown == text { text.into() } else { shown.into_owned().into() }
}

/// Also one that is cut short, or is an unset variable.
fn is_meant_as_digest(text: &str) -> bool {
    let hash = text.split_once(':').map_or(text, |(_, hash)| hash);
    let has_algorithm =
        text.strip_prefix("sha").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    !text.contains('/')
        && (has_algorithm
            || text.starts_with('$')
            || (hash == text && hash.bytes().all(|b| b.is_ascii_hexdigit())))
}
