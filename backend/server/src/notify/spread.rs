//! Keeps an advisory to one message for each rule, however many places it goes on to reach.

use std::sync::Arc;

use goliash_core::estate::{EnvironmentId, Estate, ServiceId};
use goliash_core::views::Board;
use goliash_shared::api::EventType;

use super::place::Place;
use super::stored_rule::Terms;

/// Where an advisory had been announced before. Its becoming known exploited starts this afresh.
#[derive(Clone)]
pub struct Spread {
    is_pressing: bool,
    /// Each with whether it was pressing then.
    earlier: Arc<[(bool, Place)]>,
}

impl Spread {
    pub fn before(estate: &Estate, board: &Board, announcement: usize) -> Self {
        let (all, own) = (&estate.scans.announcements, &estate.scans.announcements[announcement]);
        let earlier = estate.scans.advisory(own.advisory).1.announcements.iter().copied();
        let earlier = earlier.filter(|index| {
            *index < announcement && all[*index].rating.is_exploited >= own.rating.is_exploited
        });
        let marked = |index: usize| {
            places(estate, board, index).into_iter().map(move |one| (all[index].rating.is_pressing(), one))
        };
        Self { is_pressing: own.rating.is_pressing(), earlier: earlier.flat_map(marked).collect() }
    }

    /// A rule that names no type hears only of what is pressing.
    pub fn is_news(&self, terms: &Terms, is_taken: impl Fn(&Place) -> bool) -> bool {
        let hears = |is_pressing: bool| {
            terms.events.contains(&EventType::VulnerabilityFound) || (terms.events.is_empty() && is_pressing)
        };
        hears(self.is_pressing)
            && !self.earlier.iter().any(|(was_pressing, place)| hears(*was_pressing) && is_taken(place))
    }
}

pub fn places(estate: &Estate, board: &Board, announcement: usize) -> Vec<Place> {
    let of_pair = |(environment, service): &(EnvironmentId, Option<ServiceId>)| {
        let (environment, own) =
            (estate.config.environment_name(*environment), service.map(|id| estate.service(id)));
        let place = |app: Option<String>, owner: Option<String>| Place {
            app,
            environment: Some(environment.to_owned()),
            owner,
            service: own.map(|service| service.name.clone()),
        };
        let lines = service.iter().flat_map(|id| board.lines_of(*id));
        let here = lines.filter(|line| line.cells.iter().any(|cell| cell.environment == environment));
        let mut places: Vec<Place> = here.map(|line| place(line.app.clone(), line.owner.clone())).collect();
        places.extend(places.is_empty().then(|| place(None, own.and_then(|service| service.owner.clone()))));
        places
    };
    estate.scans.announcements[announcement].places.iter().flat_map(of_pair).collect()
}
