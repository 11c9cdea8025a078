//! What a registry knows about a tag beyond its name, and which of that a survey needs.
//!
//! A missing fact must never help a tag to be current. So a rule sets a newer-looking tag aside only on facts
//! that are present, and that no further fact would overturn.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

/// The start of 2013, before the first images. Reproducible builds give a fixed date such as 1970 or 1980.
const EARLIEST_BUILD: Timestamp = Timestamp::from_seconds(1_356_998_400);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TagFacts {
    /// The digest that the tag points at: its index's, if it has one.
    pub digest: Option<String>,
    /// The `created` time of the image's configuration.
    pub built: Option<Timestamp>,
}

/// The missing facts that could change a survey. Their answers may raise further questions.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Questions {
    /// At most [`Self::MAX_DIGESTS`] tags.
    pub digests: Vec<String>,
    /// At most [`Self::MAX_DATES`] tags. A date costs a pull, so it is asked for only where digests did not tell.
    pub dates: Vec<String>,
}

impl Questions {
    pub const MAX_DIGESTS: usize = 16;
    pub const MAX_DATES: usize = 4;

    pub fn is_empty(&self) -> bool {
        self.digests.is_empty() && self.dates.is_empty()
    }
}

/// Looks facts up, and notes the missing ones as questions.
pub(super) struct FactReader<'a> {
    facts: &'a BTreeMap<String, TagFacts>,
    pub questions: Questions,
}

impl<'a> FactReader<'a> {
    pub fn new(facts: &'a BTreeMap<String, TagFacts>) -> Self {
        Self { facts, questions: Questions::default() }
    }

    pub fn digest(&mut self, tag: &str) -> Option<&'a str> {
        let digest = self.facts.get(tag).and_then(|facts| facts.digest.as_deref());
        if digest.is_none() {
            ask(&mut self.questions.digests, tag, Questions::MAX_DIGESTS);
        }
        digest
    }

    /// `None` unless all are known. Every missing one is asked for, which saves rounds.
    pub fn digests(&mut self, tags: &[&str]) -> Option<Vec<&'a str>> {
        let digests: Vec<_> = tags.iter().map(|tag| self.digest(tag)).collect();
        digests.into_iter().collect()
    }

    /// Whether one of `tags` and one of `others` are the same image. `None` while a missing digest could say so.
    pub fn share_image(&mut self, tags: &[&str], others: &[&str]) -> Option<bool> {
        if tags.is_empty() || others.is_empty() {
            return Some(false);
        }
        let [left, right] =
            [tags, others].map(|tags| tags.iter().map(|tag| self.digest(tag)).collect::<Vec<_>>());
        if left.iter().any(|digest| digest.is_some() && right.contains(digest)) {
            return Some(true);
        }
        left.iter().chain(&right).all(Option::is_some).then_some(false)
    }

    pub fn built(&mut self, tag: &str) -> Option<Timestamp> {
        let built = self.facts.get(tag).and_then(|facts| facts.built);
        if built.is_none() {
            ask(&mut self.questions.dates, tag, Questions::MAX_DATES);
        }
        built.filter(|built| *built >= EARLIEST_BUILD)
    }
}

fn ask(questions: &mut Vec<String>, tag: &str, most: usize) {
    if questions.len() < most && !questions.iter().any(|asked| asked == tag) {
        questions.push(tag.to_owned());
    }
}
