//! The digests and dates of the few tags whose names do not tell enough.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::image::{is_attachment_tag, is_digest, is_tag};
use goliash_shared::protocol::{RegistryCheck, RegistryResult};
use goliash_shared::time::Timestamp;
use goliash_shared::version::{TagFacts, TagList};

use super::plan::CheckSpec;
use crate::estate::{Estate, Repository};
use crate::log::event::Digest;
use crate::log::published::UpstreamEvent;

/// What an answer says of the tags that the surveys ask about.
#[derive(Default)]
pub struct TagAnswers {
    /// Every tag that was asked about, answered or not. One answer can raise the next question.
    pub digests: BTreeMap<String, Option<Digest>>,
    pub dates: BTreeMap<String, Option<Timestamp>>,
    /// The answer's tags, if finding the questions took parsing them.
    list: Option<TagList>,
}

pub fn listed_tags(result: &RegistryResult) -> BTreeSet<&str> {
    result
        .tags
        .iter()
        .map(|tag| tag.name.as_str())
        .filter(|tag| is_tag(tag) && !is_attachment_tag(tag))
        .collect()
}

/// `request` with the questions that `result` raises, unless it held them all.
pub fn follow_up(
    estate: &Estate,
    spec: &CheckSpec,
    request: &RegistryCheck,
    result: &RegistryResult,
) -> Option<RegistryCheck> {
    let known = estate.upstreams.repositories.get(&spec.repository);
    let TagAnswers { digests, dates, .. } = TagAnswers::of(known, spec, result, &listed_tags(result));
    let mut next = request.clone();
    next.digests_of.extend(
        digests
            .into_iter()
            .filter(|(tag, digest)| digest.is_none() && !request.digests_of.contains(tag))
            .map(|(tag, _)| tag),
    );
    let is_open =
        |tag: &String| !request.dates_of.contains(tag) && known.is_none_or(|known| !known.is_dated(tag));
    next.dates_of
        .extend(dates.into_iter().filter(|(tag, date)| date.is_none() && is_open(tag)).map(|(tag, _)| tag));
    (next != *request).then_some(next)
}

impl TagAnswers {
    pub fn of(
        known: Option<&Repository>,
        spec: &CheckSpec,
        result: &RegistryResult,
        tags: &BTreeSet<&str>,
    ) -> Self {
        let told: BTreeMap<&str, _> = result.tags.iter().map(|tag| (tag.name.as_str(), tag)).collect();
        let digest =
            |tag: &str| told.get(tag)?.digest.as_deref().filter(|digest| is_digest(digest)).map(Digest::from);
        let date = |tag: &str| known.and_then(|known| known.built_at(tag)).or(told.get(tag)?.created_at);
        let mut answers = Self::default();
        answers.dates.extend(spec.dates_of.iter().map(|tag| (tag.clone(), date(tag))));
        answers.digests.extend(spec.short_tags.iter().map(|tag| (tag.clone(), digest(tag))));

        let has_same_tags =
            known.is_some_and(|known| known.tags.iter().map(AsRef::as_ref).eq(tags.iter().copied()));
        let has_same_digests = |known: &Repository| {
            spec.digests_of.iter().all(|tag| known.digests.get(tag) == digest(tag).as_ref())
        };
        if has_same_tags && known.is_some_and(has_same_digests) && spec.dates_of.is_empty() {
            answers.digests.extend(spec.digests_of.iter().map(|tag| (tag.clone(), digest(tag))));
            return answers;
        }
        let mut list = TagList::new(tags);
        for (running, policy) in spec.surveys.values() {
            loop {
                let asked = answers.digests.len() + answers.dates.len();
                list = list.with_facts(answers.facts());
                let questions = policy.survey(&list, running).questions;
                answers.digests.extend(questions.digests.into_iter().map(|tag| (tag.clone(), digest(&tag))));
                answers.dates.extend(questions.dates.into_iter().map(|tag| (tag.clone(), date(&tag))));
                if answers.digests.len() + answers.dates.len() == asked {
                    break;
                }
            }
        }
        Self { list: Some(list), ..answers }
    }

    pub fn events(&self, known: Option<&Repository>, spec: &CheckSpec) -> Vec<UpstreamEvent> {
        let (repository, mut events) = (|| spec.repository.clone(), Vec::new());
        let digests: BTreeMap<String, Digest> =
            self.digests.iter().filter_map(|(tag, digest)| Some((tag.clone(), digest.clone()?))).collect();
        if known.map_or(!digests.is_empty(), |known| known.digests != digests) {
            events.push(UpstreamEvent::TagDigestsSet {
                repository: repository(),
                digests: digests.into_iter().collect(),
            });
        }
        for (tag, built_at) in &self.dates {
            if (built_at.is_some() || spec.dates_of.contains(tag))
                && known.is_none_or(|known| !known.is_dated(tag))
            {
                events.push(UpstreamEvent::TagDated {
                    repository: repository(),
                    tag: tag.clone(),
                    built_at: *built_at,
                });
            }
        }
        events
    }

    /// The list as views will see it, once the events are folded.
    pub fn into_tag_list(mut self, known: &Repository, tags: &BTreeSet<&str>) -> TagList {
        let dated = known
            .details
            .iter()
            .map(|(tag, details)| (&**tag, TagFacts { digest: None, built: details.built_at }));
        self.list.take().unwrap_or_else(|| TagList::new(tags)).with_facts(dated.chain(self.facts()))
    }

    fn facts(&self) -> impl Iterator<Item = (&str, TagFacts)> {
        let digests = self.digests.iter().map(|(tag, digest)| {
            (tag, TagFacts { digest: digest.as_ref().map(Digest::to_string), built: None })
        });
        let dates = self.dates.iter().map(|(tag, built)| (tag, TagFacts { digest: None, built: *built }));
        digests.chain(dates).map(|(tag, facts)| (tag.as_str(), facts))
    }
}
