//! Turns a registry's answer into events. An answer that is the same as the last gives none.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::image::{is_digest, is_tag};
use goliash_shared::protocol::RegistryResult;
use goliash_shared::time::Timestamp;
use goliash_shared::version::{self, TagList};

use super::plan::CheckSpec;
use super::tag_facts::{TagAnswers, listed_tags};
use crate::commits::origin_of;
use crate::drift::{UpstreamComparison, is_older};
use crate::estate::{Estate, ImageView, PRESENT, Repository, SurveyKey, WorkloadAt};
use crate::lines;
use crate::log::event::{Digest, Event};
use crate::log::published::{Identity, UpstreamEvent};

/// `checked_before` are the services for which this is not the first check.
pub fn events(
    estate: &Estate,
    spec: &CheckSpec,
    result: &RegistryResult,
    checked_before: &BTreeSet<String>,
) -> Vec<Event> {
    let tags = listed_tags(result);
    let known = estate.upstreams.repositories.get(&spec.repository);
    let before: BTreeSet<&str> =
        known.iter().flat_map(|known| known.tags.iter()).map(AsRef::as_ref).collect();
    let owned = |one: &BTreeSet<&str>, other: &BTreeSet<&str>| {
        one.difference(other).map(|tag| (*tag).to_owned()).collect()
    };

    let mut events = Vec::new();
    if known.is_none() || tags != before {
        let (added, removed) = (owned(&tags, &before), owned(&before, &tags));
        events.push(UpstreamEvent::TagsChanged { repository: spec.repository.clone(), added, removed });
    }
    for (digest, identity) in identities(known, spec, result) {
        events.push(UpstreamEvent::ImageIdentified { repository: spec.repository.clone(), digest, identity });
    }
    let is_asked = |digest: &str| spec.resolve.iter().any(|image| image.digest == digest);
    let outdated = result.resolved.iter().filter(|resolved| resolved.outdated && is_asked(&resolved.digest));
    let outdated: BTreeSet<Digest> = outdated.map(|resolved| resolved.digest.as_str().into()).collect();
    for digest in
        outdated.into_iter().filter(|digest| known.is_none_or(|known| !known.outdated.contains(digest)))
    {
        events.push(UpstreamEvent::ImageOutdated { repository: spec.repository.clone(), digest });
    }
    let origins = estate.upstreams.origins.get(&spec.repository);
    for (reference, labels) in &result.labels {
        if spec.labels_of.contains(reference) && origins.is_none_or(|known| !known.contains_key(reference)) {
            let (repository, reference) = (spec.repository.clone(), reference.clone());
            events.push(UpstreamEvent::ImageOriginRead { repository, reference, origin: origin_of(labels) });
        }
    }
    let facts = TagAnswers::of(known, spec, result, &tags);
    events.extend(facts.events(known, spec));
    let mut events: Vec<Event> = events.into_iter().map(Event::Upstream).collect();
    if let Some(known) = known.filter(|_| !tags.is_subset(&before)) {
        let (list, mut newest) = (facts.into_tag_list(known, &tags), BTreeMap::new());
        let services = spec.services.intersection(checked_before);
        events.extend(services.flat_map(|service| {
            new_releases(estate, service, (&spec.repository, known), &list, &mut newest)
        }));
    }
    events
}

/// What is now known of the digests in question, where that is more than before.
fn identities(
    known: Option<&Repository>,
    spec: &CheckSpec,
    result: &RegistryResult,
) -> BTreeMap<Digest, Identity> {
    let mut changed: BTreeMap<Digest, Identity> = BTreeMap::new();
    for image in &spec.resolve {
        let digest = Digest::from(image.digest.as_str());
        let before = known.and_then(|known| known.images.get(&digest)).cloned().unwrap_or_default();
        let mut identity = changed.get(&digest).unwrap_or(&before).clone();
        let resolved = || result.resolved.iter().filter(|resolved| resolved.digest == image.digest);
        let index =
            resolved().find_map(|resolved| resolved.index.as_deref()).filter(|index| is_digest(index));
        identity.index = index.map(Digest::from).or(identity.index);

        let listed = result
            .tags
            .iter()
            .filter(|tag| tag.digest.as_ref() == Some(&image.digest))
            .map(|tag| tag.name.as_str());
        let named =
            resolved().filter_map(|resolved| resolved.tag.as_deref()).chain(listed).filter(|tag| is_tag(tag));
        // A known version gives way only to one that says more.
        let refined = identity.tag.as_deref().or(image.tag.as_deref()).unwrap_or("latest");
        identity.tag = version::exact_version(refined, named).map(str::to_owned).or(identity.tag);
        if identity != before {
            changed.insert(digest, identity);
        }
    }
    changed
}

/// For each of the service's programs that is compared with the repository, its new release if it has one.
/// `newest` keeps each survey's offer, since services that share a repository mostly ask the same.
fn new_releases(
    estate: &Estate,
    service: &str,
    (repository, known): (&str, &Repository),
    list: &TagList,
    newest: &mut BTreeMap<SurveyKey, Option<String>>,
) -> Vec<Event> {
    let lines =
        estate.service_id(service).map(|id| lines::of_service(estate, id, PRESENT)).unwrap_or_default();
    let mut steps: BTreeMap<&str, (Option<&str>, String, String)> = BTreeMap::new();
    for line in &lines {
        let comparison = UpstreamComparison::new(line, Timestamp::MIN);
        let images = line.workloads.iter().flat_map(WorkloadAt::main_images);
        let own = images
            .filter(|image| comparison.source(*image).is_some_and(|source| source.in_use() == repository));
        let by_tag: BTreeMap<&str, ImageView<'_>> =
            own.filter_map(|image| Some((comparison.tag(image)?, image))).collect();
        for (running, image) in by_tag {
            let survey = || comparison.policy.survey(list, running).newer.pop();
            let Some(to) = newest.entry(comparison.policy.survey_key(running)).or_insert_with(survey).clone()
            else {
                continue;
            };
            let from =
                comparison.offer(image).unwrap_or_default().survey.newest().unwrap_or(running).to_owned();
            let is_new = !known.tags.contains(to.as_str()) && !known.withdrawn.contains(to.as_str());
            let is_highest = steps.get(line.name.program()).is_none_or(|(_, best_from, best)| {
                is_older(best, &to) || (*best == to && is_older(best_from, &from))
            });
            if is_new && is_highest && version::compare(&to, &from).is_none_or(|order| order.is_gt()) {
                steps.insert(line.name.program(), (line.name.component(), from, to));
            }
        }
    }
    let event = |(component, from, to)| {
        Event::Upstream(UpstreamEvent::ReleaseAppeared { service: service.to_owned(), from, to })
            .for_component(component)
    };
    steps.into_values().map(event).collect()
}
