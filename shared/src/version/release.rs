//! The release that a tag is a build of, for matching it with what is published about that release.

use super::order::is_exact;
use super::tag::Tag;
use super::tokens::hash_lengths;

/// The numbers of the tag's version: `[1, 27, 3]` for `v1.27.3-alpine3.20`.
pub fn numbers(tag: &str) -> Option<Vec<u64>> {
    Tag::parse(tag).map(|tag| tag.numbers)
}

/// Whether two tags name one release, whatever their flavours and builds.
pub fn same_release(a: &str, b: &str) -> bool {
    Tag::parse(a).zip(Tag::parse(b)).is_some_and(|(a, b)| a.scheme == b.scheme && a.release() == b.release())
}

/// The part of the tag that names its release: `1.30.2-rc1` for `distroless-v1.30.2-rc1-r4`.
pub fn release_name(tag: &str) -> &str {
    let follows_digit = |at: usize| tag[..at].ends_with(|c: char| c.is_ascii_digit() || c == '.');
    let starts =
        tag.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at).filter(|at| !follows_digit(*at));
    let ends = || tag.match_indices(['-', '_']).map(|(at, _)| at).chain([tag.len()]);
    let parts = starts.flat_map(|start| ends().filter_map(move |end| tag.get(start..end)));
    parts.filter(|part| same_release(part, tag)).min_by_key(|part| part.len()).unwrap_or(tag)
}

/// Whether a tag is pushed again for later releases (`latest`, `lts-alpine`, `16`), so that only its digest tells
/// which one runs. The tag of a commit is not.
pub fn is_floating(tag: &str) -> bool {
    match Tag::parse(tag) {
        Some(version) => !is_exact(tag) && !version.may_be_hash(),
        None => hash_lengths(&tag.to_ascii_lowercase()).next().is_none(),
    }
}

/// A tag's first number.
pub fn major(tag: &str) -> Option<u64> {
    numbers(tag)?.first().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_named_without_flavour_or_build() {
        for (tag, name) in [
            ("v1.27.3", "1.27.3"),
            ("24.04.1-alpine3.20", "24.04.1"),
            ("distroless-v1.30.2-rc1-r4", "1.30.2-rc1"),
            ("7.2.5-debian-12-r3", "7.2.5"),
            ("2024-07-08-slim", "2024-07-08"),
            ("latest", "latest"),
        ] {
            assert_eq!(release_name(tag), name);
        }
    }

    #[test]
    fn names_and_short_versions_float_but_releases_and_commits_do_not() {
        for tag in ["latest", "lts-alpine", "alpine3.20", "16", "1.27-bookworm"] {
            assert!(is_floating(tag), "{tag}");
        }
        for tag in ["1.27.3", "a41c9e0", "sha-a41c9e0", "main-a41c9e0", "4829173"] {
            assert!(!is_floating(tag), "{tag}");
        }
    }
}
