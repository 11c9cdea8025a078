//! The matrix at a past moment.

use goliash_shared::api::Matrix;
use rayon::prelude::*;

use super::{Lens, lines};
use crate::encoded::Encoded;
use crate::estate::EnvironmentId;

pub fn matrix(lens: &Lens<'_>) -> Matrix {
    let order = lines::environment_order(lens);
    let services =
        lines::service_order(lens).into_par_iter().flat_map_iter(|id| lines::lines(lens, id, &order));
    Matrix { services: services.collect(), ..frame(lens) }
}

/// The JSON of [`matrix`], without ever holding all its lines.
pub fn encoded_matrix(lens: &Lens<'_>) -> Encoded {
    let order = lines::environment_order(lens);
    Encoded::long_json(&frame(lens), &lines::service_order(lens), |id| lines::lines(lens, *id, &order))
}

/// All but the lines.
fn frame(lens: &Lens<'_>) -> Matrix {
    // An environment deleted since is shown only where something ran in it.
    let had_workloads = |id: EnvironmentId| lens.sightings().any(|seen| seen.placement.environment == id);
    let mut environments: Vec<String> = Vec::new();
    for (id, environment) in lens.estate.config.promotion_order() {
        if (environment.is_live() || had_workloads(id)) && !environments.contains(&environment.name) {
            environments.push(environment.name.clone());
        }
    }
    Matrix { environments, unmapped: lines::unmapped(lens), services: Vec::new() }
}
