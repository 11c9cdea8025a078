//! Hands out images to scan, and records what scanners and uploads report.

mod jobs;
mod local;
mod sboms;
mod upload;

pub use jobs::{as_if_scanned, next_job, take_result};
pub use local::{LocalQueue, announce};
pub(crate) use local::{keep_announcing, keep_scanning};
pub use upload::{Upload, import};
