//! A workload's revisions. They are most of the memory, so they are packed into two lists.

use std::num::NonZeroU32;

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ImageId, Name};

/// Oldest first, each lasting until the next.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Revisions {
    packed: Vec<Packed>,
    runs: Vec<Run>,
}

#[derive(Debug, Serialize, Deserialize)]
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
        Revision { at, profile: profile.map(|number| number.get() - 1), desired_replicas, runs }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Revision<'_>> + ExactSizeIterator {
        (0..self.packed.len()).map(|index| self.get(index))
    }

    pub fn last(&self) -> Option<Revision<'_>> {
        self.iter().next_back()
    }

    /// The one in force at `moment`.
    pub fn at(&self, moment: Timestamp) -> Option<Revision<'_>> {
        let begun = match self.packed.last()?.at <= moment {
            true => self.packed.len(),
            false => self.packed.partition_point(|revision| revision.at <= moment),
        };
        Some(self.get(begun.checked_sub(1)?))
    }

    pub(super) fn times_mut(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        self.packed.iter_mut().map(|revision| &mut revision.at)
    }

    pub(super) fn push(&mut self, Revision { at, profile, desired_replicas, runs }: Revision<'_>) {
        make_room(&mut self.runs, runs.len());
        self.runs.extend(runs);
        make_room(&mut self.packed, 1);
        let profile = profile.map(|index| NonZeroU32::MIN.saturating_add(index));
        self.packed.push(Packed { at, profile, desired_replicas, runs_end: self.runs.len() as u32 });
    }
}

/// Grows by an eighth rather than double.
fn make_room<T>(list: &mut Vec<T>, more: usize) {
    if list.len() + more > list.capacity() {
        list.reserve_exact(list.len() / 8 + more);
    }
}
