//! The folder that carries snapshots and the configuration from one run to the next.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};
use goliash_host::Host;
use goliash_host::process::{now, setting};
use goliash_shared::protocol::Config;
use uuid::Uuid;

use crate::atomic_file::write_atomically;

const CONFIG: &str = "config.json";
const DIGESTS: &str = "digests.json";
const PINS: &str = "credential-hosts.json";
const ENROLMENT: &str = "enrolment.json";
const INSTANCE: &str = "instance";
const SNAPSHOTS: &str = "snapshots";
const LOCK: &str = "lock";
/// Well above the longest round of calls to a server that hangs, and the pause after it.
const MAX_IDLE: Duration = Duration::from_secs(300);

pub struct DataDir {
    path: PathBuf,
    lock: File,
}

impl DataDir {
    pub fn open(path: PathBuf) -> Result<Self> {
        let advice = "name another folder with -data-dir or GOLIASH_DATA_DIR";
        let lock = fs::create_dir_all(path.join(SNAPSHOTS)).and_then(|()| File::create(path.join(LOCK)));
        let lock = lock.with_context(|| format!("cannot write to {} ({advice})", path.display()))?;
        // Some network file systems have no locks, which is no reason to stop.
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            bail!("another agent is using {}; {advice}", path.display());
        }
        Ok(Self { path, lock })
    }

    /// Touches the lock file for the health check. A modification time can be set even on a full disk.
    pub fn mark_alive(&self) {
        if let Err(error) = self.lock.set_modified(system_time()) {
            tracing::debug!(%error, "cannot touch the lock file for -healthcheck");
        }
    }

    /// A name for this host and folder together, since a cloned machine has the same folder.
    pub fn instance(&self) -> String {
        let file = self.path.join(INSTANCE);
        let id = fs::read_to_string(&file).unwrap_or_else(|_| {
            let id = format!("{:08x}", Uuid::now_v7().as_u128() as u32);
            // Without the file, a restart only looks like another host.
            let _ = write_atomically(&file, id.as_bytes());
            id
        });
        let name = format!("{}/{id}", gethostname::gethostname().to_string_lossy());
        name.chars().filter(char::is_ascii_graphic).collect()
    }

    pub fn snapshots(&self) -> PathBuf {
        self.path.join(SNAPSHOTS)
    }

    pub fn digests(&self) -> PathBuf {
        self.path.join(DIGESTS)
    }

    pub fn enrolment(&self) -> PathBuf {
        self.path.join(ENROLMENT)
    }

    pub fn pins(&self) -> PathBuf {
        self.path.join(PINS)
    }

    pub fn saved_config(&self) -> Option<Config> {
        serde_json::from_slice(&fs::read(self.path.join(CONFIG)).ok()?).ok()
    }

    pub fn save_config(&self, config: &Config) {
        let json = serde_json::to_vec(config).map_err(io::Error::from);
        if let Err(error) = json.and_then(|json| write_atomically(&self.path.join(CONFIG), &json)) {
            tracing::warn!(%error, "cannot save the configuration; a restart will have to wait for the server");
        }
    }
}

pub fn path(host: &Host, flag: Option<PathBuf>) -> Result<PathBuf> {
    Ok(flag.or(setting("DATA_DIR")?.map(PathBuf::from)).unwrap_or_else(|| default_path(host)))
}

/// Fails unless another process holds the folder and has lately marked it.
pub fn check_alive(folder: &Path) -> Result<()> {
    let absent = || format!("no agent is using {}", folder.display());
    let lock = File::open(folder.join(LOCK)).with_context(absent)?;
    ensure!(lock.try_lock_shared().is_err(), absent());
    let idle = system_time().duration_since(lock.metadata()?.modified()?).unwrap_or_default();
    ensure!(idle < MAX_IDLE, "the agent has been stuck for {} seconds", idle.as_secs());
    Ok(())
}

fn system_time() -> SystemTime {
    UNIX_EPOCH + Duration::from_micros(now().micros().unsigned_abs())
}

fn default_path(host: &Host) -> PathBuf {
    let own = host.variable("XDG_STATE_HOME").or(host.variable("LOCALAPPDATA")).map(PathBuf::from);
    let home = host.variable("HOME").map(|home| Path::new(home).join(".local/state"));
    own.or(home).unwrap_or_else(|| "/var/lib".into()).join("goliash-agent")
}
