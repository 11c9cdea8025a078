//! Mail addresses, of which only the part before the `@` is kept. That still tells people whom to ask.

use std::borrow::Cow;

use super::MASK;

/// `payments@acme.com` gives `payments`, and `Jo Lee <jo@acme.com>` gives `Jo Lee`.
pub fn mail(text: &str) -> Cow<'_, str> {
    if !text.contains('@') {
        return text.into();
    }
    let (mut shown, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('@') {
        shown += before;
        let start = shown.trim_end_matches(|c: char| c.is_alphanumeric() || "._%+-'".contains(c)).len();
        let (lead, domain) = (&shown[..start], domain_length(after, "."));
        rest = &after[domain..];
        if domain == 0 || start == shown.len() || lead.ends_with("://") {
            shown.extend(["@", &after[..domain]]);
        } else if let Some(name) = lead.strip_suffix('<').filter(|_| rest.starts_with('>')) {
            let name = name.trim_end();
            let is_named = name.ends_with(|last: char| last != ',' && last != ';');
            shown =
                if is_named { name.to_owned() } else { format!("{}{}", &lead[..start - 1], &shown[start..]) };
            rest = &rest[1..];
        } else if let Some(lead) = lead.strip_suffix("mailto:") {
            shown = format!("{lead}{}", &shown[start..]);
        } else if lead.ends_with(':') {
            // This is `user:password@host`.
            shown = format!("{lead}{MASK}@{}", &after[..domain]);
        }
    }
    (shown + rest).into()
}

/// The same for a regular expression, so that it matches what [`mail`] leaves.
pub fn mail_in_pattern(pattern: &str) -> String {
    let mut pieces = pattern.split('@');
    let mut shown = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let domain = domain_length(piece, ".\\");
        let is_address = domain > 0 && shown.ends_with(|last: char| last.is_alphanumeric() || last == ')');
        shown.extend(if is_address { ["", &piece[domain..]] } else { ["@", piece] });
    }
    shown
}

/// The length of the domain that `text` starts with, or 0.
fn domain_length(text: &str, dots: &str) -> usize {
    let is_dot = |c: char| dots.contains(c);
    let name =
        text.split(|c: char| !c.is_alphanumeric() && c != '-' && !is_dot(c)).next().unwrap_or_default();
    let name = name.trim_end_matches(is_dot);
    let top = name.rsplit_once('.').map_or("", |(_, top)| top);
    if top.len() >= 2 && top.starts_with(char::is_alphabetic) { name.len() } else { 0 }
}
