//! Snapshots that the server has not acknowledged yet, one gzipped file each.
//!
//! A target's oldest is whole, and the later ones are deltas. Each names the snapshot before it, so the server
//! records a gap wherever one had to be dropped.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::io::{BufReader, BufWriter};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use goliash_host::process::now;
use goliash_shared::protocol::Snapshot;
use goliash_shared::time::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::{Notify, mpsc};

use super::delta::{Delta, Fingerprints};
use crate::atomic_file::write_atomically;

const CAPACITY_BYTES: usize = 64 << 20;
/// What the smallest file takes on disk.
const BLOCK_BYTES: usize = 4096;
const WHOLE: &str = ".json.gz";
const DELTA: &str = ".delta.gz";

/// Its methods block on the disk.
pub struct Buffer {
    directory: PathBuf,
    capacity_bytes: usize,
    /// By target.
    queues: Mutex<BTreeMap<String, Queue>>,
    grown: Notify,
}

#[derive(Default)]
struct Queue {
    /// Oldest first.
    entries: VecDeque<Entry>,
    /// Of the last entry, if this process made it.
    fingerprints: Option<Fingerprints>,
    /// The id of the last snapshot that an earlier run left.
    left_over: Option<String>,
}

struct Entry {
    /// Orders the files whatever the clock does.
    sequence: u64,
    is_delta: bool,
    bytes: usize,
    /// Its date, and the same moment on a clock that cannot be set. Unknown after a restart.
    collected: Option<(Timestamp, Instant)>,
    /// The body, if the disk would not take it.
    unsaved: Option<Vec<u8>>,
}

/// A snapshot to send.
pub struct Outgoing {
    pub sequence: u64,
    pub target_id: String,
    pub gzipped: Vec<u8>,
    /// The present, by the clock that dated it.
    pub sent_at: Timestamp,
}

impl Buffer {
    pub fn open(directory: PathBuf) -> Result<Self> {
        let mut files = BTreeMap::new();
        for file in
            fs::read_dir(&directory).with_context(|| format!("cannot read {}", directory.display()))?
        {
            let file = file?;
            let name = file.file_name().to_string_lossy().into_owned();
            let numbered = |suffix: &str| name.strip_suffix(suffix)?.parse::<u64>().ok();
            if let Some(sequence) = numbered(WHOLE).or(numbered(DELTA)) {
                files.insert((sequence, name.ends_with(DELTA)), file.path());
            } else if name.starts_with(".tmp") {
                // A crash in the middle of a write left this.
                let _ = fs::remove_file(file.path());
            }
        }
        let (mut queues, mut usable) = (BTreeMap::<String, Queue>::new(), BTreeSet::new());
        for (&(sequence, is_delta), path) in &files {
            if is_delta && files.contains_key(&(sequence, false)) {
                fs::remove_file(path)?;
                continue;
            }
            let body = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            let snapshot =
                if is_delta { decode(&body).map(|delta: Delta| delta.changed) } else { decode(&body) };
            let is_usable = snapshot.is_ok_and(|snapshot: Snapshot| {
                let queue = queues.entry(snapshot.target_id).or_default();
                queue.left_over = Some(snapshot.snapshot_id.clone());
                let has_base = !is_delta || snapshot.follows.is_some_and(|follows| usable.contains(&follows));
                if has_base {
                    usable.insert(snapshot.snapshot_id);
                    queue.entries.push_back(Entry {
                        sequence,
                        is_delta,
                        bytes: body.len(),
                        collected: None,
                        unsaved: None,
                    });
                }
                has_base
            });
            if !is_usable {
                tracing::warn!(file = %path.display(), "setting a damaged snapshot aside");
                fs::rename(path, path.with_added_extension("damaged"))?;
            }
        }
        Ok(Self {
            directory,
            capacity_bytes: CAPACITY_BYTES,
            queues: Mutex::new(queues),
            grown: Notify::new(),
        })
    }

    /// Stores every snapshot from the channel until it closes.
    pub fn fill_from(&self, mut snapshots: mpsc::Receiver<Snapshot>) {
        let last = self.queues().values().filter_map(|queue| Some(queue.entries.back()?.sequence)).max();
        for (sequence, snapshot) in
            (last.unwrap_or_default() + 1..).zip(std::iter::from_fn(|| snapshots.blocking_recv()))
        {
            self.push(sequence, snapshot);
        }
    }

