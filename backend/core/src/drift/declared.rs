//! `declared` drift: the primary version is none that a Compose file declares.

use super::cell::{CellInput, Finding};
use crate::estate::Version;

pub fn find(cell: &CellInput<'_>) -> Option<Finding> {
    let (primary, running) = (cell.running[0].version, cell.digests().unwrap_or_default());
    // A version that cannot be read might be the right one, and a declared pin is met by its digest.
    let might_be = |declared: Version<'_>| match declared {
        Version::Unknown => true,
        Version::Pin(digest) => running.is_empty() || running.contains(digest),
        Version::Tag(_) => primary == Version::Unknown || primary.is_same_release(declared),
    };
    let wanted =
        cell.declared.first().filter(|_| !cell.declared.iter().any(|count| might_be(count.version)))?;
    Some(Finding::moving_to(primary, Some(wanted.version), Some(&wanted.items[0].0.target.name)))
}
