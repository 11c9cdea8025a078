//! Credentials in error messages. Servers and proxies echo what they were sent.

use super::MASK;
use super::address::{address, each_url};
use super::shapes::{is_plain, is_random, names_a_secret};

/// An error's text without anything that is shaped like a credential, or is introduced as one.
pub fn message(text: &str) -> String {
    each_url(text, address, words)
}

fn words(mut text: &str) -> String {
    let is_separator = |c: char| c.is_whitespace() || "\"'`,;:=&?()[]{}<>\\".contains(c);
    let (mut shown, mut before) = (String::new(), "");
    while !text.is_empty() {
        let (between, rest) = text.split_at(text.find(|c| !is_separator(c)).unwrap_or(text.len()));
        let (word, rest) = rest.split_at(rest.find(is_separator).unwrap_or(rest.len()));
        shown += between;
        match word.rsplit_once('@') {
            _ if !word.is_empty() && is_secret(before, between, word) => shown += MASK,
            Some((_, host)) if between == ":" && !host.starts_with("sha") => shown.extend([MASK, "@", host]),
            _ => shown += word,
        }
        if !["is", "was"].contains(&word) {
            before = word;
        }
        text = rest;
    }
    shown
}

fn is_secret(before: &str, between: &str, word: &str) -> bool {
    let is_setting_name =
        word.contains('_') && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let could_be_secret = word.len() >= 6 && !is_plain(word) && !is_setting_name;
    let mark = between.replace(['"', '\'', '\\', '['], "");
    let is_assigned = mark == "=" || (mark.trim() == ":" && between.starts_with(['"', '\'', '\\']));
    match before.to_ascii_lowercase().as_str() {
        name if name.ends_with("sha256") || name.ends_with("sha512") => false,
        "bearer" | "basic" if mark == " " => could_be_secret || word.contains(['-', '_']),
        // Goliash's own messages give a credential's name after these words.
        "credential" if mark == " " => is_random(word),
        "secret" if mark == " " && word.contains('/') => is_random(word),
        "authorization" => could_be_secret,
        name if names_a_secret(name) => {
            let is_mixed = word.len() >= 4
                && word.contains(|c: char| c.is_ascii_digit())
                && word.contains(|c: char| c.is_ascii_alphabetic())
                && !is_setting_name;
            is_assigned
                || (matches!(mark.trim(), "" | ":") && (could_be_secret || is_mixed))
                || is_random(word)
        }
        _ => is_random(word),
    }
}
