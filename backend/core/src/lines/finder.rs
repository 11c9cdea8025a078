//! Finds today's line for a workload of any moment, so that the history and the matrix use the same names.

use std::collections::HashMap;
use std::rc::Rc;

use goliash_shared::time::Timestamp;

use super::applications::{self, Application, MisleadingLabels};
use super::line::{LineMembers, LineName, of_service};
use crate::estate::{Estate, Name, PRESENT, ServiceId, WorkloadAt, WorkloadId};

/// It works out each service's lines once.
pub struct LineFinder<'a> {
    estate: &'a Estate,
    services: HashMap<ServiceId, ServiceLines<'a>>,
}

struct ServiceLines<'a> {
    names: Vec<Rc<LineName>>,
    misleading: MisleadingLabels,
    present: HashMap<WorkloadId, Rc<LineName>>,
    /// For workloads that are gone, by application and repository.
    gone: HashMap<(Option<&'a str>, Name), Option<Rc<LineName>>>,
}

impl<'a> LineFinder<'a> {
    pub fn new(estate: &'a Estate) -> Self {
        Self { estate, services: HashMap::new() }
    }

    pub fn application(&mut self, seen: &WorkloadAt<'a>) -> Option<Application<'a>> {
        match seen.service.filter(|_| seen.placement.fallback_app.is_some()) {
            Some(service) => self.service(service).misleading.application(seen),
            None => applications::of_workload(seen),
        }
    }

    /// `seen` is the workload at `moment`. None when it has no service, or is a preview.
    pub fn line(&mut self, seen: &WorkloadAt<'a>, moment: Timestamp) -> Option<Rc<LineName>> {
        let (estate, service) = (self.estate, seen.service.filter(|_| !seen.is_preview())?);
        let app = self.application(seen).map(|app| app.name);
        let ServiceLines { names, present, gone, .. } = self.service(service);
        if let Some(name) = present.get(&seen.id) {
            return Some(Rc::clone(name));
        }
        let find = || {
            let is_its_line =
                |line: &LineMembers<'_>| line.workloads.iter().any(|member| member.id == seen.id);
            let then = of_service(estate, service, moment).into_iter().find(is_its_line)?;
            let in_app: Vec<&Rc<LineName>> =
                names.iter().filter(|name| !name.split || name.app.as_deref() == app).collect();
            let same_program = in_app.iter().copied().find(|name| name.is_program(then.name.program()));
            let by_companion = || {
                then.workloads
                    .iter()
                    .find_map(|member| present.get(&member.id).filter(|name| in_app.contains(name)))
            };
            let only_one =
                || in_app.first().copied().filter(|_| in_app.len() == 1 && !then.name.has_siblings);
            Some(
                same_program
                    .or_else(by_companion)
                    .or_else(only_one)
                    .cloned()
                    .unwrap_or_else(|| Rc::new(then.name.clone())),
            )
        };
        let repository = estate.catalog.repository(seen.main_runs().next()?.image);
        gone.entry((app, repository)).or_insert_with(find).clone()
    }

    fn service(&mut self, id: ServiceId) -> &mut ServiceLines<'a> {
        self.services.entry(id).or_insert_with(|| {
            let lines = of_service(self.estate, id, PRESENT);
            let names: Vec<Rc<LineName>> = lines.iter().map(|line| Rc::new(line.name.clone())).collect();
            let members = lines
                .iter()
                .zip(&names)
                .flat_map(|(line, name)| line.workloads.iter().map(move |seen| (seen, name)));
            ServiceLines {
                misleading: MisleadingLabels::among(
                    &members.clone().map(|(seen, _)| *seen).collect::<Vec<_>>(),
                ),
                present: members.map(|(seen, name)| (seen.id, Rc::clone(name))).collect(),
                gone: HashMap::new(),
                names,
            }
        })
    }
}
