//! The images in use at one moment, with what has been found in each.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::api::AcknowledgementKind;
use goliash_shared::application::names_application;
use goliash_shared::time::Timestamp;

use super::uses::{self, ImageKey};
use crate::estate::{Acknowledgement, AdvisoryId, Estate, ImageId, Rating, Run, ServiceId, WorkloadAt};
use crate::lines::LineFinder;
use crate::state::EstateAt;

pub struct RunningImage<'a> {
    pub key: ImageKey<'a>,
    /// Never empty.
    pub containers: Vec<Container<'a>>,
}

pub struct Container<'a> {
    pub seen: WorkloadAt<'a>,
    pub run: &'a Run,
    pub image: ImageId,
}

pub fn images<'a>(workloads: impl Iterator<Item = WorkloadAt<'a>>) -> Vec<RunningImage<'a>> {
    let mut by_key: BTreeMap<ImageKey<'a>, Vec<Container<'a>>> = BTreeMap::new();
    for seen in workloads {
        for (run, image) in uses::images_of(&seen) {
            by_key.entry(ImageKey::of(seen.estate, image)).or_default().push(Container { seen, run, image });
        }
    }
    by_key.into_iter().map(|(key, containers)| RunningImage { key, containers }).collect()
}

/// Each advisory in the image once, with when it was first reported there.
pub fn advisories(estate: &Estate, key: ImageKey<'_>) -> Vec<(AdvisoryId, Rating, Timestamp)> {
    let findings = key.digest().into_iter().flat_map(|digest| estate.scans.findings_in(digest));
    let mut all: Vec<_> = findings.map(|(one, at)| (one.advisory, estate.scans.rating(one), at)).collect();
    all.sort_unstable_by_key(|(id, _, at)| (*id, *at));
    all.dedup_by(|next, kept| {
        if next.0 == kept.0 {
            kept.1 = kept.1.join(next.1);
        }
        next.0 == kept.0
    });
    all
}

/// The ids of the known exploited vulnerabilities in any container of the workloads.
pub fn exploited<'a>(estate: &'a Estate, workloads: impl Iterator<Item = WorkloadAt<'a>>) -> Vec<String> {
    if estate.scans.records.is_empty() {
        return Vec::new();
    }
    let images = workloads.flat_map(|seen| uses::images_of(&seen));
    let digests = images.filter_map(|(_, image)| estate.catalog.image(image).digest);
    let found =
        digests.flat_map(|digest| estate.scans.of_image(digest)).flat_map(|(_, record)| &record.exploited);
    found
        .map(|id| estate.scans.advisory(*id).0)
        .collect::<BTreeSet<&str>>()
        .into_iter()
        .map(str::to_owned)
        .collect()
}

/// The acknowledgements of vulnerabilities that hold at one moment.
pub struct Accepted<'a> {
    by_advisory: BTreeMap<AdvisoryId, BTreeMap<ServiceId, Vec<&'a Acknowledgement>>>,
    finder: LineFinder<'a>,
    moment: Timestamp,
}

impl<'a> Accepted<'a> {
    pub fn new(view: &EstateAt<'a>) -> Self {
        let (estate, moment) = (view.estate, view.moment.min(view.now));
        let mut by_advisory: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
        for one in estate.upstreams.acknowledgements.values() {
            let holds = one.kind == AcknowledgementKind::Vulnerability
                && (view.is_present() || one.created_at <= moment)
                && one.terms.until.is_none_or(|until| moment < until);
            for id in one.vulnerability.iter().filter(|_| holds).flat_map(|id| estate.scans.named(id)) {
                by_advisory.entry(id).or_default().entry(one.service).or_default().push(one);
            }
        }
        Self { by_advisory, finder: LineFinder::new(estate), moment: view.moment }
    }

    pub fn covers(&mut self, advisory: AdvisoryId, seen: &WorkloadAt<'a>) -> bool {
        let own = self.by_advisory.get(&advisory).and_then(|all| all.get(&seen.service?));
        own.into_iter().flatten().any(|one| is_for(one, seen, self.moment, &mut self.finder))
    }
}

/// Whether an acknowledgement of the workload's service reaches its environment, application and program.
pub fn is_for<'a>(
    acknowledgement: &Acknowledgement,
    seen: &WorkloadAt<'a>,
    moment: Timestamp,
    finder: &mut LineFinder<'a>,
) -> bool {
    let Acknowledgement { terms, component, .. } = acknowledgement;
    let environment = seen.environment().unwrap_or_default();
    terms.environment.is_none_or(|id| seen.placement.environment.is_some_and(|own| own.0 == id))
        && terms.app.as_deref().is_none_or(|wanted| {
            finder.application(seen).is_some_and(|app| names_application(wanted, app.name, environment))
        })
        && component
            .as_deref()
            .is_none_or(|wanted| finder.line(seen, moment).is_some_and(|line| line.is_program(wanted)))
}
