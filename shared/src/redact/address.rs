//! Credentials in URLs.

use std::borrow::Cow;

use super::MASK;
use super::shapes::{is_plain, is_random, is_uuid, names_a_secret};

/// What follows these in a link is a commit or a document, not a token.
const BEFORE_AN_ID: [&str; 6] = ["blob", "raw", "tree", "commit", "d", "document"];

/// A URL that Goliash calls, without all that could be a secret: the login, the query, the fragment, and each
/// part of the path that is not plain words.
pub fn address(url: &str) -> String {
    let is_secret = |before: &str, part: &str| {
        let lower = part.to_ascii_lowercase();
        !is_plain(part)
            || ["secret", "token", "passw"].iter().any(|word| lower.contains(word))
            || (!part.contains('.') && before != "auth" && names_a_secret(before))
    };
    masked(url, is_secret, |_| true)
}

/// A URL that people follow. It must keep working, so it loses only its login and what is surely a token.
pub fn link(url: &str) -> String {
    let is_notion = url
        .split('/')
        .nth(2)
        .is_some_and(|host| host.ends_with("notion.so") || host.ends_with("notion.site"));
    let is_token = |text: &str| is_random(text) || is_uuid(text);
    let is_secret = |before: &str, part: &str| {
        (is_token(part) && !is_notion && !BEFORE_AN_ID.contains(&before))
            || (names_a_secret(before) && !is_plain(part))
    };
    let holds_secret = |pair: &str| match pair.split_once('=') {
        Some((name, value)) => {
            (names_a_secret(name) && !name.ends_with("Key")) || name == "apiKey" || is_token(value)
        }
        None => is_token(pair),
    };
    masked(url, is_secret, |query| query.split('&').any(holds_secret))
}

/// Text with [`link`] applied to each URL in it.
pub fn links(text: &str) -> Cow<'_, str> {
    if !text.contains("://") {
        return text.into();
    }
    each_url(text, link, str::to_owned).into()
}

/// Text with `of_url` applied to its URLs, and `of_rest` to what is between them.
pub(super) fn each_url(mut text: &str, of_url: fn(&str) -> String, of_rest: fn(&str) -> String) -> String {
    let mut shown = String::new();
    while let Some(at) = text.find("://") {
        let start = text[..at].trim_end_matches(|c: char| c.is_ascii_alphanumeric()).len();
        let word = text[at + 3..]
            .split(|c: char| c.is_whitespace() || "\"<>`".contains(c))
            .next()
            .unwrap_or_default();
        let end = at + 3 + word.trim_end_matches([')', '\'', ',', ';', ':', '.']).len();
        shown += &(of_rest(&text[..start]) + &of_url(&text[start..end]));
        text = &text[end..];
    }
    shown + &of_rest(text)
}

/// `is_secret` gets each part of the path with the one before it.
fn masked(url: &str, is_secret: impl Fn(&str, &str) -> bool, holds_secret: impl Fn(&str) -> bool) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let (login, rest) = match login_end(rest) {
        Some(at) => (MASK, &rest[at..]),
        None => ("", rest),
    };
    let (rest, fragment) =
        rest.split_once('#').map_or((rest, None), |(rest, fragment)| (rest, Some(fragment)));
    let (rest, query) = rest.split_once('?').map_or((rest, None), |(rest, query)| (rest, Some(query)));
    let mut parts = rest.split('/');
    let mut shown = format!("{scheme}://{login}{}", parts.next().unwrap_or_default());
    let (mut before, is_file) = ("", ["unix", "file"].contains(&scheme));
    for part in parts {
        let is_hidden = !is_file && !part.is_empty() && is_secret(before, part);
        shown.extend(["/", if is_hidden { MASK } else { part }]);
        before = part;
    }
    for (mark, text) in [("?", query), ("#", fragment)] {
        shown.extend(text.into_iter().flat_map(|text| [mark, if holds_secret(text) { MASK } else { text }]));
    }
    shown
}

/// The `@` that ends the login. A password that nobody escaped can hold `/`, `?` or `#`.
fn login_end(after_scheme: &str) -> Option<usize> {
    let authority = after_scheme.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit(['@', ']']).next().unwrap_or_default();
    let has_bad_port = host.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    after_scheme.rfind('@').filter(|_| has_bad_port).or(authority.rfind('@'))
}
