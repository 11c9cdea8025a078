//! How one service stands against its repository, with the reasons.

use std::collections::BTreeMap;

use goliash_shared::api::{
    CheckStatus, MAX_VERDICTS_PER_REASON, MappedWorkload, Release, RunningVersion, Upstream, UpstreamQuery,
};
use goliash_shared::version::{self, Reason, TagList};

use super::UpstreamComparison;
use crate::estate::{Estate, ImageView, PRESENT, Policy, ServiceId, WorkloadAt};
use crate::mapping::{MappedBy, SERVICE_LABELS};
use crate::state::Check;
use crate::state::EstateAt;

const MAX_RELEASES: usize = 30;

/// With no word on who checks it, which takes the server's settings.
pub fn standing(view: &EstateAt<'_>, service: ServiceId, policy: &Policy, query: &UpstreamQuery) -> Upstream {
    let workloads = workloads(view.estate, service);
    let yardstick = UpstreamComparison::new(view.estate, policy, &workloads, view.now);
    let check = yardstick.name.and_then(|name| view.latest.checks.get(name));
    let product_check =
        yardstick.product().and_then(|product| view.latest.checks.get(&Check::of_product(product)));
    let wanted = query.tag.as_deref().unwrap_or_default().trim().to_lowercase();
    Upstream {
        repository: yardstick.name.map(str::to_owned),
        status: CheckStatus::Pending,
        error: None,
        checked_by: Vec::new(),
        checked_at: check.and_then(|check| check.answered_at),
        tags: yardstick.repository.map_or(0, |repository| repository.tags.len()),
        eol_product: yardstick.product().map(str::to_owned),
        eol_error: product_check.and_then(|check| check.error.clone()),
        versions: running(&yardstick, &workloads)
            .into_iter()
            .map(|one| running_version(&yardstick, one, &wanted))
            .collect(),
    }
}

/// The accepted releases above what runs and what runs itself, newest first, and how many were left out.
pub fn releases(
    estate: &Estate,
    yardstick: &UpstreamComparison<'_>,
    service: ServiceId,
) -> (Vec<Release>, usize) {
    let mut places: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (image, environments) in running(yardstick, &workloads(estate, service)) {
        let Some(tag) = yardstick.exact(image).or(image.tag).filter(|_| yardstick.covers(image)) else {
            continue;
        };
        let place = places.entry(tag.to_owned()).or_default();
        *place =
            [place.clone(), environments.into_iter().filter(|name| !place.contains(name)).collect()].concat();
        let survey = yardstick.policy.survey(yardstick.list(), tag);
        for newer in survey.newer.into_iter().chain(survey.beyond_pin) {
            places.entry(newer).or_default();
        }
    }
    let ordered = TagList::new(places.keys());
    let shown = ordered
        .newest_first()
        .enumerate()
        .filter(|(place, tag)| *place < MAX_RELEASES || !places[*tag].is_empty());
    let release = |(_, tag): (usize, &str)| Release {
        tag: tag.to_owned(),
        running_in: places[tag].clone(),
        title: None,
        published_at: None,
        url: None,
        notes: None,
        notes_html: None,
    };
    let releases: Vec<Release> = shown.map(release).collect();
    let more = ordered.newest_first().count() - releases.len();
    (releases, more)
}

pub fn mapped_workloads(estate: &Estate, service: ServiceId) -> Vec<MappedWorkload> {
    let why = |seen: &WorkloadAt<'_>| match seen.placement.service?.1 {
        MappedBy::Label => {
            let subject = seen.subject();
            SERVICE_LABELS.iter().find_map(|key| Some(format!("the label {key}={}", subject.label(key)?)))
        }
        MappedBy::Rule(id) => {
            let rule = estate.config.live_rules().find(|rule| rule.id == id)?;
            Some(format!("rule {id}: {} {} (priority {})", rule.kind, rule.pattern(), rule.priority))
        }
    };
    let mapped = |seen: &WorkloadAt<'_>| MappedWorkload {
        environment: seen.environment().to_owned(),
        target: seen.target.name.clone(),
        namespace: seen.namespace().map(str::to_owned),
        workload: seen.name().to_owned(),
        container: seen.main.map(|name| estate.catalog.text(name).to_owned()),
        why: why(seen).unwrap_or_default(),
    };
    workloads(estate, service).iter().map(mapped).collect()
}

