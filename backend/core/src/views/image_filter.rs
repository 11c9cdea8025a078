//! The inventory's search for an image.

use goliash_shared::api::InventoryQuery;
use goliash_shared::image::ImageRef;
use goliash_shared::version::Range;

use crate::estate::{Estate, ImageView};
use crate::refusal::Refusal;

/// As container tools print a digest.
const SHORTEST_HASH: usize = 12;

/// All in lower case.
pub struct ImageFilter {
    text: Option<String>,
    /// `text` read as a reference, so that `nginx:1.27` finds `docker.io/library/nginx`.
    reference: Option<(String, ImageRef)>,
    tag: Option<String>,
    /// In place of `tag`, when that is written as one.
    range: Option<Range>,
    digest: Option<String>,
    /// Exports of format 1 told `v1.2` from `1.2`, and must come out as they did.
    ignores_v: bool,
    /// `1.11` stands for every release in that line.
    takes_lines: bool,
}

impl ImageFilter {
    pub fn new(estate: &Estate, query: &InventoryQuery) -> Result<Self, Refusal> {
        let folded = |value: &Option<String>| value.as_deref().map(|text| text.trim().to_lowercase());
        let mut text = match query.image.as_deref().filter(|_| estate.is_past_format_1) {
            Some(typed) => Some(typed_image(typed)?),
            None => folded(&query.image),
        };
        let alone =
            text.take_if(|text| estate.is_past_format_1 && text.starts_with('@') && query.digest.is_none());
        let reference = text.as_deref().and_then(|text| text.parse::<ImageRef>().ok());
        let reference = reference.map(|reference| (reference.repository(), reference));
        let mut tag = folded(&query.tag);
        let range = tag
            .take_if(|tag| tag.contains(['<', '>', '=', '≤', '≥', '|', '*', '^', '~']))
            .map(|range| range.parse());
        let range = range.transpose().map_err(|error| Refusal::invalid("tag", error))?;
        Ok(Self {
            text,
            reference,
            tag,
            range,
            digest: folded(&query.digest).or(alone.map(|text| text[1..].to_owned())),
            ignores_v: estate.is_past_format_1,
            takes_lines: false,
        })
    }

    /// For when no tag is the very one that was typed.
    pub fn widened(self) -> Self {
        Self { takes_lines: self.ignores_v, ..self }
    }

    pub fn accepts(&self, image: ImageView<'_>) -> bool {
        let is_same = |one: &str, other: &str| {
            let is_in_line = || other.parse::<Range>().is_ok_and(|line| line.contains(one) == Some(true));
            one.eq_ignore_ascii_case(other)
                || (self.takes_lines && is_in_line())
                || (self.ignores_v && without_v(one).eq_ignore_ascii_case(without_v(other)))
        };
        // A tag that cannot be placed may be in it.
        let may_be_in = |range: &Range| image.tag.and_then(|tag| range.contains(tag)) != Some(false);
        let has_tag = |wanted: &Option<String>| {
            wanted.as_deref().is_none_or(|wanted| image.tag.is_some_and(|tag| is_same(tag, wanted)))
        };
        let has_digest = |wanted: &Option<String>| {
            wanted.as_deref().is_none_or(|wanted| {
                let digest = image.digest.map(ToString::to_string).unwrap_or_default();
                digest.starts_with(wanted)
                    || digest.split_once(':').is_some_and(|(_, hash)| hash.starts_with(wanted))
            })
        };
        let is_named = |text: &str| {
            let is_referred_to = self.reference.as_ref().is_some_and(|(repository, reference)| {
                // What was typed may lack the registry, as in `acme/api:1.4`.
                let typed_name = text.split(['@', ':']).next().unwrap_or_default();
                let ends_so =
                    image.repository.strip_suffix(typed_name).is_some_and(|start| start.ends_with('/'));
                (image.repository == repository || ends_so)
                    && has_tag(&reference.tag)
                    && has_digest(&reference.digest)
            });
            is_referred_to || image.repository.to_lowercase().contains(text)
        };
        self.range.as_ref().is_none_or(may_be_in)
            && has_tag(&self.tag)
            && has_digest(&self.digest)
            && self.text.as_deref().is_none_or(is_named)
    }
}

/// An image as people paste it, in lower case. A digest always follows an `@` and names its algorithm.
pub(super) fn typed_image(typed: &str) -> Result<String, Refusal> {
    let text = typed.trim().to_lowercase();
    if text.contains(|c: char| "*?,".contains(c) || c.is_whitespace()) {
        return Err(Refusal::invalid(
            "image",
            "give one image or a part of its name, with no wildcard, comma or space",
        ));
    }
    let text = text.rsplit("://").next().unwrap_or_default().trim_end_matches('/');
    // Twelve digits with no letter are likelier an AWS account.
    let is_hash = text.len() >= SHORTEST_HASH
        && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        && (text.len() > SHORTEST_HASH || text.bytes().any(|byte| byte.is_ascii_alphabetic()));
    Ok(match text.split_once('@') {
        Some((name, hash)) if !hash.contains(':') && !hash.starts_with('s') => {
            format!("{name}@sha256:{hash}")
        }
        None if is_hash => format!("@sha256:{text}"),
        None if text.starts_with("sha256:") => format!("@{text}"),
        _ => text.to_owned(),
    })
}

fn without_v(tag: &str) -> &str {
    tag.strip_prefix(['v', 'V'])
        .filter(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
        .unwrap_or(tag)
}
