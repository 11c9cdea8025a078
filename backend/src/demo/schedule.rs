//! Which release each place runs: the past from a seed, and new releases while the demo runs.

use goliash_shared::time::{Span, Timestamp};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::catalog::{self, INTEGRATION, Program, REGULATED, Tags, Trait};

const SEED: u64 = 400;
/// Promotion takes less than this, so a release this old has reached every place that is not stuck.
const SETTLED: Span = Span::days(6);

pub struct Pipeline {
    pub program: Program,
    /// Tags, oldest first.
    pub releases: Vec<String>,
    /// Beside the program's places.
    pub slots: Vec<Slot>,
}

#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub release: usize,
    /// During a rollout, the next release and its replicas so far.
    pub incoming: Option<(usize, u32)>,
    /// What keeps the release after this one from taking over.
    pub trouble: Option<Trouble>,
    /// How often its template was edited. The second edit upgrades its sidecar, and the third adds an init container.
    pub edits: u32,
    pub runs_a_job: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trouble {
    Crashing,
    Stuck,
}

#[derive(Clone, Copy)]
pub struct Deploy {
    pub at: Timestamp,
    pub pipeline: usize,
    pub slot: usize,
    pub release: usize,
}

pub struct Schedule {
    pub pipelines: Vec<Pipeline>,
    random: StdRng,
}

impl Schedule {
    /// Everything at its first release, and the deploys from `start` to `end` in order.
    pub fn new(start: Timestamp, end: Timestamp) -> (Self, Vec<Deploy>) {
        let mut schedule = Self { pipelines: Vec::new(), random: StdRng::seed_from_u64(SEED) };
        let mut deploys = Vec::new();
        for program in catalog::programs() {
            let slots = vec![Slot::default(); program.places.len()];
            schedule.pipelines.push(Pipeline { program, releases: Vec::new(), slots });
            deploys.extend(schedule.past(schedule.pipelines.len() - 1, start, end));
        }
        deploys.sort_by_key(|deploy| deploy.at);
        (schedule, deploys)
    }

    /// The next step of some pipeline: a promotion that is due, or else a new release.
    pub fn next_rollout(&mut self, is_reporting: impl Fn(usize) -> bool) -> (usize, usize, usize) {
        let is_lively = |Pipeline { program, .. }: &Pipeline| {
            program.mark == Trait::Plain
                && program.replicas > 1
                && !matches!(program.tags, Tags::Listed(_))
                && program.places.iter().all(|(site, _)| is_reporting(*site))
        };
        let lively: Vec<usize> =
            (0..self.pipelines.len()).filter(|index| is_lively(&self.pipelines[*index])).collect();
        let due = lively.iter().filter_map(|&index| {
            let slots = &self.pipelines[index].slots;
            let slot = (1..slots.len()).find(|slot| slots[*slot].release < slots[slot - 1].release)?;
            Some((index, slot, slots[slot - 1].release))
        });
        let due: Vec<(usize, usize, usize)> = due.collect();
        if due.len() > 1 {
            return due[self.random.random_range(0..due.len())];
        }
        let index = lively[self.random.random_range(0..lively.len())];
        (index, 0, self.release(index))
    }

    /// Makes a release that goes straight to a service's last place.
    pub fn hotfix(&mut self, service: &str) {
        if let Some(index) = self.pipelines.iter().position(|pipeline| pipeline.program.service == service) {
            let release = self.release(index);
            self.pipelines[index].slots.last_mut().into_iter().for_each(|slot| slot.release = release);
        }
    }

    fn past(&mut self, pipeline: usize, start: Timestamp, end: Timestamp) -> Vec<Deploy> {
        let Program { tags, mark, places, .. } = self.pipelines[pipeline].program;
        self.release(pipeline);
        let count = match tags {
            Tags::Listed(tags) => tags.len() - 1,
            Tags::Counting(..) | Tags::Commits => self.random.random_range(12..26),
        };
        // Some of the company's own last releases are still on their way through the environments.
        let is_recent = mark == Trait::Plain && !matches!(tags, Tags::Listed(_));
        let last = end - if is_recent { Span::hours(self.random.random_range(8..200)) } else { SETTLED };
        let stride = (last - start).as_seconds() / count.max(1) as i64;
        let mut deploys = Vec::new();
        for number in 1..=count {
            let (release, early) = (self.release(pipeline), self.random.random_range(0..stride / 3));
            let early = if number == count && is_recent { 0 } else { early };
            let mut at = start + Span::seconds(stride * number as i64 - early);
            for (slot, (_, environment)) in places.iter().enumerate() {
                let minutes = match slot.checked_sub(1).map(|before| places[before].1) {
                    // A pipeline promotes to these, on a timer.
                    _ if [INTEGRATION, REGULATED].contains(environment) => 25,
                    None => self.random.random_range(0..1),
                    Some(before) if before == *environment => self.random.random_range(2..9),
                    Some(_) => self.random.random_range(180..2_700),
                };
                at = at + Span::minutes(minutes);
                let is_held_back =
                    mark == Trait::Stuck && slot + 1 == places.len() && number + count.min(8) / 8 >= count;
                if is_held_back || at >= end - Span::hours(6) {
                    break;
                }
                deploys.push(Deploy { at, pipeline, slot, release });
                if slot + 1 == places.len() && number + 2 < count && self.random.random_bool(0.06) {
                    let rollback = at + Span::minutes(self.random.random_range(12..50));
                    deploys.push(Deploy { at: rollback, pipeline, slot, release: release - 1 });
                }
            }
        }
        deploys
    }

    /// Adds a release, and gives its index.
    fn release(&mut self, pipeline: usize) -> usize {
        let Pipeline { program, releases, .. } = &mut self.pipelines[pipeline];
        let numbers: Vec<u32> =
            releases.last().iter().flat_map(|tag| tag.split('.')).flat_map(str::parse).collect();
        releases.push(match (program.tags, &numbers[..]) {
            (Tags::Listed(tags), _) => tags[releases.len()].to_owned(),
            (Tags::Commits, _) => format!("sha-{:07x}", self.random.random_range(0..1_u32 << 28)),
            (Tags::Counting(..), [major, minor, patch]) => match self.random.random_range(0..40) {
                0 => format!("{}.0.0", major + 1),
                1..18 => format!("{major}.{}.0", minor + 1),
                _ => format!("{major}.{minor}.{}", patch + 1),
            },
            (Tags::Counting(major, minor), _) => format!("{major}.{minor}.0"),
        });
        releases.len() - 1
    }
}
