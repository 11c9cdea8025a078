//! A line's name, workloads, owner and policy.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use goliash_shared::application::names_application;
use goliash_shared::names::comparable;
use goliash_shared::time::Timestamp;

use super::applications::{Application, MisleadingLabels};
use super::programs::{self, Program, image_name};
use crate::estate::{
    ComponentSettings, Estate, ImageView, Name, Policy, Service, ServiceId, WorkloadAt, same_name,
};
use crate::mapping::COMPONENT_LABEL;
use crate::mapping::ranking::words;

/// What tells a line from the others of its service.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LineName {
    pub app: Option<String>,
    /// Whether the service has lines per application.
    pub split: bool,
    /// Its program's name, and then those of other images that it runs or ran as.
    pub program_names: Vec<String>,
    /// Whether other programs run beside it, so that its name is shown.
    pub has_siblings: bool,
}

pub struct LineMembers<'a> {
    pub service: &'a Service,
    pub name: LineName,
    pub app: Option<Application<'a>>,
    /// Whether it is the program that the service is named after, which the service's settings describe.
    pub leads: bool,
    /// By id, and never empty.
    pub workloads: Vec<WorkloadAt<'a>>,
    /// The names that its application has on its workloads.
    given_app_names: Vec<&'a str>,
}

/// By application, and then with the leading program first. Empty when the service runs nowhere.
pub fn of_service(estate: &Estate, id: ServiceId, moment: Timestamp) -> Vec<LineMembers<'_>> {
    of_workloads(estate.service(id), estate.workloads_of(id, moment).collect(), false)
}

/// The lines of some of a service's workloads. With `is_split`, each application has its own even if it is alone.
pub(super) fn of_workloads<'a>(
    service: &'a Service,
    all: Vec<WorkloadAt<'a>>,
    is_split: bool,
) -> Vec<LineMembers<'a>> {
    let misleading = MisleadingLabels::among(&all);
    let split = is_split || is_shared(&all, &misleading);
    let mut by_app: BTreeMap<Option<&str>, Vec<WorkloadAt<'_>>> = BTreeMap::new();
    for seen in all {
        let app = split.then(|| misleading.application(&seen)).flatten();
        by_app.entry(app.map(|app| app.name)).or_default().push(seen);
    }
    let mut shares: Vec<Vec<Program<'_>>> =
        by_app.values().map(|workloads| programs::split(&service.name, workloads)).collect();
    let lead = leading_program(service, shares.iter().flatten());

    let mut lines = Vec::new();
    for programs in &mut shares {
        programs.sort_by(|one, other| (one.name != lead, &one.name).cmp(&(other.name != lead, &other.name)));
        let has_siblings = programs.len() > 1;
        for Program { name: program, aliases, workloads, .. } in programs.drain(..) {
            let apps: Vec<Application<'_>> =
                preferring_running(&workloads).filter_map(|seen| misleading.application(seen)).collect();
            let usual = most_common(apps.iter().map(|app| app.name));
            let own = || apps.iter().copied().filter(|app| Some(app.name) == usual);
            let mut given_app_names: Vec<&str> = own().map(|app| app.given_name).collect();
            given_app_names.dedup();
            let leads = program == lead;
            let name = LineName {
                app: usual.map(str::to_owned),
                split,
                program_names: [vec![program], aliases].concat(),
                has_siblings,
            };
            lines.push(LineMembers {
                service,
                name,
                app: own().min_by_key(Application::rank),
                leads,
                workloads,
                given_app_names,
            });
        }
    }
    lines
}

impl LineName {
    pub fn program(&self) -> &str {
        &self.program_names[0]
    }

    pub fn component(&self) -> Option<&str> {
        self.has_siblings.then_some(self.program())
    }

    /// Whether that is its program's name, or the name of an image that it has run as.
    pub fn is_program(&self, name: &str) -> bool {
        self.program_names.iter().any(|own| same_name(own, name))
    }

    /// Whether that is its application's name, also as it is spelt in the environment.
    pub fn is_in_app(&self, name: &str, environment: &str) -> bool {
        self.app.as_deref().is_some_and(|app| names_application(name, app, environment))
    }
}

