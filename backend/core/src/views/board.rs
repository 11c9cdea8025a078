//! The present matrix, kept between requests and rebuilt only where a change touched it.

use std::sync::Arc;

use goliash_shared::api::{Line, LiveMessage, Matrix};
use goliash_shared::time::Span;
use rayon::prelude::*;

use super::lines;
use crate::estate::ServiceId;
use crate::state::EstateAt;

pub struct Board {
    key: BoardKey,
    pub environments: Vec<String>,
    pub unmapped: usize,
    /// By service id. An untouched service shares its lines with the board before.
    services: Vec<Arc<[Line]>>,
    /// Service ids in the order of their names.
    order: Arc<[ServiceId]>,
}

/// All that a board depends on.
#[derive(PartialEq)]
struct BoardKey {
    switches: u64,
    position: u64,
    staleness: Vec<(bool, usize)>,
    /// Release cycles end, and begin to warn, at midnight in UTC.
    day: i64,
    check_errors: i64,
}

impl BoardKey {
    fn of(view: &EstateAt<'_>) -> Self {
        Self {
            switches: view.switches,
            position: view.estate.link.position,
            staleness: view.staleness(),
            day: view.now.seconds() / Span::days(1).as_seconds(),
            check_errors: view.latest.last_error_change,
        }
    }
}

impl Board {
    pub fn is_current(&self, view: &EstateAt<'_>) -> bool {
        self.key == BoardKey::of(view)
    }

    /// The present matrix, sharing with `previous` the lines that no change has touched.
    pub fn new(previous: Option<&Self>, view: &EstateAt<'_>) -> Self {
        let (estate, key) = (view.estate, BoardKey::of(view));
        let previous = previous.filter(|previous| previous.key.switches == key.switches);
        let reusable = previous.filter(|previous| {
            (&previous.key.staleness, previous.key.day) == (&key.staleness, key.day)
                && previous.position() >= estate.reshaped
        });
        let environment_order = lines::environment_order(view);
        let service_lines = |id: ServiceId| {
            let untouched = reusable.filter(|board| board.position() >= estate.service(id).touched);
            let kept = untouched.and_then(|board| {
                let lines = board.services.get(id.0 as usize)?;
                lines.first().is_none_or(|line| board.has_upstream_of(line, view)).then_some(lines)
            });
            kept.cloned().unwrap_or_else(|| kept_tightly(lines::lines(view, id, &environment_order)))
        };
        let order =
            previous.map(|previous| &previous.order).filter(|order| order.len() == estate.services.len());
        let order = order.cloned().unwrap_or_else(|| lines::service_order(view).into());
        let services = match reusable {
            Some(_) => estate.service_ids().map(service_lines).collect(),
            None => Vec::from_iter(estate.service_ids()).into_par_iter().map(service_lines).collect(),
        };
        Self {
            key,
            environments: estate.config.live_environments().map(|(_, one)| one.name.clone()).collect(),
            unmapped: lines::unmapped(view),
            services,
            order,
        }
    }

    /// Whether one of its lines still shows all that is known of the line's repository.
    fn has_upstream_of(&self, line: &Line, view: &EstateAt<'_>) -> bool {
        line.upstream.as_ref().is_none_or(|name| {
            view.estate.upstreams.repositories.get(name).is_none_or(|known| known.touched <= self.position())
                && view.latest.checks.get(name).and_then(|check| check.error.as_ref())
                    == line.upstream_error.as_ref()
        })
    }

    pub fn position(&self) -> u64 {
        self.key.position
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.order.iter().flat_map(|id| self.lines_of(*id))
    }

    pub fn lines_of(&self, service: ServiceId) -> &[Line] {
        self.services.get(service.0 as usize).map_or(&[], |lines| lines)
    }

    pub fn matrix(&self) -> Matrix {
        let services = self.lines().cloned().collect();
        Matrix { environments: self.environments.clone(), unmapped: self.unmapped, services }
    }

    /// What a viewer of `before` needs in order to show this board.
    pub fn update_from(&self, before: &Self) -> LiveMessage {
        let (mut replaced, mut lines) = (Vec::new(), Vec::new());
        for index in 0..self.services.len().max(before.services.len()) {
            let id = ServiceId(index as u32);
            let (old, new) = (before.lines_of(id), self.lines_of(id));
            if !std::ptr::eq(old, new) && old != new {
                replaced.extend(old.first().into_iter().chain(new.first()).map(|line| line.service.clone()));
                lines.extend_from_slice(new);
            }
        }
        replaced.dedup();
        LiveMessage::Update {
            environments: self.environments.clone(),
            unmapped: self.unmapped,
            replaced,
            lines,
        }
    }
}

/// A copy's lists have no room to spare, which in lists that grew is most of their size.
fn kept_tightly(lines: Vec<Line>) -> Arc<[Line]> {
    lines.as_slice().into()
}
