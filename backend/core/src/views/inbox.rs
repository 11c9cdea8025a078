//! The workloads that no label or rule maps, grouped by image, each group with a name that surprises nobody.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::api::{InboxGroup, MatchKind, WorkloadSummary};
use goliash_shared::image::original_repository;
use goliash_shared::names::comparable;

use crate::decide::admit;
use crate::decide::inbox::group_id;
use crate::decide::names::MAX_NAME_LENGTH;
use crate::estate::{Estate, PRESENT, ServiceId, Version, WorkloadAt};
use crate::lines::applications;
use crate::mapping::{is_lambda_runtime, path_of};
use crate::state::EstateAt;

/// What suggestions must not collide with. Images are held as [`identity`] gives them.
struct Names<'a> {
    estate: &'a Estate,
    /// By the last part of the images that run, the parts before it.
    parents: BTreeMap<&'a str, BTreeSet<Option<&'a str>>>,
    /// The service that a rule gives an image.
    ruled: BTreeMap<String, ServiceId>,
    with_rules: BTreeSet<ServiceId>,
    /// By lower-case name, the image that it has been suggested for.
    suggested: BTreeMap<String, String>,
}

pub fn groups(view: &EstateAt<'_>) -> Vec<InboxGroup> {
    let mut waiting: BTreeMap<String, Vec<WorkloadAt<'_>>> = BTreeMap::new();
    for seen in view.workloads().filter(WorkloadAt::waits_in_inbox) {
        group_id(&seen).into_iter().for_each(|id| waiting.entry(id).or_default().push(seen));
    }
    if waiting.is_empty() {
        return Vec::new();
    }
    let mut names = Names::of(view.estate);
    let group = |(id, mut workloads): (String, Vec<WorkloadAt<'_>>)| {
        workloads.sort_by_key(WorkloadAt::name);
        let (first, image) = (workloads[0], workloads[0].primary_image()?);
        let function = is_lambda_runtime(first.kind(), image.repository).then(|| first.name().to_owned());
        let suggestion = match image.is_readable() && function.is_none() {
            true => names.suggest(image.repository, &workloads),
            false => Some(first.name()).filter(|name| !name.is_empty()).unwrap_or("unnamed").to_owned(),
        };
        let suggestion: String = admit::name(&suggestion).chars().take(MAX_NAME_LENGTH).collect();
        let merges = names.merges(&suggestion, &workloads);
        let workloads = workloads.iter().map(summary).collect();
        Some(InboxGroup { id, image: image.repository.to_owned(), function, suggestion, merges, workloads })
    };
    let mut groups: Vec<InboxGroup> = waiting.into_iter().filter_map(group).collect();
    groups.sort_by(|one, other| one.suggestion.cmp(&other.suggestion));
    groups
}

pub(super) fn summary(seen: &WorkloadAt<'_>) -> WorkloadSummary {
    // An ignored workload has no main container, and is shown by its first.
    let shown = seen.primary().or_else(|| seen.revision.runs.first().map(|run| (run, run.running)));
    let image = shown.map(|(run, _)| seen.image(run));
    WorkloadSummary {
        name: seen.name().to_owned(),
        kind: seen.kind().to_owned(),
        namespace: seen.namespace().map(str::to_owned),
        environment: seen.environment().map(str::to_owned),
        target: seen.target.name.clone(),
        app: applications::of_workload(seen).map(|app| app.name.to_owned()),
        image: image.map(|image| image.repository.to_owned()).unwrap_or_default(),
        version: image
            .map(|image| image.version())
            .filter(|version| *version != Version::Unknown)
            .map(|one| one.to_string()),
        running: shown.map_or(0, |(_, running)| running),
    }
}

