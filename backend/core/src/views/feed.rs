//! The version that an environment has proven, for Renovate to promote. In any doubt there is none.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use goliash_shared::api::{FeedQuery, FeedRelease, RenovateFeed};
use goliash_shared::image::{ImageRef, original_repository};
use goliash_shared::protocol::kind;
use goliash_shared::time::Timestamp;
use goliash_shared::version;

use super::verify::doubt;
use crate::decide::names;
use crate::drift::{self, Count, UpstreamComparison, rollout};
use crate::estate::{PRESENT, Run, WorkloadAt};
use crate::lines::{self, LineMembers, image_name};
use crate::log::event::ImageForm;
use crate::mapping::ranking::words;
use crate::refusal::Refusal;
use crate::state::EstateAt;

pub fn renovate(
    view: &EstateAt<'_>,
    service: &str,
    place: &str,
    query: &FeedQuery,
) -> Result<RenovateFeed, Refusal> {
    // Renovate's configuration outlives a rename.
    let (estate, config) = (view.estate, &view.estate.config);
    let renamed = estate.service_id_by_any_name(service).filter(|id| !estate.service(*id).deleted);
    let service = renamed.map_or_else(|| names::service(estate, service), Ok)?;
    let environment = config
        .environment_by_any_name(place, config.epoch())
        .map_or_else(|| names::environment(estate, place), Ok)?;
    let place = config.environment_name(environment);
    let image = query.image.as_deref().map(|typed| typed.parse::<ImageRef>().map(|image| image.repository()));
    let image = image.transpose().map_err(|error| Refusal::invalid("image", error))?;

    let offer =
        match chosen_line(lines::of_service(estate, service, PRESENT), query, image.as_deref(), place)? {
            Some(line) => {
                let is_here = |seen: &&WorkloadAt<'_>| {
                    seen.placement.environment == Some(environment) && !seen.target.only_declares()
                };
                proven(
                    view,
                    &line,
                    &line.workloads.iter().filter(is_here).collect::<Vec<_>>(),
                    image.as_deref(),
                )
            }
            None => Err("it runs nowhere".to_owned()),
        };
    let name = &estate.service(service).name;
    Ok(match offer {
        Ok(release) => RenovateFeed {
            detail: format!("{name} runs {} in {place}, and is ready", release.version),
            releases: vec![release],
        },
        Err(obstacle) => RenovateFeed {
            releases: Vec::new(),
            detail: format!("no version of {name} is proven in {place}: {obstacle}"),
        },
    })
}

/// Every environment's lines count, or a program that is missing from this one would be answered for by another.
fn chosen_line<'a>(
    mut lines: Vec<LineMembers<'a>>,
    query: &FeedQuery,
    image: Option<&str>,
    place: &str,
) -> Result<Option<LineMembers<'a>>, Refusal> {
    if lines.is_empty() {
        return Ok(None);
    }
    if let Some(typed) = &query.component {
        let program = names::component(&lines, typed)?.name.program().to_owned();
        lines.retain(|line| line.name.program() == program);
    }
    if let Some(typed) = &query.app {
        let known = listed(lines.iter().filter_map(|line| line.name.app.as_deref()));
        lines.retain(|line| line.name.is_in_app(typed, place));
        if lines.is_empty() {
            return Err(Refusal::invalid(
                "app",
                format!("it runs in no application {typed:?}; it has {known}"),
            ));
        }
    }
    let known = listed(lines.iter().flat_map(repositories));
    if let Some(image) = image {
        let original =
            |repository: &str| original_repository(repository).unwrap_or_else(|| repository.to_owned());
        lines.retain(|line| repositories(line).any(|own| original(own) == original(image)));
        if lines.is_empty() {
            return Err(Refusal::invalid("image", format!("it does not run {image}; it runs {known}")));
        }
    }
    if lines.iter().any(|line| line.name.program() != lines[0].name.program()) {
        let programs = listed(lines.iter().map(|line| line.name.program()));
        return Err(Refusal::invalid(
            "component",
            format!("the service has the programs {programs}; name one, or give its `image`"),
        ));
    }
    if lines.len() > 1 {
        let apps = listed(lines.iter().filter_map(|line| line.name.app.as_deref()));
        return Err(Refusal::invalid(
            "app",
            format!("the service runs in the applications {apps}; name one"),
        ));
    }
    // As when Valkey replaces Redis, one environment at a time.
    if image.is_none() && repositories(&lines[0]).map(image_name).collect::<BTreeSet<_>>().len() > 1 {
        return Err(Refusal::invalid(
            "image",
            format!("it runs as {known}; name the one whose tag is to change"),
        ));
    }
    Ok(lines.pop())
}

fn repositories<'a>(line: &LineMembers<'a>) -> impl Iterator<Item = &'a str> {
    line.workloads
        .iter()
        .flat_map(WorkloadAt::main_images)
        .filter(|image| image.is_readable())
        .map(|image| image.repository)
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    Some(Vec::from_iter(names.collect::<BTreeSet<_>>()).join(", "))
        .filter(|all| !all.is_empty())
        .unwrap_or("none".to_owned())
}