    fn push(&self, sequence: u64, mut snapshot: Snapshot) {
        let mut queues = self.queues();
        let queue = queues.entry(snapshot.target_id.clone()).or_default();
        snapshot.follows = snapshot.follows.or(queue.left_over.take());
        let (collected, own) = (Some((snapshot.collected_at, Instant::now())), Fingerprints::of(&snapshot));
        let before = queue.fingerprints.as_ref().filter(|_| !queue.entries.is_empty());
        let body = match before {
            Some(before) => encode(&Delta::new(snapshot, &own, before)),
            None => encode(&snapshot),
        };
        let entry = self
            .save(Entry { sequence, is_delta: before.is_some(), bytes: 0, collected, unsaved: None }, body);
        queue.entries.push_back(entry);
        queue.fingerprints = Some(own);

        // A target's newest snapshot always stays.
        while queues.values().map(Queue::bytes).sum::<usize>() > self.capacity_bytes
            && let Some(largest) =
                queues.values_mut().filter(|queue| queue.entries.len() > 1).max_by_key(|queue| queue.bytes())
        {
            tracing::warn!(
                "the buffer is full; dropping an old snapshot, which the server will record as a gap"
            );
            self.pop(largest);
        }
        self.grown.notify_one();
    }

    /// The oldest snapshot of any target but those `held_back`.
    pub fn oldest(&self, held_back: &BTreeSet<String>) -> Option<Outgoing> {
        let mut queues = self.queues();
        loop {
            let waiting =
                queues.iter_mut().filter(|(id, queue)| !held_back.contains(*id) && !queue.entries.is_empty());
            let (target_id, queue) = waiting.min_by_key(|(_, queue)| queue.entries[0].sequence)?;
            let entry = &queue.entries[0];
            match self.body(entry) {
                Ok(gzipped) => {
                    let later =
                        |(at, since): (Timestamp, Instant)| at.micros() + since.elapsed().as_micros() as i64;
                    let sent_at = entry.collected.map(later).map_or_else(now, Timestamp::from_micros);
                    return Some(Outgoing {
                        sequence: entry.sequence,
                        target_id: target_id.clone(),
                        gzipped,
                        sent_at,
                    });
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot read a buffered snapshot back; dropping it");
                    self.pop(queue);
                }
            }
        }
    }

    pub fn remove(&self, target_id: &str, sequence: u64) {
        let mut queues = self.queues();
        let is_first =
            |queue: &&mut Queue| queue.entries.front().is_some_and(|entry| entry.sequence == sequence);
        if let Some(queue) = queues.get_mut(target_id).filter(is_first) {
            self.pop(queue);
        }
    }

    pub fn len(&self) -> usize {
        self.queues().values().map(|queue| queue.entries.len()).sum()
    }

    pub async fn grown(&self) {
        self.grown.notified().await;
    }

    /// Drops a target's oldest entry, and makes the next one whole.
    fn pop(&self, queue: &mut Queue) {
        let Some(first) = queue.entries.pop_front() else { return };
        if let Some(next) = queue.entries.pop_front_if(|next| next.is_delta) {
            let whole =
                || anyhow::Ok(decode::<Delta>(&self.body(&next)?)?.applied_to(decode(&self.body(&first)?)?));
            match whole() {
                Ok(whole) => queue
                    .entries
                    .push_front(self.save(Entry { is_delta: false, unsaved: None, ..next }, encode(&whole))),
                Err(error) => {
                    tracing::warn!(%error, "cannot read buffered snapshots back; dropping them");
                    while let Some(orphan) = queue.entries.pop_front_if(|entry| entry.is_delta) {
                        self.delete(&orphan);
                    }
                }
            }
            self.delete(&next);
        }
        self.delete(&first);
    }

    fn save(&self, entry: Entry, body: Vec<u8>) -> Entry {
        let failure = write_atomically(&self.path(&entry), &body).err();
        let failure = failure
            .inspect(|error| tracing::warn!(%error, "cannot write a snapshot to disk; keeping it in memory"));
        Entry { bytes: body.len(), unsaved: failure.map(|_| body), ..entry }
    }

    fn body(&self, entry: &Entry) -> std::io::Result<Vec<u8>> {
        entry.unsaved.clone().map_or_else(|| fs::read(self.path(entry)), Ok)
    }

