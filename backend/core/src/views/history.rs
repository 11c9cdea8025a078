//! The history, newest first.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use goliash_shared::api::{
    DEFAULT_EVENT_LIMIT, EventQuery, EventType, FoundVulnerability, HistoryEvent, InventoryFormat,
    MAX_EVENT_LIMIT, MAX_TIMELINE_SLOTS, Place, Places, Timeline, TimelineQuery,
};
use goliash_shared::names::comparable;
use goliash_shared::time::Timestamp;

use super::inventory::as_text;
use crate::estate::{
    Announcement, Entry, EnvironmentId, Estate, HistoryKind, ImageId, ServiceId, Target, TargetIndex,
    WorkloadAt, WorkloadId, same_name,
};
use crate::lines::{LineFinder, LineName};
use crate::refusal::Refusal;
use crate::state::EstateAt;

/// Who and where an entry is about. It borrows everything, since a filter looks at far more entries than it keeps.
#[derive(Default)]
struct Context<'a> {
    service: Option<ServiceId>,
    /// For a drift, the application that it was recorded with.
    app: Option<&'a str>,
    /// For a drift or a release, the program that it was recorded with.
    component: Option<&'a str>,
    environment: Option<&'a str>,
    target: Option<TargetIndex>,
    /// With the moment at which it was so.
    workload: Option<(WorkloadAt<'a>, Timestamp)>,
    /// For a vulnerability, all the places that it was found in.
    places: &'a [(EnvironmentId, Option<ServiceId>)],
}

/// Entries before `horizon` are past the retention.
pub fn events(
    view: &EstateAt<'_>,
    query: &EventQuery,
    horizon: Timestamp,
) -> Result<Vec<HistoryEvent>, Refusal> {
    let estate = view.estate;
    let is_export = query.format == Some(InventoryFormat::Csv);
    let limit = query.limit.unwrap_or(if is_export { usize::MAX } else { DEFAULT_EVENT_LIMIT });
    if query.limit.is_some_and(|limit| !(1..=MAX_EVENT_LIMIT).contains(&limit)) {
        let reason = format!("it must be from 1 to {MAX_EVENT_LIMIT}; page with `before` to get more");
        return Err(Refusal::invalid("limit", reason));
    }
    let types = event_types(query.kind.as_deref().unwrap_or_default())?;
    let since = query.since.as_deref().map(|text| Timestamp::parse_relative(text, view.now));
    let since =
        since.transpose().map_err(|error| Refusal::invalid("since", error))?.unwrap_or(horizon).max(horizon);
    let end =
        query.before.as_deref().map_or(Ok(estate.history.len()), |before| index_before(view, before))?;

    let service = query.service.as_deref().map(|name| estate.service_id_by_any_name(name));
    let is_wanted = |context: &Context<'_>| {
        let found = context.places.iter().map(|(id, own)| (Some(estate.config.environment_name(*id)), *own));
        found.chain([(context.environment, context.service)]).any(|(environment, own)| {
            service.is_none_or(|wanted| wanted.is_some() && own == wanted)
                && (query.environment.as_deref())
                    .is_none_or(|wanted| environment.is_some_and(|own| same_name(own, wanted)))
        }) && query.target.as_deref().is_none_or(|wanted| context.is_on(estate, wanted))
    };
    let mut finder = LineFinder::new(estate);
    let entries = estate.history.range(0..end).rev().take_while(|entry| entry.at >= since);
    Ok(entries
        .filter(|entry| types.is_empty() || types.contains(&event_type(entry.kind)))
        .filter(|entry| match entry.kind {
            // Thousands of lesser advisories would bury the deploys, so those are listed only when asked for.
            HistoryKind::VulnerabilityFound { announcement, is_repeat } => {
                (!is_repeat || service.is_some())
                    && (!types.is_empty() || estate.scans.announcements[announcement].rating.is_pressing())
            }
            kind => kind.is_listed(),
        })
        .filter_map(|entry| Some((entry, context(estate, entry).filter(is_wanted)?)))
        .map(|(entry, context)| event(estate, &mut finder, entry, &context))
        .filter(|(event, line)| {
            query.component.as_deref().is_none_or(|wanted| is_of_program(event, line.as_deref(), wanted))
        })
        .map(|(event, _)| event)
        .take(limit)
        .collect())
}