/// The primary version, if no older one is beside it and it is healthy everywhere. Else the obstacle.
fn proven<'a>(
    view: &EstateAt<'a>,
    line: &LineMembers<'a>,
    here: &[&WorkloadAt<'a>],
    image: Option<&str>,
) -> Result<FeedRelease, String> {
    if let Some(doubt) = here.iter().find_map(|seen| doubt(view, seen)) {
        return Err(doubt);
    }
    let counts = drift::count(here.iter().copied().filter(|seen| is_evidence(view, line, seen)));
    let Some((primary, others)) = counts.split_first() else {
        return Err(match here {
            [] => "nothing of it runs there",
            _ => "it has only canaries, scheduled work or idle workloads there",
        }
        .to_owned());
    };
    let is_newer = |other: &&Count<'_>| other.version.compare(primary.version) == Some(Ordering::Greater);
    if let Some(other) =
        others.iter().find(|other| !is_newer(other) && !other.version.is_same_release(primary.version))
    {
        return Err(format!("{} has not replaced {} everywhere", primary.version, other.version));
    }
    for (seen, run) in &primary.items {
        let (workload, target, revision) = (seen.name(), &seen.target.name, view.revision(seen));
        let trouble = rollout::of_workload(view, seen).map(|trouble| trouble.detail());
        if let Some(trouble) = trouble.filter(|trouble| trouble.running == primary.version.to_string()) {
            return Err(trouble.rollout_sentence().trim_end_matches('.').to_owned());
        }
        if seen.main_runs().all(|own| own.running == 0)
            || super::verify::shortfall(seen).is_some()
            || revision.ready(run) < run.running
            || revision.trouble(run).is_some_and(|health| health.reason.is_some())
        {
            return Err(format!(
                "{workload} on {target} has replicas of {} that are not ready",
                primary.version
            ));
        }
        let own = seen.image(run).repository;
        if image.is_some_and(|wanted| image_name(wanted) != image_name(own)) {
            return Err(format!("{workload} on {target} runs another image, {own}"));
        }
    }
    release(&UpstreamComparison::new(line, view.now), primary, view.now)
}

/// A canary proves nothing, and neither does work that has no replicas to be ready.
fn is_evidence(view: &EstateAt<'_>, line: &LineMembers<'_>, seen: &WorkloadAt<'_>) -> bool {
    let says_canary = |name: &str| words(name).iter().any(|word| word == "canary");
    let is_wanted = seen.revision.desired_replicas.is_some_and(|count| count > 0)
        || seen.main_runs().any(|run| run.running > 0 || view.revision(seen).trouble(run).is_some());
    is_wanted
        && seen.kind() != kind::CRONJOB
        && !kind::is_one_off(seen.kind())
        && (!says_canary(seen.name()) || says_canary(&line.service.name))
}

fn release<'a>(
    comparison: &UpstreamComparison<'a>,
    primary: &Count<'a>,
    now: Timestamp,
) -> Result<FeedRelease, String> {
    let running = || primary.items.iter().filter(|(_, run)| run.running > 0);
    let images = || running().map(|(seen, run)| seen.image(run));
    let is_a_release = |tag: &&str| version::numbers(tag).is_some() || !version::is_floating(tag);
    let is_short = |image| {
        comparison.exact(image).is_none() && comparison.offer(image).is_some_and(|offer| offer.is_short)
    };
    let tag =
        agreed(images().map(|image| comparison.tag(image).filter(|_| !is_short(image)))).filter(is_a_release);
    let arrived = running().map(|(seen, run)| ready_since(seen, run).unwrap_or(now)).max();
    let (tag, release_timestamp) =
        tag.zip(arrived).ok_or_else(|| format!("{} does not name one release", primary.version))?;
    // A runtime's digest may be that of one platform, or of no manifest at all.
    let digest = agreed(images().map(|image| image.digest.filter(|_| image.form == ImageForm::Pinned)));
    Ok(FeedRelease { version: tag.to_owned(), release_timestamp, digest: digest.map(ToString::to_string) })
}

/// Since when the run's version has had a ready replica, without a break.
fn ready_since(seen: &WorkloadAt<'_>, run: &Run) -> Option<Timestamp> {
    let is_ready = |then: &WorkloadAt<'_>| {
        then.main_runs()
            .any(|own| seen.image(own).version() == seen.image(run).version() && then.revision.ready(own) > 0)
    };
    let earlier = seen.workload.revisions.back_from(PRESENT).map(|revision| WorkloadAt { revision, ..*seen });
    let since = earlier.take_while(is_ready).last()?.revision.health_since();
    Some(since.max(seen.workload.first_seen(run)))
}

/// The value that all have.
fn agreed<T: PartialEq>(mut values: impl Iterator<Item = Option<T>>) -> Option<T> {
    let first = values.next()?;
    values.all(|other| other == first).then_some(first)?
}
