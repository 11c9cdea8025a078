//! Cuts a lower-case tag into words, groups of numbers and commit hashes.

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Token<'a> {
    /// The separator in front. `None` when the token is glued to the one before.
    pub separator: Option<char>,
    pub kind: Kind<'a>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Kind<'a> {
    Word(&'a str),
    /// Numbers joined by dots, as written.
    Numbers(Vec<&'a str>),
    /// `2024-07-08` or `2024-07`.
    Date(Vec<&'a str>),
    Hash(&'a str),
}

impl<'a> Token<'a> {
    pub fn word(&self) -> Option<&'a str> {
        if let Kind::Word(word) = self.kind { Some(word) } else { None }
    }

    pub fn digits(&self) -> Option<&[&'a str]> {
        if let Kind::Numbers(digits) | Kind::Date(digits) = &self.kind { Some(digits) } else { None }
    }

    pub fn is_glued(&self) -> bool {
        self.separator.is_none()
    }

    /// A lone number as long as a short commit hash that is neither a date nor a Unix time.
    pub fn hash_like_number(&self) -> Option<&'a str> {
        match *self.digits()? {
            [digits] if digits.len() >= 7 && !is_stamp(digits) && !is_unix_time(value(digits)) => {
                Some(digits)
            }
            _ => None,
        }
    }
}

const SEPARATORS: [char; 4] = ['-', '_', '.', '+'];
/// The most digits that always fit a `u64`.
const LONGEST_NUMBER: usize = 19;

/// Lower-cases a tag, and takes out the underscores that separate nothing.
pub(super) fn normalise(tag: &str) -> String {
    let tag = tag.trim().to_ascii_lowercase().replace("x86_64", "x8664");
    // Maven versions break a hash up, so that its a and b do not read as alpha and beta: `3261.v9c670a_4748a_9`.
    let joined = tag.split_once(".v").and_then(|(version, rest)| {
        let (hash, suffix) = rest.split_at(rest.find('-').unwrap_or(rest.len()));
        let hash = hash.replace('_', "");
        (hash.len() == 12 && is_hash(&hash)).then(|| format!("{version}-{hash}{suffix}"))
    });
    joined.unwrap_or(tag)
}

pub(super) fn tokens(tag: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut separator = '-';
    for piece in tag.split_inclusive(SEPARATORS) {
        let text = piece.trim_end_matches(SEPARATORS);
        if is_hash(text) && !(separator == '.' && is_glued_stage(text)) {
            tokens.push(Token { separator: Some(separator), kind: Kind::Hash(text) });
        } else {
            push_piece(&mut tokens, separator, text);
        }
        separator = piece.chars().next_back().unwrap_or('-');
    }
    tokens
}

/// The lengths of the commit hashes in a tag.
pub(super) fn hash_lengths(tag: &str) -> impl Iterator<Item = usize> {
    tag.split(SEPARATORS).filter(|piece| is_hash(piece)).map(str::len)
}

/// A piece is at most a `v`, a number, a word and another number: `v8u392`, `arm64v8`, `0rc1`.
fn push_piece<'a>(tokens: &mut Vec<Token<'a>>, separator: char, text: &'a str) {
    let is_digit = |c: char| c.is_ascii_digit();
    let has_v = text.strip_prefix('v').is_some_and(|rest| rest.starts_with(is_digit));
    let (v, text) = text.split_at(usize::from(has_v));
    // The Z of a UTC time says nothing, unlike that of `1.0.2z`.
    let is_time = |rest: &&str| rest.len() > 1 && rest.ends_with(is_digit);
    let text = text.strip_suffix('z').filter(is_time).unwrap_or(text);
    let (leading, rest) = text.split_at(text.len() - text.trim_start_matches(is_digit).len());
    let (word, trailing) = rest.split_at(rest.trim_end_matches(is_digit).len());

    let mut separator = Some(separator);
    for part in [v, leading, word, trailing].into_iter().filter(|part| !part.is_empty()) {
        if !part.starts_with(is_digit) {
            tokens.push(Token { separator, kind: Kind::Word(part) });
        } else if part.len() > LONGEST_NUMBER {
            tokens.push(Token { separator, kind: Kind::Hash(part) });
        } else if !tokens.last_mut().is_some_and(|last| extend(&mut last.kind, separator, part)) {
            tokens.push(Token { separator, kind: Kind::Numbers(vec![part]) });
        }
        separator = None;
    }
}

/// Adds a number to the group before it, if it belongs there.
fn extend<'a>(last: &mut Kind<'a>, separator: Option<char>, digits: &'a str) -> bool {
    let fits = |most: u64| digits.len() <= 2 && (1..=most).contains(&value(digits));
    match (&mut *last, separator) {
        (Kind::Numbers(group), Some('.')) => group.push(digits),
        (Kind::Numbers(group), Some('-' | '_'))
            if group.len() == 1 && is_year(value(group[0])) && digits.len() == 2 && fits(12) =>
        {
            *last = Kind::Date(vec![group[0], digits]);
        }
        (Kind::Date(group), Some('-' | '_')) if group.len() == 2 && fits(31) => group.push(digits),
        _ => return false,
    }
    true
}

fn is_hash(text: &str) -> bool {
    // `git describe` puts a g in front.
    let (hex, marked) = text.strip_prefix('g').map_or((text, false), |hex| (hex, true));
    let digits = hex.bytes().filter(u8::is_ascii_digit).count();
    let long_enough = hex.len() >= 7 || (hex.len() == 6 && digits > 0);
    long_enough && hex.bytes().all(|byte| byte.is_ascii_hexdigit()) && (marked || digits < hex.len())
}

/// The end of `1.0.0b20240101`, which is also valid hexadecimal.
fn is_glued_stage(text: &str) -> bool {
    text.split_once(['a', 'b'])
        .is_some_and(|(number, counter)| number.len() == 1 && number != "a" && is_stamp(counter))
}

pub(super) fn value(digits: &str) -> u64 {
    digits.parse().unwrap_or(u64::MAX)
}

pub(super) fn is_year(number: u64) -> bool {
    (2000..2100).contains(&number)
}

/// `20240708`, with or without the hour, minute and second.
pub(super) fn is_stamp(digits: &str) -> bool {
    let field = |at: usize| digits.get(at..at + 2).map(value);
    matches!(digits.len(), 8 | 10 | 12 | 14)
        && field(0) == Some(20)
        && field(2).is_some_and(|year| year < 100)
        && field(4).is_some_and(|month| (1..=12).contains(&month))
        && field(6).is_some_and(|day| (1..=31).contains(&day))
        && field(8).is_none_or(|hour| hour < 24)
}

/// Seconds or milliseconds since 1970, for a moment between 2014 and 2039.
pub(super) fn is_unix_time(number: u64) -> bool {
    [number, number / 1000].iter().any(|seconds| (1_400_000_000..2_200_000_000).contains(seconds))
}
