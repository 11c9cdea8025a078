//! Runs Trivy or Grype, and reads scanners' reports.

mod formats;
mod program;
mod report;

pub use formats::OperatorObject;
pub use program::Program;
pub use report::read;
