//! Whether a version has arrived, for a pipeline to wait on. In any doubt the answer is no.

use goliash_shared::api::{Verification, VerifyQuery};
use goliash_shared::protocol::kind;

use super::Board;
use crate::decide::names;
use crate::estate::{PRESENT, Run, Version, WorkloadAt, same_name};
use crate::refusal::Refusal;
use crate::state::EstateAt;

/// `sha256:` and twelve digits, as container tools print a digest.
const SHORTEST_DIGEST: usize = 19;

pub fn verify(view: &EstateAt<'_>, board: &Board, query: &VerifyQuery) -> Result<Verification, Refusal> {
    let environment = names::environment(view.estate, &query.environment)
        .map_err(|refusal| refusal.in_field("environment"))?;
    let VerifyQuery { service: name, environment: place, version, app } = query;
    // A service that is unknown now may be the one that the pipeline is deploying for the first time.
    let service = view.estate.service_id(name);
    let workloads =
        service.into_iter().flat_map(|service| view.estate.workloads_of(service, PRESENT)).filter(|seen| {
            seen.placement.environment == environment
                && !seen.target.only_declares()
                && app.as_deref().is_none_or(|app| seen.app().is_some_and(|own| same_name(own, app)))
        });
    let workloads: Vec<WorkloadAt<'_>> = workloads.collect();

    let cells = service.into_iter().flat_map(|service| board.lines_of(service)).flat_map(|line| &line.cells);
    let resolved =
        cells.flat_map(|cell| &cell.versions).filter(|shown| shown.exact.as_ref() == Some(version));
    let resolved: Vec<&String> = resolved.filter_map(|shown| shown.digest.as_ref()).collect();
    let is_wanted = |seen: &WorkloadAt<'_>, run: &Run| {
        let image = seen.image(run);
        let is_meant = |digest: String| {
            resolved.contains(&&digest) || (version.len() >= SHORTEST_DIGEST && digest.starts_with(version))
        };
        image.version().is_same_release(Version::Tag(version))
            || image.digest.map(ToString::to_string).is_some_and(is_meant)
    };
    let obstacle = |seen: &WorkloadAt<'_>| {
        let (workload, target) = (seen.name(), &seen.target.name);
        if view.is_stale(seen) || seen.target.missed.contains_key(&seen.id) {
            return Some(format!("the data on {workload} from {target} is stale"));
        }
        let is_idle = seen.main_runs().all(|run| run.running == 0);
        let mut counted =
            seen.main_runs().filter(|run| run.running > 0 || (is_idle && seen.kind() == kind::CRONJOB));
        if let Some(other) = counted.find(|run| !is_wanted(seen, run)) {
            return Some(format!(
                "{workload} on {target} runs {} ×{}",
                seen.image(other).version(),
                other.running
            ));
        }
        let should_run =
            seen.kind() != kind::CRONJOB && seen.revision.desired_replicas.is_some_and(|desired| desired > 0);
        (is_idle && should_run).then(|| format!("no replica of {workload} on {target} runs yet"))
    };
    let obstacles: Vec<String> = workloads.iter().filter_map(obstacle).collect();
    let replicas: u64 =
        workloads.iter().flat_map(WorkloadAt::main_runs).map(|run| u64::from(run.running)).sum();
    let is_there = replicas > 0 || workloads.iter().any(|seen| seen.kind() == kind::CRONJOB);
    let detail = match (obstacles.is_empty(), is_there) {
        (false, _) => obstacles.join("; "),
        (true, false) => format!("nothing of {name} runs in {place}"),
        (true, true) => format!("{name} runs only {version} in {place} (×{replicas})"),
    };
    Ok(Verification { verified: obstacles.is_empty() && is_there, detail })
}
