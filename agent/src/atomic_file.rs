//! Files that a crash must not leave half written.

use std::io::{self, Write};
use std::path::Path;

/// Writes a file that only its owner can read, and that a crash leaves whole or absent.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