impl<'a> Names<'a> {
    fn of(estate: &'a Estate) -> Self {
        let mut parents: BTreeMap<&str, BTreeSet<Option<&str>>> = BTreeMap::new();
        // Mapped ones too, so that mapping `billing/api` does not turn the suggestion `shop-api` into `api`.
        for image in
            estate.workloads_at(PRESENT).filter(WorkloadAt::is_followed).flat_map(|seen| seen.main_images())
        {
            let (parent, name) = last_parts(image.repository);
            parents.entry(name).or_default().insert(parent);
        }
        let image_rules = estate.config.rules.live().filter(|timed| timed.rule.kind == MatchKind::ImageRepo);
        Self {
            estate,
            parents,
            ruled: image_rules
                .filter_map(|timed| Some((identity(timed.rule.literal()?), timed.service?)))
                .collect(),
            with_rules: estate.config.rules.live().filter_map(|timed| timed.service).collect(),
            suggested: BTreeMap::new(),
        }
    }

    /// The shortest name that no other image has, as a suggestion or as a service.
    fn suggest(&mut self, repository: &str, workloads: &[WorkloadAt<'_>]) -> String {
        let (image, (parent, name)) = (identity(repository), last_parts(repository));
        if let Some(service) = self.ruled.get(&image) {
            return self.estate.service(*service).name.clone();
        }
        let has_namesake =
            parent.is_some() && self.parents.get(name).is_some_and(|parents| parents.len() > 1);
        let only_name =
            Some(workloads[0].name()).filter(|first| workloads.iter().all(|seen| seen.name() == *first));
        let choices = [
            (!has_namesake).then(|| name.to_owned()),
            parent.map(|parent| format!("{parent}-{name}")),
            only_name.map(str::to_owned),
            applications::of_workload(&workloads[0]).map(|app| format!("{}-{name}", app.name)),
        ];
        let mut choices =
            choices.into_iter().flatten().chain((2..).map(|number: u32| format!("{name}-{number}")));
        let is_free = |choice: &String| {
            let runs_it = |id: ServiceId| {
                let mut images = self.estate.workloads_of(id, PRESENT).flat_map(|seen| seen.main_images());
                images.any(|own| identity(own.repository) == image)
            };
            self.suggested.get(&comparable(choice)).is_none_or(|other| *other == image)
                && self.service_in_use(choice).is_none_or(runs_it)
        };
        let choice = choices.find(is_free).unwrap_or_default();
        self.suggested.insert(comparable(&choice), image);
        choice
    }

    /// A service that was only added beforehand, for its policy, is waiting for its workloads.
    fn service_in_use(&self, name: &str) -> Option<ServiceId> {
        let is_in_use = |id: &ServiceId| {
            self.with_rules.contains(id) || self.estate.workloads_of(*id, PRESENT).next().is_some()
        };
        self.estate.service_id(name).filter(is_in_use)
    }

    fn merges(&self, suggestion: &str, workloads: &[WorkloadAt<'_>]) -> Option<String> {
        if let Some(service) = self.service_in_use(suggestion) {
            return Some(format!("It joins the service {}.", self.estate.service(service).name));
        }
        let mut neighbours = BTreeMap::new();
        workloads.iter().find_map(|seen| {
            let version = seen.primary_image()?.version();
            let (other, theirs) =
                *neighbours.entry((seen.workload.target, seen.namespace())).or_insert((seen.name(), version));
            let has_one_place = seen.namespace().is_some() && other != seen.name();
            (theirs != version && has_one_place)
                .then(|| format!("{other} and {} run different versions of it side by side.", seen.name()))
        })
    }
}

/// One path on two registries is one image, and so is a cache's copy of it.
fn identity(repository: &str) -> String {
    path_of(original_repository(repository).as_deref().unwrap_or(repository)).to_owned()
}

/// `shop` and `api` of `ghcr.io/acme/shop/api`.
fn last_parts(repository: &str) -> (Option<&str>, &str) {
    let mut parts = path_of(repository).rsplit('/');
    let name = parts.next().unwrap_or_default();
    (parts.next().filter(|parent| *parent != "library"), name)
}
