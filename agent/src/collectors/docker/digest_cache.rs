//! The digest that has been reported for each local image.
//!
//! An image's content never changes, but its `RepoDigests` do: a pull can add one, and with the containerd
//! store a moved tag takes them all away. Reporting another digest for the same image would read as a retag.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use crate::atomic_file::write_atomically;

/// Digests by `repository@image id`.
pub type Digests = BTreeMap<String, String>;

#[derive(Default)]
pub struct DigestCache {
    by_target: Mutex<BTreeMap<String, Digests>>,
    file: Option<PathBuf>,
}

impl DigestCache {
    /// A missing or damaged file is an empty cache.
    pub fn open(file: PathBuf) -> Self {
        let saved = std::fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Self { by_target: Mutex::new(saved.unwrap_or_default()), file: Some(file) }
    }

    pub fn get(&self, target_id: &str) -> Digests {
        self.by_target().get(target_id).cloned().unwrap_or_default()
    }

    pub fn set(&self, target_id: &str, digests: &Digests) {
        let mut by_target = self.by_target();
        let before = by_target.insert(target_id.to_owned(), digests.clone()).unwrap_or_default();
        let Some(file) = self.file.as_ref().filter(|_| before != *digests) else { return };
        let json = serde_json::to_vec(&*by_target).map_err(std::io::Error::from);
        if let Err(error) = json.and_then(|json| write_atomically(file, &json)) {
            tracing::warn!(%error, "cannot save the reported digests; a restart may show as a retag");
        }
    }

    pub fn retain_targets(&self, exists: impl Fn(&str) -> bool) {
        self.by_target().retain(|id, _| exists(id));
    }

    fn by_target(&self) -> MutexGuard<'_, BTreeMap<String, Digests>> {
        self.by_target.lock().expect("nothing panics under this lock")
    }
}