pub const CSV_HEADER: [&str; 15] = [
    "id",
    "at",
    "type",
    "service",
    "component",
    "app",
    "environment",
    "target",
    "workload",
    "container",
    "from",
    "to",
    "digest",
    "note",
    "reason",
];

/// An event's fields in the order of [`CSV_HEADER`], none of which a spreadsheet will run.
pub fn csv_fields(event: HistoryEvent) -> impl Iterator<Item = String> {
    let HistoryEvent {
        service,
        component,
        app,
        environment,
        target,
        workload,
        container,
        from,
        to,
        digest,
        note,
        ..
    } = event;
    // The letter keeps a spreadsheet from reading the id as a date.
    let own = [format!("e{}", event.id), event.at.to_string(), event.kind.to_string()];
    let reason = event.reason.map(|reason| reason.to_string());
    let texts =
        [service, component, app, environment, target, workload, container, from, to, digest, note, reason];
    own.into_iter().chain(texts.map(|text| as_text(&text.unwrap_or_default()).into_owned()))
}

/// The deleted ones come last. A target that was deleted before `horizon` has nothing left to show.
pub fn places(estate: &Estate, horizon: Timestamp) -> Places {
    fn listed<'a>(
        live: impl Iterator<Item = &'a String>,
        all: impl Iterator<Item = &'a String>,
    ) -> Vec<Place> {
        let mut seen = HashSet::new();
        let named = live.map(|name| (name, false)).chain(all.map(|name| (name, true)));
        named
            .filter(|(name, _)| seen.insert(comparable(name)))
            .map(|(name, deleted)| Place { name: name.clone(), deleted })
            .collect()
    }
    let mut targets: Vec<&Target> =
        estate.targets.values().filter(|target| target.deleted_at.is_none_or(|at| at >= horizon)).collect();
    targets.sort_by_key(|target| &target.name);
    let live = targets.iter().filter(|target| target.deleted_at.is_none());
    let config = &estate.config;
    Places {
        environments: listed(
            config.live_environments().map(|(_, one)| &one.name),
            config.environments.values().map(|one| &one.name),
        ),
        targets: listed(live.map(|target| &target.name), targets.iter().map(|target| &target.name)),
    }
}

/// Of these entries, those in one environment or in all: the newest as events, and how many there are.
pub(super) fn newest<'a>(
    estate: &Estate,
    entries: impl DoubleEndedIterator<Item = &'a Entry>,
    environment: Option<&str>,
    limit: usize,
) -> (Vec<HistoryEvent>, usize) {
    let is_there =
        |context: &Context<'_>| environment.is_none_or(|wanted| context.environment == Some(wanted));
    let listed = entries.rev().filter(|entry| entry.kind.is_listed());
    let mut found = listed.filter_map(|entry| Some((entry, context(estate, entry).filter(is_there)?)));
    let mut finder = LineFinder::new(estate);
    let events: Vec<HistoryEvent> = found
        .by_ref()
        .take(limit)
        .map(|(entry, context)| event(estate, &mut finder, entry, &context).0)
        .collect();
    let count = events.len() + found.count();
    (events, count)
}

/// An entry that is news, in the form of [`events`], with the line of its workload if it is about one.
pub fn entry<'a>(
    estate: &'a Estate,
    finder: &mut LineFinder<'a>,
    entry: &Entry,
) -> Option<(HistoryEvent, Option<Rc<LineName>>)> {
    let context = context(estate, entry).filter(|_| entry.kind.is_news())?;
    Some(event(estate, finder, entry, &context))
}

