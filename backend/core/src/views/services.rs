//! Services, applications and drift, as summaries of the present matrix.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use goliash_shared::api::{AppSource, Application, Drift, Line, Service, State, VersionPolicy};
use goliash_shared::application::projects;

use super::{Board, lines};
use crate::estate::{PRESENT, ServiceId, WorkloadAt};
use crate::state::EstateAt;

pub fn list(view: &EstateAt<'_>, board: &Board) -> Vec<Service> {
    let rules = rule_counts(view);
    let live = view.estate.service_ids().filter(|id| !view.estate.service(*id).deleted);
    let mut services: Vec<Service> = live.map(|id| describe(view, board, &rules, id)).collect();
    services.sort_by_cached_key(|service| service.name.to_lowercase());
    services
}

pub fn one(view: &EstateAt<'_>, board: &Board, id: ServiceId) -> Service {
    describe(view, board, &rule_counts(view), id)
}

pub fn drifts(board: &Board) -> Vec<Drift> {
    let mut drifts = Vec::new();
    for line in board.lines() {
        for cell in &line.cells {
            drifts.extend(cell.drifts.iter().map(|drift| Drift {
                service: line.service.clone(),
                app: line.app.clone(),
                environment: cell.environment.clone(),
                kind: drift.kind,
                since: drift.since,
                detail: drift.detail.clone(),
            }));
        }
    }
    drifts
}

pub fn applications(board: &Board) -> Vec<Application> {
    let named: Vec<(&str, &AppSource, &Line)> = board
        .lines()
        .filter_map(|line| Some((line.app.as_deref()?, line.app_source.as_ref()?, line)))
        .collect();
    let headings = projects(named.iter().map(|(app, source, _)| (*app, *source)));
    let mut by_heading: BTreeMap<&str, Vec<(&str, &AppSource, &Line)>> = BTreeMap::new();
    for member in named {
        by_heading.entry(headings[member.0]).or_default().push(member);
    }
    let application = |(name, members): (&str, Vec<(&str, &AppSource, &Line)>)| {
        let parts = sorted(members.iter().map(|(app, ..)| *app));
        Application {
            name: name.to_owned(),
            source: members[0].1.clone(),
            parts: if parts == [name] { Vec::new() } else { parts },
            services: sorted(members.iter().map(|(.., line)| line.service.as_str())),
            state: state(members.iter().map(|(.., line)| *line)),
        }
    };
    by_heading.into_iter().map(application).collect()
}

fn rule_counts(view: &EstateAt<'_>) -> HashMap<u32, usize> {
    let mut counts = HashMap::new();
    for id in
        view.estate.config.live_rules().filter_map(|rule| view.estate.service_id(rule.service.as_deref()?))
    {
        *counts.entry(id.0).or_default() += 1;
    }
    counts
}

fn describe(view: &EstateAt<'_>, board: &Board, rules: &HashMap<u32, usize>, id: ServiceId) -> Service {
    let (service, own) = (view.estate.service(id), board.lines_of(id));
    let workloads: Vec<WorkloadAt<'_>> = view.estate.workloads_of(id, PRESENT).collect();
    let has_cell =
        |name: &&String| own.iter().flat_map(|line| &line.cells).any(|cell| cell.environment == **name);
    let policy = service.policy.definition.clone();
    Service {
        name: service.name.clone(),
        owner: lines::owner(view, id, &workloads),
        owner_set_by_hand: service.owner.is_some(),
        upstream: policy.repository.clone().or_else(|| own.first()?.upstream.clone()),
        upstream_set_by_hand: policy.repository.is_some(),
        version_policy: VersionPolicy {
            track: Some(service.policy.track()),
            pin_major: Some(policy.pin_major),
            tag_filter: Some(policy.tag_filter),
            prerelease: Some(policy.prerelease),
            drift_alert_after: Some(service.drift_delays.clone()),
            eol: Some(policy.eol),
            github: Some(policy.github),
            changelog: Some(policy.changelog),
        },
        state: state(own.iter()),
        apps: sorted(own.iter().filter_map(|line| line.app.as_deref())),
        environments: board.environments.iter().filter(has_cell).cloned().collect(),
        workloads: workloads.len(),
        rules: rules.get(&id.0).copied().unwrap_or_default(),
    }
}

fn state<'a>(lines: impl Iterator<Item = &'a Line>) -> State {
    State::of_group(lines.flat_map(|line| &line.cells).map(|cell| (cell.state, cell.stale)))
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    names.collect::<BTreeSet<&str>>().into_iter().map(str::to_owned).collect()
}
