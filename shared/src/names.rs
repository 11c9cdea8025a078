//! Compares names as people read them. Letter case makes no difference, and neither does the Unicode form: `é` is
//! one character or two, depending on where it was typed.

use std::borrow::Cow;
use std::cmp::Ordering;

/// The text in Unicode's composed form, NFC.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { Cow::Borrowed(text) } else { Cow::Owned(nfc(text)) }
}

/// The one form in which text is compared, searched or used as a key.
pub fn comparable(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // Letter by letter, since `str::to_lowercase` spells a sigma by its place in the word.
    nfc(&text.chars().flat_map(char::to_lowercase).collect::<String>())
}

/// Names are the same whatever their letter case, Unicode form and outer spaces.
pub fn same_name(one: &str, other: &str) -> bool {
    let (one, other) = (one.trim(), other.trim());
    if one.is_ascii() && other.is_ascii() {
        one.eq_ignore_ascii_case(other)
    } else {
        comparable(one) == comparable(other)
    }
}

/// Like [`same_name`], but for the Unicode form.
pub fn same_spelling(one: &str, other: &str) -> bool {
    let lower = |name| str::trim(name).chars().flat_map(char::to_lowercase);
    lower(one).eq(lower(other))
}

/// The item of that name. Stored data can hold one name in two Unicode forms, and each form then finds its own.
pub fn find_named<T>(
    items: impl IntoIterator<Item = T>,
    wanted: &str,
    name: impl Fn(&T) -> &str,
) -> Option<T> {
    let namesakes = items.into_iter().filter(|item| same_name(name(item), wanted));
    namesakes.min_by_key(|item| !same_spelling(name(item), wanted))
}

/// Sorts as people do: in any letter case, and `c2` before `c10`.
pub fn natural_order(one: &str, other: &str) -> Ordering {
    fn parts(name: &str) -> impl Iterator<Item = (u8, usize, &[u8])> {
        name.as_bytes().chunk_by(|one, next| one.is_ascii_digit() && next.is_ascii_digit()).map(|part| {
            let significant = &part[part.iter().take_while(|digit| **digit == b'0').count()..];
            match part[0].is_ascii_digit() {
                true => (b'0', significant.len(), significant),
                false => (part[0].to_ascii_lowercase(), 0, &[][..]),
            }
        })
    }
    parts(one).cmp(parts(other)).then_with(|| one.cmp(other))
}

/// Such as `c1, c2 and 8 more`.
pub fn summarised(names: &[String]) -> String {
    match names {
        [first, second, rest @ ..] if rest.len() > 1 => format!("{first}, {second} and {} more", rest.len()),
        few => few.join(", "),
    }
}

/// `dev, staging and prod`
pub fn listed(names: &[String]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => names.concat(),
    }
}

/// The same, with only a count of those after the fifth.
pub fn listed_briefly(names: &[String]) -> String {
    match names.split_at_checked(5) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => listed(names),
    }
}

#[cfg(not(target_arch = "wasm32"))]
fn nfc(text: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfc(text).collect()
}

/// The browser has Unicode's tables, so the download need not.
#[cfg(target_arch = "wasm32")]
fn nfc(text: &str) -> String {
    js_sys::JsString::from(text).normalize("NFC").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_form_make_no_difference_but_an_accent_does() {
        assert!(same_name(" CAFE\u{301} ", "caf\u{e9}") && same_name("\u{1112}\u{1161}\u{11ab}", "\u{d55c}"));
        assert!(!same_name("cafe", "caf\u{e9}"));
    }

    #[test]
    fn numbers_in_names_sort_by_value_and_many_are_summarised() {
        let mut names =
            ["c10", "C3", "c02", "c1-b", "c1", "c99999999999999999999999", "b"].map(str::to_owned);
        names.sort_by(|one, other| natural_order(one, other));
        assert_eq!(names, ["b", "c1", "c1-b", "c02", "C3", "c10", "c99999999999999999999999"]);
        assert_eq!([summarised(&names[..3]), summarised(&names)], ["b, c1, c1-b", "b, c1 and 5 more"]);
        assert_eq!([listed_briefly(&names[..1]), listed_briefly(&names[..3])], ["b", "b, c1 and c1-b"]);
        assert!(listed_briefly(&names).ends_with(" and 2 more"));
    }

    #[test]
    fn each_of_two_forms_finds_its_own() {
        let both = ["Cafe\u{301}", "Caf\u{e9}"];
        for (index, typed) in ["cafe\u{301}", "CAF\u{c9}"].into_iter().enumerate() {
            assert_eq!(find_named(both, typed, |name| name), Some(both[index]));
            assert_eq!(find_named([both[0]], typed, |name| name), Some(both[0]));
        }
    }
}