fn is_of_program(event: &HistoryEvent, line: Option<&LineName>, wanted: &str) -> bool {
    line.map_or_else(
        || event.component.as_deref().is_some_and(|own| same_name(own, wanted)),
        |line| line.is_program(wanted),
    )
}

/// When the events that `query` asks for happened.
pub fn timeline(view: &EstateAt<'_>, query: &TimelineQuery, horizon: Timestamp) -> Result<Timeline, Refusal> {
    if query.slots.is_some_and(|slots| !(1..=MAX_TIMELINE_SLOTS).contains(&slots)) {
        return Err(Refusal::invalid("slots", format!("it must be from 1 to {MAX_TIMELINE_SLOTS}")));
    }
    if query.to <= query.from {
        return Err(Refusal::invalid("to", "it must be later than `from`"));
    }
    let (estate, types) = (
        view.estate,
        event_types(query.kind.as_deref().unwrap_or("deployed,version_changed,removed,rollout_abandoned"))?,
    );
    let is_wanted = |entry: &&Entry| {
        let is_on =
            |wanted: &str| context(estate, entry).is_some_and(|context| context.is_on(estate, wanted));
        entry.kind.is_listed()
            && types.contains(&event_type(entry.kind))
            && !estate.changed_no_image(entry.kind)
            && query.target.as_deref().is_none_or(is_on)
    };
    Ok(Timeline::of(estate.history_since(horizon).filter(is_wanted).map(|entry| entry.at), query, view.now))
}

impl Context<'_> {
    /// `wanted` is a target's id or name.
    fn is_on(&self, estate: &Estate, wanted: &str) -> bool {
        let target = self.target.and_then(|index| estate.targets.get_index(index));
        target.is_some_and(|(id, target)| same_name(&target.name, wanted) || wanted.trim().parse() == Ok(*id))
    }
}

fn event_types(list: &str) -> Result<Vec<EventType>, Refusal> {
    let words = list.split(',').filter(|word| !word.trim().is_empty());
    words.map(str::parse).collect::<Result<_, _>>().map_err(|error| Refusal::invalid("type", error))
}

/// Many entries can share one moment, so a page ends at an id rather than a time.
fn index_before(view: &EstateAt<'_>, before: &str) -> Result<usize, Refusal> {
    let history = &view.estate.history;
    let id = before
        .trim()
        .split_once('-')
        .and_then(|(position, subject)| Some((position.parse().ok()?, subject.parse().ok()?)));
    if let Some(id) = id {
        let index = history.range(0..history.len()).rposition(|entry| (entry.position, entry.subject) == id);
        return index.ok_or_else(|| Refusal::invalid("before", format!("no event has the id {before:?}")));
    }
    let moment =
        Timestamp::parse_relative(before, view.now).map_err(|error| Refusal::invalid("before", error))?;
    Ok(history.partition_point(|entry| entry.at < moment))
}

pub(super) fn event_type(kind: HistoryKind) -> EventType {
    match kind {
        HistoryKind::Deployed { .. } => EventType::Deployed,
        HistoryKind::VersionChanged { .. } => EventType::VersionChanged,
        HistoryKind::Removed { .. }
        | HistoryKind::Departed { .. }
        | HistoryKind::Gone { .. }
        | HistoryKind::Returned => EventType::Removed,
        HistoryKind::RolloutAbandoned { .. } => EventType::RolloutAbandoned,
        HistoryKind::ContainerChanged { .. } => EventType::ContainerChanged,
        HistoryKind::ConfigChanged { .. } => EventType::ConfigChanged,
        HistoryKind::TargetRemoved { .. } => EventType::TargetRemoved,
        HistoryKind::DriftDetected { .. } => EventType::DriftDetected,
        HistoryKind::DriftResolved { .. } => EventType::DriftResolved,
        HistoryKind::NewRelease { .. } => EventType::NewRelease,
        HistoryKind::VulnerabilityFound { .. } => EventType::VulnerabilityFound,
        HistoryKind::AgentStale { .. } => EventType::AgentStale,
        HistoryKind::TargetStale { .. } => EventType::TargetStale,
        HistoryKind::TargetRecovered { .. } => EventType::TargetRecovered,
    }
}

