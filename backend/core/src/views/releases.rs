//! How one of a service's programs stands against its repositories, with the reasons.

use std::collections::BTreeMap;

use goliash_shared::api::{
    CheckStatus, MAX_VERDICTS_PER_REASON, MappedWorkload, Release, RunningVersion, ServiceChange, Upstream,
    UpstreamQuery,
};
use goliash_shared::time::Timestamp;
use goliash_shared::version::{self, Reason, Standing, TagList};

use crate::decide::{names, policy};
use crate::drift::{self, UpstreamComparison, verdict};
use crate::estate::{Estate, ImageView, NONE, PRESENT, ServiceId, WorkloadAt};
use crate::lines::{self, LineMembers};
use crate::log::published::PolicyDefinition;
use crate::mapping::{MappedBy, SERVICE_LABELS};
use crate::refusal::Refusal;
use crate::state::{Check, EstateAt};

const MAX_RELEASES: usize = 30;

/// One program of a service, over all its applications.
pub struct Program<'a> {
    /// None when the service has no other.
    pub component: Option<String>,
    pub policy: PolicyDefinition,
    /// The one that most of its images are compared with.
    pub repository: Option<String>,
    lines: Vec<(LineMembers<'a>, UpstreamComparison<'a>)>,
}

/// A version that runs, and where.
struct Running<'a, 'b> {
    comparison: &'b UpstreamComparison<'a>,
    image: ImageView<'a>,
    environments: Vec<String>,
}

impl<'a> Program<'a> {
    /// The one named, or else the leading one, as it would be with `change` saved.
    pub fn find(
        view: &EstateAt<'a>,
        id: ServiceId,
        component: Option<&str>,
        change: &ServiceChange,
    ) -> Result<Self, Refusal> {
        let (service, all) = (view.estate.service(id), lines::of_service(view.estate, id, PRESENT));
        let wanted = change
            .component
            .as_deref()
            .or(component)
            .map(|typed| names::component(&all, typed))
            .transpose()?;
        let wanted = wanted.or(all.iter().find(|line| line.leads)).map(|line| line.name.program().to_owned());
        let has_others = all.iter().any(|line| Some(line.name.program()) != wanted.as_deref());
        let of_service = if change.component.is_some() {
            service.policy.clone()
        } else {
            policy::changed(&service.policy, change)?
        };
        let mut lines = Vec::new();
        for line in all.into_iter().filter(|line| Some(line.name.program()) == wanted.as_deref()) {
            let own = line.settings().map(|(_, own)| own.policy.clone()).unwrap_or_default();
            let own = if change.component.is_some() {
                policy::changed_for_component(&own, &service.policy, change)?
            } else {
                own
            };
            let comparison =
                UpstreamComparison::with_policy(&line, line.policy_under(&of_service, Some(&own)), view.now);
            lines.push((line, comparison));
        }
        let policy =
            lines.first().map_or(&of_service, |(_, comparison)| &comparison.policy).definition.clone();
        let usual = lines::most_common(
            lines.iter().filter_map(|(line, comparison)| comparison.usual_source(line.images())),
        );
        let repository = usual.map(str::to_owned).or(policy.repository.clone().filter(|name| name != NONE));
        Ok(Self { component: wanted.filter(|_| has_others), policy, repository, lines })
    }

    /// With no word on who checks it, which takes the server's settings.
    pub fn standing(&self, view: &EstateAt<'_>, query: &UpstreamQuery) -> Upstream {
        let (running, upstreams) = (self.running(), &view.estate.upstreams);
        let named = self.policy.eol.as_ref().or_else(|| upstreams.products.get(self.repository.as_ref()?));
        let product =
            running.iter().find_map(|one| one.comparison.product(one.image)).or(named.map(String::as_str));
        let product = product.filter(|product| *product != NONE);
        let product_check = product.and_then(|product| view.latest.checks.get(&Check::of_product(product)));
        let wanted = query.tag.as_deref().unwrap_or_default().trim().to_lowercase();
        Upstream {
            repository: self.repository.clone(),
            component: self.component.clone(),
            status: CheckStatus::Pending,
            error: None,
            checked_by: Vec::new(),
            checked_at: self.repository.as_ref().and_then(|name| view.latest.checks.get(name)?.answered_at),
            tags: self
                .repository
                .as_ref()
                .and_then(|name| upstreams.repositories.get(name))
                .map_or(0, |known| known.tags.len()),
            eol_product: product.map(str::to_owned),
            eol_error: product_check.and_then(|check| check.error.clone()),
            versions: running.into_iter().map(|one| running_version(view, one, &wanted)).collect(),
        }
    }

    /// The accepted releases above what runs and what runs itself, newest first, and how many were left out.
    pub fn releases(&self) -> (Vec<Release>, usize) {
        let mut found: BTreeMap<String, (Vec<String>, Option<Timestamp>)> = BTreeMap::new();
        for Running { comparison, image, environments } in self.running() {
            let Some((source, tag)) = comparison.source(image).zip(comparison.tag(image)) else { continue };
            let survey = comparison.policy.survey(source.list(), tag);
            for tag in survey.newer.into_iter().chain(survey.beyond_pin).chain([tag.to_owned()]) {
                let built_at = source.repository.and_then(|known| known.built_at(&tag));
                found.entry(tag).or_insert((Vec::new(), built_at));
            }
            let (places, _) = found.entry(tag.to_owned()).or_default();
            let more: Vec<String> = environments.into_iter().filter(|name| !places.contains(name)).collect();
            places.extend(more);
        }
        let ordered = TagList::new(found.keys());
        let shown = ordered
            .newest_first()
            .enumerate()
            .filter(|(place, tag)| *place < MAX_RELEASES || !found[*tag].0.is_empty());
        let release = |(_, tag): (usize, &str)| {
            let (running_in, published_at) = found[tag].clone();
            Release {
                tag: tag.to_owned(),
                running_in,
                title: None,
                published_at,
                url: None,
                notes: None,
                notes_html: None,
            }
        };
        let releases: Vec<Release> = shown.map(release).collect();
        let more = ordered.newest_first().count() - releases.len();
        (releases, more)
    }

