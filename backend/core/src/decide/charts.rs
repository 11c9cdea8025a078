//! Naming a chart's repository by hand.

use goliash_shared::api::ChartRepository;
use goliash_shared::chart::{is_chart_name, repository_address};

use crate::estate::Estate;
use crate::log::charts::ChartEvent;
use crate::log::event::Event;
use crate::refusal::Refusal;

/// The name and the address as they are stored.
pub fn checked(name: &str, repository: &str) -> Result<ChartRepository, Refusal> {
    let name = name.trim().to_lowercase();
    if !is_chart_name(&name) {
        return Err(Refusal::invalid(
            "name",
            "it must be the chart's own name, such as ingress-nginx, with no repository before it",
        ));
    }
    let repository =
        repository_address(repository).map_err(|reason| Refusal::invalid("repository", reason))?;
    Ok(ChartRepository { name, repository })
}

pub fn set(estate: &Estate, ChartRepository { name, repository }: &ChartRepository) -> Vec<Event> {
    let event = || {
        Event::Chart(ChartEvent::RepositorySet { chart: name.clone(), repository: Some(repository.clone()) })
    };
    Vec::from_iter((estate.charts.repositories.get(name) != Some(repository)).then(event))
}

pub fn forget(estate: &Estate, typed: &str) -> Result<Vec<Event>, Refusal> {
    let chart =
        Some(typed.trim().to_lowercase()).filter(|name| estate.charts.repositories.contains_key(name));
    let chart = chart.ok_or_else(|| Refusal::no_such("repository named for the chart", typed))?;
    Ok(vec![Event::Chart(ChartEvent::RepositorySet { chart, repository: None })])
}
