//! The present matrix, kept between requests and rebuilt only where a change touched it.

use std::collections::BTreeSet;
use std::sync::Arc;

use goliash_shared::api::{Line, LiveMessage, Matrix};
use goliash_shared::time::{Span, Timestamp};
use rayon::prelude::*;

use super::gaps;
use super::matrix::{self, ServiceLines};
use crate::drift::records::Ledger;
use crate::estate::{PRESENT, ServiceId, WorkloadId};
use crate::lines::LineName;
use crate::state::{EstateAt, TargetStaleness};

pub struct Board {
    key: BoardKey,
    /// When the clock alone will change a line.
    expires_at: Timestamp,
    pub environments: Vec<String>,
    pub unmapped: usize,
    pub unreported: Vec<String>,
    /// By service id. An untouched service shares its lines with the board before.
    services: Vec<Arc<ServiceLines>>,
    /// Service ids in the order of their names.
    order: Vec<ServiceId>,
}

/// All that a board depends on.
#[derive(PartialEq)]
struct BoardKey {
    switches: u64,
    position: u64,
    reshaped: u64,
    staleness: Vec<TargetStaleness>,
    /// Release cycles end, and begin to warn, at midnight in UTC.
    day: i64,
    check_errors: i64,
    freshness: (usize, i64),
    /// Each flapping workload, and since when it has had its health.
    unlogged: BTreeSet<(WorkloadId, Option<Timestamp>)>,
}

impl BoardKey {
    fn of(view: &EstateAt<'_>) -> Self {
        Self {
            switches: view.switches,
            position: view.estate.link.position,
            reshaped: view.estate.reshaped,
            staleness: view.staleness(),
            day: view.now.seconds() / Span::days(1).as_seconds(),
            check_errors: view.latest.last_error_change,
            freshness: view.freshness(),
            unlogged: view.unlogged.iter().map(|(id, health)| (*id, health.since)).collect(),
        }
    }
}

impl Board {
    pub fn is_current(&self, view: &EstateAt<'_>) -> bool {
        view.now < self.expires_at && self.key == BoardKey::of(view)
    }

    /// The present matrix, sharing with `previous` the lines that no change has touched. That can be the newer one.
    pub fn new(previous: Option<&Self>, view: &EstateAt<'_>) -> Self {
        let (estate, key) = (view.estate, BoardKey::of(view));
        let previous = previous.filter(|previous| previous.key.switches == key.switches);
        let reusable = previous.filter(|previous| {
            (&previous.key.staleness, previous.key.day, previous.key.reshaped)
                == (&key.staleness, key.day, key.reshaped)
        });
        let flapped =
            reusable.iter().flat_map(|previous| previous.key.unlogged.symmetric_difference(&key.unlogged));
        let flapped: BTreeSet<ServiceId> = flapped
            .filter(|(id, _)| (id.0 as usize) < estate.workloads.len())
            .filter_map(|(id, _)| estate.workload_at(*id, PRESENT)?.service)
            .collect();
        let service_lines = |id: ServiceId| {
            let kept = reusable.and_then(|board| board.services.get(id.0 as usize)).filter(|lines| {
                lines.touched == estate.service(id).touched
                    && !flapped.contains(&id)
                    && lines.expires_at.is_none_or(|end| view.now < end)
                    && lines.answers.iter().all(|(name, answer)| view.answer_from(name) == *answer)
            });
            kept.cloned().unwrap_or_else(|| Arc::new(matrix::present_lines(view, id)))
        };
        let services: Vec<Arc<ServiceLines>> = match reusable {
            Some(_) => estate.service_ids().map(service_lines).collect(),
            None => Vec::from_iter(estate.service_ids()).into_par_iter().map(service_lines).collect(),
        };
        Self {
            key,
            expires_at: services.iter().filter_map(|lines| lines.expires_at).min().unwrap_or(Timestamp::MAX),
            environments: estate.config.live_environments().map(|(_, one)| one.name.clone()).collect(),
            unmapped: estate.unmapped_at(PRESENT),
            unreported: gaps::never_reported(estate, None),
            services,
            order: estate.service_ids_by_name().collect(),
        }
    }

    pub fn is_newer_than(&self, view: &EstateAt<'_>) -> bool {
        (self.key.switches, self.key.position) > (view.switches, view.estate.link.position)
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.order.iter().flat_map(|id| self.lines_of(*id))
    }

    pub fn lines_of(&self, service: ServiceId) -> &[Line] {
        self.services.get(service.0 as usize).map_or(&[], |service| &service.lines)
    }

    /// The same, each with all its names.
    pub fn named_lines_of(&self, service: ServiceId) -> impl Iterator<Item = (&Line, &LineName)> + Clone {
        self.services
            .get(service.0 as usize)
            .into_iter()
            .flat_map(|service| service.lines.iter().zip(&service.names))
    }

    pub fn ledger_of(&self, service: ServiceId) -> &Ledger {
        &self.services[service.0 as usize].ledger
    }

    pub fn matrix(&self) -> Matrix {
        let services = self.lines().cloned().collect();
        Matrix {
            environments: self.environments.clone(),
            unmapped: self.unmapped,
            unreported: self.unreported.clone(),
            services,
        }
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
            unreported: self.unreported.clone(),
            replaced,
            lines,
        }
    }
}