    /// In promotion order of the first environment that runs each.
    fn running(&self) -> Vec<Running<'a, '_>> {
        let mut workloads: Vec<(&WorkloadAt<'a>, &UpstreamComparison<'a>)> = Vec::new();
        for (line, comparison) in &self.lines {
            workloads.extend(lines::preferring_running(&line.workloads).map(|seen| (seen, comparison)));
        }
        workloads.sort_by_key(|(seen, _)| seen.environment_rank());
        let mut found: Vec<Running<'a, '_>> = Vec::new();
        let key = |comparison: &UpstreamComparison<'a>, image: ImageView<'a>| {
            (
                image.version(),
                comparison.exact(image),
                comparison.source(image).map(|source| source.in_use().to_owned()),
            )
        };
        for (seen, comparison) in workloads {
            for image in seen.main_images() {
                let (own, environment) =
                    (key(comparison, image), seen.environment().unwrap_or_default().to_owned());
                match found.iter_mut().find(|known| key(known.comparison, known.image) == own) {
                    Some(known) if known.environments.contains(&environment) => {}
                    Some(known) => known.environments.push(environment),
                    None => found.push(Running { comparison, image, environments: vec![environment] }),
                }
            }
        }
        found
    }
}

/// The names of a service's programs, the leading one first.
pub fn program_names(estate: &Estate, service: ServiceId) -> Vec<String> {
    let lines = lines::of_service(estate, service, PRESENT);
    let mut names: Vec<(bool, &str)> = lines.iter().map(|line| (!line.leads, line.name.program())).collect();
    names.sort_unstable();
    names.dedup();
    names.into_iter().map(|(_, name)| name.to_owned()).collect()
}

/// In promotion order.
pub fn mapped_workloads(estate: &Estate, service: ServiceId) -> Vec<MappedWorkload> {
    let why = |seen: &WorkloadAt<'_>| match seen.placement.service?.1 {
        MappedBy::Label => {
            SERVICE_LABELS.iter().find_map(|key| Some(format!("the label {key}={}", seen.label(key)?)))
        }
        MappedBy::Rule(id) => {
            let rule = &estate.config.rules.get(id)?.rule;
            Some(format!("rule {}: {} {} (priority {})", id.0, rule.kind, rule.pattern(), rule.priority))
        }
    };
    let lines = lines::of_service(estate, service, PRESENT);
    let mut all: Vec<_> =
        lines.iter().flat_map(|line| line.workloads.iter().map(move |seen| (line, seen))).collect();
    all.sort_by_key(|(_, seen)| (seen.environment_rank(), seen.id));
    let mapped = |(line, seen): (&LineMembers<'_>, &WorkloadAt<'_>)| MappedWorkload {
        environment: seen.environment().unwrap_or_default().to_owned(),
        target: seen.target.name.clone(),
        namespace: seen.namespace().map(str::to_owned),
        workload: seen.name().to_owned(),
        component: line.name.component().map(str::to_owned),
        container: seen.main.map(|name| estate.catalog.text(name).to_owned()),
        why: why(seen).unwrap_or_default(),
    };
    all.into_iter().map(mapped).collect()
}

fn running_version(
    view: &EstateAt<'_>,
    Running { comparison, image, environments }: Running<'_, '_>,
    wanted: &str,
) -> RunningVersion {
    let (source, tag) = (comparison.source(image), comparison.tag(image).unwrap_or_default());
    let survey = comparison.offer(image).unwrap_or_default().survey.clone();
    let jump = survey.newest().and_then(|newest| version::jump(tag, newest));
    let why_unknown =
        verdict::newest_release(view, comparison, image).err().filter(|_| survey.newest().is_none());
    let mut verdicts = source.map(|source| comparison.policy.explain(source.list(), tag)).unwrap_or_default();
    verdicts.retain(|verdict| verdict.tag.to_lowercase().contains(wanted));
    let (all, mut counts) = (verdicts.len(), BTreeMap::<Reason, usize>::new());
    verdicts.retain(|verdict| {
        let count = counts.entry(verdict.reason).or_default();
        *count += 1;
        *count <= MAX_VERDICTS_PER_REASON
    });
    RunningVersion {
        running: image.version().to_string(),
        repository: source.map(|source| source.in_use().to_owned()),
        exact: comparison.exact(image).map(str::to_owned),
        environments,
        standing: if why_unknown.is_some() { Standing::Unknown } else { survey.standing },
        why_unknown,
        newest: survey.newest().map(str::to_owned),
        newest_released_at: comparison.latest([image].into_iter()).and_then(|(_, released_at)| released_at),
        jump,
        opens_drift: survey.newest().is_some() && comparison.tracks(jump),
        beyond_pin: survey.beyond_pin,
        newer_base: survey.newer_base,
        cycle: drift::cycle(comparison, image),
        more_verdicts: all - verdicts.len(),
        verdicts,
    }
}