fn context<'a>(estate: &'a Estate, entry: &Entry) -> Option<Context<'a>> {
    let of_workload = |id: WorkloadId, moment: Timestamp| {
        let seen: WorkloadAt<'a> = estate.reported_workload_at(id, moment)?;
        Some(Context {
            service: seen.service,
            environment: seen.environment(),
            target: Some(seen.workload.target),
            workload: Some((seen, moment)),
            ..Context::default()
        })
    };
    match entry.kind {
        kind if estate.changed_no_image(kind) => None,
        HistoryKind::DriftDetected { drift } | HistoryKind::DriftResolved { drift } => {
            let drift = &estate.drifts[&drift];
            let environment = Some(estate.config.environment_name(drift.environment));
            Some(Context {
                service: Some(drift.service),
                app: drift.app.as_deref(),
                component: drift.component.as_deref(),
                environment,
                ..Context::default()
            })
        }
        HistoryKind::NewRelease { release } => {
            let release = &estate.upstreams.releases[release];
            Some(Context {
                service: Some(release.service),
                component: release.component.as_deref(),
                ..Context::default()
            })
        }
        HistoryKind::VulnerabilityFound { announcement, .. } => {
            let places = &estate.scans.announcements[announcement].places;
            let (environment, service) = *places.first()?;
            let is_in_one = places.iter().all(|place| place.0 == environment);
            Some(Context {
                service: service.filter(|_| places.iter().all(|place| place.1 == service)),
                environment: is_in_one.then(|| estate.config.environment_name(environment)),
                places,
                ..Context::default()
            })
        }
        HistoryKind::AgentStale { .. } => Some(Context::default()),
        HistoryKind::TargetStale { target }
        | HistoryKind::TargetRecovered { target }
        | HistoryKind::TargetRemoved { target } => {
            let environment = estate.targets[target].environment.at(estate.config.epoch_at(entry.at));
            let environment = environment.map(|id| estate.config.environment_name(*id));
            Some(Context { environment, target: Some(target), ..Context::default() })
        }
        _ => entry.workload().and_then(|(id, moment)| of_workload(id, moment)),
    }
}

