//! The matrix of one environment, with a column for each of its targets.

use std::collections::BTreeSet;

use goliash_shared::api::{Cell, Line, Matrix};
use goliash_shared::names::natural_order;
use rayon::prelude::*;

use super::parts::Judge;
use super::{Board, gaps, inventory, matrix};
use crate::estate::{ServiceId, WorkloadAt, same_name};
use crate::lines::{self, LineMembers};
use crate::refusal::Refusal;
use crate::state::EstateAt;

/// `board` is the present matrix, and none for the past.
pub fn matrix(view: &EstateAt<'_>, board: Option<&Board>, environment: &str) -> Result<Matrix, Refusal> {
    let estate = view.estate;
    inventory::check_environment(estate, Some(environment)).map_err(|refusal| refusal.about("targets_of"))?;
    let of_service = |id: ServiceId| {
        let whole = board.map_or_else(|| matrix::past_lines(view, id), |board| board.lines_of(id).to_vec());
        let lines = lines::of_service(estate, id, view.moment);
        whole
            .into_iter()
            .zip(&lines)
            .filter_map(|(line, members)| opened(view, line, members, environment))
            .collect::<Vec<_>>()
    };
    let services: Vec<Line> =
        Vec::from_iter(estate.service_ids_by_name()).into_par_iter().flat_map_iter(of_service).collect();

    // A target that runs nothing mapped, or has never reported, must not go missing.
    let own = estate.live_targets().filter(|(_, target)| {
        view.is_present()
            && target
                .environment
                .latest()
                .is_some_and(|id| same_name(estate.config.environment_name(*id), environment))
    });
    let used = services.iter().flat_map(|line| &line.cells).map(|cell| &cell.environment);
    let targets: BTreeSet<&String> = own.map(|(_, target)| &target.name).chain(used).collect();
    let mut environments: Vec<String> = targets.into_iter().cloned().collect();
    environments.sort_by(|one, other| natural_order(one, other));
    let unreported =
        if view.is_present() { gaps::never_reported(estate, Some(environment)) } else { Vec::new() };
    Ok(Matrix { environments, unmapped: estate.unmapped_at(view.moment), unreported, services })
}

fn opened<'a>(view: &EstateAt<'a>, line: Line, members: &LineMembers<'a>, environment: &str) -> Option<Line> {
    let mut here: Vec<WorkloadAt<'a>> = members.workloads.clone();
    here.retain(|seen| seen.environment().is_some_and(|own| same_name(own, environment)));
    here.first()?;
    here.sort_by(|one, other| natural_order(&one.target.name, &other.target.name));
    let mut judge = Judge::new(view, members);
    let cell = |own: &[WorkloadAt<'a>]| {
        // Only the targets that differ are marked, which is what one opens an environment to see.
        let cell = judge.part(own, &line.cells, |is_usual| !is_usual)?;
        Some(Cell { environment: own[0].target.name.clone(), ..cell })
    };
    let cells: Vec<Cell> =
        here.chunk_by(|one, next| one.workload.target == next.workload.target).filter_map(cell).collect();
    let (state, state_reason) = matrix::worst(cells.iter());
    Some(Line { state, state_reason, cells, ..line })
}
