//! Finds today's line for a workload of any moment, so that the history and the matrix use the same names.

use std::collections::HashMap;
use std::rc::Rc;

use goliash_shared::time::Timestamp;

use super::applications::{self, Application, MisleadingLabels};
use super::line::{LineMembers, LineName, of_service, of_workloads};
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
    members: Option<HashMap<Rc<LineName>, Rc<Vec<WorkloadAt<'a>>>>>,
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
            // Other applications have no bearing on a split service's line, and there can be thousands.
            let (own, is_split) = (estate.service(service), names.iter().any(|name| name.split));
            let of_app = own.members_by_app.get(&seen.placement.app.map(|app| app.name));
            let members = of_app.filter(|_| is_split).unwrap_or(&own.members);
            let then = of_workloads(own, estate.members_at(service, members, moment).collect(), is_split);
            let then = then.into_iter().find(is_its_line)?;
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

    /// The workloads that a line has or had, each as it last was.
    pub fn members(&mut self, service: ServiceId, line: &LineName) -> Rc<Vec<WorkloadAt<'a>>> {
        if self.service(service).members.is_none() {
            let (estate, mut by_line) = (self.estate, HashMap::<_, Rc<Vec<_>>>::new());
            let last_seen = |id: &WorkloadId| {
                let earlier = estate.workload(*id).revisions.back_from(PRESENT).map(|revision| revision.at);
                let mut sightings = [PRESENT]
                    .into_iter()
                    .chain(earlier)
                    .filter_map(|at| Some((estate.reported_workload_at(*id, at)?, at)));
                sightings.find(|(seen, at)| {
                    seen.service == Some(service)
                        && !seen.is_preview()
                        && (*at != PRESENT || seen.target.deleted_at.is_none())
                })
            };
            for (seen, moment) in estate.service(service).members.iter().filter_map(last_seen) {
                self.line(&seen, moment)
                    .into_iter()
                    .for_each(|line| Rc::make_mut(by_line.entry(line).or_default()).push(seen));
            }
            self.service(service).members = Some(by_line);
        }
        self.service(service).members.as_ref().and_then(|all| all.get(line)).cloned().unwrap_or_default()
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
                members: None,
                names,
            }
        })
    }
}
