//! The moving tags that follow a flavour's releases (`latest`, `slim`) or its previews (`devel-slim`).

use std::collections::BTreeMap;

use super::tag::Tag;
use super::words;

/// By the words of the flavour, sorted.
#[derive(Debug, Clone, Default)]
pub(super) struct MovingTags(BTreeMap<Vec<String>, Channels>);

#[derive(Debug, Clone, Default)]
pub(super) struct Channels {
    pub stable: Vec<String>,
    pub preview: Vec<String>,
}

impl MovingTags {
    /// Takes a tag that carries no version.
    pub fn add(&mut self, name: &str) {
        let mut flavour = sorted_words(name);
        let is_preview = flavour.iter().any(|word| words::names_preview(word));
        let is_stable = flavour.iter().any(|word| words::names_stable(word));
        // `latest-dev` is an edition of the release, with a shell and tools.
        if is_preview && is_stable {
            return;
        }
        flavour.retain(|word| !words::names_preview(word) && !words::names_stable(word));
        let channels = self.0.entry(flavour).or_default();
        let names = if is_preview { &mut channels.preview } else { &mut channels.stable };
        if let Err(at) = names.binary_search_by(|other| other.as_str().cmp(name)) {
            names.insert(at, name.to_owned());
        }
    }

    /// The moving tags of a versioned tag's flavour.
    pub fn of(&self, name: &str, tag: &Tag) -> Option<&Channels> {
        if tag.words().next().is_none() {
            return self.0.get([].as_slice());
        }
        let mut flavour = sorted_words(name);
        flavour.retain(|word| Tag::parse(word).is_none_or(|part| part.numbers != tag.numbers));
        self.0.get(&flavour)
    }

    /// `latest`, if the repository has it.
    pub fn latest(&self) -> Option<&str> {
        self.0.get([].as_slice())?.stable.iter().map(String::as_str).find(|name| *name == "latest")
    }
}

fn sorted_words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = name.split('-').map(str::to_ascii_lowercase).collect();
    words.sort();
    words
}
