//! Snapshots that the server has not acknowledged yet, one gzipped file each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufReader, BufWriter};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use goliash_shared::protocol::Snapshot;
use tokio::sync::{Notify, mpsc};

use crate::atomic_file::write_atomically;

const CAPACITY: usize = 200;
const SUFFIX: &str = ".json.gz";

pub struct Buffer {
    directory: PathBuf,
    /// Oldest first.
    entries: Mutex<Vec<Entry>>,
    grown: Notify,
}

#[derive(Clone)]
pub struct Entry {
    /// Orders the files whatever the clock does.
    pub sequence: u64,
    pub target_id: String,
    content: u64,
    /// The body, if the disk would not take it.
    unsaved: Option<Vec<u8>>,
}

impl Entry {
    fn new(sequence: u64, snapshot: &Snapshot) -> Self {
        let content = BuildHasherDefault::<DefaultHasher>::default().hash_one((
            snapshot.complete,
            &snapshot.workloads,
            &snapshot.namespace_labels,
        ));
        Self { sequence, target_id: snapshot.target_id.clone(), content, unsaved: None }
    }
}

impl Buffer {
    pub fn open(directory: PathBuf) -> Result<Self> {
        let mut entries = Vec::new();
        for file in
            fs::read_dir(&directory).with_context(|| format!("cannot read {}", directory.display()))?
        {
            let file = file?;
            let name = file.file_name().to_string_lossy().into_owned();
            let Some(sequence) = name.strip_suffix(SUFFIX).and_then(|number| number.parse().ok()) else {
                if name.starts_with(".tmp") {
                    // A crash in the middle of a write left this.
                    let _ = fs::remove_file(file.path());
                }
                continue;
            };
            let gzipped =
                fs::read(file.path()).with_context(|| format!("cannot read {}", file.path().display()))?;
            match serde_json::from_reader(BufReader::new(GzDecoder::new(&gzipped[..]))) {
                Ok(snapshot) => entries.push(Entry::new(sequence, &snapshot)),
                Err(_) => {
                    tracing::warn!(file = name, "setting a damaged snapshot aside");
                    fs::rename(file.path(), directory.join(name + ".damaged"))?;
                }
            }
        }
        entries.sort_by_key(|entry| entry.sequence);
        Ok(Self { directory, entries: Mutex::new(entries), grown: Notify::new() })
    }

    /// Stores every snapshot from the channel until it closes. This blocks.
    pub fn fill_from(&self, mut snapshots: mpsc::Receiver<Snapshot>) {
        let mut sequence = self.entries().last().map_or(0, |entry| entry.sequence);
        while let Some(snapshot) = snapshots.blocking_recv() {
            sequence += 1;
            if let Err(error) = self.push(sequence, &snapshot) {
                tracing::error!(%error, "cannot encode a snapshot");
            }
        }
    }

    fn push(&self, sequence: u64, snapshot: &Snapshot) -> Result<()> {
        let mut encoder = BufWriter::new(GzEncoder::new(Vec::new(), Compression::default()));
        serde_json::to_writer(&mut encoder, snapshot)?;
        let body = encoder.into_inner().map_err(|error| error.into_error())?.finish()?;
        let mut entry = Entry::new(sequence, snapshot);
        if let Err(error) = write_atomically(&self.path(sequence), &body) {
            tracing::warn!(%error, "cannot write a snapshot to disk; keeping it in memory");
            entry.unsaved = Some(body);
        }
        let surplus = {
            let mut entries = self.entries();
            entries.push(entry);
            if entries.len() > CAPACITY { eviction_candidate(&entries) } else { None }
        };
        if let Some(sequence) = surplus {
            tracing::warn!("the buffer holds {CAPACITY} snapshots; dropping an old one");
            self.remove(sequence);
        }
        self.grown.notify_one();
        Ok(())
    }

    /// The oldest snapshot of any target but those `held_back`, and its gzipped body.
    pub async fn oldest(&self, held_back: &BTreeSet<String>) -> Option<(Entry, Vec<u8>)> {
        loop {
            let mut entry =
                self.entries().iter().find(|entry| !held_back.contains(&entry.target_id))?.clone();
            let body = match entry.unsaved.take() {
                Some(body) => Ok(body),
                None => tokio::fs::read(self.path(entry.sequence)).await,
            };
            match body {
                Ok(body) => return Some((entry, body)),
                Err(error) => {
                    tracing::warn!(%error, "cannot read a buffered snapshot back; dropping it");
                    self.remove(entry.sequence);
                }
            }
        }
    }

    pub fn remove(&self, sequence: u64) {
        self.entries().retain(|entry| entry.sequence != sequence);
        // A file that stays is sent again after a restart, and the server knows it for a duplicate.
        let _ = fs::remove_file(self.path(sequence));
    }

    pub fn len(&self) -> usize {
        self.entries().len()
    }

    pub async fn grown(&self) {
        self.grown.notified().await;
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn path(&self, sequence: u64) -> PathBuf {
        self.directory.join(format!("{sequence:012}{SUFFIX}"))
    }
}

/// The oldest snapshot that only repeats the one before it, else the oldest. A target's newest always stays.
fn eviction_candidate(entries: &[Entry]) -> Option<u64> {
    let newest: BTreeMap<&String, u64> =
        entries.iter().map(|entry| (&entry.target_id, entry.sequence)).collect();
    let mut superseded = entries.iter().filter(|entry| newest[&entry.target_id] != entry.sequence);
    let mut previous: BTreeMap<&String, u64> = BTreeMap::new();
    let repeat = superseded
        .clone()
        .find(|entry| previous.insert(&entry.target_id, entry.content) == Some(entry.content));
    repeat.or(superseded.next()).map(|entry| entry.sequence)
}

#[cfg(test)]
mod tests {
    use goliash_shared::protocol::Workload;
    use goliash_shared::time::Timestamp;

    use super::*;

    /// Stores (target, version) pairs, and gives the sequence numbers that a restart finds.
    fn kept(snapshots: impl IntoIterator<Item = (&'static str, usize)>) -> Vec<u64> {
        let directory = tempfile::tempdir().unwrap();
        let buffer = Buffer::open(directory.path().into()).unwrap();
        for (sequence, (target, version)) in (1..).zip(snapshots) {
            let snapshot = Snapshot {
                snapshot_id: sequence.to_string(),
                target_id: target.to_owned(),
                collected_at: Timestamp::from_seconds(0),
                complete: true,
                workloads: vec![Workload { name: version.to_string(), ..Workload::default() }],
                errors: Vec::new(),
                namespace_labels: None,
                agent_version: None,
            };
            buffer.push(sequence, &snapshot).unwrap();
        }
        fs::write(buffer.path(999), "torn").unwrap();
        Buffer::open(directory.path().into()).unwrap().entries().iter().map(|entry| entry.sequence).collect()
    }

    #[test]
    fn a_full_buffer_drops_the_oldest_but_never_a_targets_only_snapshot() {
        let snapshots = [("quiet", 0)].into_iter().chain((0..202).map(|version| ("busy", version)));
        assert_eq!(kept(snapshots), [1].into_iter().chain(5..=203).collect::<Vec<u64>>());
    }

    #[test]
    fn a_full_buffer_drops_repeats_before_changes() {
        let versions = [1, 2, 1].into_iter().chain([3; 200]);
        assert_eq!(
            kept(versions.map(|version| ("web", version))),
            (1..=4).chain(8..=203).collect::<Vec<u64>>()
        );
    }
}
