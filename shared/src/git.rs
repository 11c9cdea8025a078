//! The names of Git repositories and commits, as people and image labels write them.

use std::fmt;

use crate::github::github_repository;

pub const GITHUB: &str = "github.com";
pub const GITLAB: &str = "gitlab.com";
const MAX_ADDRESS_LENGTH: usize = 500;
const SHORT_HASH_LENGTH: usize = 7;

/// Both parts hold only characters that are safe in a URL.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct GitRepository {
    /// In lower case, with a port where a web address had one.
    pub host: String,
    /// Such as `acme/api`, with two parts or more.
    pub path: String,
}

impl GitRepository {
    /// Reads a web or clone address. A user and a password are dropped, as is the path of a page within it.
    pub fn parse(address: &str) -> Option<Self> {
        let text = address.trim().split(['#', '?']).next().filter(|text| text.len() <= MAX_ADDRESS_LENGTH)?;
        let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
        let (authority, path) = rest.split_once('/')?;
        let (user, authority) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (name, after_colon) = authority.split_once(':').unwrap_or((authority, ""));
        let is_scp_form = scheme.is_empty() && !user.is_empty();
        let (host, owner) = match after_colon.parse::<u16>() {
            // The port of SSH is not that of the web server.
            Ok(_) if scheme.to_ascii_lowercase().contains("ssh") => (name, ""),
            Ok(80 | 443) if !is_scp_form => (name, ""),
            Ok(_) if !is_scp_form => (authority, ""),
            _ => (name, after_colon),
        };
        let parts: Vec<&str> =
            [owner].into_iter().chain(path.split('/')).filter(|part| !part.is_empty()).collect();
        let is_page = |rest: &[&str]| {
            matches!(
                rest,
                ["-", ..] | ["tree" | "blob" | "commit", _, ..] | ["src", "branch" | "commit" | "tag", ..]
            )
        };
        let host = host.to_ascii_lowercase();
        let host = if host == "www.github.com" { GITHUB.to_owned() } else { host };
        let end = (2..parts.len()).find(|at| host == GITHUB || is_page(&parts[*at..])).unwrap_or(parts.len());
        let path = parts[..end].join("/").trim_end_matches(".git").to_owned();

        let is_name = |part: &str| {
            part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
                && !part.trim_matches('.').is_empty()
        };
        let is_host = is_name(name) && (authority.contains(['.', ':']) || !scheme.is_empty());
        (is_host && end >= 2 && path.split('/').all(is_name)).then_some(Self { host, path })
    }

    /// The same, where `owner/repo` alone means GitHub.
    pub fn parse_setting(typed: &str) -> Option<Self> {
        github_repository(typed)
            .map(|path| Self { host: GITHUB.to_owned(), path })
            .or_else(|| Self::parse(typed))
    }

    /// The last part of its path.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Git hosts ignore the case of a path.
    pub fn is_same(&self, other: &Self) -> bool {
        self.host == other.host && self.path.eq_ignore_ascii_case(&other.path)
    }
}

impl fmt::Display for GitRepository {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.host, self.path)
    }
}

/// What names one commit for good. A branch does not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GitRef {
    /// In lower case, and perhaps abbreviated.
    Hash(String),
    Tag(String),
}

impl fmt::Display for GitRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hash(hash) => write!(formatter, "commit {hash}"),
            Self::Tag(tag) => write!(formatter, "tag {tag}"),
        }
    }
}

/// A whole or abbreviated commit hash, in lower case.
pub fn commit_hash(text: &str) -> Option<String> {
    let text = text.trim();
    ((SHORT_HASH_LENGTH..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .then(|| text.to_ascii_lowercase())
}

pub fn short_hash(hash: &str) -> &str {
    hash.get(..SHORT_HASH_LENGTH).unwrap_or(hash)
}

/// The commit that an image's tag names, as in `sha-a41c9e0` or `1.4.0-3-ga41c9e0`.
pub fn hash_in_tag(tag: &str) -> Option<String> {
    let words: Vec<&str> = tag.split(['-', '_', '.']).collect();
    let hash = |(index, word): (usize, &&str)| {
        let hash = commit_hash(word.strip_prefix('g').unwrap_or(word))?;
        // Digits alone are as likely a date or a build number.
        let is_announced = word.starts_with('g')
            || words[..index].last().is_some_and(|before| ["sha", "git", "commit"].contains(before));
        (is_announced || hash.len() == SHORT_HASH_LENGTH || hash.contains(char::is_alphabetic))
            .then_some(hash)
    };
    words.iter().enumerate().rev().find_map(hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_read_from_any_of_its_addresses() {
        for (address, read) in [
            (" https://GitHub.com/acme/Api.git#0a1b2c:17/alpine ", Some("github.com/acme/Api")),
            ("https://www.github.com/acme/api/releases", Some("github.com/acme/api")),
            ("git@git.example.com:acme/api.git", Some("git.example.com/acme/api")),
            ("ssh://git@git.example.com:2222/acme/api", Some("git.example.com/acme/api")),
            ("git+https://git.example.com:443/acme/api/", Some("git.example.com/acme/api")),
            ("https://gitlab-ci-token:hunter2@gitlab.com/a/src/c.git", Some("gitlab.com/a/src/c")),
            ("https://gitlab.com/a/b/c/-/tree/main", Some("gitlab.com/a/b/c")),
            ("http://gitea:3000/acme/api/src/branch/main", Some("gitea:3000/acme/api")),
            ("acme/api/issues", None),
            ("gitlab.com/acme", None),
            ("https://git.example.com/acme/../admin", None),
            ("https://git.example.com/acme/a%2Fb", None),
            ("javascript:alert(1)//a/b", None),
        ] {
            assert_eq!(
                GitRepository::parse(address).map(|found| found.to_string()).as_deref(),
                read,
                "{address}"
            );
        }
    }

    #[test]
    fn a_tag_names_its_commit() {
        for (tag, hash) in [
            ("A41C9E0", Some("a41c9e0")),
            ("main-a41c9e0-1700000000", Some("a41c9e0")),
            ("1.4.0-3-ga41c9e0", Some("a41c9e0")),
            ("sha-48291730", Some("48291730")),
            ("4829173", Some("4829173")),
            ("20260901", None),
            ("1.4.0-alpine", None),
        ] {
            assert_eq!(hash_in_tag(tag).as_deref(), hash, "{tag}");
        }
    }
}
