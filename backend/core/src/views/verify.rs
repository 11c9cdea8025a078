//! Whether a version has arrived, for a pipeline to wait on. In any doubt the answer is no.

use goliash_shared::api::{Verification, VerifyQuery};
use goliash_shared::application::names_application;
use goliash_shared::protocol::kind;
use goliash_shared::version;

use super::gaps;
use crate::decide::names;
use crate::drift::{UpstreamComparison, rollout};
use crate::estate::{ImageView, PRESENT, Run, Version, WorkloadAt};
use crate::lines::{self, LineFinder, LineMembers};
use crate::refusal::Refusal;
use crate::state::EstateAt;

/// `sha256:` and twelve digits, as container tools print a digest.
const SHORTEST_DIGEST: usize = 19;

/// One of the service's lines, as far as the question concerns it.
struct Candidate<'a> {
    line: LineMembers<'a>,
    comparison: UpstreamComparison<'a>,
    /// Its workloads in the environment.
    here: Vec<WorkloadAt<'a>>,
    version: &'a str,
}

pub fn verify(view: &EstateAt<'_>, query: &VerifyQuery) -> Result<Verification, Refusal> {
    // A pipeline outlives a rename.
    let config = &view.estate.config;
    let environment = (config.environment_by_any_name(&query.environment, config.epoch()))
        .map_or_else(|| names::environment(view.estate, &query.environment), Ok)
        .map_err(|refusal| refusal.in_field("environment"))?;
    let VerifyQuery { service: name, environment: place, version, app, component } = query;
    // A service that is unknown now may be the one that the pipeline is deploying for the first time.
    let service = view.estate.service_id_by_any_name(name);
    let (mut finder, mut candidates) = (LineFinder::new(view.estate), Vec::new());
    for line in service.into_iter().flat_map(|service| lines::of_service(view.estate, service, PRESENT)) {
        let mut here = line.workloads.clone();
        here.retain(|seen| {
            let mut is_in = |app: &str| {
                finder.application(seen).is_some_and(|own| {
                    names_application(app, own.name, place) || names_application(app, own.given_name, place)
                })
            };
            seen.placement.environment == Some(environment)
                && !seen.target.only_declares()
                && app.as_deref().is_none_or(&mut is_in)
        });
        if component.as_deref().is_none_or(|wanted| line.is_called(wanted)) {
            candidates.push(Candidate {
                comparison: UpstreamComparison::new(&line, view.now),
                line,
                here,
                version,
            });
        }
    }
    let refused = |detail: String| Ok(Verification { verified: false, detail });
    let meant = match meant(&candidates, component.is_some()) {
        Ok(meant) => meant,
        Err(doubt) => return refused(doubt),
    };
    let mut programs: Vec<&str> = meant.iter().filter_map(|one| one.line.name.component()).collect();
    programs.dedup();
    let name = match component.as_deref().map_or(programs, |component| vec![component]) {
        programs if programs.is_empty() => name.clone(),
        programs => format!("{name} ({})", programs.join(", ")),
    };

    let workloads = || meant.iter().flat_map(|one| one.here.iter().map(move |seen| (one, seen)));
    let mut obstacles: Vec<String> = workloads().filter_map(|(one, seen)| one.obstacle(view, seen)).collect();
    // A host that has just reported nothing at all is likelier restarting than emptied.
    let restarting = view.estate.departed().filter(|seen| {
        (seen.service, seen.placement.environment) == (service, Some(environment))
            && seen.target.present.is_empty()
            && !seen.target.only_declares()
    });
    for seen in restarting {
        let (line, image) = (finder.line(&seen, seen.revision.at), seen.primary_image());
        let program = meant.iter().find(|one| line.as_deref() == Some(&one.line.name));
        if let Some((_, image)) = program.zip(image).filter(|(one, image)| !one.is_wanted(*image)) {
            obstacles.push(format!(
                "{} ran {} until it fell empty, and may return with it",
                seen.target.name,
                image.version()
            ));
        }
    }
    let replicas: u64 =
        workloads().flat_map(|(_, seen)| seen.main_runs()).map(|run| u64::from(run.running)).sum();
    if !obstacles.is_empty() {
        return refused(obstacles.join("; "));
    }
    if replicas == 0 && workloads().all(|(_, seen)| seen.kind() != kind::CRONJOB) {
        return refused(format!("nothing of {name} runs in {place}"));
    }
    let unread: Vec<String> = gaps::never_reported(view.estate, Some(config.environment_name(environment)))
        .iter()
        .map(|target| format!("{target} has never reported, so it may run another version"))
        .collect();
    if !unread.is_empty() {
        return refused(unread.join("; "));
    }
    Ok(Verification {
        verified: true,
        detail: format!("{name} runs only {version} in {place} (×{replicas})"),
    })
}

/// The lines that can have the version, or why that cannot be told.
fn meant<'a, 'b>(candidates: &'b [Candidate<'a>], is_named: bool) -> Result<Vec<&'b Candidate<'a>>, String> {
    let present = || candidates.iter().filter(|one| !one.here.is_empty());
    if is_named || candidates.iter().all(|one| one.line.name.program() == candidates[0].line.name.program()) {
        return Ok(present().collect());
    }
    let having: Vec<&Candidate<'a>> =
        candidates.iter().filter(|one| one.runs_it() || one.is_listed() == Some(true)).collect();
    let is_listed_anywhere = having.iter().any(|one| one.is_listed() == Some(true));
    let (mut meant, mut doubtful) = (Vec::new(), Vec::new());
    for one in present() {
        if having
            .iter()
            .any(|other| other.line.name.program() == one.line.name.program() || one.is_released_with(other))
        {
            meant.push(one);
        } else if having.is_empty()
            || (one.has_tags_like_it() && !(is_listed_anywhere && one.is_listed() == Some(false)))
        {
            doubtful.push(format!(
                "{} ({})",
                one.line.name.program(),
                one.here[0].primary().map_or(Version::Unknown, |(run, _)| one.here[0].image(run).version())
            ));
        }
    }
    match (doubtful.join(", "), having.is_empty()) {
        (programs, _) if programs.is_empty() => Ok(meant),
        (programs, true) => Err(format!("none of its programs runs that version: {programs}")),
        (programs, false) => Err(format!(
            "cannot tell whether that version is also meant for {programs}; name a program with -component"
        )),
    }
}

