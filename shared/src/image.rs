//! Image references under the OCI distribution grammar.

mod frozen;
mod mirror;

use std::str::FromStr;

pub use frozen::{Frozen, frozen};
pub use mirror::original_repository;

pub const DOCKER_HUB: &str = "docker.io";

const DOCKER_HUB_ALIASES: [&str; 3] = ["index.docker.io", "registry-1.docker.io", "registry.hub.docker.com"];
const MAX_NAME_LENGTH: usize = 255;
const MAX_TAG_LENGTH: usize = 128;
const MOVING_TAGS: [&str; 13] = [
    "latest", "stable", "main", "master", "mainline", "edge", "nightly", "dev", "develop", "next", "beta",
    "alpine", "slim",
];

/// A parsed reference such as `ghcr.io/acme/api:1.4@sha256:…`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ImageRef {
    pub registry: String,
    pub path: String,
    pub tag: Option<String>,
    pub digest: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum ImageRefError {
    #[error("the registry is not a host name with an optional port")]
    Registry,
    #[error("the name must be lower-case words joined by '.', '_', '-' or '/', 255 characters at most")]
    Path,
    #[error("the tag must be 1 to 128 letters, digits, '_', '.' or '-'")]
    Tag,
    #[error("the digest is not an algorithm followed by its whole hash")]
    Digest,
    #[error("this is an image id, which names no repository")]
    ImageId,
}

impl ImageRef {
    /// `registry/path`, the same for every spelling of one repository.
    pub fn repository(&self) -> String {
        let registry = canonical_registry(&self.registry);
        let library = if registry == DOCKER_HUB && !self.path.contains('/') { "library/" } else { "" };
        format!("{registry}/{library}{}", self.path)
    }

    /// The tag that a runtime would pull. A digest alone is a pin and has none.
    pub fn effective_tag(&self) -> Option<&str> {
        self.tag.as_deref().or(self.digest.is_none().then_some("latest"))
    }
}

impl FromStr for ImageRef {
    type Err = ImageRefError;

    fn from_str(text: &str) -> Result<Self, ImageRefError> {
        if is_hex(text.strip_prefix("sha256:").unwrap_or(text), 64) {
            return Err(ImageRefError::ImageId);
        }
        let (rest, digest) = text.split_once('@').map_or((text, None), |(rest, digest)| (rest, Some(digest)));
        let (name, tag) = match rest.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
            _ => (rest, None),
        };
        let (registry, path) = match name.split_once('/') {
            Some(("index.docker.io", path)) => (DOCKER_HUB, path),
            Some((first, path)) if names_a_registry(first) => (first, path),
            _ => (DOCKER_HUB, name),
        };
        if !is_registry(registry) {
            return Err(ImageRefError::Registry);
        }
        if path.len() > MAX_NAME_LENGTH || !path.split('/').all(is_path_component) {
            return Err(ImageRefError::Path);
        }
        if !tag.is_none_or(is_tag) {
            return Err(ImageRefError::Tag);
        }
        if !digest.is_none_or(is_digest) {
            return Err(ImageRefError::Digest);
        }
        let library = if registry == DOCKER_HUB && !path.contains('/') { "library/" } else { "" };
        Ok(Self {
            registry: registry.to_owned(),
            path: format!("{library}{path}"),
            tag: tag.map(str::to_owned),
            digest: digest.map(str::to_owned),
        })
    }
}

/// A registry host in lower case, with Docker Hub's aliases folded into one.
pub fn canonical_registry(host: &str) -> String {
    let lower = host.to_ascii_lowercase();
    if DOCKER_HUB_ALIASES.contains(&lower.as_str()) {
        DOCKER_HUB.to_owned()
    } else if names_a_registry(host) && !names_a_registry(&lower) {
        // Only its capitals tell this host from a Docker Hub account.
        host.to_ascii_uppercase()
    } else {
        lower
    }
}

/// Whether the first part of a name is a host rather than a Docker Hub account.
pub fn names_a_registry(first_part: &str) -> bool {
    first_part == "localhost" || first_part.contains(|c: char| c == '.' || c == ':' || c.is_ascii_uppercase())
}

/// Whether a tag is pushed again with each release, and so says nothing about the version.
pub fn is_moving_tag(tag: &str) -> bool {
    MOVING_TAGS.iter().any(|moving| moving.eq_ignore_ascii_case(tag))
}

/// Whether a tag names a signature or attestation of another image, such as `sha256-….sig`.
pub fn is_attachment_tag(tag: &str) -> bool {
    tag.strip_prefix("sha256-").and_then(|rest| rest.get(..64)).is_some_and(|hash| is_hex(hash, 64))
}

/// The algorithm and the first twelve digits, as container tools show a digest.
pub fn short_digest(digest: &str) -> &str {
    digest.find(':').and_then(|colon| digest.get(..colon + 13)).unwrap_or(digest)
}

fn is_registry(registry: &str) -> bool {
    let host = match registry.rsplit_once(':') {
        Some((host, port)) if !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => registry,
    };
    if let Some(address) = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return address.parse::<std::net::Ipv6Addr>().is_ok();
    }
    host.split('.').all(|label| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    })
}

fn is_path_component(component: &str) -> bool {
    let is_word = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_separator =
        |between: &str| matches!(between, "." | "_" | "__") || between.bytes().all(|byte| byte == b'-');
    component.starts_with(is_word)
        && component.ends_with(is_word)
        && component.split(is_word).all(is_separator)
}

pub fn is_tag(tag: &str) -> bool {
    (1..=MAX_TAG_LENGTH).contains(&tag.len())
        && !tag.starts_with(['.', '-'])
        && tag.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

pub fn is_digest(digest: &str) -> bool {
    match digest.split_once(':') {
        Some(("sha256", hash)) => is_hex(hash, 64),
        Some(("sha384", hash)) => is_hex(hash, 96),
        Some(("sha512", hash)) => is_hex(hash, 128),
        _ => false,
    }
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