impl<'a> LineMembers<'a> {
    /// Those that run, or the declared ones when there is nothing else.
    pub fn images(&self) -> impl Iterator<Item = ImageView<'a>> {
        preferring_running(&self.workloads).flat_map(WorkloadAt::main_images)
    }

    /// Whether a person who typed `name` can mean its program: by its name, its image's or its `component` label.
    pub fn is_called(&self, name: &str) -> bool {
        let mut labels = self.workloads.iter().filter_map(|seen| seen.label(COMPONENT_LABEL));
        self.name.is_program(name) || labels.any(|label| same_name(label, name))
    }

    /// What has been set for its program.
    pub fn settings(&self) -> Option<(&'a String, &'a ComponentSettings)> {
        let components = &self.service.components;
        components
            .get_key_value(self.name.program())
            .or_else(|| components.iter().find(|(name, _)| self.name.is_program(name)))
    }

    pub fn policy(&self) -> Policy {
        self.policy_under(&self.service.policy, self.settings().map(|(_, own)| &own.policy))
    }

    /// What its policy would be if the service and its program had these.
    pub fn policy_under(&self, of_service: &Policy, of_program: Option<&Policy>) -> Policy {
        let inherited = match self.leads {
            true => of_service.clone(),
            false => {
                of_service.for_companion(&self.images().filter_map(|image| image.tag).collect::<Vec<_>>())
            }
        };
        of_program.map(|own| own.over(&inherited)).unwrap_or(inherited)
    }

    /// The first there is: set by hand, its workloads' labels, its application's, its namespaces' labels.
    pub fn owner(&self) -> Option<&'a str> {
        let estate = self.workloads[0].estate;
        let labelled = |label: fn(&WorkloadAt<'a>) -> Option<Name>| {
            most_common(self.workloads.iter().filter_map(label).map(|name| estate.catalog.text(name)))
        };
        let of_app = || {
            let mut names = self.app.iter().map(|app| app.name).chain(self.given_app_names.iter().copied());
            names.find_map(|name| estate.app_owners.get(&comparable(name))).map(String::as_str)
        };
        let by_hand =
            self.settings().and_then(|(_, own)| own.owner.as_deref()).or(self.service.owner.as_deref());
        by_hand
            .or_else(|| labelled(|seen| seen.placement.owner))
            .or_else(of_app)
            .or_else(|| labelled(|seen| seen.placement.namespace_owner))
    }
}

/// Whether two applications run the service in one environment, or two declare it there.
fn is_shared(workloads: &[WorkloadAt<'_>], misleading: &MisleadingLabels) -> bool {
    let mut first_app = BTreeMap::new();
    workloads.iter().any(|seen| {
        let place = (seen.placement.environment, seen.target.only_declares());
        misleading
            .application(seen)
            .is_some_and(|app| *first_app.entry(place).or_insert(app.name) != app.name)
    })
}

/// The one that the service's upstream names, else the one most like the service's name, else the largest.
fn leading_program<'a>(service: &Service, programs: impl Iterator<Item = &'a Program<'a>> + Clone) -> String {
    let upstream = service.policy.definition.repository.as_deref().map(image_name);
    let rank = |program: &&'a Program<'a>| {
        let path = words(program.repository);
        let shared_words = words(&service.name).iter().filter(|word| path.contains(word)).count();
        let is_namesake = same_name(&program.name, &service.name);
        (
            upstream == Some(&program.name),
            is_namesake,
            shared_words,
            program.workloads.len(),
            Reverse(&program.name),
        )
    };
    let lead = if programs.clone().count() > 1 { programs.max_by_key(rank) } else { programs.last() };
    lead.map(|program| program.name.clone()).unwrap_or_default()
}

/// The workloads that run, or the declared ones when there is nothing else.
pub fn preferring_running<'a, 'b>(
    workloads: &'b [WorkloadAt<'a>],
) -> impl Iterator<Item = &'b WorkloadAt<'a>> {
    let only_declared = workloads.iter().all(|seen| seen.target.only_declares());
    workloads.iter().filter(move |seen| only_declared || !seen.target.only_declares())
}

/// A tie goes to the first in alphabetical order.
pub fn most_common<'a>(values: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut values: Vec<&str> = values.collect();
    values.sort_unstable();
    values.chunk_by(|one, other| one == other).min_by_key(|same| Reverse(same.len())).map(|same| same[0])
}
