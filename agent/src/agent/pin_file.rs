//! The credentials' pins, in the data folder.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use futures::FutureExt;
use futures::future::BoxFuture;
use goliash_host::credentials::PinStore;
use goliash_shared::pins::CredentialPins;
use tokio::sync::Mutex;

use crate::atomic_file::write_atomically;

pub struct PinFile {
    path: PathBuf,
    pins: Mutex<Option<CredentialPins>>,
}

impl PinFile {
    /// A damaged file is an error, since starting afresh would free every credential.
    pub fn open(path: PathBuf) -> Result<Self> {
        let pins = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => {
                let json = read.with_context(|| format!("cannot read {}", path.display()))?;
                let damaged =
                    || format!("{} is damaged; delete it to take the server's copy", path.display());
                Some(serde_json::from_slice(&json).with_context(damaged)?)
            }
        };
        Ok(Self { path, pins: Mutex::new(pins) })
    }
}

impl PinStore for PinFile {
    fn load(&self) -> BoxFuture<'_, Result<Option<CredentialPins>>> {
        async { Ok(self.pins.lock().await.clone()) }.boxed()
    }

    fn merge(&self, pins: CredentialPins) -> BoxFuture<'_, Result<CredentialPins>> {
        let merge = async {
            let mut stored = self.pins.lock().await;
            let merged = stored.clone().unwrap_or_default().merged(pins);
            // Kept even if the disk refuses it, or the next call would start afresh. The server gets a copy too.
            *stored = Some(merged.clone());
            write_atomically(&self.path, &serde_json::to_vec_pretty(&merged)?)
                .with_context(|| format!("cannot write {}", self.path.display()))?;
            Ok(merged)
        };
        merge.boxed()
    }
}