fn event<'a>(
    estate: &'a Estate,
    finder: &mut LineFinder<'a>,
    entry: &Entry,
    context: &Context<'a>,
) -> (HistoryEvent, Option<Rc<LineName>>) {
    let version = |image: ImageId| estate.catalog.image(image).version();
    let label = |image: ImageId| Some(version(image).to_string());
    let retag = |from: ImageId, to: ImageId| (version(from) == version(to)).then(|| "retag".to_owned());
    let target = context.target.map(|index| &estate.targets[index]);
    let declared = target.filter(|target| target.only_declares()).map(|_| "declared".to_owned());
    let (mut agent, mut reason, mut vulnerability) = (None, None, None);
    let (from, to, note) = match entry.kind {
        HistoryKind::Deployed { to, .. } => (None, label(to), declared),
        HistoryKind::VersionChanged { from, to, .. } => {
            let rollback = || estate.is_rollback(entry).then(|| "rollback".to_owned());
            (label(from), label(to), retag(from, to).or(declared).or_else(rollback))
        }
        HistoryKind::RolloutAbandoned { kept, to, .. } => (label(kept), label(to), declared),
        HistoryKind::ContainerChanged { from, to, .. } => {
            let repository = |image: ImageId| estate.catalog.image(image).repository;
            let moved = from.zip(to).is_some_and(|(from, to)| repository(from) != repository(to));
            let label = |image: ImageId| {
                if moved { Some(format!("{}:{}", repository(image), version(image))) } else { label(image) }
            };
            let retag = from.zip(to).filter(|_| !moved).and_then(|(from, to)| retag(from, to));
            (from.and_then(label), to.and_then(label), retag.or(declared))
        }
        HistoryKind::Removed { from, .. }
        | HistoryKind::Departed { from, .. }
        | HistoryKind::Gone { from, .. } => (label(from), None, declared),
        HistoryKind::DriftDetected { drift } | HistoryKind::DriftResolved { drift } => {
            let drift = &estate.drifts[&drift];
            let (running, other) = drift.announced.clone().unzip();
            let is_resolved = matches!(entry.kind, HistoryKind::DriftResolved { .. });
            reason = drift.resolution.filter(|_| is_resolved);
            (
                running,
                if is_resolved { drift.closed_with.clone() } else { other.flatten() },
                Some(drift.kind.to_string()),
            )
        }
        HistoryKind::NewRelease { release } => {
            let release = &estate.upstreams.releases[release];
            let jump = goliash_shared::version::jump(&release.from, &release.to);
            (Some(release.from.clone()), Some(release.to.clone()), jump.map(|jump| jump.to_string()))
        }
        HistoryKind::VulnerabilityFound { announcement, .. } => {
            let own = vulnerability.insert(found(estate, &estate.scans.announcements[announcement]));
            (None, None, Some(own.id.clone()))
        }
        HistoryKind::AgentStale { agent: index } => {
            agent = Some(estate.agents[index].name.clone());
            (None, None, agent.clone())
        }
        HistoryKind::TargetStale { .. }
        | HistoryKind::TargetRecovered { .. }
        | HistoryKind::TargetRemoved { .. }
        | HistoryKind::ConfigChanged { .. }
        | HistoryKind::Returned => (None, None, None),
    };
    let main = context.workload.and_then(|(seen, _)| seen.main);
    let (container, image) = match entry.kind {
        HistoryKind::ContainerChanged { container, from, to, .. } => (Some(container), to.or(from)),
        HistoryKind::Deployed { to, .. }
        | HistoryKind::VersionChanged { to, .. }
        | HistoryKind::RolloutAbandoned { to, .. } => (main, Some(to)),
        HistoryKind::Removed { from, .. }
        | HistoryKind::Departed { from, .. }
        | HistoryKind::Gone { from, .. } => (main, Some(from)),
        _ => (None, None),
    };
    let line = context.workload.and_then(|(seen, moment)| finder.line(&seen, moment));
    let app = context.workload.and_then(|(seen, _)| finder.application(&seen)).map(|app| app.name);
    let event = HistoryEvent {
        id: format!("{}-{}", entry.position, entry.subject),
        kind: event_type(entry.kind),
        service: context.service.map(|service| estate.service(service).name.clone()),
        component: line.as_ref().and_then(|line| line.component()).or(context.component).map(str::to_owned),
        app: app.or(context.app).map(str::to_owned),
        environment: context.environment.map(str::to_owned),
        target: target.map(|target| target.name.clone()),
        workload: context.workload.map(|(seen, _)| seen.name().to_owned()),
        container: container.map(|name| estate.catalog.text(name).to_owned()),
        digest: image.and_then(|image| estate.catalog.image(image).digest).map(ToString::to_string),
        reason,
        agent,
        from,
        to,
        note,
        vulnerability,
        at: entry.at,
    };
    (event, line)
}

fn found(estate: &Estate, Announcement { advisory, rating, places }: &Announcement) -> FoundVulnerability {
    let services: BTreeSet<&String> =
        places.iter().filter_map(|place| Some(&estate.service(place.1?).name)).collect();
    FoundVulnerability {
        id: estate.scans.advisory(*advisory).0.to_owned(),
        severity: rating.severity,
        known_exploited: rating.is_exploited,
        services: services.into_iter().cloned().collect(),
        environments: estate.config.in_promotion_order(places.iter().map(|place| place.0)),
    }
}