/// In promotion order.
pub fn workloads(estate: &Estate, service: ServiceId) -> Vec<WorkloadAt<'_>> {
    let mut all: Vec<WorkloadAt<'_>> = estate.workloads_of(service, PRESENT).collect();
    all.sort_by_key(|seen| {
        (estate.config.environments[&seen.placement.environment].position, seen.placement.environment)
    });
    all
}

/// An image for each version, with the environments that have it.
fn running<'a>(
    yardstick: &UpstreamComparison<'_>,
    workloads: &[WorkloadAt<'a>],
) -> Vec<(ImageView<'a>, Vec<String>)> {
    let mut found: Vec<(ImageView<'a>, Vec<String>)> = Vec::new();
    let key = |image: ImageView<'a>| (image.version(), yardstick.exact(image), yardstick.covers(image));
    for seen in super::lines::preferring_running(workloads) {
        for image in seen.main_runs().map(|run| seen.image(run)) {
            let environment = seen.environment().to_owned();
            match found.iter_mut().find(|(known, _)| key(*known) == key(image)) {
                Some((_, environments)) if environments.contains(&environment) => {}
                Some((_, environments)) => environments.push(environment),
                None => found.push((image, vec![environment])),
            }
        }
    }
    found
}

fn running_version<'a>(
    yardstick: &UpstreamComparison<'a>,
    (image, environments): (ImageView<'a>, Vec<String>),
    wanted: &str,
) -> RunningVersion {
    let tag = yardstick.tag(image).filter(|_| yardstick.covers(image)).unwrap_or_default();
    let survey = yardstick.policy.survey(yardstick.list(), tag);
    let standing = yardstick.offer(image).standing;
    let jump = survey.newest().and_then(|newest| version::jump(tag, newest));
    let mut verdicts = yardstick.policy.explain(yardstick.list(), tag);
    verdicts.retain(|verdict| verdict.tag.to_lowercase().contains(wanted));
    let (all, mut counts) = (verdicts.len(), BTreeMap::<Reason, usize>::new());
    verdicts.retain(|verdict| {
        let count = counts.entry(verdict.reason).or_default();
        *count += 1;
        *count <= MAX_VERDICTS_PER_REASON
    });
    RunningVersion {
        running: image.version().to_string(),
        exact: yardstick.exact(image).map(str::to_owned),
        environments,
        standing,
        why_unknown: (standing == version::Standing::Unknown).then(|| why_unknown(yardstick, image)),
        newest: survey.newest().map(str::to_owned),
        jump,
        opens_drift: survey.newest().is_some() && yardstick.tracks(jump),
        beyond_pin: survey.beyond_pin,
        newer_base: survey.newer_base,
        cycle: yardstick.cycle(image),
        more_verdicts: all - verdicts.len(),
        verdicts,
    }
}

fn why_unknown<'a>(yardstick: &UpstreamComparison<'a>, image: ImageView<'a>) -> String {
    let has_version = yardstick.tag(image).and_then(version::numbers).is_some();
    let reason = match () {
        () if !image.is_readable() => "This is no valid image reference.",
        () if !yardstick.covers(image) => return format!("It is another image, {}.", image.repository),
        () if yardstick.repository.is_none() => "The repository's tags are not known yet.",
        () if yardstick.is_outdated(image) => {
            "The tag has moved on to another image, and no recent release has the digest that runs."
        }
        () if has_version && yardstick.policy.definition.tag_filter.is_some() => {
            "No version matches the tag filter."
        }
        () if has_version => "The repository has no tag of the same family.",
        () if image.tag.is_some_and(|tag| !version::is_floating(tag)) => "The tag carries no version.",
        () if image.digest.is_none() => {
            "The tag carries no version, and the platform reports no digest to find one by."
        }
        () => "No recent release in the repository has its digest.",
    };
    reason.to_owned()
}
