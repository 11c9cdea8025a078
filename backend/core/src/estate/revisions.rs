//! A workload's revisions. They are most of the memory, so they are packed into two lists.

use std::num::NonZeroU32;

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ImageId, Name};
use crate::collections::push_tightly;
use crate::log::status::{ContainerHealth, Health};

static HEALTHY: Health = Health { containers: Vec::new(), is_stuck: false, is_paused: false, since: None };

/// Oldest first, each lasting until the next.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Revisions {
    packed: Vec<Packed>,
    runs: Vec<Run>,
    /// By the revision's index, for the few in which not all was well.
    healths: Vec<(u32, Health)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Packed {
    at: Timestamp,
    /// Counted from 1.
    profile: Option<NonZeroU32>,
    desired_replicas: Option<u32>,
    /// Its runs begin where those of the revision before end.
    runs_end: u32,
}

#[derive(Debug, Clone, Copy)]
pub struct Revision<'a> {
    pub at: Timestamp,
    /// An index into the profiles. None while the workload does not exist.
    pub profile: Option<u32>,
    pub desired_replicas: Option<u32>,
    pub runs: &'a [Run],
    pub health: &'a Health,
}

impl<'a> Revision<'a> {
    /// None while all of the run's replicas are ready.
    pub fn trouble(&self, run: &Run) -> Option<&'a ContainerHealth> {
        let is_own = |one: &&ContainerHealth| {
            self.runs.get(one.index as usize).is_some_and(|own| std::ptr::eq(own, run))
        };
        self.health.containers.iter().find(is_own)
    }

    pub fn ready(&self, run: &Run) -> u32 {
        self.trouble(run).map_or(run.running, |trouble| trouble.ready)
    }

    pub fn pending(&self, run: &Run) -> u32 {
        self.trouble(run).map_or(0, |trouble| trouble.pending)
    }

    /// The replicas that run and are not ready, and those that have not started.
    pub fn unready(&self, run: &Run) -> u32 {
        run.running.saturating_sub(self.ready(run)).saturating_add(self.pending(run))
    }

    /// When its health began.
    pub fn health_since(&self) -> Timestamp {
        self.health.since.unwrap_or(self.at)
    }
}

/// One container with one image.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Run {
    pub container: Name,
    pub image: ImageId,
    pub running: u32,
    /// The index of the revision that began this image's unbroken run.
    pub first_revision: u32,
}

impl Revisions {
    pub fn get(&self, index: usize) -> Revision<'_> {
        let Packed { at, profile, desired_replicas, runs_end } = self.packed[index];
        let start = self.packed[..index].last().map_or(0, |before| before.runs_end);
        let runs = &self.runs[start as usize..runs_end as usize];
        let health = self.healths.binary_search_by_key(&(index as u32), |(own, _)| *own);
        let health = health.map_or(&HEALTHY, |found| &self.healths[found].1);
        Revision { at, profile: profile.map(|number| number.get() - 1), desired_replicas, runs, health }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Revision<'_>> + ExactSizeIterator {
        (0..self.packed.len()).map(|index| self.get(index))
    }

    pub fn last(&self) -> Option<Revision<'_>> {
        self.iter().next_back()
    }

    /// The one in force at `moment`.
    pub fn at(&self, moment: Timestamp) -> Option<Revision<'_>> {
        self.back_from(moment).next()
    }

    /// The one in force at `moment` and all before it, newest first.
    pub fn back_from(&self, moment: Timestamp) -> impl Iterator<Item = Revision<'_>> {
        (0..self.begun_by(moment)).rev().map(|index| self.get(index))
    }

    /// How many had begun at `moment`.
    pub fn begun_by(&self, moment: Timestamp) -> usize {
        match self.packed.last().is_none_or(|last| last.at <= moment) {
            true => self.packed.len(),
            false => self.packed.partition_point(|revision| revision.at <= moment),
        }
    }

    /// Those of every revision, oldest first.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// Those that have such an image, oldest first.
    pub fn having(&self, is_wanted: impl Fn(ImageId) -> bool) -> impl Iterator<Item = Revision<'_>> {
        let found = (0..).zip(&self.runs).filter(move |(_, run)| is_wanted(run.image));
        let indexes = found.map(|(run, _)| self.packed.partition_point(|revision| revision.runs_end <= run));
        let mut last = None;
        indexes.filter(move |index| last.replace(*index) != Some(*index)).map(|index| self.get(index))
    }

    pub(super) fn runs_mut(&mut self) -> &mut [Run] {
        &mut self.runs
    }

    pub(super) fn times_mut(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        let began = self.healths.iter_mut().flat_map(|(_, health)| &mut health.since);
        self.packed.iter_mut().map(|revision| &mut revision.at).chain(began)
    }

    pub(super) fn push(&mut self, Revision { at, profile, desired_replicas, runs, health }: Revision<'_>) {
        if *health != HEALTHY {
            self.healths.push((self.packed.len() as u32, health.clone()));
        }
        push_tightly(&mut self.runs, runs.iter().copied());
        let profile = profile.map(|index| NonZeroU32::MIN.saturating_add(index));
        let packed = Packed { at, profile, desired_replicas, runs_end: self.runs.len() as u32 };
        push_tightly(&mut self.packed, [packed].into_iter());
    }
}
