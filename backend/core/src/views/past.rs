//! The matrix at a past moment.

use goliash_shared::api::Matrix;
use rayon::prelude::*;

use super::matrix::past_lines;
use crate::estate::EnvironmentId;
use crate::state::EstateAt;

pub fn matrix(view: &EstateAt<'_>) -> Matrix {
    let services = Vec::from_iter(view.estate.service_ids_by_name())
        .into_par_iter()
        .flat_map_iter(|id| past_lines(view, id));
    Matrix { services: services.collect(), ..frame(view) }
}

/// All but the lines.
fn frame(view: &EstateAt<'_>) -> Matrix {
    // An environment deleted since is shown only where something ran in it.
    let had_workloads =
        |id: EnvironmentId| view.workloads().any(|seen| seen.placement.environment == Some(id));
    let mut environments: Vec<String> = Vec::new();
    for (id, environment) in view.estate.config.promotion_order() {
        if (environment.is_live() || had_workloads(id)) && !environments.contains(&environment.name) {
            environments.push(environment.name.clone());
        }
    }
    Matrix {
        environments,
        unmapped: view.estate.unmapped_at(view.moment),
        unreported: Vec::new(),
        services: Vec::new(),
    }
}