/// Why what is known of a workload may not be what runs now.
pub(super) fn doubt(view: &EstateAt<'_>, seen: &WorkloadAt<'_>) -> Option<String> {
    let (workload, target) = (seen.name(), &seen.target.name);
    if view.is_stale(seen) || seen.target.missed.contains_key(&seen.id) {
        return Some(format!("the data on {workload} from {target} is stale"));
    }
    let (id, _) = view.estate.targets.get_index(seen.workload.target)?;
    gaps::doubt(view, id, seen.target)
}

impl<'a> Candidate<'a> {
    fn is_wanted(&self, image: ImageView<'a>) -> bool {
        let is_meant =
            |digest: String| self.version.len() >= SHORTEST_DIGEST && digest.starts_with(self.version);
        image.version().is_same_release(Version::Tag(self.version))
            || self.comparison.exact(image) == Some(self.version)
            || image.digest.map(ToString::to_string).is_some_and(is_meant)
    }

    /// In any environment.
    fn runs_it(&self) -> bool {
        self.line.images().any(|image| self.is_wanted(image))
    }

    /// None when its repository's tags are not known.
    fn is_listed(&self) -> Option<bool> {
        let lists = self.comparison.sources().filter_map(|source| source.repository);
        let bare = self.version.trim_start_matches('v');
        lists.map(|known| known.tags.contains(bare) || known.tags.contains(format!("v{bare}").as_str())).max()
    }

    /// Whether it runs a version that `other` has had, as the programs of one project do.
    fn is_released_with(&self, other: &Self) -> bool {
        let own: Vec<&str> =
            self.here.iter().flat_map(WorkloadAt::main_images).filter_map(|image| image.tag).collect();
        other.line.workloads.iter().any(|seen| {
            let runs = seen
                .workload
                .revisions
                .iter()
                .flat_map(|revision| revision.runs)
                .filter(|run| Some(run.container) == seen.main);
            runs.filter_map(|run| seen.image(run).tag).any(|tag| {
                own.contains(&tag) && (version::numbers(tag).is_some() || !version::is_floating(tag))
            })
        })
    }

    /// Whether the version is written as one of its own is: `1.2.3` like `2.0.1`, and unlike `17.6` or `1.2.3-alpine`.
    fn has_tags_like_it(&self) -> bool {
        let form = |tag: &str| {
            version::numbers(tag)
                .map(|numbers| (numbers.len(), version::release_name(tag) == tag.trim_start_matches('v')))
        };
        let mut tags =
            self.here.iter().flat_map(WorkloadAt::main_images).map(|image| self.comparison.tag(image));
        !self.version.contains(':') && tags.any(|tag| tag.is_none_or(|tag| form(tag) == form(self.version)))
    }

    fn obstacle(&self, view: &EstateAt<'_>, seen: &WorkloadAt<'a>) -> Option<String> {
        let (workload, target) = (seen.name(), &seen.target.name);
        if let Some(doubt) = doubt(view, seen) {
            return Some(doubt);
        }
        if let Some(trouble) = rollout::of_workload(view, seen) {
            return Some(trouble.detail().rollout_sentence().trim_end_matches('.').to_owned());
        }
        let is_idle = seen.main_runs().all(|run| run.running == 0);
        let mut counted =
            seen.main_runs().filter(|run| run.running > 0 || (is_idle && seen.kind() == kind::CRONJOB));
        if let Some(other) = counted.find(|run| !self.is_wanted(seen.image(run))) {
            return Some(format!(
                "{workload} on {target} runs {} ×{}",
                seen.image(other).version(),
                other.running
            ));
        }
        let revision = view.revision(seen);
        let should_run = seen.revision.desired_replicas.is_some_and(|desired| desired > 0);
        let unready = seen.main_runs().map(|run| u64::from(revision.unready(run))).sum::<u64>();
        match seen.kind() {
            kind::CRONJOB => None,
            _ if is_idle && (should_run || unready > 0) => {
                Some(format!("no replica of {workload} on {target} runs yet"))
            }
            _ if unready > 0 => {
                Some(format!("{workload} on {target} has replicas that are not ready (×{unready})"))
            }
            _ => shortfall(seen).map(|(running, desired)| {
                format!("{workload} on {target} runs {running} of {desired} replicas")
            }),
        }
    }
}

/// How many replicas run and how many are wanted, if some do not exist yet, as under a quota.
pub(super) fn shortfall(seen: &WorkloadAt<'_>) -> Option<(u64, u64)> {
    // A Nomad job's count is the sum of its groups', and the main container is in only one.
    let is_counted = |run: &&Run| Some(run.container) == seen.main || seen.kind() == kind::NOMAD_JOB;
    let running = seen.revision.runs.iter().filter(is_counted).map(|run| u64::from(run.running)).sum();
    let desired = u64::from(seen.revision.desired_replicas?);
    (running < desired).then_some((running, desired))
}
