//! CheckRuns a registry's answer into events. An answer that is the same as the last gives none.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::image::{is_attachment_tag, is_digest, is_tag};
use goliash_shared::protocol::RegistryResult;
use goliash_shared::time::Timestamp;
use goliash_shared::version::{self, TagList};

use super::plan::CheckSpec;
use crate::estate::{Estate, Repository};
use crate::log::event::Digest;
use crate::log::published::{Identity, UpstreamEvent};
use crate::views::{UpstreamComparison, is_older, releases};

/// `checked_before` are the services for which this is not the first check.
pub fn events(
    estate: &Estate,
    spec: &CheckSpec,
    result: &RegistryResult,
    checked_before: &BTreeSet<String>,
) -> Vec<UpstreamEvent> {
    let names = result.tags.iter().map(|tag| tag.name.as_str());
    let tags: BTreeSet<&str> = names.filter(|tag| is_tag(tag) && !is_attachment_tag(tag)).collect();
    let known = estate.upstreams.repositories.get(&spec.repository);
    let before: BTreeSet<&str> = known.iter().flat_map(|known| &known.tags).map(AsRef::as_ref).collect();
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
    if let Some(known) = known.filter(|_| !tags.is_subset(&before)) {
        let list = TagList::new(&tags);
        let services = spec.services.intersection(checked_before);
        events.extend(services.filter_map(|service| new_release(estate, service, known, &list)));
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

/// The newest tag that the service's policy accepts, if it is new and above what was offered before.
fn new_release(estate: &Estate, service: &str, known: &Repository, list: &TagList) -> Option<UpstreamEvent> {
    let id = estate.service_id(service)?;
    let (policy, workloads) = (&estate.service(id).policy, releases::workloads(estate, id));
    let yardstick = UpstreamComparison::new(estate, policy, &workloads, Timestamp::MIN);
    let images = workloads.iter().flat_map(|seen| seen.main_runs().map(|run| seen.image(run)));
    let by_tag: BTreeMap<&str, _> = images
        .filter(|image| yardstick.covers(*image))
        .filter_map(|image| Some((yardstick.tag(image)?, image)))
        .collect();
    let steps = by_tag.into_iter().filter_map(|(running, image)| {
        let to = policy.survey(list, running).newer.pop()?;
        let from = yardstick.offer(image).newest.unwrap_or_else(|| running.to_owned());
        let is_new = !known.tags.contains(to.as_str()) && !known.withdrawn.contains(to.as_str());
        (is_new && version::compare(&to, &from).is_none_or(|order| order.is_gt())).then_some((from, to))
    });
    let highest = |best: (String, String), other: (String, String)| {
        if is_older(&best.1, &other.1) || (best.1 == other.1 && is_older(&best.0, &other.0)) {
            other
        } else {
            best
        }
    };
    let (from, to) = steps.reduce(highest)?;
    Some(UpstreamEvent::ReleaseAppeared { service: service.to_owned(), from, to })
}