    fn delete(&self, entry: &Entry) {
        // A file that stays is sent again after a restart, and the server has a newer one by then.
        let _ = fs::remove_file(self.path(entry));
    }

    fn queues(&self) -> MutexGuard<'_, BTreeMap<String, Queue>> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn path(&self, entry: &Entry) -> PathBuf {
        self.directory.join(format!("{:012}{}", entry.sequence, if entry.is_delta { DELTA } else { WHOLE }))
    }
}

impl Queue {
    fn bytes(&self) -> usize {
        self.entries.iter().map(|entry| entry.bytes.max(BLOCK_BYTES)).sum()
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    serde_json::to_writer(BufWriter::new(&mut encoder), value)
        .expect("a snapshot has only text for map keys");
    encoder.finish().expect("writing to memory does not fail")
}

fn decode<T: DeserializeOwned>(gzipped: &[u8]) -> serde_json::Result<T> {
    serde_json::from_reader(BufReader::new(GzDecoder::new(gzipped)))
}

#[cfg(test)]
mod tests {
    use goliash_shared::protocol::Workload;

    use super::*;

    /// The target's snapshot with this number. One workload changes every time, and one comes and goes.
    fn snapshot(target: &str, number: u64) -> Snapshot {
        let workload = |id: String, name: u64| Workload { id, name: name.to_string(), ..Workload::default() };
        let steady = (0..20).map(|index| workload(format!("a{index:02}"), 0));
        let passing = number.is_multiple_of(3).then(|| workload("c".to_owned(), 0));
        Snapshot {
            snapshot_id: format!("{target}{number}"),
            follows: (number > 1).then(|| format!("{target}{}", number - 1)),
            target_id: target.to_owned(),
            collected_at: Timestamp::from_seconds(number.cast_signed()),
            complete: true,
            workloads: steady.chain([workload("b".to_owned(), number)]).chain(passing).collect(),
            errors: Vec::new(),
            namespace_labels: None,
            sources: None,
            agent_version: None,
            platform: None,
        }
    }

    /// Buffers one snapshot of `quiet` and `count` of `busy`, and gives what a restart delivers.
    fn delivered(count: u64, capacity_bytes: usize, harm: impl Fn(&std::path::Path)) -> Vec<Snapshot> {
        let directory = tempfile::tempdir().unwrap();
        let buffer = Buffer { capacity_bytes, ..Buffer::open(directory.path().into()).unwrap() };
        buffer.push(0, snapshot("quiet", 1));
        (1..=count).for_each(|number| buffer.push(number, snapshot("busy", number)));
        harm(directory.path());
        let buffer = Buffer::open(directory.path().into()).unwrap();
        let next = || {
            let outgoing = buffer.oldest(&BTreeSet::new())?;
            buffer.remove(&outgoing.target_id, outgoing.sequence);
            Some(decode(&outgoing.gzipped).unwrap())
        };
        std::iter::from_fn(next).collect()
    }

    fn expected(busy: std::ops::RangeInclusive<u64>) -> Vec<Snapshot> {
        [snapshot("quiet", 1)].into_iter().chain(busy.map(|number| snapshot("busy", number))).collect()
    }

    #[test]
    fn hundreds_of_changes_come_back_whole_and_in_order() {
        assert!(delivered(250, CAPACITY_BYTES, |_| ()) == expected(1..=250));
    }

    #[test]
    fn a_full_buffer_drops_the_oldest_but_never_a_targets_only_snapshot() {
        assert_eq!(delivered(9, 4 * BLOCK_BYTES, |_| ()), expected(7..=9));
    }

    #[test]
    fn no_delta_is_applied_to_the_wrong_snapshot() {
        let tear =
            |directory: &std::path::Path| fs::write(directory.join("000000000004.delta.gz"), "torn").unwrap();
        assert_eq!(delivered(9, CAPACITY_BYTES, tear), expected(1..=3));
    }

    #[test]
    fn the_send_time_follows_the_clock_that_dated_the_snapshot() {
        let directory = tempfile::tempdir().unwrap();
        let buffer = Buffer::open(directory.path().into()).unwrap();
        buffer.push(1, snapshot("web", 1));
        assert!(buffer.oldest(&BTreeSet::new()).unwrap().sent_at < Timestamp::from_seconds(3600));
    }
}
