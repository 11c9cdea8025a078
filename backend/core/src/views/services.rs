//! Services, applications and drift, as summaries of the present matrix.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use goliash_shared::api::{AppSource, Application, Component, Drift, Line, Service, State, VersionPolicy};
use goliash_shared::application::projects;
use goliash_shared::names::comparable;

use super::Board;
use super::matrix::worst;
use crate::estate::{Estate, PRESENT, Policy, ServiceId};
use crate::etag;
use crate::lines::{self, LineMembers, most_common};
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
                component: line.component.clone(),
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

pub fn applications(estate: &Estate, board: &Board) -> Vec<Application> {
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
            etag: etag::of_application(
                estate,
                parts.iter().map(String::as_str).filter(|part| *part != name).chain([name]),
            ),
            name: name.to_owned(),
            source: members[0].1.clone(),
            owner: [name]
                .iter()
                .copied()
                .chain(parts.iter().map(String::as_str))
                .find_map(|name| estate.app_owners.get(&comparable(name)).cloned()),
            parts: if parts == [name] { Vec::new() } else { parts },
            services: sorted(members.iter().map(|(.., line)| line.service.as_str())),
            state: State::worst(members.iter().map(|(.., line)| line.state)),
        }
    };
    by_heading.into_iter().map(application).collect()
}

fn rule_counts(view: &EstateAt<'_>) -> HashMap<ServiceId, usize> {
    let mut counts = HashMap::new();
    view.estate
        .config
        .rules
        .live()
        .filter_map(|timed| timed.service)
        .for_each(|id| *counts.entry(id).or_default() += 1);
    counts
}

fn describe(view: &EstateAt<'_>, board: &Board, rules: &HashMap<ServiceId, usize>, id: ServiceId) -> Service {
    let (service, own) = (view.estate.service(id), board.lines_of(id));
    let members = lines::of_service(view.estate, id, PRESENT);
    let cells = || own.iter().flat_map(|line| &line.cells);
    let mut programs: Vec<(&LineMembers<'_>, &Line)> = members.iter().zip(own).collect();
    programs.sort_by_key(|(line, _)| (!line.leads, line.name.program()));
    let components: Vec<Component> =
        programs.chunk_by(|one, next| one.0.name.program() == next.0.name.program()).map(component).collect();
    let (state, state_reason) = match components.iter().min_by_key(|program| program.state) {
        Some(worst) if components.len() > 1 => {
            (worst.state, format!("{}: {}", worst.name, worst.state_reason))
        }
        _ => worst(cells()),
    };
    let labelled = || most_common(members.iter().filter_map(LineMembers::owner)).map(str::to_owned);
    Service {
        name: service.name.clone(),
        owner: service.owner.clone().or_else(labelled),
        owner_set_by_hand: service.owner.is_some(),
        upstream: service
            .policy
            .definition
            .repository
            .clone()
            .or_else(|| programs.first()?.1.upstream.clone()),
        upstream_set_by_hand: service.policy.definition.repository.is_some(),
        version_policy: version_policy(&service.policy, service),
        state,
        state_reason,
        components: if components.len() > 1 { components } else { Vec::new() },
        apps: sorted(own.iter().filter_map(|line| line.app.as_deref())),
        environments: board
            .environments
            .iter()
            .filter(|name| cells().any(|cell| cell.environment == **name))
            .cloned()
            .collect(),
        workloads: members.iter().map(|line| line.workloads.len()).sum(),
        rules: rules.get(&id).copied().unwrap_or_default(),
        etag: etag::of_service(view.estate, id),
    }
}

/// From one program's lines, of which there is one for each application.
fn component(lines: &[(&LineMembers<'_>, &Line)]) -> Component {
    let ((members, line), policy) = (lines[0], lines[0].0.policy());
    let (state, state_reason) = worst(lines.iter().flat_map(|(_, line)| &line.cells));
    Component {
        name: members.name.program().to_owned(),
        owner: line.owner.clone(),
        owner_set_by_hand: members.settings().is_some_and(|(_, own)| own.owner.is_some()),
        upstream: policy.definition.repository.clone().or(line.upstream.clone()),
        upstream_set_by_hand: policy.definition.repository.is_some(),
        version_policy: version_policy(&policy, members.service),
        state,
        state_reason,
    }
}

fn version_policy(policy: &Policy, service: &crate::estate::Service) -> VersionPolicy {
    let definition = policy.definition.clone();
    VersionPolicy {
        track: Some(policy.track()),
        pin_major: Some(definition.pin_major),
        tag_filter: Some(definition.tag_filter),
        prerelease: Some(definition.prerelease),
        drift_alert_after: Some(service.drift_delays.clone()),
        eol: Some(definition.eol),
        github: Some(definition.github),
        changelog: Some(definition.changelog),
    }
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    names.collect::<BTreeSet<&str>>().into_iter().map(str::to_owned).collect()
}
